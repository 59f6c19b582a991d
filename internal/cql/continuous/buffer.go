package continuous

import (
	"slices"

	"github.com/hwcache/hwcache/internal/cql/exec"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/tuple"
)

// A buffer holds the rows of a window, and keeps up an index for each way in which they are read.
type buffer struct {
	c       *exec.Context
	slots   expr.Slots // what its readers need
	rows    *exec.Rows
	items   pool
	indexes []*index
}

// An index lists a buffer's rows by a key. With no key it has one list, of them all.
type index struct {
	*buffer
	by      []*expr.Expr
	keys    *exec.Keys
	numbers exec.Numbers
	lists   []list  // by number
	links   links   // by row
	number  []int32 // by row; none if its key has a NULL
}

// index must be called before open.
func (b *buffer) index(by []*expr.Expr, need expr.Slots) *index {
	b.slots = b.slots.With(need)
	for _, x := range b.indexes {
		if slices.EqualFunc(x.by, by, expr.Equal) {
			return x
		}
	}
	x := &index{buffer: b, by: by, keys: b.c.NewJoinKeys(by)}
	b.indexes = append(b.indexes, x)
	return x
}

// open readies the buffer for rows, and returns the slots that it reads from each.
func (b *buffer) open() expr.Slots {
	b.rows = b.c.NewRows(b.slots)
	b.rows.Own = true
	need := b.slots
	for _, x := range b.indexes {
		need = need.With(expr.Reads(x.by...))
	}
	return need
}

// add takes the row in the frame.
func (b *buffer) add() (int32, error) {
	if err := b.rows.Admit(); err != nil {
		return none, err
	}
	row := b.items.take()
	b.rows.Store(int(row))
	for _, x := range b.indexes {
		if err := x.add(row); err != nil {
			return none, err
		}
	}
	return row, nil
}

func (x *index) add(row int32) error {
	if int(row) == len(x.number) {
		x.number = append(x.number, none)
	}
	key, err := x.keys.Encode()
	if x.number[row] = none; err != nil || x.keys.HasNull() {
		return err
	}
	number, _ := x.numbers.Add(key)
	if number == len(x.lists) {
		x.lists = append(x.lists, emptyList())
	}
	x.number[row] = int32(number)
	x.links.push(&x.lists[number], row)
	return x.c.Spend(int64(len(key)))
}

func (b *buffer) evict(row int32) error {
	for _, x := range b.indexes {
		if number := x.number[row]; number != none {
			if x.links.remove(&x.lists[number], row); x.lists[number].first == none {
				x.numbers.Remove(int(number))
			}
		}
	}
	b.rows.Clear(int(row))
	b.items.give(row)
	return nil
}

func (b *buffer) bytes() int64 {
	total := b.rows.Bytes() + 4*int64(b.items.size)
	for _, x := range b.indexes {
		total += x.numbers.Bytes() + x.links.bytes() + 8*int64(cap(x.lists)) + 4*int64(cap(x.number))
	}
	return total
}

// scan returns the step that yields every row, oldest first.
func (b *buffer) scan(need expr.Slots, next exec.Step) exec.Step {
	all := b.index(nil, need)
	return func() error {
		for row := all.first(""); row != none; row = all.Next(row) {
			if err := b.c.Tick(1); err != nil {
				return err
			}
			all.Load(row)
			if err := next(); err != nil {
				return err
			}
		}
		return nil
	}
}

func (x *index) First(key string, _ []tuple.Value) (int32, error) { return x.first(key), nil }

func (x *index) first(key string) int32 {
	if number := x.numbers.Find(key); number >= 0 {
		return x.lists[number].first
	}
	return none
}

func (x *index) Next(row int32) int32 { return x.links[row].next }
func (x *index) Load(row int32)       { x.rows.Load(int(row)) }
