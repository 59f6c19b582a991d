package msgrpc

import (
	"context"
	"time"

	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/rpc/internal/door"
)

var errCanceled = wire.Errorf(wire.CodeCanceled, "the request was canceled")

// watch looks after the connection if the running request turns out to be slow: it
// sends the responses before it, and calls cancel if the client asks for that. A quick
// request costs a timer and no goroutine. The caller must call stop before it returns.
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
	return door.WithCause(ctx, work(ctx))
}

// cancelNothing is cancel when its turn comes: by then the request that it names is over.
func (c *conn) cancelNothing(params *wire.Decoder) error {
	params.Uint()
	return params.Err()
}
