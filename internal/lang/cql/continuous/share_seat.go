package continuous

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A seat is a sliding aggregate's place in one family. Any of its bounds may be the one in which others
// differ from it, so it has a seat for each, and one for those that have the very same filter.
type seat struct {
	key    string       // what the members have in common
	filter []*expr.Expr // the conditions that they have in common
	bound  *bound       // nil if those are all
	edges  []edge
	family *family
}

// A bound is a condition such as nbytes > 100. It passes the rows whose rank is least or more.
type bound struct {
	column int
	isReal bool
	flip   int64 // all ones for an upper bound, which turns the order round
	least  int64
}

// seats returns those of a tap's aggregate, or none if it cannot share.
func seats(t *tap, slide time.Duration) (list []*seat) {
	node, scan, frame := t.aggregate, t.scan, t.out.c.Frame
	if slices.ContainsFunc(slices.Concat(node.Exprs(), scan.Filter), (*expr.Expr).Volatile) || !all(node.Calls, mergesExactly) {
		return nil
	}
	common := fingerprint(plan.Values(node.Keys), scan, frame)
	for _, call := range node.Calls {
		common += fmt.Sprintf("%q%s", call.Text, fingerprint(call.Args, scan, frame))
	}
	edges := []edge{{slide, 0}, {slide, scan.Window.Range % slide}}
	list = []*seat{{key: common + fingerprint(scan.Filter, scan, frame), filter: scan.Filter, edges: edges}}
	if !ignoresOrder(node) {
		return list
	}
	for i, condition := range scan.Filter {
		if b, ok := boundIn(condition, scan, frame); ok && len(list) < maxSeats {
			others := slices.Delete(slices.Clone(scan.Filter), i, i+1)
			list = append(list, &seat{key: fmt.Sprint(common, fingerprint(others, scan, frame), b.column, b.flip), filter: others, bound: &b, edges: edges})
		}
	}
	return list
}

func all[T any](list []T, test func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !test(item) })
}

// mergesExactly reports whether a call's result is the same wherever its rows are cut. States
// that take columns are plain numbers and sets, from which several goroutines can merge at once.
func mergesExactly(call plan.Call) bool {
	_, plain := call.New().(aggregate.Columnar)
	return call.Exact && plain
}

// ignoresOrder reports whether an aggregate's rows may be added in any order. Among reals it is the first of 0 and -0 that is kept.
func ignoresOrder(node *plan.Aggregate) bool {
	return all(node.Calls, func(call plan.Call) bool { return !call.Ordered && (call.Extreme == 0 || call.Result != tuple.Real) }) &&
		all(node.Keys, func(key plan.Assignment) bool { return key.Expr.Type != tuple.Real })
}

// fingerprint is the same for expressions that mean the same over the rows of one stream.
func fingerprint(list []*expr.Expr, scan *plan.Scan, frame []tuple.Value) string {
	var text strings.Builder
	for _, e := range list {
		switch value, fixed := fixedValue(e, frame); {
		case fixed:
			fmt.Fprintf(&text, "%d:%d:%d:%q", e.Type, value.Type(), value.Bits(), value.Text())
		case e.Op == expr.Column:
			fmt.Fprint(&text, "#", e.Slot-scan.Slot)
		case e.Op == expr.Call:
			fmt.Fprintf(&text, "%q", e.Func.Name)
		default:
			fmt.Fprint(&text, "op", e.Op)
		}
		text.WriteString(fingerprint(e.Args, scan, frame))
	}
	return "(" + text.String() + ")"
}

// fixedValue returns the value of a constant or a parameter.
func fixedValue(e *expr.Expr, frame []tuple.Value) (_ tuple.Value, ok bool) {
	if e.Op == expr.Param {
		return frame[e.Slot], true
	}
	return e.Value, e.Op == expr.Const
}

// boundIn returns a condition as a bound, if it is one on a column of numbers that has no NULL.
func boundIn(e *expr.Expr, scan *plan.Scan, frame []tuple.Value) (b bound, ok bool) {
	if e.Op < expr.Lt || e.Op > expr.Ge {
		return b, false
	}
	op, column, other := e.Op, e.Args[0], e.Args[1]
	if column.Op != expr.Column {
		op, column, other = op.Mirror(), other, column
	}
	value, fixed := fixedValue(other, frame)
	b = bound{column: column.Slot - scan.Slot - 1, isReal: column.Type == tuple.Real}
	if b.isReal && value.Type() == tuple.Int && value.Int() == int64(int32(value.Int())) {
		value = tuple.RealValue(float64(value.Int()))
	}
	if !fixed || column.Op != expr.Column || column.Nullable || value.Type() != column.Type || !b.isReal && column.Type != tuple.Int {
		return b, false
	}
	if op.Holds(-1) {
		b.flip = -1
	}
	b.least = b.rank(value.Bits())
	if op.Holds(0) {
		return b, true
	}
	b.least++
	return b, b.least != math.MinInt64
}

// rank maps the bits of a value to an integer, in the order of CQL's comparisons or its reverse.
func (b *bound) rank(bits uint64) int64 {
	n := int64(bits)
	switch f := math.Float64frombits(bits); {
	case !b.isReal:
	case math.IsNaN(f):
		n = math.MaxInt64
	case n < 0:
		n = math.MinInt64 - n // This makes -0 the same as 0.
	}
	return n ^ b.flip
}
