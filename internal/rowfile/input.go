package rowfile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/hwcache/hwcache/internal/diag"
)

// errStalled says that a pipe has kept the reader waiting for longer than [Options.MaxWait].
var errStalled = errors.New("rowfile: the input has stalled")

// An input is a window on the text of a file. Lines are counted only as text
// leaves the window and when there is an error, so scanners need not count them.
type input struct {
	name     string
	source   io.Reader
	encoding encoding

	buf      []byte
	pos      int  // of the first byte not yet scanned
	held     bool // the text before pos will be scanned again
	start    place
	counted  struct{ offset, lines int } // how many lines end before an offset in the window
	readSize int
	err      error // of the source; io.EOF at its end

	maxWait, waited time.Duration
	pending         chan chunk // a read that is under way
}

type place struct{ line, column int }

type chunk struct {
	data []byte
	err  error
}

func newInput(name string, source io.Reader, maxWait time.Duration) *input {
	return &input{name: name, source: source, start: place{1, 1}, readSize: minReadBytes, maxWait: maxWait}
}

// text returns part of the window. It is valid until the next fill.
func (in *input) text(start, end int32) string {
	return unsafe.String(unsafe.SliceData(in.buf), len(in.buf))[start:end]
}

func (in *input) atEnd() bool { return errors.Is(in.err, io.EOF) }

// fill extends the window. If impatient, it may return errStalled instead.
func (in *input) fill(impatient bool) error {
	if in.err != nil {
		return in.errorAt(len(in.buf), "cannot read further: %v", in.err)
	}
	if !in.held {
		in.discard()
	}
	// A long record is scanned anew after each fill, so it must grow by a fraction each time.
	want := len(in.buf) + 1
	if unscanned := len(in.buf) - in.pos; unscanned > maxReadBytes {
		want += unscanned / 4
	}
	for len(in.buf) < want && in.err == nil {
		if in.maxWait == 0 && in.pending == nil {
			in.buf = slices.Grow(in.buf, in.readSize)
			var n int
			n, in.err = in.source.Read(in.buf[len(in.buf):][:in.readSize])
			in.buf = in.buf[:len(in.buf)+n]
			in.readSize = min(max(in.readSize, 2*n), maxReadBytes)
		} else if err := in.await(impatient && in.maxWait > 0); err != nil {
			return err
		}
	}
	return nil
}

// await reads on another goroutine, so that it can give up waiting.
func (in *input) await(impatient bool) error {
	if in.pending == nil {
		in.pending = make(chan chunk, 1)
		go func(source io.Reader, data []byte, done chan<- chunk) {
			n, err := source.Read(data)
			done <- chunk{data[:n], err}
		}(in.source, make([]byte, in.readSize), in.pending)
	}
	var timeout <-chan time.Time
	if impatient {
		timeout = time.After(in.maxWait - in.waited)
		defer func(began time.Time) { in.waited += time.Since(began) }(time.Now())
	}
	select {
	case read := <-in.pending:
		in.buf, in.err, in.pending = append(in.buf, read.data...), read.err, nil
		in.readSize = min(max(in.readSize, 2*len(read.data)), maxReadBytes)
		return nil
	case <-timeout:
		return errStalled
	}
}

// discard drops the text that has been scanned.
func (in *input) discard() {
	n := in.pos
	if n > 0 && in.buf[n-1] == '\r' {
		n-- // it may be half of a line end
	}
	in.start, in.counted.offset, in.counted.lines = in.placeOf(n), 0, 0
	in.buf, in.pos = in.buf[:copy(in.buf, in.buf[n:])], in.pos-n
}

func (in *input) placeOf(offset int) place {
	before, at := in.buf[:offset], in.start
	if lineStart := lastLineStart(before); lineStart > 0 {
		at = place{at.line + lineEnds(before), 1}
		before = before[lineStart:]
	}
	at.column += utf8.RuneCount(before)
	return at
}

// lineOf is the line of placeOf, in time that goes by the distance from the last call. The offset must not be within a CRLF.
func (in *input) lineOf(offset int) int {
	if offset < in.counted.offset {
		in.counted.offset, in.counted.lines = 0, 0
	}
	in.counted.lines += lineEnds(in.buf[in.counted.offset:offset])
	in.counted.offset = offset
	return in.start.line + in.counted.lines
}

func lineEnds(text []byte) int {
	ends := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		ends += returns - bytes.Count(text, []byte("\r\n"))
	}
	return ends
}

func lastLineStart(text []byte) int {
	i := len(text)
	for i > 0 && text[i-1] != '\n' && text[i-1] != '\r' {
		i--
	}
	return i
}

// errorAt returns an error at an offset in the window.
func (in *input) errorAt(offset int, format string, args ...any) *diag.Error {
	const reach = 1000 // more bytes than an excerpt shows
	from := max(lastLineStart(in.buf[:offset]), offset-reach)
	line := in.buf[from:min(offset+reach, len(in.buf))]
	if end := bytes.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	caret := diag.Pos{Line: 1, Column: 1 + int32(utf8.RuneCount(in.buf[from:offset]))}
	err := diag.Source{Name: in.name, Text: string(line)}.Errorf(caret, format, args...)
	at := in.placeOf(offset)
	err.Line, err.Column = at.line, at.column
	return err
}

// A cell is the place of one value in the window.
type cell struct {
	start, end int32 // without quotes or surrounding spaces
	field      int32
	kind       cellKind
	escaped    bool // holds doubled quotes in CSV, or backslashes in JSON
}

type cellKind uint8

const (
	csvBare cellKind = iota
	csvQuoted
	jsonString
	jsonNested
	jsonBare // a number, true or false
	jsonNull
)

// offset is where the cell begins, with its quote.
func (c *cell) offset() int {
	if c.kind == csvQuoted || c.kind == jsonString {
		return int(c.start) - 1
	}
	return int(c.start)
}

// errShort says that the window ends within a record.
var errShort = errors.New("rowfile: the record is incomplete")

// A scanner cuts text into records.
type scanner interface {
	// scan appends the cells of the next record and moves in.pos past it. After
	// errShort it can be called again; with the whole file scanned it returns io.EOF.
	scan(in *input, cells []cell) ([]cell, error)
	// fork returns a scanner that goes on from the same place.
	fork() scanner
}

// scan reads the next record into r.cells.
func (r *Reader) scan(impatient bool) (err error) {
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
		case !errors.Is(err, errShort):
			return err
		case len(in.buf)-in.pos > maxRecordBytes:
			return in.tooLong(in.pos, len(in.buf))
		case in.held && in.pos > 2*sampleBytes:
			return in.errorAt(in.pos, "the file begins with over %d bytes of blank lines", sampleBytes)
		}
		if err := in.fill(impatient); err != nil {
			return err
		}
	}
}

// recordStart returns the offset of the current record.
func (r *Reader) recordStart() int {
	if s, isJSON := r.scanner.(*jsonScanner); isJSON {
		return s.start
	}
	return r.cells[0].offset()
}

func (in *input) tooLong(start, end int) error {
	return in.errorAt(start, "the row takes at least %d bytes, and the limit is %d; is a quote not closed?", end-start, maxRecordBytes)
}

// lookAhead calls visit for up to limit records, and then returns to where it
// was. Callers may ignore its error, which comes again when the record is read.
func (r *Reader) lookAhead(limit int, visit func()) (err error) {
	pos, scanner := r.in.pos, r.scanner
	r.in.held, r.scanner = true, scanner.fork()
	defer func() { r.in.held, r.in.pos, r.scanner = false, pos, scanner }()
	needed := 1
	if _, isCSV := scanner.(*csvScanner); isCSV && r.names == nil {
		needed = 2 // a header and a row
	}
	for n := 0; n < limit && r.in.pos-pos < sampleBytes; n++ {
		if err := r.scan(n >= needed); errors.Is(err, io.EOF) || errors.Is(err, errStalled) {
			break
		} else if err != nil {
			return err
		}
		visit()
	}
	return nil
}
