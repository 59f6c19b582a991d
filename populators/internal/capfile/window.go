package capfile

import (
	"errors"
	"fmt"
	"io"
)

// A window shows the next bytes of a stream in one piece.
type window struct {
	source     io.Reader
	buffer     []byte
	start, end int   // the unread part of buffer
	base       int64 // the offset of buffer[0] in the stream
}

func (w *window) offset() int64 { return w.base + int64(w.start) }

// peek returns the next n bytes. It gives io.EOF only if there is not even one.
func (w *window) peek(n int) ([]byte, error) {
	if w.end-w.start < n {
		if err := w.fill(n); err != nil {
			return nil, err
		}
	}
	return w.buffer[w.start : w.start+n], nil
}

// fill waits for no more than n bytes, so that a pipe's packets are handled as they come.
func (w *window) fill(n int) error {
	unread := w.buffer[w.start:w.end]
	if n > len(w.buffer) {
		w.buffer = make([]byte, max(n, min(2*len(w.buffer), maxRecordBytes)))
	}
	w.base, w.start, w.end = w.offset(), 0, copy(w.buffer, unread)
	read, err := io.ReadAtLeast(w.source, w.buffer[w.end:], n-w.end)
	w.end += read
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF) && w.end == 0:
		return io.EOF
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return &CutError{Offset: w.base}
	default:
		return fmt.Errorf("reading the capture at byte %d: %w", w.base+int64(w.end), err)
	}
}

// skip passes over a record of any length.
func (w *window) skip(n int64) error {
	record := w.offset()
	for n > int64(w.end-w.start) {
		n -= int64(w.end - w.start)
		w.start = w.end
		if err := w.fill(1); errors.Is(err, io.EOF) {
			return &CutError{Offset: record}
		} else if err != nil {
			return err
		}
	}
	w.start += int(n)
	return nil
}
