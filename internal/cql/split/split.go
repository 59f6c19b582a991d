// Package split divides a continuous query among the partitions of its streams.
//
// After Gigascope (Johnson, Muthukrishnan, Shkapenyuk and Spatscheck), it follows the
// partitioning key up the plan. While every operator brings together only rows that agree
// on the key, a partition can run the plan alone. The first aggregate or sort that needs
// rows of several partitions is the cut: what lies below runs in each partition, and what
// lies above runs once, on their partial results. Start at [Analyse].
package split

import (
	"math"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Forever is the reach of a query that no length of time makes forget a row.
const Forever = time.Duration(math.MaxInt64)

// A Placement says where the rows of a table are.
type Placement struct {
	Divided bool  // each row is in one partition; otherwise every partition has them all
	Key     []int // the columns that choose the partition, if they are known
}

// An Analysis says how a query can run on partitions.
type Analysis struct {
	Cut    plan.Node     // an aggregate, a sort or a limit; nil if each partition runs the whole query
	Result Placement     // of the query's rows, if there is no cut
	Slide  time.Duration // zero if it has none
	Reach  time.Duration // how long a row can have an effect
}

// A spread is a [Placement] for the rows of a node: with each part of the key go the slots that hold it.
type spread struct {
	divided  bool
	key      []expr.Slots
	combined bool // the node is the cut, or above it
}

type analyser struct {
	Analysis
	query *plan.Query
	place func(tuple.Table) Placement
	err   error
}

// Analyse finds the cut of a plan, or says why the query cannot run on partitions.
func Analyse(query *plan.Query, place func(tuple.Table) Placement) (Analysis, error) {
	a := &analyser{query: query, place: place}
	a.measure()
	root := a.visit(query.Root)
	if !root.divided && !root.combined {
		a.refuse(query.Pos, "it reads no partitioned stream, so every partition would give the same rows")
	}
	a.Result = Placement{Divided: true, Key: root.among(query.Columns)}
	return a.Analysis, a.err
}

func (a *analyser) refuse(pos diag.Pos, format string, args ...any) spread {
	if a.err == nil {
		a.err = a.query.Source.Errorf(pos, "this query cannot be split among partitions: "+format, args...)
	}
	return spread{}
}

func (a *analyser) measure() {
	aggregates := false
	for n := range plan.All(a.query.Root) {
		_, is := n.(*plan.Aggregate)
		aggregates = aggregates || is
	}
	for _, scan := range plan.Scans(a.query.Root) {
		switch a.Slide = max(a.Slide, scan.Window.Slide); {
		case scan.Table.Persistent:
		case scan.Window.Kind == ast.RowsWindow, scan.Window.Kind == ast.UnboundedWindow && aggregates:
			a.Reach = Forever
		default:
			a.Reach = max(a.Reach, scan.Window.Range)
		}
	}
	// One slide may be in progress, and ISTREAM compares it with the one before.
	a.Reach = Sum(a.Reach, Sum(a.Slide, a.Slide))
}

// Sum adds two reaches.
func Sum(a, b time.Duration) time.Duration { return a + min(b, Forever-a) }

func (a *analyser) visit(n plan.Node) spread {
	var in []spread
	for _, input := range n.Inputs() {
		in = append(in, a.visit(*input))
	}
	for _, subquery := range plan.Subqueries(n) {
		for _, scan := range plan.Scans(subquery.Root) {
			if a.place(scan.Table).Divided {
				return a.refuse(scan.Pos, "a subquery reads %s, of which each partition has only a part", scan.Table.Name)
			}
		}
		if len(in) > 0 && in[0].combined {
			return a.refuse(a.query.Pos, "a subquery follows the step that combines the partitions")
		}
	}
	switch n := n.(type) {
	case *plan.Scan:
		return a.scan(n)
	case *plan.Filter:
		return in[0]
	case *plan.Project:
		return in[0].copied(n.Columns)
	case *plan.Join:
		return a.join(n, in[0], in[1])
	case *plan.Combine:
		return a.combine(n, in[0], in[1])
	case *plan.Aggregate:
		return a.aggregate(n, in[0])
	case *plan.Sort:
		return a.gather(n, in[0], "ORDER BY")
	case *plan.Limit:
		return a.gather(n, in[0], "LIMIT")
	default:
		return spread{}
	}
}

func (a *analyser) scan(n *plan.Scan) spread {
	placement := a.place(n.Table)
	s := spread{divided: placement.Divided}
	for _, column := range placement.Key {
		s.key = append(s.key, expr.Slots{n.Slot + 1 + column})
	}
	if s.divided && n.Window.Kind == ast.RowsWindow && s.among(bareSlots(n.Window.Partition)) == nil {
		return a.refuse(n.Window.Pos, "no partition knows which rows of %s are the newest of all; use RANGE, or PARTITION BY the key", n.Table.Name)
	}
	return s
}

func (a *analyser) aggregate(n *plan.Aggregate, in spread) spread {
	if in.divided && in.among(bareSlots(plan.Values(n.Keys))) != nil {
		return in.copied(n.Keys)
	}
	if in.divided && n.Repeat {
		return a.refuse(a.query.Pos, "it repeats an aggregate of all partitions on each row; add GROUP BY")
	}
	return a.gather(n, in, "an aggregate or DISTINCT that does not group on the key")
}

// gather handles a node that needs all the rows of its input in one place.
func (a *analyser) gather(n plan.Node, in spread, what string) spread {
	if !in.divided {
		return in
	}
	if a.Slide == 0 {
		return a.refuse(a.query.Pos, "%s is combined at the end of each window, and no window has a SLIDE", what)
	}
	a.Cut = n
	return spread{combined: true}
}

func (a *analyser) join(n *plan.Join, left, right spread) spread {
	switch {
	case left.combined || right.combined:
		return a.refuse(a.query.Pos, "a join follows the step that combines the partitions; join first, and then aggregate")
	case left.divided && right.divided:
		if !joinsOnKey(n, left, right) {
			return a.refuse(a.query.Pos, "it joins two partitioned tables on something other than their key, so matching rows may be in different partitions")
		}
	case right.divided && n.Kind != ast.Inner, left.divided && n.Kind == ast.FullOuter:
		return a.refuse(a.query.Pos, "an outer join keeps unmatched rows of a table that every partition has, and no partition knows which those are")
	case right.divided:
		left = right
	}
	switch n.Kind {
	case ast.FullOuter:
		left.key = nil
	case ast.Inner:
		for _, pair := range equalities(n.On) {
			left = left.alias(pair[0], pair[1]).alias(pair[1], pair[0])
		}
	}
	return left
}

func joinsOnKey(n *plan.Join, left, right spread) bool {
	if len(left.key) == 0 || len(left.key) != len(right.key) {
		return false
	}
	for i, l := range left.key {
		r := right.key[i]
		if !slices.ContainsFunc(equalities(n.On), func(p [2]int) bool { return l.Has(p[0]) && r.Has(p[1]) || l.Has(p[1]) && r.Has(p[0]) }) {
			return false
		}
	}
	return true
}

// equalities returns the pairs of slots that conditions make equal. Equal values of two types may hash apart.
func equalities(conditions []*expr.Expr) (pairs [][2]int) {
	for _, e := range conditions {
		if e.Op == expr.Eq && e.Args[0].Op == expr.Column && e.Args[1].Op == expr.Column && e.Args[0].Type == e.Args[1].Type {
			pairs = append(pairs, [2]int{e.Args[0].Slot, e.Args[1].Slot})
		}
	}
	return pairs
}

func (a *analyser) combine(n *plan.Combine, left, right spread) spread {
	if left.combined || right.combined || left.divided != right.divided {
		return a.refuse(a.query.Pos, "only one side of %s is partitioned, or one combines the partitions", n.Op)
	}
	s := spread{divided: left.divided}
	if columns := left.among(bareSlots(n.LeftColumns)); slices.Equal(columns, right.among(bareSlots(n.RightColumns))) {
		for _, column := range columns {
			s.key = append(s.key, expr.Slots{n.Slots[column]})
		}
	}
	if s.divided && s.key == nil && n.Op != ast.Union {
		return a.refuse(a.query.Pos, "%s needs the key in the same columns on both sides", n.Op)
	}
	return s
}

// bareSlots returns the slot of each expression that is a column, and -1 for the others.
func bareSlots(list []*expr.Expr) []int {
	slots := make([]int, len(list))
	for i, e := range list {
		if slots[i] = -1; e.Op == expr.Column {
			slots[i] = e.Slot
		}
	}
	return slots
}

// among returns where each part of the key is in a list of slots, or nil if one is missing.
func (s spread) among(slots []int) (indexes []int) {
	for _, part := range s.key {
		i := slices.IndexFunc(slots, part.Has)
		if i < 0 {
			return nil
		}
		indexes = append(indexes, i)
	}
	return indexes
}

func (s spread) copied(assignments []plan.Assignment) spread {
	for _, a := range assignments {
		if a.Expr.Op == expr.Column {
			s = s.alias(a.Expr.Slot, a.Slot)
		}
	}
	return s
}

// alias records that the slot to has the value of the slot from.
func (s spread) alias(from, to int) spread {
	s.key = slices.Clone(s.key)
	for i, part := range s.key {
		if part.Has(from) {
			s.key[i] = part.With(expr.Slots{to})
		}
	}
	return s
}
