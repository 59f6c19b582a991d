package rpc

import (
	"bytes"
	"context"
	"iter"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

type prepared struct{ *cache.Statement }

func (prepared) close() {}

func (c *conn) prepare(params *wire.Decoder) error {
	s, err := c.readStatement(params)
	if err != nil {
		return err
	}
	number, err := c.handles.reserve(c.quota().handles)
	if err != nil {
		return err
	}
	c.handles.add(number, prepared{s})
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
	return c.server.prepare(c.role(), cql)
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
	if !s.ReadOnly() && c.role() < admin {
		return call{}, c.role().permit(admin, s.Kind())
	}
	if s.Continuous() {
		return call{}, wire.Errorf(wire.CodeContinuous, "this select is continuous, so it has no one result: subscribe to it")
	}
	if params.Omitted() {
		return call{statement: s}, nil
	}
	return call{s, params.Values()}, params.Err()
}

// answerInsert is the short way to answer the commonest statement, which has no rows to return.
func (c *conn) answerInsert(result cache.Result, err error) error {
	if err != nil {
		return withCause(c.life, err)
	}
	if len(result.Warnings) > 0 {
		return c.answer(summarize(wire.Result{}, result))
	}
	c.result = wire.AppendChanged(c.result, result.Changed, result.Time)
	return nil
}

// execInsert runs the text of an insert through Cache.Exec, which unlike Prepare allocates
// nothing for one of plain literals. If the params are anything else it leaves them unread.
func (c *conn) execInsert(params *wire.Decoder) (ran bool, err error) {
	const keyword = "insert "
	ahead := *params
	if c.role() < admin || ahead.AtUint() {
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
	return true, c.answerInsert(c.server.cache.Exec(c.inserting(), string(cql), values...))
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
	access, role, limit := c.server.access, c.role(), c.quota().result
	if err := access.acquire(role, runningQueries); err != nil {
		return err
	}
	defer access.release(role, runningQueries)
	return c.cancelable(func(ctx context.Context) error {
		result, err := call.run(ctx, &chunk{limit: limit}, func(wire.Result) error {
			return wire.Errorf(wire.CodeLimit, "the result is larger than the %d bytes that exec returns: query streams one of any size", limit)
		})
		if err != nil {
			return err
		}
		return c.answer(result)
	})
}

// run returns the last chunk of the call's result, and passes each earlier one to full.
func (call call) run(ctx context.Context, rows *chunk, full func(wire.Result) error) (wire.Result, error) {
	result, err := call.statement.Run(ctx, call.params, func(emitted *tuple.Batch) error {
		rows.schema = emitted.Schema()
		for row := range emitted.Len() {
			if rows.size() >= rows.limit {
				if err := full(rows.take()); err != nil {
					return err
				}
			}
			if err := rows.add(emitted, row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return wire.Result{}, err
	}
	return summarize(rows.take(), result), nil
}

func summarize(last wire.Result, result cache.Result) wire.Result {
	last.Changed = result.Changed
	if result.Time != 0 {
		last.Time = result.Time.UTC()
	}
	for _, warning := range result.Warnings {
		last.Warnings = append(last.Warnings, validText(warning))
	}
	return last
}

// A chunk gathers the rows of one response.
type chunk struct {
	limit  int // the size at which it is full
	typed  bool
	schema *tuple.Schema // nil if the statement returns no rows
	batch  *tuple.Batch  // the rows, if typed
	plain  []byte        // the rows encoded, if not
	count  int
}

func (c *chunk) size() int {
	if c.batch != nil {
		return c.batch.Size()
	}
	return len(c.plain)
}

func (c *chunk) add(rows *tuple.Batch, row int) error {
	if !c.typed {
		c.plain = wire.AppendRow(c.plain, rows, row)
		c.count++
		return nil
	}
	if c.batch == nil {
		c.batch = tuple.NewBatch(c.schema)
	}
	return c.batch.AppendRows(rows, row, row+1)
}

// take empties the chunk into a result.
func (c *chunk) take() (result wire.Result) {
	switch {
	case c.schema == nil:
		return result
	case !c.typed:
		result.Rows = append(wire.AppendArray(nil, c.count), c.plain...)
		c.plain, c.count = c.plain[:0], 0
	case c.batch == nil:
		result.Rows = wire.AppendBatch(nil, tuple.NewBatch(c.schema))
	default:
		result.Rows = wire.AppendBatch(nil, c.batch)
		c.batch.Reset()
	}
	result.Columns, result.Types = wire.Describe(c.schema)
	return result
}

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
	number, err := c.handles.reserve(c.quota().handles)
	if err != nil {
		return err
	}
	access, role := c.server.access, c.role()
	if err := access.acquire(role, runningQueries); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(c.life)
	r := &cursor{number: number, cancel: cancel, release: func() { access.release(role, runningQueries) }}
	r.next, r.stop = iter.Pull2(func(yield func(wire.Result, error) bool) {
		last, err := call.run(ctx, &chunk{limit: chunkBytes, typed: options.Typed}, func(full wire.Result) error {
			if full.Cursor = number; !yield(full, nil) {
				return errCanceled
			}
			return nil
		})
		yield(last, withCause(ctx, err)) // after stop this does nothing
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
	return c.answer(result)
}
