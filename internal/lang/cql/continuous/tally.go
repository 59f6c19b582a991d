package continuous

import (
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// A tally is EXCEPT or INTERSECT. It counts how often each side has each row.
type tally struct {
	out     *outlet
	node    *plan.Combine
	keys    *exec.Keys
	numbers exec.Numbers
	counts  [][2]int64
}

func newTally(n *plan.Combine, inputs []*region, out *outlet) *tally {
	t := &tally{out: out, node: n, keys: out.c.SlotKeys(n.Slots)}
	for side, columns := range [][]*expr.Expr{n.LeftColumns, n.RightColumns} {
		out.feed(inputs[side], expr.Reads(columns...), out.c.Assign(n.Slots, columns, func() error { return t.change(side) }))
	}
	return t
}

func (t *tally) change(side int) error {
	key, err := t.keys.Encode()
	if err != nil {
		return err
	}
	number, _ := t.numbers.Add(key)
	counts := lists.Reach(&t.counts, int32(number), [2]int64{})
	before := t.copies(*counts)
	counts[side] += t.out.weight
	change := t.copies(*counts) - before
	if *counts == [2]int64{} {
		t.numbers.Remove(number)
	}
	if err := t.out.c.Spend(rowWork + int64(len(key))); err != nil || change == 0 {
		return err
	}
	return t.out.send(change)
}

// copies returns how often the result has a row.
func (t *tally) copies(counts [2]int64) int64 {
	left, right := counts[0], counts[1]
	if !t.node.All {
		left, right = min(left, 1), min(right, 1)
	}
	if t.node.Op == ast.Intersect {
		return min(left, right)
	}
	return max(left-right, 0)
}

func (t *tally) settle() error { return nil }
func (t *tally) bytes() int64  { return t.numbers.Bytes() + 16*int64(cap(t.counts)) }
