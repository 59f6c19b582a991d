// Package output writes query rows and automata's sends as an aligned table, as CSV or as JSON Lines.
// Every command that prints results uses a [Writer], and the HTTP API produces the same JSON through
// [AppendJSON]. [Report] and [Warn] format what goes to standard error.
package output

import (
	"io"
	"sync"

	"github.com/hwcache/hwcache/tuple"
)

// A Format is a way to write results.
type Format string

// The formats.
const (
	Table Format = "table"
	CSV   Format = "csv"
	JSONL Format = "jsonl"
)

// An encoder appends one format to a buffer.
type encoder interface {
	// begin starts a result, or a run of sends if schema is nil.
	begin(buf []byte, schema *tuple.Schema) []byte
	row(buf []byte, rows *tuple.Batch, row int) []byte
	send(buf []byte, automaton string, t tuple.Time, values []tuple.Value) []byte
	// release appends whatever the encoder has held back.
	release(buf []byte) []byte
}

// A Writer buffers a bounded amount of output, so call [Writer.Flush] or
// [Writer.End] when the reader should see it. It keeps no reference to rows or
// values, and is safe for concurrent use. After a write fails, every call returns that error.
type Writer struct {
	mu      sync.Mutex
	out     io.Writer
	encoder encoder
	buf     []byte
	open    bool          // a result or a run of sends has begun and not ended
	schema  *tuple.Schema // of the open result; nil for sends
	err     error
}

// NewWriter returns a writer of the given format.
func NewWriter(out io.Writer, format Format) *Writer {
	switch format {
	case CSV:
		return &Writer{out: out, encoder: new(csvEncoder)}
	case JSONL:
		return &Writer{out: out, encoder: new(jsonEncoder)}
	default:
		return &Writer{out: out, encoder: new(tableEncoder)}
	}
}

// Rows writes rows of a result. They continue the open result if they have its
// columns, and otherwise start a new one. An empty batch shows just the header.
func (w *Writer) Rows(rows *tuple.Batch) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.begin(rows.Schema())
	for row := 0; row < rows.Len() && w.err == nil; row++ {
		w.buf = w.encoder.row(w.buf, rows, row)
		w.writeIfFull()
	}
	return w.err
}

// Send writes what an automaton sent: its leading time, and the values after it.
func (w *Writer) Send(automaton string, t tuple.Time, values []tuple.Value) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.begin(nil)
	w.buf = w.encoder.send(w.buf, automaton, t, values)
	w.writeIfFull()
	return w.err
}

// Flush writes all that is buffered, and leaves the current result open.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flush()
}

// End flushes and ends the open result, so that the next rows get a header of their own.
func (w *Writer) End() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open = w.open && w.schema == nil
	return w.flush()
}

func (w *Writer) begin(schema *tuple.Schema) {
	if !w.open || !sameColumns(w.schema, schema) {
		w.buf = w.encoder.begin(w.encoder.release(w.buf), schema)
	}
	w.open, w.schema = true, schema
}

func sameColumns(a, b *tuple.Schema) bool {
	if a == b || a == nil || b == nil || a.Len() != b.Len() {
		return a == b
	}
	for i := range a.Len() {
		if a.Column(i) != b.Column(i) {
			return false
		}
	}
	return true
}

func (w *Writer) flush() error {
	w.buf = w.encoder.release(w.buf)
	w.write()
	return w.err
}

func (w *Writer) writeIfFull() {
	if len(w.buf) >= bufferBytes {
		w.write()
	}
}

func (w *Writer) write() {
	if len(w.buf) > 0 && w.err == nil {
		_, w.err = w.out.Write(w.buf)
	}
	w.buf = w.buf[:0]
}
