// Package split divides a continuous query among the partitions of its streams.
//
// After Gigascope (Johnson, Muthukrishnan, Shkapenyuk and Spatscheck), it follows the
// partitioning key up the plan. While every operator brings together only rows that agree
// on the key, a partition can run the plan alone. The first aggregate or sort that needs
// rows of several partitions is the cut: what lies below runs in each partition, and what
// lies above runs once, on their partial results. Start at [Analyse].
package split

import (
	"cmp"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// minBucket is the shortest bucket that is combined from partitions, which report their clocks that often.
const minBucket = time.Second

// A Placement says where the rows of a table are.
type Placement struct {
	Divided bool  // each row is in one partition; otherwise every partition has them all
	Key     []int // the columns that choose the partition, if they are known
}

// An Analysis says how a query can run on partitions.
type Analysis struct {
	Cut    plan.Node     // an aggregate, a window function, a sort or a limit; nil if each partition runs the whole query
	Result Placement     // of the query's rows, if there is no cut
	Slide  time.Duration // how often the halves meet: the query's slide, or a time that divides its buckets; zero if neither
	Reach  time.Duration // how long a row can have an effect
}

// A distribution is a [Placement] for the rows of a node. For each part of the
// key, it lists the slots that hold that part.
type distribution struct {
	divided  bool
	key      []expr.Slots
	combined bool // the node is the cut, or above it
}

type analyser struct {
	Analysis
	query   *plan.Query
	place   func(tuple.Table) Placement
	err     error
	derived bool // the node in hand is in a subquery that has a window
}

// Analyse finds the cut of a plan, or says why the query cannot run on partitions.
func Analyse(query *plan.Query, place func(tuple.Table) Placement) (Analysis, error) {
	if err := plan.MarkTiming(query); err != nil {
		return Analysis{}, err
	}
	a := &analyser{query: query, place: place, Analysis: Analysis{Slide: plan.Slide(query.Root), Reach: plan.Reach(query.Root)}}
	root := a.visit(query.Root)
	if !root.divided && !root.combined {
		a.refuse(query.Pos, "it reads no partitioned stream, so every partition would give the same rows")
	}
	a.Result = Placement{Divided: true, Key: root.among(query.Columns)}
	return a.Analysis, a.err
}

func (a *analyser) refuse(pos diag.Pos, format string, args ...any) distribution {
	if a.err == nil {
		a.err = a.query.Source.Errorf(pos, "this query cannot be split among partitions: "+format, args...)
	}
	return distribution{}
}

func (a *analyser) visit(n plan.Node) distribution {
	if scan, ok := n.(*plan.Scan); ok {
		return a.scan(scan)
	}
	var in []distribution
	for _, input := range n.Inputs() {
		in = append(in, a.visit(*input))
	}
	for _, subquery := range plan.Subqueries(n) {
		for _, scan := range plan.Scans(subquery.Root) {
			if scan.Derived == nil && a.place(scan.Table).Divided {
				return a.refuse(scan.Pos, "a subquery reads %s, of which each partition has only a part", scan.Table.Name)
			}
		}
		if len(in) > 0 && in[0].combined {
			return a.refuse(a.query.Pos, "a subquery follows the step that combines the partitions")
		}
	}
	if len(in) > 0 && in[0].combined && a.byBuckets() && !a.staysInBucket(n) {
		return a.refuse(a.query.Pos, "a step brings together several of the buckets that are combined from the partitions; run it in the collector")
	}
	switch n := n.(type) {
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
	case *plan.Over:
		if a.Slide > 0 && in[0].among(bareSlots(n.Partition)) == nil {
			return a.gather(n, in[0], "a window function")
		}
		return a.partitioned(in[0], n.Partition, n.Pos, "a window function")
	case *plan.Ordered:
		return a.partitioned(in[0], n.Partition, n.Pos, "a pattern").copied(n.Operator.Copies())
	default:
		return distribution{}
	}
}

func (a *analyser) scan(n *plan.Scan) distribution {
	placement := a.place(n.Table)
	if n.Derived != nil {
		outer := a.derived
		a.derived = true
		inner := a.visit(n.Derived.Root)
		a.derived, placement = outer, Placement{Divided: inner.divided, Key: inner.among(n.Derived.Columns)}
	}
	s := distribution{divided: placement.Divided}
	for _, column := range placement.Key {
		s.key = append(s.key, expr.Slots{n.Slot + 1 + column})
	}
	if kind := n.Window.Kind; s.divided && (kind == ast.RowsWindow || kind == ast.TumblingRows) && s.among(bareSlots(n.Window.Partition)) == nil {
		return a.refuse(n.Window.Pos, "no partition knows which rows of %s are the newest of all; use RANGE, or PARTITION BY the key", n.Table.Name)
	}
	return s
}

func (a *analyser) aggregate(n *plan.Aggregate, in distribution) distribution {
	if in.divided && in.among(bareSlots(plan.Values(n.Keys))) != nil {
		return in.copied(n.Keys)
	}
	if in.divided && n.Closing != nil {
		return a.closing(n)
	}
	if in.divided && n.Repeat {
		return a.refuse(a.query.Pos, "it repeats an aggregate of all partitions on each row; add GROUP BY")
	}
	return a.gather(n, in, "an aggregate or DISTINCT that does not group on the key")
}

// closing handles an aggregate whose groups close, and do not include the key.
func (a *analyser) closing(n *plan.Aggregate) distribution {
	switch w := n.Closing.Window; {
	case w != nil && w.Window.Kind == ast.TumblingRows:
		return distribution{divided: true} // each group is within a partition of the window
	case w != nil:
		return a.refuse(w.Window.Pos, "a session needs all its rows in one place; add the stream's key to GROUP BY")
	case a.query.Stream == ast.Changes:
		return a.refuse(a.query.StreamPos, "buckets that are combined from the partitions take no CHANGES; they are only ever added")
	}
	// Every partition emits a bucket at the same instant, so a window that tumbles at any of its boundaries gets them together.
	step := slices.MinFunc(n.Closing.Buckets, func(x, y plan.Bucket) int { return cmp.Compare(x.Step, y.Step) }).Step
	if step < minBucket {
		return a.refuse(a.query.Pos, "buckets of under %s cannot be combined; add the stream's key to GROUP BY", minBucket)
	}
	if !a.derived {
		a.Slide = step
	}
	return a.gather(n, distribution{divided: true}, "a bucket that does not group on the key")
}

// byBuckets reports whether the cut is an aggregate over buckets.
func (a Analysis) byBuckets() bool { return a.Cut != nil && plan.FollowsTime(a.Cut) }

// staysInBucket reports whether a node above the cut works on each of its buckets alone.
func (a *analyser) staysInBucket(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter, *plan.Project:
		return true
	case *plan.Sort:
		return n.EachClosing
	case *plan.Over:
		return n.Closing != nil && plan.Wait(n) == plan.Wait(a.Cut)
	case *plan.Aggregate:
		return n.Closing != nil && plan.Wait(n) == plan.Wait(a.Cut)
	default:
		return false
	}
}

// partitioned handles a node that brings together only the rows that agree on some keys.
func (a *analyser) partitioned(in distribution, keys []*expr.Expr, pos diag.Pos, what string) distribution {
	if in.divided && in.among(bareSlots(keys)) == nil {
		return a.refuse(pos, "%s needs all the rows of each of its own partitions in one place; add the stream's key to its PARTITION BY", what)
	}
	return in
}

// gather handles a node that needs all the rows of its input in one place.
func (a *analyser) gather(n plan.Node, in distribution, what string) distribution {
	if !in.divided {
		return in
	}
	if a.derived {
		return a.refuse(a.query.Pos, "%s must be combined, and is in a subquery that has a window; run that window in the collector", what)
	}
	if a.Slide == 0 {
		return a.refuse(a.query.Pos, "%s is combined at the end of each window, and no window has a SLIDE", what)
	}
	a.Cut = n
	return distribution{combined: true}
}

func (a *analyser) join(n *plan.Join, left, right distribution) distribution {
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

func joinsOnKey(n *plan.Join, left, right distribution) bool {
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

// equalities returns the pairs of slots that conditions make equal. It skips pairs
// of different types, whose equal values may hash differently.
func equalities(conditions []*expr.Expr) (pairs [][2]int) {
	for _, e := range conditions {
		if e.Op == expr.Eq && e.Args[0].Op == expr.Column && e.Args[1].Op == expr.Column && e.Args[0].Type == e.Args[1].Type {
			pairs = append(pairs, [2]int{e.Args[0].Slot, e.Args[1].Slot})
		}
	}
	return pairs
}

func (a *analyser) combine(n *plan.Combine, left, right distribution) distribution {
	if left.combined || right.combined || left.divided != right.divided {
		return a.refuse(a.query.Pos, "only one side of %s is partitioned, or one combines the partitions", n.Op)
	}
	s := distribution{divided: left.divided}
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
		slots[i] = -1
		if e.Op == expr.Column {
			slots[i] = e.Slot
		}
	}
	return slots
}

// among returns the index of each part of the key in a list of slots, or nil if any is missing.
func (s distribution) among(slots []int) (indexes []int) {
	for _, part := range s.key {
		i := slices.IndexFunc(slots, part.Has)
		if i < 0 {
			return nil
		}
		indexes = append(indexes, i)
	}
	return indexes
}

func (s distribution) copied(assignments []plan.Assignment) distribution {
	for _, a := range assignments {
		if a.Expr.Op == expr.Column {
			s = s.alias(a.Expr.Slot, a.Slot)
		}
	}
	return s
}

// alias records that the slot to has the value of the slot from.
func (s distribution) alias(from, to int) distribution {
	s.key = slices.Clone(s.key)
	for i, part := range s.key {
		if part.Has(from) {
			s.key[i] = part.With(expr.Slots{to})
		}
	}
	return s
}
