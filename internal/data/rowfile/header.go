package rowfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hwcache/hwcache/tuple"
)

// findRows moves to the first row, once. In CSV it finds the separator and the header, by the table's names if there is a table.
func (r *Reader) findRows() error {
	if r.origin != nil {
		return nil
	}
	start := &origin{name: r.in.name, options: r.options, reopen: r.reopen}
	if r.csv != nil {
		if err := r.findHeader(); err != nil {
			return err
		}
		r.takeSample()
		start.csv = r.csv.fork().(*csvScanner)
	}
	start.offset, start.layout, start.sample = r.in.offset(), r.layout, r.sample
	r.origin = start
	return nil
}

func (r *Reader) findHeader() error {
	heads := r.heads()
	switch separator, isZeek := zeekSeparator(r.in.buf); {
	case isZeek:
		return r.takeZeekHeader(separator)
	case len(heads[0].records) > 0 && strings.Contains(strings.Join(heads[0].records[0].names, ""), "\x00"):
		return fmt.Errorf("%s: this is not text, so neither CSV nor JSON", r.in.name)
	case r.options.HeaderLine > 0:
		h := &heads[0]
		if i := slices.IndexFunc(h.records, func(record headRecord) bool { return record.line == r.options.HeaderLine }); i >= 0 {
			return r.takeHeader(h, i)
		}
		return fmt.Errorf("%s: the header cannot be on line %d: that is blank, or not among the first %d that are not", r.in.name, r.options.HeaderLine, headRecords)
	case r.columns == nil:
		return r.findHeaderByShape(&heads[0])
	default:
		return r.findHeaderByNames(heads)
	}
}

// findHeaderByShape finds the header when there is no table whose names could identify it.
func (r *Reader) findHeaderByShape(h *head) error {
	likeliest := r.likeliestHeader(h)
	switch {
	case likeliest < 0 && h.err != nil:
		return h.err
	case likeliest < 0:
		return fmt.Errorf("%s: there is no header to make the table from; create the table first", r.in.name)
	}
	// Nothing that could be data is dropped: the first such line is the header, and a row that does not fit it is an error.
	i := 0
	for i < likeliest && r.isTitle(h, i, likeliest) {
		i++
	}
	if header := h.records[i]; r.hasValue(header) && !slices.ContainsFunc(header.names, tuple.NamesRowTime) {
		if !r.couldBeNames(h.records[i:]) {
			return r.in.errorAt(header.start, "this line holds values, not names to make the table from; add a header, or create the table first%s", r.headerAdvice())
		}
		r.warnf("line %d is taken for the header, though it has numbers or dates", header.line)
	}
	return r.takeHeader(h, i)
}

// likeliestHeader returns the index of the first record with words above values or, failing that, of the first full one.
func (r *Reader) likeliestHeader(h *head) int {
	for i, record := range h.records {
		if record.cells >= h.width && record.filled() >= min(2, h.width) && r.standsAboveValues(h.records[i:]) {
			return i
		}
	}
	widths, usual := map[int]int{}, 0
	for _, record := range h.records {
		n := len(record.names)
		if widths[n]++; widths[n] > widths[usual] || widths[n] == widths[usual] && n > usual {
			usual = n
		}
	}
	return slices.IndexFunc(h.records, func(record headRecord) bool { return len(record.names) >= max(usual, 1) && !record.isNote() })
}

// standsAboveValues reports whether the first record is all words, and one of them has a value below it.
func (r *Reader) standsAboveValues(records []headRecord) bool {
	record, below := records[0], records[1:]
	if record.isNote() || r.hasValue(record) || slices.ContainsFunc(record.names, meansNoValue) {
		return false
	}
	if r.startsWithUnits(below) {
		below = below[1:]
	}
	for i, name := range record.names {
		if name != "" && len(below) > 0 && r.isValue(below[0].at(i)) {
			return true
		}
	}
	return false
}

// isTitle reports whether record i can be neither a row nor an earlier header, given the later one that is likeliest the header.
func (r *Reader) isTitle(h *head, i, likeliest int) bool {
	record, next, header := h.records[i], h.records[i+1], h.records[likeliest]
	gap := slices.ContainsFunc(h.records[i+1:likeliest+1], func(below headRecord) bool { return below.gapAbove })
	aboveValues := r.standsAboveValues(h.records[likeliest:])
	// A heading is words alone, with at most other titles between it and a header that is beyond doubt.
	isHeading := aboveValues && !r.hasValue(record) && (i+1 == likeliest || next.filled() == 1 || next.isNote())
	switch {
	case sharesNames(record, header) && i+1 < likeliest:
		return false
	case record.isNote(), record.commented && (aboveValues || record.filled() == 1), record.filled() == 0:
		return true
	case record.filled() == 1 && header.filled() > 1:
		if r.hasValue(record) {
			return i == 0 || record.gapAbove || h.records[i-1].filled() > 1
		}
		// One word, right above nothing but words, could be the header of a single column.
		return gap || aboveValues || record.cells > 1 || strings.ContainsAny(record.at(0), " =") || r.hasValue(header) || r.columns != nil
	case gap && isHeading && slices.ContainsFunc(record.names, func(text string) bool { return strings.Contains(text, " ") }):
		return true
	case gap:
		narrower := len(record.names) < len(header.names) || record.filled() == 1 && !r.hasValue(record)
		return narrower && !r.standsAboveValues(h.records[i:]) && !r.isLikeRow(record, h.records[likeliest+1:])
	default:
		return isHeading && record.filled() < header.filled() && !r.isHeaderWithIndex(record, h.records[likeliest:])
	}
}

// isHeaderWithIndex reports whether a record is a header as pandas and R write it, with no name for the first column.
// It is a heading instead if every other cell of the record below it could name a column of values.
func (r *Reader) isHeaderWithIndex(record headRecord, below []headRecord) bool {
	if len(below) < 2 || record.at(0) != "" || record.filled() != below[0].filled()-1 || record.cells != below[0].cells {
		return false
	}
	return slices.ContainsFunc(below[1].names[min(1, len(below[1].names)):], func(text string) bool { return !r.isValue(text) })
}

// sharesNames reports whether most cells of one record are also in another.
func sharesNames(record, other headRecord) bool {
	shared := 0
	for _, name := range record.names {
		if name != "" && slices.ContainsFunc(other.names, func(its string) bool { return strings.EqualFold(its, name) }) {
			shared++
		}
	}
	return 2*shared > record.filled()
}

// isLikeRow reports whether a record has values, in the same places as the first of some rows.
func (r *Reader) isLikeRow(record headRecord, rows []headRecord) bool {
	for i, text := range record.names {
		if len(rows) == 0 || r.isValue(text) != r.isValue(rows[0].at(i)) {
			return false
		}
	}
	return r.hasValue(record)
}

func (r *Reader) hasValue(record headRecord) bool {
	return slices.ContainsFunc(record.names, r.isValue)
}

// isValue reports whether a cell is a number, a time or an address, and so unlikely to be a name.
func (r *Reader) isValue(text string) bool {
	if !strings.ContainsAny(text, "0123456789") {
		return false
	}
	_, isNumber := impliedMark(text)
	return isNumber || isDate(text) || isAddress(text)
}

// couldBeNames reports whether the values in the first record are such as head the columns of a
// report, and unlike all that is below them: years, dates, or three or more that count from 0 or 1.
func (r *Reader) couldBeNames(records []headRecord) bool {
	below := records[1:]
	if first, n := r.countingRun(records[0]); n >= 3 && first <= 1 && first >= 0 {
		return !slices.ContainsFunc(below, func(row headRecord) bool { _, n := r.countingRun(row); return n > 0 })
	}
	for i, name := range records[0].names {
		isAlike := isYear
		if isDate(name) {
			isAlike = isDate
		}
		if r.isValue(name) && (!isAlike(name) || slices.ContainsFunc(below, func(row headRecord) bool { return isAlike(row.at(i)) })) {
			return false
		}
	}
	// A date that starts the line is the time of a row.
	return len(below) > 0 && !isDate(records[0].at(0))
}

// countingRun returns the first of a record's values and their number, if they are consecutive integers.
func (r *Reader) countingRun(record headRecord) (first, n int) {
	for _, text := range record.names {
		if !r.isValue(text) {
			continue
		}
		number, err := strconv.Atoi(text)
		if n == 0 {
			first = number
		}
		if err != nil || number != first+n {
			return 0, 0
		}
		n++
	}
	return first, n
}

func isYear(text string) bool {
	year, err := strconv.Atoi(text)
	return err == nil && year >= 1900 && year <= 2100
}

// findHeaderByNames finds the record that names most of the table's columns, or takes cells by position if none does.
func (r *Reader) findHeaderByNames(heads []head) error {
	var h *head
	best, most := 0, 0
	for i := range heads {
		for j, record := range heads[i].records {
			if n := r.matches(record); n > most && r.couldBeHeader(&heads[i], j, n) {
				h, best, most = &heads[i], j, n
			}
		}
	}
	if h == nil {
		r.takeHeaderless(heads)
		return nil
	}
	header := h.records[best]
	for i, above := range h.records[:best] {
		switch {
		case r.isTitle(h, i, best):
		case sharesNames(above, header) && !r.hasValue(above):
			return r.takeHeader(h, i)
		case len(above.names) >= min(r.requiredCells(), len(header.names)) || r.isLikeRow(above, h.records[best+1:]):
			return r.in.errorAt(above.start, "this line could be a row, but the header comes later, on line %d; move the header up, or put # and a space before a title%s",
				header.line, r.headerAdvice())
		}
	}
	return r.takeHeader(h, best)
}

// matches counts the columns that a record names.
func (r *Reader) matches(record headRecord) int {
	named := map[int]bool{}
	for _, name := range record.names {
		if column := r.columnFor(withoutCommentMark(name)); column != ignored || tuple.NamesRowTime(name) {
			named[column] = true
		}
	}
	return len(named)
}

// couldBeHeader guards against a row of data in which one value happens to be a column's name.
func (r *Reader) couldBeHeader(h *head, i, matches int) bool {
	if matches > 1 {
		return true
	}
	record := h.records[i]
	first := !slices.ContainsFunc(h.records[:i], func(above headRecord) bool { return above.filled() >= record.filled() && !above.commented })
	wideEnough := record.cells >= h.width || i+1 < len(h.records) && record.cells == h.records[i+1].cells && r.standsAboveValues(h.records[i:])
	return (first || record.gapAbove) && wideEnough && (!r.hasValue(record) || r.couldBeNames(h.records[i:]))
}

// takeHeader moves past a header and the titles above it.
func (r *Reader) takeHeader(h *head, i int) error {
	header := h.records[i]
	if !utf8.Valid(r.in.buf[header.start:header.end]) {
		return r.in.errorAt(header.start, "%v", r.in.notUTF8())
	}
	r.use(h.scanner)
	r.in.pos, r.headerStart = header.end, header.start
	r.setHeader(append(header.names, make([]string, header.cells-len(header.names))...), header.line)
	r.countLinesAbove(h, i)
	if below := h.records[i+1:]; r.startsWithUnits(below) {
		r.layout.units = below[0].names
	}
	return nil
}

func (r *Reader) countLinesAbove(h *head, i int) {
	for _, title := range h.records[:i] {
		r.layout.tallies[titleLines].add(title.line)
	}
	for _, line := range h.comments {
		if line < h.records[i].line {
			r.layout.tallies[commentLines].add(line)
		}
	}
}

// requiredCells is the length of the shortest row that fits the table by position.
func (r *Reader) requiredCells() (n int) {
	for i, column := range r.columns {
		if column.Required() {
			n = i + 1
		}
	}
	return n
}

// takeHeaderless takes cells by position, with the likeliest separator that gives a fitting number of them.
func (r *Reader) takeHeaderless(heads []head) {
	required := r.requiredCells()
	h := &heads[max(0, slices.IndexFunc(heads, func(h head) bool {
		return h.width >= required && h.width <= len(r.columns)+1 && (h.width > 1 || heads[0].support == 0)
	}))]
	r.use(h.scanner)
	h.records = slices.DeleteFunc(h.records, func(record headRecord) bool {
		return record.commented && h.scanner.isComment(r.in.buf[record.start:record.end])
	})
	first := max(0, slices.IndexFunc(h.records, func(record headRecord) bool { return record.cells >= min(required, 2) || r.hasValue(record) }))
	if first > 0 {
		r.in.pos = h.records[first].start
		r.countLinesAbove(h, first)
	}
	timed := false
	if len(h.records) > 0 {
		record := h.records[first]
		timed = len(record.names) == len(r.columns)+1 && r.isRecentTime(record.names[0]) &&
			(r.columns[0].Type != tuple.Tstamp || r.isRecentTime(record.names[1]) || record.names[1] == "" || meansNoValue(record.names[1]))
		if len(record.names) > 0 && !r.hasValue(record) {
			r.warnf("no line names the table's columns, so the first is read as a row")
		}
	}
	r.setHeader(r.positionalNames(timed), 0)
	r.layout.headerless, r.csv.width = true, required
}

// headerAdvice returns a hint for an error that may come from taking the wrong line for the header.
func (r *Reader) headerAdvice() string {
	if r.in.isRequest || r.records > headRecords {
		return ""
	}
	return " (--header LINE says which line is the header)"
}
