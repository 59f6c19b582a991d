package exec

import (
	"slices"

	"github.com/gaissmai/bart"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// None is the row number that means no row.
const None = lists.None

// An Index finds rows by a key of [Context.NewJoinKeys], oldest first.
type Index interface {
	// First returns a row with the key, which is made of the given parts, or [None].
	First(key string, parts []tuple.Value) (int32, error)
	// Next returns the following row with the same key, or [None].
	Next(row int32) int32
	// Load copies a row into the frame.
	Load(row int32)
}

type join struct {
	*plan.Join
	c     *Context
	probe *Keys
	rest  expr.Eval // may be nil
	next  Step

	index Index
	table *joinTable // the index, unless the sources keep one

	leftSlots, rightSlots expr.Slots
	found                 bool // the left row has matched

	probed bool  // Its star has looked the left row's key up already,
	first  int32 // and found this row.
}

// join takes the star of the joins above, which is empty unless this one belongs to it.
func (c *Context) join(n *plan.Join, need expr.Slots, next Step, above *star) Step {
	j := &join{Join: n, c: c, probe: c.NewJoinKeys(n.Probe), next: next}
	if len(n.Rest) > 0 {
		j.rest = c.CompileAll(n.Rest)
	}
	need = need.With(expr.Reads(n.Rest...))
	j.leftSlots, j.rightSlots = need.Among(plan.Written(n.Left)), need.Among(plan.Written(n.Right))
	if c.Sources != nil && !n.ByPrefix && n.Kind != ast.FullOuter {
		j.index = c.Sources.Index(n.Right, n.Build, j.rightSlots)
	}
	above.joins = slices.Insert(above.joins, 0, j)
	left := c.buildLeft(above, need.With(expr.Reads(n.Probe...)))
	if j.index != nil {
		c.liveIndexes++
		return left
	}
	j.table = c.newJoinTable(n, j.rightSlots)
	j.index = j.table
	return func() error {
		if err := j.table.refresh(); err != nil {
			return err
		}
		if err := left(); err != nil || n.Kind != ast.FullOuter {
			return err
		}
		return j.unmatchedRight()
	}
}

// match yields the pairs of the left row that is in the frame.
func (j *join) match() error {
	if j.probed {
		return j.pair(j.first)
	}
	key, err := j.probe.Encode()
	j.found = false
	switch {
	case err != nil:
		return j.c.Skip(err)
	case j.probe.HasNull():
	case j.ByPrefix:
		err = j.matchPrefixes(key)
	default:
		var first int32
		if first, err = j.index.First(key, j.probe.Values); err != nil {
			return j.c.Skip(err)
		}
		err = j.pair(first)
	}
	if err != nil || j.Kind == ast.Inner || j.found != (j.Test == plan.Matched) {
		return err
	}
	j.setNull(j.rightSlots)
	return j.next()
}

func (j *join) matchPrefixes(address string) (err error) {
	if prefix, ok := function.ParsePrefix(address); ok {
		for _, chain := range j.table.prefixes.Supernets(prefix) {
			if err = j.pair(j.table.chains[chain].first); err != nil {
				break
			}
		}
	}
	return err
}

func (j *join) pair(row int32) error {
	for ; row != None; row = j.index.Next(row) {
		if err := j.c.Tick(1); err != nil {
			return err
		}
		j.index.Load(row)
		if j.rest != nil {
			if holds, err := j.rest(); err != nil || !holds.Bool() {
				if err := j.c.Skip(err); err != nil {
					return err
				}
				continue
			}
		}
		j.found = true
		if j.Test != plan.NoTest {
			return nil
		}
		if j.Kind == ast.FullOuter {
			j.table.matched[row] = true
		}
		if err := j.next(); err != nil {
			return err
		}
	}
	return nil
}

func (j *join) unmatchedRight() error {
	j.setNull(j.leftSlots)
	for row, matched := range j.table.matched {
		if matched {
			continue
		}
		if err := j.table.rows.yield(row, j.next); err != nil {
			return err
		}
	}
	return nil
}

func (j *join) setNull(slots expr.Slots) {
	for _, slot := range slots {
		j.c.Frame[slot] = tuple.Value{}
	}
}

// A joinTable is the hash table of a join's right side. It is rebuilt only when that side may have changed.
type joinTable struct {
	node       *plan.Join
	fill       Step
	freshness  freshness
	correlated bool
	account    *Account

	keys     *Keys
	rows     *Rows
	numbers  Numbers
	prefixes *bart.Table[int] // the numbers again, by prefix
	chains   []chain          // by number
	next     []int32          // by row
	matched  []bool           // by row, in a full join
}

type chain struct{ first, last int32 }

func (c *Context) newJoinTable(n *plan.Join, slots expr.Slots) *joinTable {
	t := &joinTable{
		node: n, freshness: c.freshnessOf(n.Right), correlated: len(plan.Free(n.Right)) > 0,
		account: c.NewAccount(), keys: c.NewJoinKeys(n.Build), rows: c.NewRows(slots),
	}
	t.fill = c.Build(n.Right, slots.With(expr.Reads(n.Build...)), t.add)
	return t
}

func (t *joinTable) refresh() error {
	if t.correlated || t.freshness.stale() {
		t.rows.Reset()
		t.numbers.Reset()
		t.chains, t.next = t.chains[:0], t.next[:0]
		if t.node.ByPrefix {
			t.prefixes = new(bart.Table[int])
		}
		if err := t.fill(); err != nil {
			return err
		}
		t.freshness.renew()
	}
	if t.node.Kind == ast.FullOuter {
		t.matched = slices.Grow(t.matched[:0], len(t.next))[:len(t.next)]
		clear(t.matched)
	}
	return nil
}

func (t *joinTable) add() error {
	key, err := t.keys.Encode()
	if err != nil {
		return t.keys.c.Skip(err)
	}
	row := int32(len(t.next))
	t.rows.Store(int(row))
	t.next = append(t.next, None)
	if !t.keys.HasNull() {
		t.link(key, row)
	}
	chainBytes := int64(8)
	if t.node.ByPrefix {
		chainBytes += 128
	}
	return t.account.Set(t.rows.Bytes() + t.numbers.Bytes() + 5*int64(cap(t.next)) + chainBytes*int64(len(t.chains)))
}

func (t *joinTable) link(key string, row int32) {
	if t.node.ByPrefix {
		prefix, ok := function.ParsePrefix(key)
		if !ok {
			return
		}
		key = prefix.String()
		if t.numbers.Find(key) < 0 {
			t.prefixes.Insert(prefix, len(t.chains))
		}
	}
	if number, added := t.numbers.addPermanent(key); added {
		t.chains = append(t.chains, chain{row, row})
	} else {
		t.next[t.chains[number].last], t.chains[number].last = row, row
	}
}

func (t *joinTable) First(key string, _ []tuple.Value) (int32, error) {
	if number := t.numbers.Find(key); number >= 0 {
		return t.chains[number].first, nil
	}
	return None, nil
}

func (t *joinTable) Next(row int32) int32 { return t.next[row] }
func (t *joinTable) Load(row int32)       { t.rows.Load(int(row)) }
