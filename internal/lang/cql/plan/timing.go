package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// A Closing says when a group or a partition has all its rows. It is then emitted, once, and forgotten.
type Closing struct {
	Buckets []Bucket // when the first of these ends
	Window  *Scan    // or else as this scan's SESSION or tumbling ROWS says
	Slot    int      // for tumbling ROWS: holds the number of the row's partition
}

// A Lookback says that the window functions of an [Over] need only rows that have already come.
type Lookback struct {
	Order   *Clock   // of the first key of the order, if there is one
	Holds   bool     // a row waits until all those with the same first key have come
	Buckets []Bucket // the partition has no more rows once the first of these ends
	// Span is how long a row stays in the frames, or Forever unless they are all ranges of time and there are no ranks.
	Span time.Duration
}

// FollowsTime reports whether [MarkTiming] has found that a node can work as time passes: it
// takes rows that are never removed, keeps them only for a while, and removes none that it gives.
func FollowsTime(n Node) bool {
	switch n := n.(type) {
	case *Aggregate:
		return n.Closing != nil
	case *Over:
		return n.Closing != nil || n.Lookback != nil
	case *Join:
		return n.Band != nil
	case *Sort:
		return n.EachClosing
	case *Ordered:
		return true
	default:
		return false
	}
}

// A timing describes the rows of a node in a continuous query.
type timing struct {
	fixed   bool // it reads no stream
	appends bool // it reads streams, and rows are only ever added
	clocks  clocks
	closed  bool  // they come in bursts, as groups close
	open    *Scan // their SESSION or tumbling ROWS, until an aggregate takes that
}

type marker struct {
	source diag.Source
	slides bool
	err    error
}

// MarkTiming finds the nodes of a continuous query for which [FollowsTime] is true, and fills in how they do so.
func MarkTiming(query *Query) error {
	m := &marker{source: query.Source}
	m.query(query.Root)
	return m.err
}

func (m *marker) fail(pos diag.Pos, format string, args ...any) {
	if m.err == nil {
		m.err = m.source.Errorf(pos, format, args...)
	}
}

func (m *marker) query(root Node) {
	outer := m.slides
	m.slides = Slide(root) > 0
	m.mustBeClosed(m.visit(root))
	m.slides = outer
}

func (m *marker) mustBeClosed(t timing) {
	if t.open != nil {
		m.fail(t.open.Window.Pos, "this window gathers rows for an aggregate: it needs one, or GROUP BY, and before that can be joined only with persistent tables")
	}
}

func (m *marker) visit(n Node) timing {
	if scan, ok := n.(*Scan); ok {
		return m.scan(scan)
	}
	var in []timing
	for _, input := range n.Inputs() {
		in = append(in, m.visit(*input))
	}
	fixed := !slices.ContainsFunc(in, func(t timing) bool { return !t.fixed })
	for _, subquery := range Subqueries(n) {
		t := m.visit(subquery.Root)
		m.mustBeClosed(t)
		for i := 0; i < len(in) && !t.fixed; i++ {
			m.mustBeClosed(in[i])
			in[i], fixed = timing{}, false
		}
	}
	if fixed {
		return timing{fixed: true}
	}
	switch n := n.(type) {
	case *Filter:
		return in[0]
	case *Project:
		return in[0].with(n.Columns)
	case *Aggregate:
		return m.aggregate(n, in[0])
	case *Join:
		return m.join(n, in[0], in[1])
	}
	for _, t := range in {
		m.mustBeClosed(t)
	}
	switch n := n.(type) {
	case *Combine:
		return unionTiming(n, in[0], in[1])
	case *Over:
		return overTiming(n, in[0])
	case *Ordered:
		return m.ordered(n, in[0])
	case *Sort:
		if n.EachClosing = in[0].closed && n.Top == nil; n.EachClosing {
			return in[0]
		}
	}
	return timing{}
}

func (m *marker) scan(n *Scan) timing {
	if n.Derived != nil {
		m.query(n.Derived.Root)
	}
	t := timing{appends: true, clocks: clocks{}}
	switch kind := n.Window.Kind; {
	case n.Window.Gathers():
		if n.Table.Persistent {
			m.fail(n.Window.Pos, "%s is a persistent table, and this window is for streams", n.Table.Name)
		} else if m.slides {
			m.fail(n.Window.Pos, "this window cannot share a query with one that slides by time; put its part in WITH, and give that the sliding window")
		}
		t.open = n
	case n.Table.Persistent:
		return timing{fixed: true}
	case kind != ast.UnboundedWindow || m.slides:
		return timing{}
	}
	for _, slot := range n.timeSlots() {
		t.clocks[slot] = rowTime
	}
	return t
}

// with returns the timing of the rows once they have more columns.
func (t timing) with(columns []Assignment) timing {
	known := t.clocks
	t.clocks = maps.Clone(known)
	for _, column := range columns {
		if c, ok := known.of(column.Expr); ok {
			t.clocks[column.Slot] = c
		}
	}
	return t
}

func (m *marker) aggregate(n *Aggregate, in timing) timing {
	n.Closing = nil
	closing, out := &Closing{Window: in.open}, timing{appends: true, closed: true, clocks: clocks{}}
	if in.open == nil {
		closing.Buckets = in.clocks.buckets(Values(n.Keys))
	} else if n.Repeat {
		m.fail(in.open.Window.Pos, "with this window, a column that is not in an aggregate needs GROUP BY")
	}
	if in.open == nil && len(closing.Buckets) == 0 {
		return timing{}
	}
	for _, b := range closing.Buckets {
		out.clocks[n.Keys[b.Key].Slot] = b.Clock
	}
	n.Closing = closing
	return out
}

func (m *marker) join(n *Join, left, right timing) timing {
	n.Band = nil
	switch {
	case right.fixed && n.Kind != ast.FullOuter:
		return left
	case left.fixed && n.Kind == ast.Inner:
		return right
	}
	m.mustBeClosed(left)
	m.mustBeClosed(right)
	known := [2]clocks{left.clocks, right.clocks}
	if left.appends && right.appends && !n.ByPrefix {
		n.Band = findBand(n, known)
	}
	if n.Band == nil {
		return timing{}
	}
	out := timing{appends: true, clocks: clocks{}, closed: left.closed && right.closed}
	for side, neverNull := range []bool{n.Kind != ast.FullOuter, n.Kind == ast.Inner} {
		if !neverNull {
			continue
		}
		maps.Copy(out.clocks, known[side].later(n.Band.Stay(side)))
		// Rows that match only within their bucket leave the join before that ends.
		for _, e := range n.Band[side] {
			if own, ok := known[side][e.Until.Slot]; ok && e.Until.Op == expr.Column && e.Offset == 0 && e.Stay != Forever {
				own.Lag = max(own.Lag, e.Other.Lag)
				out.clocks[e.Until.Slot] = own
			}
		}
	}
	return out
}

func unionTiming(n *Combine, left, right timing) timing {
	if n.Op != ast.Union || !left.appends || !right.appends {
		return timing{}
	}
	out := timing{appends: true, clocks: clocks{}, closed: left.closed && right.closed}
	for i, slot := range n.Slots {
		l, inLeft := left.clocks.of(n.LeftColumns[i])
		if r, inRight := right.clocks.of(n.RightColumns[i]); inLeft && inRight && expr.Equal(l.Value, r.Value) {
			l.Lag = max(l.Lag, r.Lag)
			out.clocks[slot] = l
		}
	}
	return out
}

func overTiming(n *Over, in timing) timing {
	n.InputAppends, n.Lookback, n.Closing = in.appends, nil, nil
	if !in.appends {
		return timing{}
	}
	buckets := in.clocks.buckets(n.Partition)
	if n.Lookback = findLookback(n, in.clocks); n.Lookback != nil {
		n.Lookback.Buckets = buckets
		if n.Lookback.Holds {
			in.clocks = in.clocks.later(n.Lookback.Order.Wait())
			in.clocks[n.Order[0].Column.Slot] = *n.Lookback.Order
		}
		return in
	}
	if len(buckets) == 0 {
		return timing{}
	}
	n.Closing = &Closing{Buckets: buckets}
	out := timing{appends: true, closed: true, clocks: in.clocks.later(bucketWait(buckets))}
	for _, b := range buckets {
		out.clocks[n.Partition[b.Key].Slot] = b.Clock
	}
	return out
}

// findLookback returns nil if some function needs later rows, or the order is not that of time.
func findLookback(n *Over, known clocks) *Lookback {
	l, hasPeers := &Lookback{}, false
	for _, f := range n.Frames {
		if f.End.Unbounded || f.End.Offset.Int() > 0 {
			return nil
		}
		hasPeers = hasPeers || !f.Rows && f.End.Offset.Int() == 0
		if f.Rows || f.Start.Unbounded {
			l.Span = Forever
		}
		l.Span = max(l.Span, time.Duration(-f.Start.Offset.Int()))
	}
	if n.needsSize() || len(n.Order) == 0 && hasPeers {
		return nil
	}
	if len(n.Order) > 0 {
		order, ok := known.of(n.Order[0].Column)
		if !ok || n.Order[0].Desc {
			return nil
		}
		l.Order, l.Holds = &order, hasPeers || len(n.Order) > 1 || order.Lag > 0
	}
	if len(n.Ranks) > 0 || l.Order == nil {
		l.Span = Forever
	} else if l.Order.Value.Type != rowTime.Value.Type {
		l.Span = multiplyReach(l.Order.Width, int64(l.Span)) // the offsets count buckets
	}
	if l.Order != nil && !l.Holds {
		l.Span = AddReach(l.Span, l.Order.Wait())
	}
	return l
}

func (m *marker) ordered(n *Ordered, in timing) timing {
	if !in.appends {
		m.fail(n.Pos, "in a continuous query, this needs a stream with no window, and the query can have no SLIDE; put this part in WITH, and give that the window")
	} else if c, ok := in.clocks.of(orderKey(n.Order)); !ok || c.Lag > 0 {
		m.fail(n.Pos, "in a continuous query, rows come in order of time: write ORDER BY tstamp, and no other key")
	}
	return timing{appends: true, clocks: clocks{}}
}

// orderKey returns the column of an order that has a single ascending key, and otherwise NULL.
func orderKey(order []SortKey) *expr.Expr {
	if len(order) != 1 || order[0].Desc {
		return &expr.Expr{}
	}
	return order[0].Column
}
