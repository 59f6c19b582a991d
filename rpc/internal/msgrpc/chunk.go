package msgrpc

import (
	"fmt"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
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

	budget  *accountant.Budget  // pays for a chunk that is larger than those of a cursor; may be nil
	account *accountant.Account // nil until then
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

// charge fails if the server has no memory for the rows, with the copies of them that sending makes.
func (c *chunk) charge() error {
	const copies = 4
	if c.budget == nil || c.size() <= backend.ChunkBytes {
		return nil
	}
	if c.account == nil {
		c.account = &accountant.Account{Budget: c.budget, Kind: accountant.Queries}
	}
	if _, err := c.account.Resize(copies * int64(c.size())); err != nil {
		return fmt.Errorf("%w; query streams a result of any size", err)
	}
	return nil
}

func (c *chunk) close() {
	if c.account != nil {
		c.account.Close()
	}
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
