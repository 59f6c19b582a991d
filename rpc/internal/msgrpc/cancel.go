package msgrpc

import (
	"context"
	"time"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

var errCanceled = wire.Errorf(wire.CodeCanceled, "the request was canceled")

// watch handles a request that turns out to be slow. After slowRequest it flushes the earlier
// responses, and reads ahead so as to call cancel if the client asks for that. A quick request
// costs only a timer. The caller must call stop before it returns.
func (c *conn) watch(cancel context.CancelCauseFunc) (stop func()) {
	c.queueReplies()
	id, hasID, done := uint64(c.frame.ID), c.frame.Kind == wire.Request, make(chan struct{})
	timer := time.AfterFunc(slowRequest, func() {
		defer close(done)
		c.out.Flush()
		if hasID && c.frames.Search(func(data []byte) bool {
			frame, err := wire.Parse(data)
			return err == nil && string(frame.Method) == "cancel" && frame.Body.Array() == 1 &&
				frame.Body.Uint() == id && frame.Body.Err() == nil
		}) {
			cancel(errCanceled)
		}
	})
	return func() {
		if !timer.Stop() {
			_ = c.socket.SetReadDeadline(longAgo)
			<-done
			_ = c.socket.SetReadDeadline(time.Time{})
		}
	}
}

// cancelable runs work with a context that the client can cancel.
func (c *conn) cancelable(work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(c.life)
	defer cancel(nil)
	defer c.watch(cancel)()
	return backend.WithCause(ctx, work(ctx))
}

// cancelNothing serves a cancel request in its turn. The request that it names has
// finished by then, so nothing is left to do.
func (c *conn) cancelNothing(params *wire.Decoder) error {
	params.Uint()
	return params.Err()
}
