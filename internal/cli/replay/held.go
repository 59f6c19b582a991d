package replay

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/hwcache/hwcache/internal/data/rowfile"
)

// A heldOutput keeps back what a run writes while that rests on assumptions. Its zero value holds nothing back.
// Any goroutine may use it.
type heldOutput struct {
	mu        sync.Mutex
	checks    []func() error // each settles an assumption, at a cost; nil unless output is being held
	writes    []heldWrite
	bytes     int
	discarded bool
}

type heldWrite struct {
	to   io.Writer
	data []byte
}

// hold starts to keep output back. Once there is too much of it, check decides whether it can be written.
func (h *heldOutput) hold(check func() error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.checks = append(h.checks, check)
}

// around returns a writer whose output is held, in order with that of the others.
func (h *heldOutput) around(to io.Writer) io.Writer { return heldWriter{h, to} }

type heldWriter struct {
	*heldOutput
	to io.Writer
}

func (w heldWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.discarded:
		return 0, rowfile.ErrWrongGuess
	case w.checks == nil:
		return w.to.Write(p)
	}
	const overhead = 64 // of a heldWrite
	w.writes, w.bytes = append(w.writes, heldWrite{w.to, bytes.Clone(p)}), w.bytes+len(p)+overhead
	if w.bytes > maxHeldBytes {
		return len(p), w.verifyLocked()
	}
	return len(p), nil
}

// isWaiting reports whether any output is held.
func (h *heldOutput) isWaiting() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.writes) > 0
}

// verify settles the assumptions now, and writes or discards what is held.
func (h *heldOutput) verify() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.verifyLocked()
}

func (h *heldOutput) verifyLocked() error {
	for _, check := range h.checks {
		if err := check(); err != nil {
			if errors.Is(err, rowfile.ErrWrongGuess) {
				h.discarded, h.writes = true, nil
			}
			return err
		}
	}
	return h.releaseLocked()
}

// release writes what is held, and holds no more.
func (h *heldOutput) release() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.releaseLocked()
}

func (h *heldOutput) releaseLocked() error {
	writes := h.writes
	h.checks, h.writes = nil, nil
	for _, w := range writes {
		if _, err := w.to.Write(w.data); err != nil {
			return err
		}
	}
	return nil
}

// discard drops what is held, and all later output. It does nothing once output has been released.
func (h *heldOutput) discard() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.checks != nil {
		h.discarded, h.writes = true, nil
	}
}

func (h *heldOutput) wasDiscarded() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.discarded
}
