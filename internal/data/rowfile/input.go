package rowfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/hwcache/hwcache/internal/lang/diag"
)

// errStalled says that a pipe has kept the reader waiting for longer than [Options.MaxWait].
var errStalled = errors.New("rowfile: the input has stalled")

// An input is a window on the text of a file. Lines are counted only as text
// leaves the window and when there is an error, so scanners need not count them.
type input struct {
	name      string
	source    io.Reader
	isRequest bool // the text is the body of an HTTP request, so advice must not name flags
	onlyUTF8  bool // the user has no way to choose another encoding
	growing   bool // the window is all that there is so far, and has no source

	buf      []byte
	pos      int   // of the first byte not yet scanned
	dropped  int64 // how many bytes have left the window
	held     bool  // the text before pos will be scanned again
	heldFrom int   // where the look ahead that holds it began
	start    position
	counted  struct{ offset, lines int } // how many lines end before an offset in the window
	readSize int
	err      error // of the source; io.EOF at its end

	textBytes, maxTextBytes int64 // read so far, and the limit or zero

	maxWait, waited time.Duration
	pending         chan chunk // a read that is under way
}

type position struct{ line, column int }

type chunk struct {
	data []byte
	err  error
}

func newInput(name string, source io.Reader, maxWait time.Duration) *input {
	return &input{name: name, source: source, start: position{1, 1}, readSize: minReadBytes, maxWait: maxWait}
}

// text returns part of the window. It is valid until the next fill.
func (in *input) text(start, end int32) string {
	return unsafe.String(unsafe.SliceData(in.buf), len(in.buf))[start:end]
}

// offset returns how much of the file's text has been scanned.
func (in *input) offset() int64 { return in.dropped + int64(in.pos) }

const maxLineEndBytes = 3 // a space and CRLF

// isJustBefore reports whether at most the end of a line is left to scan before a later offset in the file's text.
func (in *input) isJustBefore(offset int64) bool {
	end := int(offset - in.dropped)
	return end-in.pos <= maxLineEndBytes && len(bytes.Trim(in.buf[in.pos:end], " \r\n")) == 0
}

func (in *input) atEnd() bool { return errors.Is(in.err, io.EOF) }

// fill reads more text into the window. If mayTimeOut is set, it returns errStalled once maxWait has been used up.
func (in *input) fill(mayTimeOut bool) error {
	if in.growing {
		return errStalled
	}
	if errors.Is(in.err, ErrTooLarge) {
		return in.err
	} else if in.err != nil {
		return in.errorAt(len(in.buf), "cannot read further: %v", in.err)
	}
	if !in.held {
		in.discard()
	}
	// A long record is rescanned after each fill, so the window must grow geometrically to avoid quadratic time.
	want := len(in.buf) + 1
	if unscanned := len(in.buf) - in.pos; unscanned > maxReadBytes {
		want += unscanned / 4
	}
	for len(in.buf) < want && in.err == nil {
		if in.maxWait == 0 && in.pending == nil {
			in.buf = slices.Grow(in.buf, in.readSize)
			var n int
			n, in.err = in.source.Read(in.buf[len(in.buf):][:in.readSize])
			in.buf, in.textBytes = in.buf[:len(in.buf)+n], in.textBytes+int64(n)
			if in.maxTextBytes > 0 && in.textBytes > in.maxTextBytes {
				in.err = fmt.Errorf("%s: %w: it unpacks to at least %d bytes, and the limit is %d", in.name, ErrTooLarge, in.textBytes, in.maxTextBytes)
			}
			in.readSize = min(max(in.readSize, 2*n), maxReadBytes)
		} else if err := in.await(mayTimeOut && in.maxWait > 0); err != nil {
			return err
		}
	}
	return nil
}

// await reads on another goroutine, so that it can give up waiting.
func (in *input) await(mayTimeOut bool) error {
	if in.pending == nil {
		in.pending = make(chan chunk, 1)
		go func(source io.Reader, data []byte, done chan<- chunk) {
			n, err := source.Read(data)
			done <- chunk{data[:n], err}
		}(in.source, make([]byte, in.readSize), in.pending)
	}
	var timeout <-chan time.Time
	if mayTimeOut {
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
	in.start, in.counted.offset, in.counted.lines = in.positionOf(n), 0, 0
	in.buf, in.pos, in.dropped = in.buf[:copy(in.buf, in.buf[n:])], in.pos-n, in.dropped+int64(n)
}

func (in *input) positionOf(offset int) position {
	before, at := in.buf[:offset], in.start
	if lineStart := lastLineStart(before); lineStart > 0 {
		at = position{in.lineOf(offset), 1}
		before = before[lineStart:]
	}
	at.column += utf8.RuneCount(before)
	return at
}

// lineOf returns the line of an offset, in time proportional to its distance from
// the previous call's.
func (in *input) lineOf(offset int) int {
	if offset < in.counted.offset {
		in.counted.offset, in.counted.lines = 0, 0
	}
	from := in.counted.offset
	if from > 0 && from < offset && in.buf[from-1] == '\r' && in.buf[from] == '\n' {
		from++ // that line end has been counted
	}
	in.counted.lines += lineEnds(in.buf[from:offset])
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

// lineEnd returns the offset at which the line with offset i ends, or the length of text.
func lineEnd(text []byte, i int) int {
	if n := bytes.IndexAny(text[i:], "\r\n"); n >= 0 {
		return i + n
	}
	return len(text)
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
	at := in.positionOf(offset)
	err.Line, err.Column = at.line, at.column
	return err
}
