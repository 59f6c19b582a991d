package exec

import (
	"slices"

	"github.com/hwcache/hwcache/internal/cql/aggregate"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A Grouper numbers the groups of an aggregate, and adds rows to states that its caller keeps.
type Grouper struct {
	Keys *Rows // by group

	c       *Context
	node    *plan.Aggregate
	key     *Keys
	numbers Numbers
	calls   []groupedCall

	columnar *columnar // nil unless the input is a scan that can be taken a column at a time
}

type groupedCall struct {
	*plan.Call
	evals []expr.Eval
	args  []tuple.Value
}

// NewGrouper returns a grouper with no groups.
func (c *Context) NewGrouper(n *plan.Aggregate) *Grouper {
	g := &Grouper{c: c, node: n, Keys: c.NewRows(plan.Targets(n.Keys)), key: c.NewKeys(plan.Values(n.Keys))}
	for i := range n.Calls {
		call := &n.Calls[i]
		g.calls = append(g.calls, groupedCall{call, c.CompileEach(call.Args), make([]tuple.Value, len(call.Args))})
	}
	return g
}

// NewStates returns empty states for each of the aggregate's calls.
func (g *Grouper) NewStates() States {
	states := make(States, len(g.calls))
	for i, call := range g.calls {
		states[i] = call.New()
	}
	return states
}

// Group returns the number of the group of the row in the frame.
func (g *Grouper) Group() (int, error) {
	key, err := g.key.Encode()
	if err != nil {
		return 0, err
	}
	return g.number(key), g.c.Spend(int64(len(key)))
}

// number needs the key's parts in g.key.Values.
func (g *Grouper) number(key string) int {
	group, added := g.numbers.Add(key)
	if added {
		g.Keys.Put(group, g.key.Values)
	}
	return group
}

// Remove forgets a group, whose number may then go to another.
func (g *Grouper) Remove(group int) {
	g.numbers.Remove(group)
	g.Keys.Clear(group)
}

// Add counts the row in the frame in a cell of each of the states.
func (g *Grouper) Add(states States, cell int) error {
	for i := range g.calls {
		if err := g.add(&g.calls[i], states[i], cell); err != nil {
			return err
		}
	}
	return nil
}

func (g *Grouper) add(call *groupedCall, states aggregate.States, cell int) error {
	if err := expr.Fill(call.args, call.evals); err != nil || !call.SeesNulls && slices.ContainsFunc(call.args, tuple.Value.IsNull) {
		return err
	}
	if err := states.Add(cell, call.args); err != nil || len(call.args) == 0 {
		return g.blame(call.Call, err)
	}
	return g.c.Spend(int64(len(call.args[0].Text())))
}

// Result puts the value of a cell of one call's states in that call's slot.
func (g *Grouper) Result(call int, states aggregate.States, cell int) (err error) {
	g.c.Frame[g.calls[call].Slot], err = states.Result(cell)
	return g.blame(g.calls[call].Call, err)
}

func (g *Grouper) blame(call *plan.Call, err error) error {
	if err == nil {
		return nil
	}
	return g.c.Source.Errorf(call.Pos, "%s: %v", call.Text, err)
}

// Bytes returns the memory held for the groups' keys.
func (g *Grouper) Bytes() int64 { return g.numbers.Bytes() + g.Keys.Bytes() }

// States has the states of each call of an aggregate.
type States []aggregate.States

// Grow adds empty cells until there are at least n.
func (s States) Grow(n int) {
	for _, states := range s {
		states.Grow(n)
	}
}

// Reset empties a cell.
func (s States) Reset(cell int) {
	for _, states := range s {
		states.Reset(cell)
	}
}

// Bytes returns the memory held.
func (s States) Bytes() (total int64) {
	for _, states := range s {
		total += states.Bytes()
	}
	return total
}

// A grouping is an aggregate that is computed afresh each time it runs. Its cells are its groups.
type grouping struct {
	*Grouper
	states  States
	groups  int
	rows    *Rows // of the input, if the results are repeated on each
	account *Account
}

func (c *Context) aggregate(n *plan.Aggregate, need expr.Slots, next Step) Step {
	g := &grouping{Grouper: c.NewGrouper(n), account: c.NewAccount(), rows: c.NewRows(nil)}
	g.states = g.NewStates()
	reads := expr.Reads(n.Exprs()...)
	var collect Step
	switch scan, direct := n.Input.(*plan.Scan); {
	case n.Merges != nil:
		reads = expr.Reads(plan.Values(n.Keys)...).With(expr.Slots{n.Merges.GroupSlot})
		collect = c.Build(n.Input, reads, g.merger(c.Sources.Partials(n.Merges)))
	case n.Repeat:
		g.rows = c.NewRows(need.Among(plan.Written(n.Input)))
		collect = c.Build(n.Input, reads.With(need), func() error {
			g.rows.Store(g.rows.Len())
			return g.addRow()
		})
	case direct && !c.Plain && len(scan.Window.Partition) == 0 && (c.Sources == nil || scan.Table.Persistent):
		g.Vectorise(scan, g.place)
		c.Watch(g.charge)
		collect = c.batches(scan, reads, g.columnar.selector, g.addBatch)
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

func (g *grouping) reset() {
	for group := range g.groups {
		g.states.Reset(group)
	}
	g.numbers.Reset()
	g.Keys.Reset()
	g.rows.Reset()
	if g.groups = 0; !g.node.Grouped {
		g.number("")
		g.place(nil)
	}
}

// place makes a cell for each new group.
func (g *grouping) place([]int32) {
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
	if err != nil {
		return err
	}
	g.place(nil)
	if err := g.Add(g.states, group); err != nil {
		return err
	}
	return g.charge()
}

func (g *grouping) addBatch(rows *tuple.Batch) error {
	return g.AddBatch(g.states, rows, 0, rows.Len(), g.charge)
}

func (g *grouping) merger(partials Partials) Step {
	return func() error {
		group, err := g.Group()
		if err != nil {
			return err
		}
		g.place(nil)
		for call, states := range g.states {
			partials.MergeInto(states, group, call, int(g.c.Frame[g.node.Merges.GroupSlot].Int()))
		}
		return g.charge()
	}
}

func (g *grouping) yield(next Step) error {
	for group := range g.groups {
		for call, states := range g.states {
			if err := g.Result(call, states, group); err != nil {
				return err
			}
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
