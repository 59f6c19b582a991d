package msgrpc

import (
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

// A chunk gathers the rows of one response.
type chunk struct {
	limit  int // the size past which it is full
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
