package msgrpc

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// gatheredInserts are consecutive insert statements that have been read and have yet to run. The cache
// commits them together. None waits for more input: they run as soon as the next frame is missing or is no insert.
type gatheredInserts struct {
	calls   []cache.Call
	headers []wire.Header // of each call's frame
	texts   strings.Builder
}

// keep returns a copy of a statement's text. Short ones share an allocation.
func (g *gatheredInserts) keep(text []byte) string {
	if len(text) > sharedTextBytes/8 {
		return string(text)
	}
	if g.texts.Cap()-g.texts.Len() < len(text) {
		g.texts.Reset()
		g.texts.Grow(sharedTextBytes)
	}
	g.texts.Write(text)
	return g.texts.String()[g.texts.Len()-len(text):]
}

// gatherInsert takes a frame if it is a well-formed exec of an insert, by a client that may write.
func (c *conn) gatherInsert(data []byte) bool {
	var frame wire.Frame
	if frame.Parse(data) != nil || string(frame.Method) != "exec" || c.role() < backend.Admin {
		return false
	}
	g, count := &c.inserts, len(c.inserts.calls)
	g.calls = append(g.calls, cache.Call{})
	if !c.readInsert(&frame.Body, &g.calls[count]) {
		g.calls = slices.Delete(g.calls, count, count+1)
		return false
	}
	g.headers = append(g.headers, frame.Header)
	if len(g.calls) == maxGatheredInserts {
		c.runInserts()
	}
	return true
}

func (c *conn) readInsert(params *wire.Decoder, call *cache.Call) bool {
	const keyword = "insert "
	if count := params.Array(); count < 1 || count > 2 {
		return false
	}
	if params.AtUint() {
		p, err := readHandle[prepared](c, params, "statement")
		if err != nil || p.Kind() != "insert" {
			return false
		}
		call.Statement = p.Statement
	} else {
		text := params.Bytes()
		if len(text) < len(keyword) || !bytes.EqualFold(text[:len(keyword)], []byte(keyword)) {
			return false
		}
		call.Text = c.inserts.keep(text)
	}
	if !params.Omitted() {
		call.Params = params.Values()
	}
	return params.Err() == nil
}

// runInserts runs and answers the gathered inserts.
func (c *conn) runInserts() {
	g := &c.inserts
	if len(g.calls) == 0 {
		return
	}
	c.requests.Add(int64(len(g.calls)))
	c.core.Cache.ExecEach(c.life, g.calls, func(i int, result cache.Result, err error) {
		c.frame.Header, c.result = g.headers[i], c.result[:0]
		c.respond(c.answerInsert(result, err))
	})
	clear(g.calls)
	g.calls, g.headers = g.calls[:0], g.headers[:0]
}
