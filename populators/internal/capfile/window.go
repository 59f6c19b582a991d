package capfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// A window shows the next bytes of a stream in one piece.
type window struct {
	buffer     []byte
	start, end int   // the unread part of buffer
	base       int64 // the offset in the stream that buffer[0] stands for

	source  io.Reader
	receive func() chunk // from source, directly or through a goroutine
	spare   chan []byte  // memory for chunks; nil stands for some not yet allocated
	held    []byte       // that of the chunk in use
	err     error        // what comes after the unread bytes
}

// A chunk is the result of one read. Its bytes lie at headroomBytes in memory,
// so that the start of a record that spans two chunks can be put before its end.
type chunk struct {
	memory []byte
	size   int
	err    error
}

func (w *window) open(source io.Reader) {
	*w = window{source: source, spare: make(chan []byte, chunksAhead+1)}
	w.receive = func() chunk { return readChunk(source, <-w.spare) }
	w.spare <- nil
}

// readChunk does not wait for a full chunk, so that a pipe's packets are handled as they come.
func readChunk(source io.Reader, memory []byte) chunk {
	if memory == nil {
		memory = make([]byte, headroomBytes+chunkBytes)
	}
	size, err := source.Read(memory[headroomBytes:])
	return chunk{memory, size, err}
}

// ReadAhead moves reading and decompression to a goroutine, until stop is called or
// ctx ends. After either, reading fails. Unless ctx has ended, stop waits for a read in progress.
//
// It does nothing for a plain file, which never blocks: fetching its bytes from another
// core's cache would take longer than reading them.
func (w *window) ReadAhead(ctx context.Context) (stop func()) {
	if w.err != nil || isRegular(w.source) {
		return func() {}
	}
	for range chunksAhead - 1 {
		w.spare <- nil
	}
	reading, cancel := context.WithCancel(ctx)
	chunks, done := make(chan chunk, cap(w.spare)), make(chan struct{})
	go func() {
		defer close(done)
		for c := (chunk{}); c.err == nil; chunks <- c {
			select {
			case memory := <-w.spare:
				c = readChunk(w.source, memory)
			case <-reading.Done():
				return
			}
		}
	}()
	w.receive = func() chunk {
		select {
		case c := <-chunks:
			return c
		case <-reading.Done():
			return chunk{memory: make([]byte, headroomBytes), err: reading.Err()}
		}
	}
	return func() {
		cancel()
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

func isRegular(source io.Reader) bool {
	file, ok := source.(interface{ Stat() (fs.FileInfo, error) })
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

func (w *window) offset() int64 { return w.base + int64(w.start) }

// peek returns the next n bytes. It gives io.EOF only if there is not even one.
func (w *window) peek(n int) ([]byte, error) {
	for w.end-w.start < n {
		switch {
		case w.err == nil:
			w.extend(w.receive())
		case errors.Is(w.err, io.EOF) && w.start == w.end:
			return nil, io.EOF
		case errors.Is(w.err, io.EOF) || errors.Is(w.err, io.ErrUnexpectedEOF):
			return nil, &CutError{Offset: w.offset()}
		default:
			return nil, fmt.Errorf("reading the capture at byte %d: %w", w.base+int64(w.end), w.err)
		}
	}
	return w.buffer[w.start : w.start+n], nil
}

// extend joins a chunk to the unread bytes, by copying the smaller of the two if it can.
func (w *window) extend(c chunk) {
	offset, unread, free := w.offset(), w.buffer[w.start:w.end], c.memory
	if len(unread) <= min(c.size, headroomBytes) {
		w.buffer, w.start = c.memory[:headroomBytes+c.size], headroomBytes-len(unread)
		copy(w.buffer[w.start:], unread)
		free, w.held = w.held, c.memory
	} else {
		w.buffer, w.start = append(w.buffer[w.start:w.end], c.memory[headroomBytes:][:c.size]...), 0
	}
	w.base, w.end = offset-int64(w.start), len(w.buffer)
	w.err = c.err
	if w.err == nil {
		w.spare <- free
	}
}

// skip passes over a record of any length.
func (w *window) skip(n int64) error {
	record := w.offset()
	for n > int64(w.end-w.start) {
		n -= int64(w.end - w.start)
		w.start = w.end
		if _, err := w.peek(1); errors.Is(err, io.EOF) {
			return &CutError{Offset: record}
		} else if err != nil {
			return err
		}
	}
	w.start += int(n)
	return nil
}
