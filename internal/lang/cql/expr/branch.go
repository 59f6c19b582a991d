package expr

import (
	"math"

	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// branch jumps to target if the condition e equals when, and to null if it is NULL. Otherwise it falls through.
func (r *routine) branch(e *Expr, when bool, target, null label) {
	switch {
	case e.Op == Not:
		r.branch(e.Args[0], !when, target, null)
	case e.Op == And || e.Op == Or:
		r.logic(e, when, target, null)
	case e.Op == IsNull && when:
		r.value(e.Args[0], target)
	case e.Op == IsNull:
		on := r.Label()
		r.value(e.Args[0], on)
		r.jump(target)
		r.Place(on)
	case e.Op.Compares():
		r.compare(e, when, target, null)
	default:
		r.EmitJump(e.Pos, bc.JumpIf, when, target, r.value(e, null))
	}
}

func (r *routine) logic(e *Expr, when bool, target, null label) {
	deciding, on := e.Op == Or, r.Label()
	decided := on
	if deciding == when {
		decided = target
	}
	x, y := e.Args[0], e.Args[1]
	if x.Nullable {
		// After a NULL, the other operand can still decide; if it does not, the result is NULL.
		known, second := r.slot(tuple.Bool), r.Label()
		r.set(known, false)
		r.branch(x, deciding, decided, second)
		r.set(known, true)
		r.Place(second)
		r.branch(y, deciding, decided, null)
		r.EmitJump(e.Pos, bc.JumpIf, false, null, known)
		if deciding != when {
			r.jump(target)
		}
	} else {
		r.branch(x, deciding, decided, null)
		r.branch(y, when, target, null)
	}
	r.Place(on)
}

func (r *routine) compare(e *Expr, when bool, target, null label) {
	x, y, t := r.value(e.Args[0], null), r.value(e.Args[1], null), e.Args[0].Type
	inGo := func(args []tuple.Value) (tuple.Value, error) {
		return tuple.BoolValue(e.Op.Holds(function.Compare(args[0], args[1]))), nil
	}
	if t != e.Args[1].Type {
		r.EmitJump(e.Pos, bc.JumpIf, when, target, r.call(e, inGo, x, y))
		return
	}
	on := r.Label()
	// The machine's x < y and x <= y put NaN last, as CQL does, unless y is NaN itself.
	if right := e.Args[1]; t == tuple.Real && (right.Op != Const || math.IsNaN(right.Value.Real())) {
		number := r.Label()
		r.EmitJump(e.Pos, bc.JumpEqReal, true, number, y, y)
		r.EmitJump(e.Pos, bc.JumpIf, when, target, r.call(e, inGo, x, y))
		r.jump(on)
		r.Place(number)
	}
	test := [...]bc.Op{Eq: bc.EqWord, Ne: bc.EqWord, Lt: bc.LtInt, Ge: bc.LtInt, Le: bc.LeInt, Gt: bc.LeInt}[e.Op].For(bc.Kind(t))
	if e.Op == Ne || e.Op == Ge || e.Op == Gt {
		when = !when
	}
	if jump := test.Fused(); jump != bc.End {
		r.EmitJump(e.Pos, jump, when, target, x, y)
	} else {
		holds := r.slot(tuple.Bool)
		r.Emit(e.Pos, test, holds, x, y)
		r.EmitJump(e.Pos, bc.JumpIf, when, target, holds)
	}
	r.Place(on)
}
