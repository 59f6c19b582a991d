package msgrpc

import (
	"errors"
	"strings"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// handle runs one frame and gathers its response.
func (c *conn) handle(data []byte) {
	err := c.frame.Parse(data)
	if err == nil && c.frame.Kind == wire.Response {
		err = errors.New("a client sends requests and notifications, not responses")
	}
	if err != nil {
		c.cutOff(requestError(err))
		return
	}
	c.requests.Add(1)
	c.result = c.result[:0]
	c.respond(c.call())
}

// respond ends the running request, with its result or with an error.
func (c *conn) respond(err error) {
	if c.frame.Kind == wire.Request {
		c.reply(err)
	} else if err != nil { // a notification has no response that could carry the error
		c.cutOff(diag.Redact(wire.Errorf(backend.Code(err), "a notification failed: %v", err)))
	}
	if err != nil && c.role() == backend.Guest {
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

// answer makes a message the running request's result.
func (c *conn) answer(message any) error {
	c.result = wire.Append(c.result, message)
	return nil
}

func (c *conn) reply(err error) {
	switch {
	case err != nil:
		c.replies = wire.AppendFailure(c.replies, c.frame.ID, backend.Message(err))
	case len(c.result) == 0:
		c.replies = wire.AppendNil(wire.AppendSuccess(c.replies, c.frame.ID))
	case len(c.result) < replyBytes:
		c.replies = append(wire.AppendSuccess(c.replies, c.frame.ID), c.result...)
	default: // a large result is queued directly, and its buffer is not kept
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
			name, strings.Join(Methods(), ", "))
	}
	if c.role() < m.needs {
		return c.role().Permit(m.needs, string(name))
	}
	if count := params.Array(); params.Err() != nil || count < m.minParams || count > m.maxParams {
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
