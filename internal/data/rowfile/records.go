package rowfile

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
)

// A cell is the location of one value in the window.
type cell struct {
	start, end int32 // without quotes or surrounding spaces
	field      int32
	kind       cellKind
	escaped    bool // holds doubled quotes in CSV, or backslashes in JSON
}

// noField is the field of a cell that has no name.
const noField = math.MaxInt32

type cellKind uint8

const (
	csvBare cellKind = iota
	csvQuoted
	comment // a whole line, and the only cell of its record
	jsonString
	jsonNested
	jsonBare // a number, true or false
	nullCell
)

// offset is where the cell begins, with its quote.
func (c *cell) offset() int {
	if c.kind == csvQuoted || c.kind == jsonString {
		return int(c.start) - 1
	}
	return int(c.start)
}

// errIncomplete means that the window ends within a record.
var errIncomplete = errors.New("rowfile: the record is incomplete")

// A scanner splits text into records.
type scanner interface {
	// scan appends the cells of the next record and moves in.pos past it. After
	// errIncomplete it can be called again; with the whole file scanned it returns io.EOF.
	scan(in *input, cells []cell) ([]cell, error)
	// scanCell completes c with the cell at offset i, and returns the offset after it.
	scanCell(in *input, i int, c *cell) (int, error)
	// nextRecord returns where a record would start, given where the last one has ended. It fails if that takes a closer look.
	nextRecord(buf []byte, i int) (int, bool)
	// fork returns a scanner that continues from the same state.
	fork() scanner
}

func startsComment(text []byte) bool {
	return len(text) > 0 && text[0] == '#' || bytes.HasPrefix(text, []byte("//"))
}

// scanComment appends the rest of the line at offset i as a comment, and moves past it, if isComment agrees.
func (in *input) scanComment(i int, cells []cell, isComment func(line []byte) bool) ([]cell, error) {
	end := lineEnd(in.buf, i)
	if end == len(in.buf) && !in.atEnd() {
		return cells, errIncomplete
	}
	if isComment(in.buf[i:end]) {
		in.pos, cells = end, append(cells, cell{start: int32(i), end: int32(end), kind: comment})
	}
	return cells, nil
}

func (r *Reader) use(s scanner) {
	r.scanner = s
	r.csv, _ = s.(*csvScanner)
	r.json, _ = s.(*jsonScanner)
}

// scan reads the next record into r.cells, whether or not it is a row.
func (r *Reader) scan(mayTimeOut bool) (err error) {
	for in := r.in; ; {
		before := in.pos
		r.cells, err = r.scanner.scan(in, r.cells[:0])
		switch {
		case err == nil && in.pos-before <= maxRecordBytes:
			return nil
		case err == nil:
			start := r.recordStart()
			if end := len(bytes.TrimRight(in.buf[:in.pos], "\r\n")); end-start > maxRecordBytes {
				return in.tooLong(start, end)
			}
			return nil
		case errors.Is(err, io.EOF):
			return err
		case !errors.Is(err, errIncomplete):
			// The whole line must be in the window before it can be set aside.
			if !r.canSkipLines() {
				return err
			} else if end := lineEnd(in.buf, in.pos); end < len(in.buf) || in.atEnd() {
				if err := r.setAside(err, in.pos, end); err != nil {
					return err
				}
				in.pos = end
				continue
			}
		}
		switch {
		case len(in.buf)-in.pos > maxRecordBytes:
			return in.tooLong(in.pos, len(in.buf))
		case in.held && in.pos > 2*sampleBytes && r.layout.rows == 0:
			return in.errorAt(in.pos, "the file begins with over %d bytes that are not rows", sampleBytes)
		case in.held && in.pos-in.heldFrom > sampleBytes && r.layout.rows > 0:
			return errStalled // a look ahead has gone far enough
		}
		if err := in.fill(mayTimeOut); err != nil {
			return err
		}
	}
}

// next reads the next row into r.cells, and gives each cell its field.
func (r *Reader) next(mayTimeOut bool) error {
	for {
		if err := r.scan(mayTimeOut); err != nil {
			return err
		}
		if r.json == nil {
			if isRow, err := r.examineLine(); isRow || err != nil {
				return err
			}
			continue
		}
		if len(r.cells) == 1 && r.cells[0].kind == comment {
			r.count(commentLines, r.json.start)
			continue
		}
		if r.json.positional {
			r.nameByPosition()
		}
		r.layout.rows++
		return nil
	}
}

// nextSurveyed is next, for a row that the running survey has yet to see.
func (r *Reader) nextSurveyed(mayTimeOut bool) error {
	err := r.next(mayTimeOut)
	if err == nil && r.running != nil {
		r.running.visit()
	}
	return err
}

// nameByPosition gives the values of a JSON array the fields of the table's columns.
func (r *Reader) nameByPosition() {
	keys := r.json.keys
	if keys.byPosition == nil && r.columns != nil {
		for _, name := range r.positionalNames(len(r.cells) == len(r.columns)+1 && r.isRecentTime(r.textOf(&r.cells[0]))) {
			keys.byPosition = append(keys.byPosition, keys.add(name))
		}
	}
	reorder(r.cells, keys.byPosition)
}

// reorder gives each cell the field for its position.
func reorder(cells []cell, fields []int32) {
	for i := range cells {
		cells[i].field = noField
		if i < len(fields) {
			cells[i].field = fields[i]
		}
	}
}

// textOf returns a cell as it is written. It shares memory with the window.
func (r *Reader) textOf(c *cell) string { return r.in.text(c.start, c.end) }

// fieldNames returns the names of the fields that have appeared so far.
func (r *Reader) fieldNames() []string {
	if r.json != nil {
		return r.json.keys.names
	}
	return r.layout.names
}

// recordStart returns the offset of the current record.
func (r *Reader) recordStart() int {
	if r.json != nil {
		return r.json.start
	}
	return r.csv.start
}

func (in *input) tooLong(start, end int) error {
	return in.errorAt(start, "the row takes at least %d bytes, and the limit is %d; is a quote not closed?", end-start, maxRecordBytes)
}

// lookAhead calls visit for up to limit records that read gives, and then rewinds. It waits for the first
// few, however slow a pipe is. Callers may ignore its error, which recurs when the record is read.
func (r *Reader) lookAhead(read func(mayTimeOut bool) error, needed, limit int, visit func()) (ended bool, err error) {
	pos, held, scanner, layout, cells := r.in.pos, r.in.held, r.scanner, r.layout, r.cells
	if !held {
		r.in.heldFrom = pos
	}
	r.in.held, r.lookedAhead, r.cells = true, true, nil
	r.use(scanner.fork())
	defer func() {
		r.in.pos, r.in.held, r.layout, r.cells = pos, held, layout, cells
		r.use(scanner)
	}()
	for n := 0; n < limit && r.in.pos-pos < sampleBytes; n++ {
		switch err := read(n >= needed); {
		case errors.Is(err, io.EOF):
			return true, nil
		case errors.Is(err, errStalled):
			return false, nil
		case err != nil:
			return false, err
		}
		visit()
	}
	return false, nil
}

// peekRows is lookAhead over rows.
func (r *Reader) peekRows(limit int, visit func()) (ended bool, err error) {
	return r.lookAhead(r.next, 1, limit, visit)
}

// An origin is a reader's state at the start of its rows. It never changes, so any goroutine may start from it.
type origin struct {
	name    string
	options Options
	reopen  func() io.Reader
	offset  int64
	csv     *csvScanner // nil for JSON
	layout  layout
	sample  sample
}

// open returns another reader of a regular file, at its first row. It writes no bad rows.
func (o *origin) open() (*Reader, error) {
	options := o.options
	if options.MaxWait = 0; options.BadRows != nil {
		options.BadRows = io.Discard
	}
	r, err := NewReader(o.name, o.reopen(), options)
	for err == nil && int64(len(r.in.buf)) < o.offset {
		err = r.in.fill(false)
	}
	if err != nil {
		return nil, err
	}
	if o.csv != nil {
		r.use(o.csv.fork())
	}
	r.in.pos, r.layout, r.sample, r.origin = int(o.offset), o.layout, o.sample, o
	return r, nil
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}
