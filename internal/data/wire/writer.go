package wire

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

// ErrStalled means that the peer has stopped reading.
var ErrStalled = errors.New("stopped reading")

// A Writer queues frames for a connection. It is safe for concurrent use.
//
// Flush writes from the caller's goroutine as much as the kernel takes at once, which
// is nearly always everything. Only what is left goes to a goroutine that may block.
type Writer struct {
	conn     net.Conn
	tryWrite func([]byte) int // never blocks
	timeout  time.Duration
	onError  func(error)

	mu       sync.Mutex
	queued   []byte
	spare    []byte
	writing  bool          // some goroutine is writing, and will also take what is queued
	unsent   int           // bytes that it has yet to write
	progress chan struct{} // closed when unsent falls; nil if nobody waits
	err      error
}

// NewWriter returns a writer that calls onError once, from its own goroutine, if a write fails. The
// error is ErrStalled if the peer reads nothing for timeout. A timeout of 0 means none.
func NewWriter(conn net.Conn, timeout time.Duration, onError func(error)) *Writer {
	return &Writer{conn: conn, tryWrite: nonblockingWriter(conn), timeout: timeout, onError: onError}
}

// Queue copies parts, which together are whole frames, to the queue, and returns the bytes that now await writing.
func (w *Writer) Queue(parts ...[]byte) (backlog int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		for _, part := range parts {
			w.queued = append(w.queued, part...)
		}
	}
	return len(w.queued) + w.unsent
}

// Backlog returns the bytes that await writing.
func (w *Writer) Backlog() int { return w.Queue() }

// Flush starts to write what is queued, and does not wait.
func (w *Writer) Flush() {
	w.mu.Lock()
	if w.writing || len(w.queued) == 0 {
		w.mu.Unlock()
		return
	}
	data := w.take()
	w.mu.Unlock()
	if sent := w.tryWrite(data); sent < len(data) {
		w.advance(sent)
		go w.drain(data, sent)
		return
	}
	if next := w.finish(data); next != nil {
		go w.drain(next, 0)
	}
}

func (w *Writer) take() []byte {
	data := w.queued
	w.queued, w.spare, w.writing, w.unsent = w.spare, nil, true, len(data)
	return data
}

// finish recycles a buffer that has been written, and returns the next one or nil.
func (w *Writer) finish(data []byte) []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	if cap(data) <= keptBuffer {
		w.spare = data[:0]
	}
	w.writing, w.unsent = false, 0
	w.wake()
	if len(w.queued) == 0 {
		return nil
	}
	return w.take()
}

func (w *Writer) advance(sent int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsent -= sent
	w.wake()
}

func (w *Writer) wake() {
	if w.progress != nil {
		close(w.progress)
		w.progress = nil
	}
}

func (w *Writer) drain(data []byte, sent int) {
	for ; data != nil; data, sent = w.finish(data), 0 {
		for sent < len(data) {
			n, err := w.write(data[sent:min(sent+writePiece, len(data))])
			if err != nil {
				w.fail(err)
				return
			}
			sent += n
			w.advance(n)
		}
	}
}

func (w *Writer) write(piece []byte) (int, error) {
	if w.timeout > 0 {
		// Setting a deadline fails only on a closed connection, and then so does the write.
		_ = w.conn.SetWriteDeadline(time.Now().Add(w.timeout))
		defer func() { _ = w.conn.SetWriteDeadline(time.Time{}) }()
	}
	return w.conn.Write(piece)
}

func (w *Writer) fail(err error) {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = ErrStalled
	}
	w.onError(err)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err, w.queued, w.unsent = err, nil, 0
	w.wake()
}

// Wait flushes, and returns when at most backlog bytes await writing. It returns
// ErrStalled if the peer reads nothing for stallTimeout, unless that is 0.
func (w *Writer) Wait(ctx context.Context, backlog int, stallTimeout time.Duration) error {
	w.Flush()
	for {
		progress, err := w.above(backlog)
		if progress == nil {
			return err
		}
		var stalled <-chan time.Time
		if stallTimeout > 0 {
			stalled = time.After(stallTimeout)
		}
		select {
		case <-progress:
		case <-stalled:
			return ErrStalled
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// above returns a channel to wait on if more than backlog bytes await writing.
func (w *Writer) above(backlog int) (<-chan struct{}, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil || len(w.queued)+w.unsent <= backlog {
		return nil, w.err
	}
	if w.progress == nil {
		w.progress = make(chan struct{})
	}
	progress := w.progress
	if !w.writing { // more was queued after the caller's Flush
		go w.drain(w.take(), 0)
	}
	return progress, nil
}
