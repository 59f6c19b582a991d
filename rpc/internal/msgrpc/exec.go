package msgrpc

import (
	"context"
	"fmt"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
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
	release, err := c.core.Access.AcquireMany(c.role(), len(cql), backend.PreparedBytes)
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

// readCall reads a statement and its parameters.
func (c *conn) readCall(params *wire.Decoder) (call, error) {
	s, err := c.readStatement(params)
	if err != nil {
		return call{}, err
	}
	if params.Omitted() {
		return call{statement: s}, nil
	}
	return call{s, params.Values()}, params.Err()
}

func (c *conn) admitOnce(call call) (release func(), err error) {
	return c.core.AdmitOnce(c.role(), call.statement, "subscribe to it")
}

func (c *conn) answerResult(result wire.Result) error {
	c.result = wire.AppendResult(c.result, &result)
	return nil
}

// answerInsert is a fast path for the commonest statement, which returns no rows.
func (c *conn) answerInsert(result cache.Result, err error) error {
	if err != nil {
		return backend.WithCause(c.life, err)
	}
	c.written += result.Changed
	if len(result.Warnings) > 0 {
		return c.answerResult(summarize(wire.Result{}, result))
	}
	c.result = wire.AppendChanged(c.result, result.Changed, result.Time)
	return nil
}

func (c *conn) exec(params *wire.Decoder) error {
	call, err := c.readCall(params)
	if err != nil {
		return err
	}
	release, err := c.admitOnce(call)
	if err != nil {
		return err
	}
	defer release()
	if call.statement.Kind() == "insert" {
		return c.answerInsert(call.statement.Run(c.life, call.params, nil))
	}
	return c.cancelable(func(ctx context.Context) error {
		rows := &chunk{limit: c.quota().ResultBytes, budget: c.core.Cache.Budget()}
		defer rows.close()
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

// run adds the rows of the call's result to a chunk. It calls makeRoom before adding a row to a full chunk.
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
		return rows.charge()
	})
}

func summarize(last wire.Result, result cache.Result) wire.Result {
	last.Changed = result.Changed
	if result.Time != 0 {
		last.Time = result.Time.UTC()
	}
	for _, warning := range result.Warnings {
		last.Warnings = append(last.Warnings, backend.ValidText(warning))
	}
	return last
}
