package exec

import (
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/plan"
)

func (c *Context) combine(n *plan.Combine, next Step) Step {
	side := func(input plan.Node, columns []*expr.Expr, next Step) Step {
		return c.Build(input, expr.Reads(columns...), c.assign(n.Slots, columns, next))
	}
	if n.Op == ast.Union {
		return inTurn(side(n.Left, n.LeftColumns, next), side(n.Right, n.RightColumns, next))
	}
	right := c.NewBag(n.Slots)
	count := side(n.Right, n.RightColumns, func() error {
		_, err := right.Add(1)
		return err
	})
	var filter Step
	if n.All {
		// Each left row uses up one equal right row, while they last.
		filter = func() error {
			left, err := right.Add(-1)
			if err != nil || (left >= 0) != (n.Op == ast.Intersect) {
				return err
			}
			return next()
		}
	} else {
		filter = func() error {
			wanted := (right.Count() > 0) == (n.Op == ast.Intersect)
			if !wanted {
				return nil
			}
			// Turn the row into one that is not wanted, so that it comes only once.
			change := int64(1)
			if n.Op == ast.Intersect {
				change = -right.Count()
			}
			if _, err := right.Add(change); err != nil {
				return err
			}
			return next()
		}
	}
	reset := func() error {
		right.Reset()
		return nil
	}
	return inTurn(reset, count, side(n.Left, n.LeftColumns, filter))
}

func inTurn(steps ...Step) Step {
	return func() error {
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	}
}

// A Bag counts the distinct values that some slots of the frame take. A count may go below zero.
type Bag struct {
	keys    *Keys
	numbers Numbers
	rows    *Rows
	counts  []int64
	account *Account
}

// NewBag returns an empty bag.
func (c *Context) NewBag(slots []int) *Bag {
	return &Bag{keys: c.slotKeys(slots), rows: c.NewRows(slots), account: c.NewAccount()}
}

// Count returns the count of the row in the frame.
func (b *Bag) Count() int64 {
	key, err := b.keys.Encode()
	if err != nil {
		return 0 // it is too long to have been added
	}
	if number := b.numbers.Find(key); number >= 0 {
		return b.counts[number]
	}
	return 0
}

// Add changes the count of the row in the frame, and returns the new one.
func (b *Bag) Add(change int64) (count int64, err error) {
	key, err := b.keys.Encode()
	if err != nil {
		return 0, err
	}
	number, added := b.numbers.addForGood(key)
	if added {
		b.rows.Store(number)
		b.counts = append(b.counts, 0)
		err = b.account.Set(b.numbers.Bytes() + b.rows.Bytes() + 8*int64(cap(b.counts)))
	}
	b.counts[number] += change
	return b.counts[number], err
}

// Each puts each row in the frame, in the order in which they first came, and visits its count.
func (b *Bag) Each(visit func(count int64) error) error {
	for row, count := range b.counts {
		b.rows.Load(row)
		if err := visit(count); err != nil {
			return err
		}
	}
	return nil
}

// Reset empties the bag.
func (b *Bag) Reset() {
	if len(b.counts) > 0 {
		b.numbers.Reset()
		b.rows.Reset()
		b.counts = b.counts[:0]
	}
}
