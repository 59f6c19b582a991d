package plan

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
)

// Timed reports whether rows leave the window as time passes.
func (w Window) Timed() bool { return w.Kind == ast.RangeWindow || w.Kind == ast.NowWindow }

// Gathers reports whether the window gathers rows into groups that close: sessions, or so many rows at a time.
func (w Window) Gathers() bool { return w.Kind == ast.SessionWindow || w.Kind == ast.TumblingRows }

// KeepsAll reports whether no row ever leaves the window.
func (w Window) KeepsAll() bool { return w.Kind == ast.UnboundedWindow || w.Gathers() }

// restrict returns n with only the rows for which a condition is true. It may
// modify n, to push the condition down as far as possible.
func restrict(n Node, condition *expr.Expr) Node {
	canPushInto := func(input Node) bool {
		return !condition.Uses(expr.Subquery) && expr.Reads(condition).Within(Written(input))
	}
	switch n := n.(type) {
	case *Scan:
		if canPushInto(n) {
			n.Filter = append(n.Filter, condition)
			return n
		}
	case *Filter:
		if canPushInto(n.Input) {
			n.Input = restrict(n.Input, condition)
		} else {
			n.Conditions = append(n.Conditions, condition)
		}
		return n
	case *Project:
		if canPushInto(n.Input) {
			n.Input = restrict(n.Input, condition)
			return n
		}
	case *Over:
		n.noteTop(condition)
	case *Join:
		if n.Kind != ast.FullOuter && canPushInto(n.Left) && !condition.Volatile() {
			n.Left = restrict(n.Left, condition)
			return n
		}
	}
	return &Filter{Input: n, Conditions: []*expr.Expr{condition}}
}

// JoinAll returns the rows of the product of the inputs for which every condition is true. It reads
// the first stream in order, and indexes the other inputs. It may modify them.
//
// Conditions that name columns from outside a subquery become a join with the [Unit]. The
// inputs therefore stay the same for every outer row, and are indexed only once.
func JoinAll(inputs []Node, conditions []*expr.Expr) Node {
	inputs = slices.Clone(inputs)
	var written []expr.Slots
	var inner expr.Slots
	for _, input := range inputs {
		written = append(written, Written(input))
		inner = inner.With(written[len(written)-1])
	}
	first := drivingInput(inputs, conditions)
	var joining, volatile []*expr.Expr
	correlated := false
	for _, condition := range conditions {
		reads := expr.Reads(condition)
		only := slices.IndexFunc(written, reads.Within)
		switch {
		case condition.Volatile() && (len(inputs) > 1 || only < 0):
			volatile = append(volatile, condition) // it must be evaluated for each joined row
		case only >= 0:
			inputs[only] = restrict(inputs[only], condition)
		default:
			joining = append(joining, condition)
			correlated = correlated || !reads.Within(inner)
		}
	}
	if correlated {
		inputs, first = append(inputs, &Unit{}), len(inputs)
	}
	root := JoinFrom(first, inputs, joining)
	if len(volatile) > 0 {
		root = &Filter{Input: root, Conditions: volatile}
	}
	return root
}

// drivingInput returns the input to read in order. It prefers a stream, and then
// an input that does not supply prefixes to match.
func drivingInput(inputs []Node, conditions []*expr.Expr) (first int) {
	var prefixes expr.Slots
	for _, e := range conditions {
		if e.Func == function.Holds {
			prefixes = prefixes.With(expr.Reads(e.Args[0]))
		}
	}
	best := -1
	for i, input := range inputs {
		score := 0
		if ReadsStream(input) {
			score += 2
		}
		if !prefixes.Meets(Written(input)) {
			score++
		}
		if score > best {
			first, best = i, score
		}
	}
	return first
}

// JoinFrom joins the other inputs to inputs[first], each time choosing the one with the best kind of index.
func JoinFrom(first int, inputs []Node, conditions []*expr.Expr) Node {
	root, waiting := inputs[first], slices.Delete(slices.Clone(inputs), first, first+1)
	written := map[Node]expr.Slots{}
	var absent expr.Slots
	for _, input := range waiting {
		written[input] = Written(input)
		absent = absent.With(written[input])
	}
	reads := map[*expr.Expr]expr.Slots{}
	for _, e := range conditions {
		reads[e] = expr.Reads(e)
	}
	for len(waiting) > 0 {
		// A condition can be applied with an input that supplies all of its missing slots.
		lacks := make([]expr.Slots, len(conditions))
		for i, e := range conditions {
			lacks[i] = reads[e].Among(absent)
		}
		var best *Join
		for _, input := range waiting {
			var ready []*expr.Expr
			for i, e := range conditions {
				if lacks[i].Within(written[input]) {
					ready = append(ready, e)
				}
			}
			if join := newJoin(ast.Inner, root, input, ready); best == nil || join.score() > best.score() {
				best = join
			}
		}
		root, absent = best, absent.Without(written[best.Right])
		waiting = slices.DeleteFunc(waiting, func(n Node) bool { return n == best.Right })
		conditions = slices.DeleteFunc(slices.Clone(conditions), func(e *expr.Expr) bool { return !reads[e].Meets(absent) })
	}
	return root
}

func (n *Join) score() int {
	switch {
	case n.ByPrefix:
		return 2
	case len(n.Build) > 0:
		return 3
	default:
		return min(len(n.On), 1)
	}
}

// OuterJoin returns an outer join of any kind. It may change its inputs.
func OuterJoin(kind ast.JoinKind, left, right Node, on []*expr.Expr) Node {
	if kind == ast.RightOuter {
		kind, left, right = ast.LeftOuter, right, left
	}
	var joining []*expr.Expr
	for _, condition := range on {
		if kind == ast.LeftOuter && !condition.Volatile() && expr.Reads(condition).Within(Written(right)) {
			right = restrict(right, condition)
		} else {
			joining = append(joining, condition)
		}
	}
	return newJoin(kind, left, right, joining)
}

func newJoin(kind ast.JoinKind, left, right Node, on []*expr.Expr) *Join {
	n := &Join{Kind: kind, Left: left, Right: right, On: on}
	indexed := Written(right)
	isKey := func(build, probe *expr.Expr) bool {
		reads := expr.Reads(build)
		return len(reads) > 0 && reads.Within(indexed) && build.Timeless() && !build.Volatile() &&
			!expr.Reads(probe).Meets(indexed) && !probe.Volatile()
	}
	for _, e := range on {
		switch {
		case e.Op == expr.Eq && isKey(e.Args[0], e.Args[1]):
			n.Build, n.Probe = append(n.Build, e.Args[0]), append(n.Probe, e.Args[1])
		case e.Op == expr.Eq && isKey(e.Args[1], e.Args[0]):
			n.Build, n.Probe = append(n.Build, e.Args[1]), append(n.Probe, e.Args[0])
		default:
			n.Rest = append(n.Rest, e)
		}
	}
	i := slices.IndexFunc(n.Rest, func(e *expr.Expr) bool { return e.Func == function.Holds && isKey(e.Args[0], e.Args[1]) })
	if i >= 0 && len(n.Build) == 0 {
		n.ByPrefix, n.Build, n.Probe = true, n.Rest[i].Args[:1], n.Rest[i].Args[1:]
		n.Rest = slices.Delete(n.Rest, i, i+1)
	}
	return n
}
