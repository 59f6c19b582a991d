package rowfile

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	totalLabels = []string{"total", "totals", "grand total", "sum"}
	// statisticLabels start the lines that a spreadsheet may have under its total.
	statisticLabels = []string{"average", "avg", "mean", "median", "min", "minimum", "max", "maximum", "count"}
)

// summaryStart matches what nfdump, database shells and reports print after their rows, and the fence that ends a block of Markdown.
var summaryStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(summary($|:)|no matching flows$|\(\d+ rows?( affected)?\)$|(grand )?totals?( \w+)?: *\S|` +
		`(report )?(generated|exported|printed|downloaded)( by | on | at | from |: )|(source|notes?): |end of (report|file|data)$|` + "```$)")
})

// startsSummary reports whether the current record is the first line of a summary, and could not be a row.
func (r *Reader) startsSummary() bool {
	first := r.textOf(&r.cells[0])
	alone := r.filledCells() == 1
	if r.layout.width < 2 || !alone && !hasPrefixFold(first, "summary: ") || !summaryStart().MatchString(first) || !alone && r.holdsValue() {
		return false
	}
	r.layout.summaryLines, r.layout.summaryWidth = 1, 0
	return true
}

// continuesSummary reports whether the current record belongs to a summary that has begun. A line as
// wide as the rows ends the summary, unless it is the summary's own header or the line of figures under that.
func (r *Reader) continuesSummary() bool {
	l := &r.layout
	if l.summaryLines == 0 {
		return false
	}
	isOwnHeader := l.summaryLines == 1 && !r.holdsValue() && r.sample.holdsValues() && !slices.ContainsFunc(r.cellNames(), meansNoValue)
	couldBeRow := r.filledCells() > 1 && len(r.cells) >= l.width && len(withoutBlankEnd(r.cellNames())) <= l.width
	if l.summaryLines > maxSummaryLines || couldBeRow && !isOwnHeader && len(r.cells) != l.summaryWidth {
		l.summaryLines = 0
		return false
	}
	l.summaryLines, l.summaryWidth = l.summaryLines+1, 0
	if isOwnHeader {
		l.summaryWidth = len(r.cells)
	}
	return true
}

// hasLabel reports whether the first filled cell of the current record is one of some labels.
func (r *Reader) hasLabel(labels []string) bool {
	i := slices.IndexFunc(r.cells, func(c cell) bool { return c.start < c.end })
	return i >= 0 && slices.ContainsFunc(labels, func(label string) bool {
		return strings.EqualFold(label, strings.TrimSuffix(r.textOf(&r.cells[i]), ":"))
	})
}

// isLastTotal reports whether the current record is labelled as a total, adds up the rows above it, and has no row below it.
func (r *Reader) isLastTotal() bool {
	if r.layout.rows == 0 || !r.hasLabel(totalLabels) {
		return false
	}
	rowFollows := false
	visit := func() {
		isNote := r.cells[0].kind == comment || r.filledCells() == 1 && summaryStart().MatchString(r.textOf(&r.cells[0]))
		rowFollows = rowFollows || !isNote && !r.hasLabel(statisticLabels)
	}
	// The next line nearly always settles it, which spares a pipe the wait for more.
	ended, _ := r.lookAhead(r.scan, headRecords, 1, visit)
	if !ended && !rowFollows {
		ended, _ = r.lookAhead(r.scan, headRecords, headRecords, visit)
	}
	if !ended || rowFollows {
		return false
	}
	for i := range r.cells {
		if field := r.layout.fieldAt(i); r.sample.isSum(field, r.textOf(&r.cells[i]), r.layout.rows) {
			r.layout.afterTotal = true
			return true
		}
	}
	r.count(doubtfulTotals, r.recordStart())
	return false
}
