package msgrpc

import (
	"context"
	"iter"
	"sync"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// A cursor is a statement that is paused between the chunks of its result.
type cursor struct {
	number uint64
	cancel context.CancelCauseFunc
	resume func() // takes it off the list of idle cursors

	mu      sync.Mutex // Another goroutine may end it.
	next    func() (wire.Result, error, bool)
	stop    func()
	release func() // gives back its quota: that of a running query at first, and of a cursor once it has paused
	ended   error  // why, or nil while it is open
}

func (r *cursor) close() {
	r.resume()
	r.end(errCanceled)
}

// end stops the statement and frees all that it holds. A later fetch is told the reason.
func (r *cursor) end(reason error) {
	r.cancel(reason)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended == nil {
		r.stop()
		r.release()
		r.next, r.stop, r.ended = nil, nil, reason
	}
}

// chunk runs the statement until it has the next chunk.
func (r *cursor) chunk() (wire.Result, error) {
	r.resume()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended != nil {
		return wire.Result{}, r.ended
	}
	result, err, _ := r.next()
	return result, err
}

func (c *conn) query(params *wire.Decoder) error {
	call, err := c.readCall(params)
	if err != nil {
		return err
	}
	var options wire.QueryOptions
	params.Options(&options)
	if params.Err() != nil {
		return params.Err()
	}
	release, err := c.admitOnce(call)
	if err != nil {
		return err
	}
	if call.statement.Kind() == "insert" {
		defer release()
		return c.answerInsert(call.statement.Run(c.life, call.params, nil))
	}
	number, err := c.handles.reserve(c.quota().Handles)
	if err != nil {
		release()
		return err
	}
	ctx, cancel := context.WithCancelCause(c.life)
	r := &cursor{number: number, cancel: cancel, resume: func() {}, release: release}
	r.next, r.stop = iter.Pull2(func(yield func(wire.Result, error) bool) {
		rows := &chunk{limit: backend.ChunkBytes, typed: options.Typed}
		pauseOnce := sync.OnceValue(func() error { return c.admitCursor(r) })
		result, err := call.run(ctx, rows, func() error {
			if err := pauseOnce(); err != nil {
				return err
			}
			full := rows.take()
			full.Cursor = number
			if !yield(full, nil) {
				return errCanceled
			}
			return nil
		})
		yield(summarize(rows.take(), result), backend.WithCause(ctx, err)) // yield does nothing once the cursor is stopped
	})
	c.handles.add(number, r)
	return c.advance(r)
}

// admitCursor moves a statement from the quota of running queries to that of cursors, so that cursors
// which nobody fetches keep no other query from running. It is called within [cursor.chunk].
func (c *conn) admitCursor(r *cursor) error {
	release, err := c.core.AdmitCursor(c.role())
	if err == nil {
		r.release()
		r.release = release
	}
	return err
}

func (c *conn) fetch(params *wire.Decoder) error {
	r, err := readHandle[*cursor](c, params, "cursor")
	if err != nil {
		return err
	}
	return c.advance(r)
}

// advance answers with the cursor's next chunk, and closes it after the last.
func (c *conn) advance(r *cursor) error {
	stop := c.watch(r.cancel)
	result, err := r.chunk()
	stop()
	if result.Cursor == 0 {
		c.handles.remove(r.number).close()
	} else {
		r.resume = c.core.Idle.Add(c.role(), r.end)
	}
	if err != nil {
		return err
	}
	return c.answerResult(result)
}
