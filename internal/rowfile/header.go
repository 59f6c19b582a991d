package rowfile

import (
	"cmp"
	"slices"

	"github.com/hwcache/hwcache/internal/output"
)

// A head is the first records of a CSV file, as one separator cuts them.
type head struct {
	scanner *csvScanner
	records []headRecord
	width   int // the commonest number of cells
	support int // how many records have that width, if it is over one
	err     error
}

type headRecord struct {
	names      []string // its cells, without the empty ones at the end
	cells      int
	start, end int // in the window
}

func (h headRecord) namesTime() bool { return slices.ContainsFunc(h.names, isTimeName) }

func (h headRecord) filled() (n int) {
	for _, name := range h.names {
		if name != "" {
			n++
		}
	}
	return n
}

// heads tries each separator, and returns the likeliest first. In a tie the
// comma comes late, because it also turns up in numbers.
func (r *Reader) heads() []head {
	var heads []head
	for _, separator := range []byte{'\t', ';', ',', '|'} {
		h := head{scanner: newCSVScanner(separator)}
		r.scanner = h.scanner
		widths := map[int]int{}
		h.err = r.lookAhead(headRecords, func() {
			record := headRecord{cells: len(r.cells), start: r.cells[0].offset(), end: r.in.pos}
			for i := range r.cells {
				record.names = append(record.names, r.in.fieldName(&r.cells[i]))
			}
			for len(record.names) > 0 && record.names[len(record.names)-1] == "" {
				record.names = record.names[:len(record.names)-1]
			}
			h.records = append(h.records, record)
			if widths[record.cells]++; widths[record.cells] >= widths[h.width] {
				h.width = record.cells
			}
		})
		for width, n := range widths {
			if width > 1 {
				h.support = max(h.support, n)
			}
		}
		heads = append(heads, h)
	}
	slices.SortStableFunc(heads, func(a, b head) int {
		return cmp.Or(cmp.Compare(b.support, a.support), cmp.Compare(len(b.records), len(a.records)))
	})
	return heads
}

// bindCSV finds the separator and the header, and moves to the first row.
func (r *Reader) bindCSV() error {
	if r.names != nil {
		return r.bindNames() // Infer found them
	}
	heads := r.heads()
	var best struct {
		head            *head
		record, matches int
	}
	for i := range heads {
		for j, record := range heads[i].records {
			if n := r.matches(record); n > best.matches && r.couldBeHeader(&heads[i], j, n) {
				best.head, best.record, best.matches = &heads[i], j, n
			}
		}
	}
	if best.head == nil {
		return r.bindHeaderless(heads)
	}
	r.takeHeader(best.head, best.record)
	return r.bindNames()
}

// matches counts the columns that a record names.
func (r *Reader) matches(record headRecord) int {
	named := map[int]bool{}
	for _, name := range record.names {
		if column := r.columnFor(name); column != ignored {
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
	first := !slices.ContainsFunc(h.records[:i], func(above headRecord) bool { return above.filled() >= record.filled() })
	blankAbove := i > 0 && r.in.placeOf(record.start).line > r.in.placeOf(h.records[i-1].end-1).line+1
	return (first || blankAbove) && record.cells >= h.width && !slices.ContainsFunc(record.names, r.isValue)
}

// isValue reports whether a cell is a number or a time, and so unlikely to be a name.
func (r *Reader) isValue(text string) bool {
	_, isNumber := shownMark(text)
	return isNumber || r.isRecentTime(text)
}

// takeHeader moves past a header and the titles above it.
func (r *Reader) takeHeader(h *head, i int) {
	header := h.records[i]
	for _, above := range h.records[:i] {
		if above.filled() >= max(header.filled(), 2) {
			r.warnf("the lines above the header on line %d are left out", r.in.placeOf(header.start).line)
			break
		}
	}
	r.scanner, r.in.pos, r.names, r.headerStart = h.scanner, header.end, header.names, header.start
	r.marks = r.surveyMarks()
}

func (r *Reader) bindNames() error {
	taken := map[int]string{}
	var unknown []string
	for _, name := range r.names {
		column := r.columnFor(name)
		if other, twice := taken[column]; twice && column != ignored {
			return r.in.errorAt(r.headerStart, "the header names one column twice, as %q and %q", other, name)
		} else if column == ignored {
			unknown = append(unknown, name)
		}
		taken[column] = name
		r.fields = append(r.fields, r.newField(column, 0))
	}
	r.settleMarks()
	for i, column := range r.columns {
		if _, named := taken[i]; !named && column.Default.IsNull() {
			return r.in.errorAt(r.headerStart, "the header lacks the column %s of %s%s",
				output.Printable(column.Name), output.Printable(r.schema.String()), r.nearName(column.Name, r.names))
		}
	}
	for _, name := range unknown {
		r.warnIgnored(name)
	}
	return nil
}

// bindHeaderless takes cells by position, with the likeliest separator that gives a fitting number of them.
func (r *Reader) bindHeaderless(heads []head) error {
	required := 0
	for i, column := range r.columns {
		if column.Default.IsNull() {
			required = i + 1
		}
	}
	h := heads[max(0, slices.IndexFunc(heads, func(h head) bool {
		return h.width >= required && h.width <= len(r.columns)+1 && (h.width > 1 || heads[0].support == 0)
	}))]
	r.scanner = h.scanner
	first := max(0, slices.IndexFunc(h.records, func(record headRecord) bool { return record.cells >= min(required, 2) }))
	if first > 0 {
		r.warnf("the lines above line %d are left out, as a title", r.in.placeOf(h.records[first].start).line)
		r.in.pos = h.records[first-1].end
	}
	timed := false
	if len(h.records) > 0 {
		names := h.records[first].names
		timed = len(names) == len(r.columns)+1 && r.isRecentTime(names[0])
		if !timed && len(names) > 0 && !slices.ContainsFunc(names, r.isValue) {
			r.warnf("no line names the table's columns, so the first is read as a row")
		}
	}
	r.marks, r.fields = r.surveyMarks(), r.positionalFields(timed, 0)
	r.settleMarks()
	return nil
}

// repeatsHeader reports whether the current record is the header again, as in files that were joined end to end.
func (r *Reader) repeatsHeader() bool {
	last := len(r.names) - 1
	if last < 1 || len(r.cells) <= last || r.in.text(r.cells[last].start, r.cells[last].end) != r.names[last] {
		return false
	}
	for i, name := range r.names {
		if r.in.fieldName(&r.cells[i]) != name {
			return false
		}
	}
	return true
}
