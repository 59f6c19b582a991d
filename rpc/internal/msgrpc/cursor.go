package msgrpc

import (
	"context"
	"iter"

	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/rpc/internal/door"
)

// A cursor is a statement that is paused between the chunks of its result.
type cursor struct {
	number  uint64
	next    func() (wire.Result, error, bool)
	stop    func()
	cancel  context.CancelCauseFunc
	release func()
}

func (r *cursor) close() {
	r.cancel(errCanceled)
	r.stop()
	r.release()
}

func (c *conn) query(params *wire.Decoder) error {
	call, err := c.readCall(params)
	if err != nil {
		return err
	}
	var options wire.QueryOptions
	if params.Options(&options); params.Err() != nil {
		return params.Err()
	}
	if call.statement.Kind() == "insert" {
		return c.answerInsert(call.statement.Run(c.inserting(), call.params, nil))
	}
	number, err := c.handles.reserve(c.quota().Handles)
	if err != nil {
		return err
	}
	release, err := c.core.Access.Acquire(c.role(), door.RunningQueries)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(c.life)
	r := &cursor{number: number, cancel: cancel, release: release}
	r.next, r.stop = iter.Pull2(func(yield func(wire.Result, error) bool) {
		rows := &chunk{limit: door.ChunkBytes, typed: options.Typed}
		result, err := call.run(ctx, rows, func() error {
			full := rows.take()
			if full.Cursor = number; !yield(full, nil) {
				return errCanceled
			}
			return nil
		})
		yield(summarize(rows.take(), result), door.WithCause(ctx, err)) // after stop this does nothing
	})
	c.handles.add(number, r)
	return c.advance(r)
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
	result, err, _ := r.next()
	stop()
	if result.Cursor == 0 {
		c.handles.remove(r.number).close()
	}
	if err != nil {
		return err
	}
	return c.answerResult(result)
}
