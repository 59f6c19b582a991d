package rowfile

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/data/smallsort"
)

// A head is the first records of a CSV file, split by one candidate separator.
type head struct {
	scanner  *csvScanner
	records  []headRecord
	comments []int // their lines
	width    int   // the commonest number of cells
	support  int   // how many records have that width, if it is over one
	err      error
}

type headRecord struct {
	names      []string // its cells, without the empty ones at the end
	cells      int
	start, end int // in the window
	line       int
	gapAbove   bool // there is a blank line between it and the record before
	commented  bool // it starts with #
}

func (h headRecord) filled() (n int) {
	for _, name := range h.names {
		if name != "" {
			n++
		}
	}
	return n
}

// at returns a cell, or "" if the record has ended.
func (h headRecord) at(i int) string {
	if i < len(h.names) {
		return h.names[i]
	}
	return ""
}

// isNote reports whether a record is such as "Exported:,today".
func (h headRecord) isNote() bool { return strings.HasSuffix(h.at(0), ":") }

// heads tries each separator, and returns the results with the likeliest first. The comma
// loses a tie with the tab or the semicolon, because it also occurs in numbers.
func (r *Reader) heads() []head {
	var heads []head
	for _, separator := range []byte{'\t', ';', ',', '|'} {
		heads = append(heads, r.readHead(separator))
	}
	smallsort.Sort(heads, func(a, b head) int {
		return cmp.Or(cmp.Compare(b.support, a.support), cmp.Compare(len(b.records), len(a.records)))
	})
	return heads
}

func (r *Reader) readHead(separator byte) head {
	h := head{scanner: newCSVScanner(separator)}
	r.use(h.scanner)
	var lastComment *headRecord // if it comes just before the current record
	lastLine, gap := 0, false
	read := func(mayTimeOut bool) error {
		for lastComment = nil; r.in.pos < 2*sampleBytes; {
			if err := r.scan(mayTimeOut); err != nil {
				return err
			}
			line := r.in.lineOf(r.recordStart())
			gap = gap || lastLine > 0 && line > lastLine+1
			lastLine = line + lineEnds(r.in.buf[r.recordStart():r.cells[len(r.cells)-1].end])
			if r.cells[0].kind != comment {
				return nil
			}
			h.comments, lastComment = append(h.comments, line), r.commentAsRecord(line)
		}
		return io.EOF
	}
	_, h.err = r.lookAhead(read, 2, headRecords, func() {
		record := headRecord{
			names: withoutBlankEnd(r.cellNames()), cells: len(r.cells), start: r.recordStart(), end: r.in.pos,
			line: r.in.lineOf(r.recordStart()), gapAbove: gap, commented: r.in.buf[r.recordStart()] == '#',
		}
		if lastComment != nil && (lastComment.line == r.options.HeaderLine || len(h.records) == 0 && r.couldName(*lastComment, record)) {
			h.records, h.comments = append(h.records, *lastComment), h.comments[:len(h.comments)-1]
		}
		h.records, gap = append(h.records, record), false
	})
	h.dropSummary()
	widths := map[int]int{}
	for _, record := range h.records {
		if widths[record.cells]++; widths[record.cells] >= widths[h.width] {
			h.width = record.cells
		}
		if record.cells > 1 {
			h.support = max(h.support, widths[record.cells])
		}
	}
	return h
}

// commentAsRecord splits the current comment, which may be a header such as "# time, bytes".
func (r *Reader) commentAsRecord(line int) *headRecord {
	text := strings.Clone(strings.TrimLeft(r.textOf(&r.cells[0]), "# "))
	names := strings.SplitN(text, string(rune(r.csv.separator)), maxFields)
	for i, name := range names {
		names[i] = strings.Trim(name, " \t\"")
	}
	return &headRecord{names: withoutBlankEnd(names), cells: len(names), start: r.recordStart(), end: r.in.pos, line: line, commented: true}
}

// couldName reports whether a comment could be the header of the record below it.
func (r *Reader) couldName(comment, below headRecord) bool {
	if comment.cells != below.cells || r.hasValue(comment) || comment.filled() == 0 {
		return false
	}
	singleWords := !slices.ContainsFunc(comment.names, func(name string) bool { return strings.ContainsAny(name, " :") })
	return r.hasValue(below) || comment.cells > 1 && singleWords
}

// dropSummary ends the records where a summary begins, so that its own header is not taken for the file's.
func (h *head) dropSummary() {
	for i := 2; i < len(h.records); i++ {
		a, b := h.records[i-2], h.records[i-1]
		if a.filled() > 1 && a.cells == b.cells && !b.isNote() && summaryStart().MatchString(h.records[i].at(0)) {
			h.records = h.records[:i]
		}
	}
}
