package continuous

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/tuple"
)

// A buffer holds the rows of a source, and maintains an index for each key by which they are read.
type buffer struct {
	c       *exec.Context
	slots   expr.Slots // what its readers need
	rows    *exec.Rows
	items   lists.Pool
	indexes []*index
	values  *valueIndex // nil unless rows are found by their values
}

// An index lists a buffer's rows by a key, unless that has a NULL. With no key it has a single list of all the rows.
type index struct {
	chains
	buffer *buffer
	by     []*expr.Expr
	keys   *exec.Keys
}

// keep makes the buffer store some slots. It must be called before open.
func (b *buffer) keep(slots expr.Slots) { b.slots = b.slots.With(slots) }

// index returns the index on the given key, and creates it if necessary. It must be called before open.
func (b *buffer) index(by []*expr.Expr, need expr.Slots) *index {
	b.keep(need)
	for _, x := range b.indexes {
		if slices.EqualFunc(x.by, by, expr.Equal) {
			return x
		}
	}
	x := &index{buffer: b, by: by, keys: b.c.NewJoinKeys(by)}
	b.indexes = append(b.indexes, x)
	return x
}

// open prepares the buffer for rows, and returns the slots that it reads from each. Only if byValue is set can it find them.
func (b *buffer) open(byValue bool) expr.Slots {
	b.rows = b.c.NewRows(b.slots)
	b.rows.Own = true
	need := b.slots
	for _, x := range b.indexes {
		need = need.With(expr.Reads(x.by...))
	}
	if byValue {
		b.values = &valueIndex{keys: b.c.SlotKeys(need)}
	}
	return need
}

// add takes the row in the frame.
func (b *buffer) add() (int32, error) {
	row, err := b.store()
	if err != nil {
		return none, err
	}
	return row, b.list(row)
}

// store is add, but leaves the row out of the indexes.
func (b *buffer) store() (int32, error) {
	if err := b.rows.Admit(rowWork); err != nil {
		return none, err
	}
	row := b.items.Take()
	b.rows.Store(int(row))
	return row, nil
}

// list puts a stored row, which is also in the frame, in the indexes.
func (b *buffer) list(row int32) error {
	b.c.WindowsChanged()
	for _, x := range b.indexes {
		key, err := x.keys.Encode()
		if err == nil && !x.keys.HasNull() {
			x.add(key, row)
			err = b.c.Spend(int64(len(key)))
		}
		if err := b.c.Skip(err); err != nil {
			return err
		}
	}
	if b.values != nil {
		return b.values.addRow(row)
	}
	return nil
}

// find returns the oldest row that equals the one in the frame, or none.
func (b *buffer) find() (int32, error) { return b.values.find() }

func (b *buffer) remove(row int32) {
	for _, x := range b.indexes {
		x.remove(row)
	}
	if b.values != nil {
		b.values.remove(row)
	}
	b.rows.Clear(int(row))
	b.items.Release(row)
	b.c.WindowsChanged()
}

func (b *buffer) bytes() int64 {
	total := b.rows.Bytes() + b.items.Bytes()
	for _, x := range b.indexes {
		total += x.bytes()
	}
	if b.values != nil {
		total += b.values.bytes()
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
func (x *index) Load(row int32)                                   { x.buffer.rows.Load(int(row)) }
