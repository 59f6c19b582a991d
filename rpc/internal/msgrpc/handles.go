package msgrpc

import (
	"slices"
	"sync"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// A handle is something that a connection holds until it closes it: a prepared
// statement, a cursor, a feed or a stream of events.
type handle interface{ close() }

// handles are the open handles of one connection. They are numbered from 1, and no number is used twice.
type handles struct {
	mu   sync.Mutex
	last uint64
	open map[uint64]handle
}

// reserve returns the number for a handle that is about to be added.
func (h *handles) reserve(limit int) (uint64, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.open) >= limit {
		return 0, wire.Errorf(wire.CodeQuota,
			"too many statements, cursors, feeds and subscriptions: this would make %d, and the limit for one connection is %d", len(h.open)+1, limit)
	}
	h.last++
	return h.last, nil
}

func (h *handles) add(number uint64, opened handle) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.open == nil {
		h.open = map[uint64]handle{}
	}
	h.open[number] = opened
}

// remove returns the handle, or nil if it is not open.
func (h *handles) remove(number uint64) handle {
	h.mu.Lock()
	defer h.mu.Unlock()
	removed := h.open[number]
	delete(h.open, number)
	return removed
}

func (h *handles) closeAll() {
	h.mu.Lock()
	open := h.open
	h.open = nil
	h.mu.Unlock()
	for _, opened := range open {
		opened.close()
	}
}

// following returns the names of the connection's subscriptions.
func (h *handles) following() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	names := []string{}
	for _, opened := range h.open {
		if s, ok := opened.(*stream); ok {
			names = append(names, s.name)
		}
	}
	slices.Sort(names)
	return names
}

// readHandle reads the number of an open handle of the type H.
func readHandle[H handle](c *conn, params *wire.Decoder, what string) (H, error) {
	number := params.Uint()
	c.handles.mu.Lock()
	defer c.handles.mu.Unlock()
	found, ok := c.handles.open[number].(H)
	if !ok {
		return found, wire.Errorf(wire.CodeRequest, "this connection has no %s %d", what, number)
	}
	return found, nil
}

// closeHandle accepts a handle that is not open, since it may just have ended by itself.
func (c *conn) closeHandle(params *wire.Decoder) error {
	if opened := c.handles.remove(params.Uint()); opened != nil {
		opened.close()
	}
	return params.Err()
}
