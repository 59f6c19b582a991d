package plan

import (
	"iter"
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/tuple"
)

func (*Unit) Inputs() []*Node        { return nil }
func (n *Filter) Inputs() []*Node    { return []*Node{&n.Input} }
func (n *Project) Inputs() []*Node   { return []*Node{&n.Input} }
func (n *Join) Inputs() []*Node      { return []*Node{&n.Left, &n.Right} }
func (n *Aggregate) Inputs() []*Node { return []*Node{&n.Input} }
func (n *Sort) Inputs() []*Node      { return []*Node{&n.Input} }
func (n *Limit) Inputs() []*Node     { return []*Node{&n.Input} }
func (n *Combine) Inputs() []*Node   { return []*Node{&n.Left, &n.Right} }

func (n *Scan) Inputs() []*Node {
	if n.Derived == nil {
		return nil
	}
	return []*Node{&n.Derived.Root}
}

func (*Unit) Exprs() []*expr.Expr      { return nil }
func (n *Filter) Exprs() []*expr.Expr  { return n.Conditions }
func (n *Project) Exprs() []*expr.Expr { return Values(n.Columns) }
func (n *Join) Exprs() []*expr.Expr    { return n.On }
func (n *Limit) Exprs() []*expr.Expr   { return present(n.Count, n.Offset) }
func (n *Combine) Exprs() []*expr.Expr { return slices.Concat(n.LeftColumns, n.RightColumns) }

func (n *Scan) Exprs() []*expr.Expr {
	return slices.Concat(n.Filter, n.Window.Partition, present(n.Window.From, n.Window.To))
}

func (n *Aggregate) Exprs() []*expr.Expr { return append(Values(n.Keys), Arguments(n.Calls)...) }
func (n *Sort) Exprs() []*expr.Expr      { return SortColumns(n.Keys) }

// Arguments returns those of each call in turn.
func Arguments(calls []Call) (list []*expr.Expr) {
	for _, call := range calls {
		list = append(list, call.Args...)
	}
	return list
}

// SortColumns returns the column of each key.
func SortColumns(keys []SortKey) (list []*expr.Expr) {
	for _, key := range keys {
		list = append(list, key.Column)
	}
	return list
}

func (*Unit) writes() []int      { return nil }
func (*Filter) writes() []int    { return nil }
func (*Join) writes() []int      { return nil }
func (*Sort) writes() []int      { return nil }
func (*Limit) writes() []int     { return nil }
func (n *Project) writes() []int { return Targets(n.Columns) }
func (n *Combine) writes() []int { return n.Slots }

func (n *Scan) writes() []int {
	slots := make([]int, 1+n.Table.Schema.Len())
	for i := range slots {
		slots[i] = n.Slot + i
	}
	return slots
}

func (n *Aggregate) writes() []int { return n.Results() }

// Results returns the slots of the keys, and of the calls or the handle.
func (n *Aggregate) Results() []int {
	slots := Targets(n.Keys)
	if n.GroupSlot != 0 {
		return append(slots, n.GroupSlot)
	}
	for _, call := range n.Calls {
		slots = append(slots, call.Slot)
	}
	return slots
}

func present(list ...*expr.Expr) []*expr.Expr {
	return slices.DeleteFunc(list, func(e *expr.Expr) bool { return e == nil })
}

// Values returns the expression of each assignment.
func Values(list []Assignment) (values []*expr.Expr) {
	for _, a := range list {
		values = append(values, a.Expr)
	}
	return values
}

// Targets returns the slot of each assignment.
func Targets(list []Assignment) (slots []int) {
	for _, a := range list {
		slots = append(slots, a.Slot)
	}
	return slots
}

// Subqueries returns the subqueries in a node's own expressions.
func Subqueries(n Node) (list []*Subquery) {
	for _, e := range n.Exprs() {
		e.Walk(func(e *expr.Expr) {
			if e.Op == expr.Subquery {
				list = append(list, e.Query.(*Subquery))
			}
		})
	}
	return list
}

// Below returns pointers to a node's inputs, and to the roots of its subqueries.
func Below(n Node) []*Node {
	places := n.Inputs()
	for _, subquery := range Subqueries(n) {
		places = append(places, &subquery.Root)
	}
	return places
}

// All yields a node and everything below it, subqueries included.
func All(root Node) iter.Seq[Node] {
	return func(yield func(Node) bool) { walk(root, Below, yield) }
}

func walk(n Node, below func(Node) []*Node, yield func(Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(below(n), func(place *Node) bool { return !walk(*place, below, yield) })
}

// Scans returns every scan that a node needs.
func Scans(root Node) (scans []*Scan) {
	for n := range All(root) {
		if scan, ok := n.(*Scan); ok {
			scans = append(scans, scan)
		}
	}
	return scans
}

// Tables returns the distinct tables of some scans.
func Tables(scans []*Scan) (tables []tuple.Table) {
	for _, scan := range scans {
		if scan.Derived == nil && !slices.ContainsFunc(tables, func(t tuple.Table) bool { return t.Name == scan.Table.Name }) {
			tables = append(tables, scan.Table)
		}
	}
	return tables
}

// Written returns the slots that a node and its inputs write.
func Written(root Node) expr.Slots {
	var slots []int
	walk(root, Node.Inputs, func(n Node) bool {
		slots = append(slots, n.writes()...)
		return true
	})
	return expr.SetOf(slots...)
}

// Free returns the slots that a node reads from the rows of outer queries.
func Free(root Node) expr.Slots {
	var list []*expr.Expr
	walk(root, Node.Inputs, func(n Node) bool {
		list = append(list, n.Exprs()...)
		return true
	})
	return expr.Reads(list...).Without(Written(root))
}

// ReadsStream reports whether a node needs a table that is not persistent.
func ReadsStream(root Node) bool {
	return slices.ContainsFunc(Scans(root), func(scan *Scan) bool { return !scan.Table.Persistent })
}

// ReadsClock reports whether a node depends on the time of the evaluation, other than through a stream's window.
func ReadsClock(root Node) bool {
	for n := range All(root) {
		if scan, ok := n.(*Scan); ok && scan.Table.Persistent && scan.Window.Timed() {
			return true
		}
		if slices.ContainsFunc(n.Exprs(), func(e *expr.Expr) bool { return e.Uses(expr.Now) }) {
			return true
		}
	}
	return false
}
