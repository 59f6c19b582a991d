package expr

import (
	"errors"

	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/lang/machine"
	"github.com/hwcache/hwcache/tuple"
)

// A label is a position in the code.
type label = bc.Operand

// A routine is the bytecode of one expression.
//
// NULL is mostly represented by a jump, not a value: the code for each operand is given
// a label to go to if it is NULL. So operations work on plain typed slots, and an
// expression that cannot be NULL pays nothing for the possibility.
type routine struct {
	*bc.Assembler
	compiler *Compiler
	entry    bc.Entry

	// In a selection, columns come from the row in this slot and not from the frame.
	inPlace  bool
	row      bc.Operand
	timeSlot int
}

func (c *Compiler) newRoutine() *routine {
	r := &routine{Assembler: bc.NewAssembler(c.Source), compiler: c}
	r.entry = r.Entry()
	return r
}

// result returns the slots that will hold an expression, and whether it is NULL.
func (r *routine) result(e *Expr) (result, isNull bc.Operand) {
	null, isNull := r.Label(), r.slot(tuple.Bool)
	result = r.value(e, null)
	if e.Nullable {
		r.set(isNull, false)
		r.Emit(e.Pos, bc.End)
	}
	r.Place(null)
	if e.Nullable {
		r.set(isNull, true)
	}
	return result, isNull
}

func (r *routine) compute(e *Expr) Eval {
	result, isNull := r.result(e)
	evaluator := r.finish()
	return func() (tuple.Value, error) {
		if err := evaluator.Eval(r.entry); err != nil || evaluator.Value(isNull).Bool() {
			return tuple.Value{}, r.compiler.explain(err)
		}
		return evaluator.Value(result), nil
	}
}

func (r *routine) selectRows(conditions []*Expr, timeSlot int) Selection {
	r.inPlace, r.row, r.timeSlot = true, r.Variable("row", bc.Event), timeSlot
	skip := r.Label()
	for _, condition := range conditions {
		r.branch(condition, false, skip, skip)
	}
	r.Emit(diag.Pos{}, bc.Select)
	r.Place(skip)
	evaluator := r.finish()
	return func(selected []int32, rows *tuple.Batch, from, to int) ([]int32, error) {
		passed, err := evaluator.Scan(r.entry, r.row, rows, from, to)
		return append(selected, passed...), r.compiler.explain(err)
	}
}

func (r *routine) finish() *machine.Evaluator {
	r.Emit(diag.Pos{}, bc.End)
	evaluator := machine.NewEvaluator(r.Finish(), r.compiler.Frame, r.compiler.Meter)
	r.Assembler = nil
	return evaluator
}

// explain turns the machine's fault into the error that walking the tree would give.
func (c *Compiler) explain(fault error) error {
	if fault == nil {
		return nil
	}
	if p, ok := errors.AsType[function.PassThrough](fault); ok {
		return p.Err
	}
	located, _ := errors.AsType[*diag.Error](fault)
	return c.failed(located)
}

func (r *routine) slot(t tuple.Type) bc.Operand { return r.Variable("", bc.Kind(t)) }
func (r *routine) jump(to label)                { r.Emit(diag.Pos{}, bc.Jump, to) }

func (r *routine) set(flag bc.Operand, to bool) {
	r.Emit(diag.Pos{}, bc.MoveWord, flag, r.Constant(tuple.BoolValue(to)))
}

// assign computes e into a slot of its type.
func (r *routine) assign(to bc.Operand, e *Expr, null label) {
	move := bc.MoveWord
	if e.Type == tuple.String {
		move = bc.MoveText
	}
	r.Emit(e.Pos, move, to, r.value(e, null))
}

// value returns the slot that will hold e. If e is NULL, the code goes to null instead.
func (r *routine) value(e *Expr, null label) bc.Operand {
	switch e.Op {
	case Const:
		if e.Value.IsNull() {
			r.jump(null)
		}
		return r.Constant(e.Value)
	case Column, Param, Now:
		return r.load(e, null)
	case Add, Sub, Mul, Div, Mod:
		return r.arithmetic(e, null)
	case Case:
		return r.caseExpr(e, null)
	case Coalesce:
		return r.coalesce(e, null)
	case Call, Subquery:
		return r.apply(e, null)
	default:
		result, done := r.slot(tuple.Bool), r.Label()
		r.set(result, false)
		r.branch(e, false, done, null)
		r.set(result, true)
		r.Place(done)
		return result
	}
}

func (r *routine) load(e *Expr, null label) bc.Operand {
	result, column := r.Variable(e.Name, bc.Any), bc.Operand(e.Slot-r.timeSlot-1)
	switch {
	case !r.inPlace || e.Op != Column:
		r.Emit(e.Pos, bc.Load, result, bc.Operand(e.Slot))
	case e.Slot == r.timeSlot:
		result = r.slot(e.Type)
		r.Emit(e.Pos, bc.EventTime, result, r.row)
	case e.Nullable:
		r.Emit(e.Pos, bc.FieldAny, result, r.row, column)
	case e.Type == tuple.String:
		result = r.slot(e.Type)
		r.Emit(e.Pos, bc.FieldText, result, r.row, column)
	default:
		result = r.slot(e.Type)
		r.Emit(e.Pos, bc.Field, result, r.row, column)
	}
	if e.Nullable {
		r.EmitJump(e.Pos, bc.JumpAbsent, true, null, result)
	}
	return result
}

var (
	integerOpcodes = [...]bc.Op{Add: bc.AddExact, Sub: bc.SubExact, Mul: bc.MulExact, Div: bc.DivInt, Mod: bc.ModInt}
	realOpcodes    = [...]bc.Op{Add: bc.AddReal, Sub: bc.SubReal, Mul: bc.MulReal, Div: bc.DivReal}
)

func (r *routine) arithmetic(e *Expr, null label) bc.Operand {
	x, y := r.value(e.Args[0], null), r.value(e.Args[1], null)
	if e.MayDivideByZero() && e.Type == tuple.Int {
		r.EmitJump(e.Pos, bc.JumpEqWord, true, null, y, r.Constant(tuple.IntValue(0)))
	} else if e.MayDivideByZero() {
		r.EmitJump(e.Pos, bc.JumpEqReal, true, null, y, r.Constant(tuple.RealValue(0)))
	}
	result, usual, done := r.slot(e.Type), r.Label(), r.Label()
	switch divisor := e.Args[1]; {
	case e.Type == tuple.Real && e.Op == Mod:
		return r.call(e, realRemainder, x, y)
	case e.Type == tuple.Int && e.Op == Div && (divisor.Op != Const || divisor.Value == tuple.IntValue(-1)):
		// Dividing by -1 can overflow.
		r.EmitJump(e.Pos, bc.JumpEqWord, false, usual, y, r.Constant(tuple.IntValue(-1)))
		r.Emit(e.Pos, bc.MulExact, result, x, y)
		r.jump(done)
	}
	r.Place(usual)
	if e.Type == tuple.Int {
		r.Emit(e.Pos, integerOpcodes[e.Op], result, x, y)
	} else {
		r.Emit(e.Pos, realOpcodes[e.Op], result, x, y)
	}
	r.Place(done)
	return result
}

func realRemainder(args []tuple.Value) (tuple.Value, error) {
	return tuple.RealValue(onReals(Mod, args[0].Real(), args[1].Real())), nil
}

func (r *routine) caseExpr(e *Expr, null label) bc.Operand {
	result, done, rest := r.slot(e.Type), r.Label(), e.Args
	for ; len(rest) > 1; rest = rest[2:] {
		next := r.Label()
		r.branch(rest[0], false, next, next)
		r.assign(result, rest[1], null)
		r.jump(done)
		r.Place(next)
	}
	r.assign(result, rest[0], null)
	r.Place(done)
	return result
}

func (r *routine) coalesce(e *Expr, null label) bc.Operand {
	result, done := r.slot(e.Type), r.Label()
	for _, arg := range e.Args {
		next := r.Label()
		r.assign(result, arg, next)
		r.jump(done)
		r.Place(next)
	}
	r.jump(null)
	r.Place(done)
	return result
}

// opcodes lists the operators on integers that have their own instructions.
var opcodes = map[string]bc.Op{"&": bc.AndInt, "|": bc.OrInt, "::real": bc.IntToReal}

func (r *routine) apply(e *Expr, null label) bc.Operand {
	args := make([]bc.Operand, len(e.Args))
	for i, arg := range e.Args {
		if e.seesNulls() && arg.Nullable {
			args[i] = r.valueOrNull(arg)
		} else {
			args[i] = r.value(arg, null)
		}
	}
	if e.Op == Call && e.Func.Operator && e.Func.Params[0] == tuple.Int {
		if op, ok := opcodes[e.Func.Name]; ok {
			result := r.slot(e.Type)
			r.Emit(e.Pos, op, append([]bc.Operand{result}, args...)...)
			return result
		}
	}
	result := r.call(e, r.compiler.function(e), args...)
	r.EmitJump(e.Pos, bc.JumpAbsent, true, null, result)
	return result
}

func (r *routine) valueOrNull(e *Expr) bc.Operand {
	result, done := r.Variable("", bc.Any), r.Label()
	r.Emit(e.Pos, bc.Move, result, r.Constant(tuple.Value{}))
	r.Emit(e.Pos, bc.Move, result, r.value(e, done))
	r.Place(done)
	return result
}

// call returns the slot that will hold what f gives, which must be NULL or of the type of e.
func (r *routine) call(e *Expr, f function.Func, args ...bc.Operand) bc.Operand {
	result := r.Variable("", bc.Any)
	operands := append([]bc.Operand{result, r.Function(bc.Function{Call: f})}, args...)
	r.EmitWanting(e.Pos, bc.Call, bc.Kind(e.Type).Set()|bc.Null.Set(), operands...)
	return result
}
