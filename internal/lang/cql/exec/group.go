package exec

import (
	"cmp"
	"slices"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A Grouper numbers the groups of an aggregate, and adds rows to states that its caller keeps.
type Grouper struct {
	*Calls
	Keys *Rows // by group

	c       *Context
	node    *plan.Aggregate
	key     *Keys
	numbers Numbers

	vectorised *vectorised // nil unless the input is a scan that can be taken a column at a time
}

// NewGrouper returns a grouper with no groups.
func (c *Context) NewGrouper(n *plan.Aggregate) *Grouper {
	return &Grouper{Calls: c.NewCalls(n.Calls), c: c, node: n, Keys: c.NewRows(plan.Targets(n.Keys)), key: c.NewKeys(plan.Values(n.Keys))}
}

// Group evaluates the row in the frame, ready for [Calls.Add], and returns the number of
// its group. It returns [None] if the row is to be skipped, or with an error.
func (g *Grouper) Group() (int32, error) {
	key, err := g.key.Encode()
	if err == nil && g.node.Merges == nil {
		err = g.Evaluate()
	}
	if err == nil {
		err = g.c.Spend(int64(len(key)))
	}
	if err != nil {
		return None, g.c.Skip(err)
	}
	return int32(g.number(key)), nil
}

// number returns the group of a key, whose parts must be in g.key.Values.
func (g *Grouper) number(key string) int {
	var group int
	var added bool
	if g.vectorised != nil && g.vectorised.permanent {
		group, added = g.numbers.addPermanent(key)
	} else {
		group, added = g.numbers.Add(key)
	}
	if added {
		g.Keys.Put(group, g.key.Values)
	}
	return group
}

// Number returns the group that has some keys, and adds it if it is new.
func (g *Grouper) Number(keys []tuple.Value) int32 {
	copy(g.key.Values, keys)
	return int32(g.number(g.key.of(keys)))
}

// Remove forgets a group, whose number may then be reused.
func (g *Grouper) Remove(group int) {
	g.vectorised.forget()
	g.numbers.Remove(group)
	g.Keys.Clear(group)
}

// Bytes returns the memory held for the groups' keys.
func (g *Grouper) Bytes() int64 { return g.numbers.Bytes() + g.Keys.Bytes() + g.vectorised.bytes() }

// A grouping is an aggregate that is computed from scratch each time it runs. It has one cell for each group.
type grouping struct {
	*Grouper
	states  States
	groups  int
	rows    *Rows // of the input, if the results are repeated on each
	account *Account
}

func (c *Context) newGrouping(n *plan.Aggregate) *grouping {
	g := &grouping{Grouper: c.NewGrouper(n), account: c.NewAccount(), rows: c.NewRows(nil)}
	g.states = g.NewStates()
	return g
}

func (c *Context) aggregate(n *plan.Aggregate, need expr.Slots, next Step) Step {
	g, reads := c.newGrouping(n), expr.Reads(n.Exprs()...)
	var collect Step
	switch scan, direct := c.directScan(n.Input); {
	case n.Merges != nil:
		reads = expr.Reads(plan.Values(n.Keys)...).With(expr.Slots{n.Merges.GroupSlot})
		collect = c.Build(n.Input, reads, g.merger(c.Sources.Partials(n.Merges)))
	case n.Repeat:
		g.rows = c.NewRows(need.Among(plan.Written(n.Input)))
		collect = c.Build(n.Input, reads.With(need), func() error {
			g.rows.Store(g.rows.Len())
			return g.addRow()
		})
	case direct:
		collect = g.scanColumns(scan).step(reads)
	default:
		collect = c.Build(n.Input, reads, g.addRow)
	}
	return func() error {
		g.reset()
		if err := collect(); err != nil {
			return err
		}
		return g.yield(next)
	}
}

// scanColumns returns the scanner that feeds g a column at a time.
func (g *grouping) scanColumns(scan *plan.Scan) *scanner {
	g.vectorise(scan, func(_, _ []int32) { g.place() }, true)
	g.c.Watch(g.charge)
	s := g.c.newScanner(scan, func(chunk columnar.Chunk, selected []int32) error {
		if err := g.addChunk(g.states, &chunk, selected); err != nil {
			return err
		}
		return g.charge()
	})
	s.buffers += g.vectorised.buffers()
	if repeatable(g.node.Exprs()) && !slices.ContainsFunc(g.node.Calls, func(call plan.Call) bool { return !call.Exact }) {
		s.fork = func(helper *Context) (*scanner, Step) {
			part := helper.newGrouping(g.node)
			part.reset()
			return part.scanColumns(scan), func() error { return g.merge(part) }
		}
	}
	return s
}

// merge adds the groups of a helper, whose rows come after those added so far.
func (g *grouping) merge(part *grouping) error {
	for from := range part.groups {
		group := int(g.Number(part.Keys.Row(from)))
		g.place()
		for call, states := range g.states {
			states.Merge(group, part.states[call], from)
		}
		if err := cmp.Or(g.c.Tick(1), g.charge()); err != nil {
			return err
		}
	}
	return nil
}

func (g *grouping) reset() {
	g.vectorised.forget()
	for group := range g.groups {
		g.states.Reset(group)
	}
	g.numbers.Reset()
	g.Keys.Reset()
	g.rows.Reset()
	g.groups = 0
	if !g.node.Grouped {
		g.number("")
		g.place()
	}
}

// place makes a cell for each new group.
func (g *grouping) place() {
	if g.groups < g.Keys.Len() {
		g.groups = g.Keys.Len()
		g.states.Grow(g.groups)
	}
}

func (g *grouping) charge() error {
	return g.account.Set(g.Bytes() + g.states.Bytes() + g.rows.Bytes())
}

func (g *grouping) addRow() error {
	group, err := g.Group()
	if group == None {
		return err
	}
	g.place()
	if err := g.Add(g.states, int(group)); err != nil {
		return err
	}
	return g.charge()
}

func (g *grouping) merger(partials Partials) Step {
	return func() error {
		group, err := g.Group()
		if group == None {
			return err
		}
		g.place()
		for call, states := range g.states {
			partials.MergeInto(states, int(group), call, int(g.c.Frame[g.node.Merges.GroupSlot].Int()))
		}
		return g.charge()
	}
}

func (g *grouping) yield(next Step) error {
	for group := range g.groups {
		if err := g.Results(g.states, group); err != nil {
			if err := g.c.Skip(err); err != nil || g.node.Repeat {
				return err
			}
			continue
		}
		if g.node.Repeat {
			break
		}
		if err := g.Keys.yield(group, next); err != nil {
			return err
		}
	}
	for row := range g.rows.Len() {
		if err := g.rows.yield(row, next); err != nil {
			return err
		}
	}
	return nil
}
