package rpc

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/wire"
)

// A method reads its params and appends its result to conn.result; nothing means nil.
type method struct {
	needs       role
	least, most int    // how many params
	params      string // their names, for an error
	run         func(c *conn, params *wire.Decoder) error
}

var methods = map[string]*method{
	"auth":         {guest, 1, 1, "token", (*conn).auth},
	"ping":         {reader, 0, 0, "", (*conn).ping},
	"exec":         {reader, 1, 2, "cql, params?", (*conn).exec},
	"query":        {reader, 1, 3, "cql, params?, options?", (*conn).query},
	"fetch":        {reader, 1, 1, "cursor", (*conn).fetch},
	"prepare":      {reader, 1, 1, "cql", (*conn).prepare},
	"close":        {reader, 1, 1, "handle", (*conn).closeHandle},
	"cancel":       {reader, 1, 1, "id", (*conn).cancelNothing},
	"subscribe":    {reader, 1, 2, "target, options?", (*conn).subscribe},
	"unsubscribe":  {reader, 1, 1, "subscription", (*conn).closeHandle},
	"table":        {reader, 1, 1, "name", (*conn).table},
	"status":       {reader, 0, 0, "", (*conn).status},
	"create":       {admin, 1, 1, "table", (*conn).create},
	"insert":       {admin, 2, 2, "table, rows", (*conn).insert},
	"upsert":       {admin, 2, 2, "table, rows", (*conn).upsert},
	"drain":        {admin, 0, 0, "", (*conn).drain},
	"register":     {admin, 1, 2, "source, options?", (*conn).register},
	"unregister":   {admin, 1, 1, "name", (*conn).unregister},
	"backup":       {admin, 1, 1, "path", (*conn).backup},
	"feed":         {admin, 0, 1, "options?", (*conn).feed},
	"feed.insert":  {admin, 3, 4, "feed, table, rows, times?", (*conn).feedInsert},
	"feed.advance": {admin, 2, 2, "feed, time", (*conn).feedAdvance},
	"feed.wants":   {admin, 2, 2, "feed, table", (*conn).feedWants},
}

// handle runs one frame and gathers its response.
func (c *conn) handle(data []byte) {
	var err error
	if c.frame, err = wire.Parse(data); err == nil && c.frame.Kind == wire.Response {
		err = errors.New("a client sends requests and notifications, not responses")
	}
	if err != nil {
		c.cutOff(requestError(err))
		return
	}
	c.requests.Add(1)
	c.result = c.result[:0]
	err = c.call()
	if c.frame.Kind == wire.Request {
		c.reply(err)
	} else if err != nil { // there is no other way to say that it failed
		c.cutOff(wire.Errorf(errorMessage(err).Code, "a notification failed: %v", err))
	}
	if err != nil && c.role() == guest {
		c.cutOff(err)
	}
	if c.opened != nil || len(c.replies) >= replyBytes {
		c.queueReplies()
	}
	if c.opened != nil {
		c.opened.start()
		c.opened = nil
	}
}

func (c *conn) reply(err error) {
	switch {
	case err != nil:
		c.replies = wire.AppendFailure(c.replies, c.frame.ID, errorMessage(err))
	case len(c.result) == 0:
		c.replies = wire.AppendNil(wire.AppendSuccess(c.replies, c.frame.ID))
	case len(c.result) < replyBytes:
		c.replies = append(wire.AppendSuccess(c.replies, c.frame.ID), c.result...)
	default: // too large to copy twice, or to keep
		_ = c.queue(c.life, wire.AppendSuccess(c.replies, c.frame.ID), c.result)
		c.replies, c.result = c.replies[:0], nil
	}
}

func (c *conn) call() error {
	name, params := c.frame.Method, &c.frame.Body
	if c.method == nil || string(name) != c.methodName {
		c.method, c.methodName = methods[string(name)], string(name)
	}
	m := c.method
	if m == nil {
		return wire.Errorf(wire.CodeRequest, "there is no method %.60q; there are %s",
			name, strings.Join(slices.Sorted(maps.Keys(methods)), ", "))
	}
	if c.role() < m.needs {
		return c.role().permit(m.needs, string(name))
	}
	if count := params.Array(); params.Err() != nil || count < m.least || count > m.most {
		return wire.Errorf(wire.CodeRequest, "the params of %s are [%s]", name, m.params)
	}
	err := m.run(c, params)
	if err != nil && params.Err() != nil {
		return wire.Errorf(requestError(err).Code, "%s [%s]: %v", name, m.params, params.Err())
	}
	return err
}

// requestError is the error for bytes that could not be decoded.
func requestError(err error) *wire.Error {
	if errors.As(err, new(*wire.LimitError)) {
		return wire.Errorf(wire.CodeLimit, "%v", err)
	}
	return wire.Errorf(wire.CodeRequest, "%v", err)
}

// errorMessage returns an error as a client sees it.
func errorMessage(err error) *wire.Error {
	message := &wire.Error{Code: wire.CodeFailed, Message: validText(err.Error())}
	if coded, ok := errors.AsType[*wire.Error](err); ok {
		message.Code = coded.Code
	} else if errors.Is(err, cache.ErrNotFound) {
		message.Code = wire.CodeNotFound
	} else if errors.Is(err, cache.ErrDuplicateKey) {
		message.Code = wire.CodeDuplicateKey
	} else if errors.Is(err, cache.ErrStorage) {
		message.Code = wire.CodeStorage
	}
	if located, ok := errors.AsType[*diag.Error](err); ok {
		position := wire.Position(*located)
		position.Message = validText(position.Message)
		message.Position = &position
	}
	return message
}

var errCanceled = wire.Errorf(wire.CodeCanceled, "the request was canceled")

// watch looks after the connection if the running request turns out to be slow: it
// sends the responses before it, and calls cancel if the client asks for that. A quick
// request costs a timer and no goroutine. The caller must call stop before it returns.
func (c *conn) watch(cancel context.CancelCauseFunc) (stop func()) {
	c.queueReplies()
	id, done := uint64(c.frame.ID), make(chan struct{})
	timer := time.AfterFunc(slowRequest, func() {
		defer close(done)
		c.out.Flush()
		if c.frames.Search(func(data []byte) bool {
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
	return withCause(ctx, work(ctx))
}

// withCause replaces the error of work that ctx ended with the reason why it did.
func withCause(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// cancelNothing is cancel when its turn comes: by then the request that it names is over.
func (c *conn) cancelNothing(params *wire.Decoder) error {
	params.Uint()
	return params.Err()
}
