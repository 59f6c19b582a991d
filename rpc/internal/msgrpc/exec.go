package msgrpc

import (
	"bytes"
	"context"
	"fmt"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/rpc/internal/door"
	"github.com/hwcache/hwcache/tuple"
)

type prepared struct {
	*cache.Statement
	release func()
}

func (p prepared) close() { p.release() }

func (c *conn) prepare(params *wire.Decoder) error {
	cql := params.Text()
	if err := params.Err(); err != nil {
		return err
	}
	number, err := c.handles.reserve(c.quota().Handles)
	if err != nil {
		return err
	}
	release, err := c.core.Access.AcquireMany(c.role(), len(cql), door.PreparedBytes)
	if err != nil {
		return err
	}
	s, err := c.core.Prepare(c.role(), cql)
	if err != nil {
		release()
		return err
	}
	c.handles.add(number, prepared{s, release})
	return c.answer(wire.Prepared{Statement: number, Kind: s.Kind(), Params: s.Params(), ReadOnly: s.ReadOnly(), Continuous: s.Continuous()})
}

// readStatement reads the text of a statement or the number of a prepared one.
func (c *conn) readStatement(params *wire.Decoder) (*cache.Statement, error) {
	if params.AtUint() {
		p, err := readHandle[prepared](c, params, "statement")
		return p.Statement, err
	}
	cql := params.Text()
	if err := params.Err(); err != nil {
		return nil, err
	}
	return c.core.Prepare(c.role(), cql)
}

// A call is a statement with its parameters.
type call struct {
	statement *cache.Statement
	params    []tuple.Value
}

// readCall reads a statement that the client may run once, and its parameters.
func (c *conn) readCall(params *wire.Decoder) (call, error) {
	s, err := c.readStatement(params)
	if err != nil {
		return call{}, err
	}
	if err := c.role().PermitStatement(s); err != nil {
		return call{}, err
	}
	if s.Continuous() {
		return call{}, wire.Errorf(wire.CodeContinuous, "this select is continuous, so it has no one result: subscribe to it")
	}
	if params.Omitted() {
		return call{statement: s}, nil
	}
	return call{s, params.Values()}, params.Err()
}

func (c *conn) answerResult(result wire.Result) error {
	c.result = wire.AppendResult(c.result, &result)
	return nil
}

// answerInsert is the short way to answer the commonest statement, which has no rows to return.
func (c *conn) answerInsert(result cache.Result, err error) error {
	if err != nil {
		return door.WithCause(c.life, err)
	}
	if len(result.Warnings) > 0 {
		return c.answerResult(summarize(wire.Result{}, result))
	}
	c.result = wire.AppendChanged(c.result, result.Changed, result.Time)
	return nil
}

// execInsert runs the text of an insert through Cache.Exec, which unlike Prepare allocates
// nothing for one of plain literals. If the params are anything else it leaves them unread.
func (c *conn) execInsert(params *wire.Decoder) (ran bool, err error) {
	const keyword = "insert "
	ahead := *params
	if c.role() < door.Admin || ahead.AtUint() {
		return false, nil
	}
	cql := ahead.Bytes()
	if len(cql) < len(keyword) || !bytes.EqualFold(cql[:len(keyword)], []byte(keyword)) {
		return false, nil
	}
	var values []tuple.Value
	if !ahead.Omitted() {
		values = ahead.Values()
	}
	if ahead.Err() != nil {
		return false, nil
	}
	return true, c.answerInsert(c.core.Cache.Exec(c.inserting(), string(cql), values...))
}

func (c *conn) exec(params *wire.Decoder) error {
	if ran, err := c.execInsert(params); ran {
		return err
	}
	call, err := c.readCall(params)
	if err != nil {
		return err
	}
	if call.statement.Kind() == "insert" {
		return c.answerInsert(call.statement.Run(c.inserting(), call.params, nil))
	}
	release, err := c.core.Access.Acquire(c.role(), door.RunningQueries)
	if err != nil {
		return err
	}
	defer release()
	return c.cancelable(func(ctx context.Context) error {
		rows := &chunk{limit: c.quota().ResultBytes}
		result, err := call.run(ctx, rows, func() error { return tooLargeForExec(rows) })
		if err == nil && rows.size() > rows.limit {
			err = tooLargeForExec(rows)
		}
		if err != nil {
			return err
		}
		return c.answerResult(summarize(rows.take(), result))
	})
}

func tooLargeForExec(rows *chunk) error {
	limit := &wire.LimitError{What: "bytes in the rows of a result of exec", Seen: int64(rows.size()), Allowed: int64(rows.limit)}
	return fmt.Errorf("%w; query streams a result of any size", limit)
}

// run adds the rows of the call's result to a chunk, and calls makeRoom when another comes for a full one.
func (call call) run(ctx context.Context, rows *chunk, makeRoom func() error) (cache.Result, error) {
	return call.statement.Run(ctx, call.params, func(emitted *tuple.Batch) error {
		rows.schema = emitted.Schema()
		for row := range emitted.Len() {
			if rows.size() > rows.limit {
				if err := makeRoom(); err != nil {
					return err
				}
			}
			if err := rows.add(emitted, row); err != nil {
				return err
			}
		}
		return nil
	})
}

func summarize(last wire.Result, result cache.Result) wire.Result {
	last.Changed = result.Changed
	if result.Time != 0 {
		last.Time = result.Time.UTC()
	}
	for _, warning := range result.Warnings {
		last.Warnings = append(last.Warnings, door.ValidText(warning))
	}
	return last
}
