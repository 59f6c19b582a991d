package rowfile

import (
	"math"
	"slices"
	"strings"
)

// A layout is what the lines so far say about those that follow. A copy of one
// is a snapshot: what it points to is replaced, and never changed in place.
type layout struct {
	names []string // of the fields of a CSV file, from all its headers so far
	order []int32  // the field of each cell under the latest header; nil if that is its position
	units []string // the row of units, which may follow each header
	lineState

	rows    int64
	tallies [tallyKinds]tally
}

// A lineState is the part of a layout that can be compared. Each header has its own suspects, so it shows a change of names too.
type lineState struct {
	width      int // the cells of the latest header, without blank ones at its end
	headerLine int
	headerless bool // the names are the table's
	changed    bool // the headers differ
	zeek       *zeekFormat

	summaryLines int  // how many have come since a summary began, or 0
	summaryWidth int  // the cells of the last line, if that was the summary's own header
	afterTotal   bool // the total has come, and only other statistics and notes are left

	// A line is a row, with no closer look, if it has as many cells as the last and neither its first nor its last is a suspect.
	usualCells int
	suspects   *wordFilter
}

// A wordFilter holds the first letters and the lengths of some words, to rule out nearly all other text at once.
type wordFilter [256]uint64

func (f *wordFilter) add(word string) {
	for _, form := range []string{word, strings.ToLower(word), strings.ToUpper(word)} {
		if form != "" {
			f[form[0]] |= 1 << min(len(word), 63)
		}
	}
}

func (f *wordFilter) mayHold(text string) bool {
	return text != "" && f[text[0]]>>min(len(text), 63)&1 != 0
}

// setHeader makes names those of the cells that follow. A name that no earlier header had is a new field.
func (r *Reader) setHeader(names []string, line int) {
	l := &r.layout
	fields, order := slices.Clone(l.names), make([]int32, len(names))
	taken := make([]bool, len(fields), len(fields)+len(names))
	inPlace := true
	for i, name := range names {
		field := 0
		for field < len(l.names) && (taken[field] || !strings.EqualFold(fields[field], name)) {
			field++
		}
		if field == len(l.names) {
			field, fields, taken = len(fields), append(fields, name), append(taken, true)
		}
		taken[field], order[i], inPlace = true, int32(field), inPlace && field == i
	}
	l.changed = l.changed || len(l.names) > 0 && (!inPlace || len(names) != len(l.names))
	if inPlace && len(names) == len(fields) {
		order = nil
	}
	l.names, l.order, l.width, l.headerLine, l.usualCells = fields, order, len(withoutBlankEnd(names)), line, -1
	r.csv.width = l.width

	l.suspects = new(wordFilter)
	l.suspects['#'] = math.MaxUint64
	l.suspects['S'] = math.MaxUint64 &^ (1<<len("Summary: total flows") - 1)
	l.suspects.add("summary")
	for _, label := range totalLabels {
		l.suspects.add(label)
		l.suspects.add(label + ":")
	}
	for _, name := range fields {
		l.suspects.add(name)
	}
}

func withoutBlankEnd(names []string) []string {
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names
}

// examineLine reports whether the current record of a CSV file is a row, and if so gives its cells their fields.
func (r *Reader) examineLine() (isRow bool, err error) {
	l, cells := &r.layout, r.cells
	if len(cells) != l.usualCells || l.isSuspect(r.textOf(&cells[0]), r.textOf(&cells[len(cells)-1])) {
		if passed, err := r.passOver(); passed || err != nil {
			l.usualCells = -1
			return false, err
		}
		l.usualCells = len(cells)
	}
	if l.order != nil {
		reorder(cells, l.order)
	}
	if l.zeek != nil {
		l.zeek.markAbsent(r.in, cells)
	}
	l.rows++
	return true, nil
}

// isSuspect reports whether the first and the last cell of a line suggest that it may not be a row.
func (l *layout) isSuspect(first, last string) bool {
	return first == "" || l.suspects.mayHold(first) || l.suspects.mayHold(last)
}

// passOver deals with the current record, and returns true, if it is anything but a row.
func (r *Reader) passOver() (bool, error) {
	l, start := &r.layout, r.recordStart()
	switch {
	case r.cells[0].kind == comment:
		if isDirective, err := r.followDirective(); isDirective || err != nil {
			return true, err
		}
		r.count(commentLines, start)
	case l.zeek != nil:
		return false, nil
	case l.width > 1 && len(r.cells) == 1 && r.cells[0].kind == csvBare && hasOtherCommentMark(r.textOf(&r.cells[0])):
		r.count(commentLines, start)
	case r.isHeaderAgain():
		l.summaryLines = 0
		r.count(laterHeaders, start)
		return true, r.takeLaterHeader(r.cellNames())
	case l.usualCells < 0 && l.units != nil && slices.Equal(l.units, withoutBlankEnd(r.cellNames())):
		r.count(unitRows, start)
	case l.afterTotal, r.continuesSummary(), r.startsSummary(), r.isLastTotal():
		r.count(summaryLines, start)
	default:
		return false, nil
	}
	return true, nil
}

// hasOtherCommentMark reports whether a line starts as comments do in programs that do not use #.
func hasOtherCommentMark(line string) bool {
	mark, _, _ := strings.Cut(line, " ")
	return mark != line && slices.Contains([]string{"//", ";", "%", "--"}, mark)
}

// takeLaterHeader is setHeader for the current record, within the limit on fields.
func (r *Reader) takeLaterHeader(names []string) error {
	r.setHeader(names, r.in.lineOf(r.recordStart()))
	if len(r.layout.names) > maxFields {
		return r.in.errorAt(r.recordStart(), "the file's headers have over %d distinct names, which is the limit", maxFields)
	}
	return nil
}

func (r *Reader) cellNames() []string {
	names := make([]string, len(r.cells))
	for i := range r.cells {
		names[i] = r.in.fieldName(&r.cells[i])
	}
	return names
}

// isHeaderAgain reports whether the current record is a header, as in files that were joined end to end and
// logs whose program was upgraded. It holds no values, and most of it, or of the last header, is names that are known.
func (r *Reader) isHeaderAgain() bool {
	l := &r.layout
	var known []string
	for i := range r.cells {
		text := r.textOf(&r.cells[i])
		if !isASCII(text) || r.cells[i].escaped || strings.ContainsAny(text, "\r\n\t'") {
			text = r.in.fieldName(&r.cells[i])
		}
		same := func(name string) bool { return strings.EqualFold(name, text) }
		switch {
		case text == "":
		case l.suspects.mayHold(text) && slices.ContainsFunc(l.names, same):
			if !slices.ContainsFunc(known, same) {
				known = append(known, text)
			}
		case r.isValue(text):
			return false
		}
	}
	if l.width == 1 && len(known) == 1 {
		// In a single column of text, the name could as well be a value.
		return len(r.cells) > 1 || r.sample.holdsValues()
	}
	return len(known) > 1 && 2*len(known) > min(l.width, len(r.cells))
}

func (r *Reader) filledCells() (n int) {
	for _, c := range r.cells {
		if c.start < c.end {
			n++
		}
	}
	return n
}

func (r *Reader) holdsValue() bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return r.isValue(r.textOf(&c)) })
}

func (l *layout) fieldAt(position int) int {
	if position < len(l.order) {
		return int(l.order[position])
	}
	return position
}
