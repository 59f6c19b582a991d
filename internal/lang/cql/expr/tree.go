package expr

import (
	"math"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// A tree evaluates an expression by walking it. It is the reference for what expressions mean:
// operands are evaluated from left to right, and only until the result is known.
type tree struct {
	*Expr
	compiler *Compiler
	operands []*tree
	call     function.Func // Call and Subquery
	values   []tuple.Value // their arguments
}

func (c *Compiler) tree(e *Expr) *tree {
	t := &tree{Expr: e, compiler: c}
	for _, arg := range e.Args {
		t.operands = append(t.operands, c.tree(arg))
	}
	if e.Op == Call || e.Op == Subquery {
		t.call, t.values = c.function(e), make([]tuple.Value, len(e.Args))
	}
	return t
}

func (t *tree) eval() (tuple.Value, error) {
	switch t.Op {
	case Const:
		return t.Value, nil
	case Column, Param, Now:
		return t.compiler.Frame[t.Slot], nil
	case And, Or:
		return t.logic(tuple.BoolValue(t.Op == Or))
	case Not, IsNull:
		return t.unary()
	case Case:
		return t.caseExpr()
	case Coalesce:
		return t.coalesce()
	case Call, Subquery:
		return t.apply()
	default:
		return t.binary()
	}
}

// logic evaluates AND or OR. The deciding value is false for AND and true for OR.
func (t *tree) logic(deciding tuple.Value) (tuple.Value, error) {
	x, err := t.operands[0].eval()
	if err != nil || x == deciding {
		return x, err
	}
	y, err := t.operands[1].eval()
	if y == deciding || y.IsNull() {
		return y, err
	}
	return x, err
}

func (t *tree) unary() (tuple.Value, error) {
	switch x, err := t.operands[0].eval(); {
	case t.Op == IsNull:
		return tuple.BoolValue(x.IsNull()), err
	case x.IsNull():
		return x, err
	default:
		return tuple.BoolValue(!x.Bool()), err
	}
}

func (t *tree) caseExpr() (tuple.Value, error) {
	rest := t.operands
	for ; len(rest) > 1; rest = rest[2:] {
		if holds, err := rest[0].eval(); err != nil {
			return holds, err
		} else if holds.Bool() {
			return rest[1].eval()
		}
	}
	return rest[0].eval()
}

func (t *tree) coalesce() (v tuple.Value, err error) {
	for _, operand := range t.operands {
		if v, err = operand.eval(); err != nil || !v.IsNull() {
			break
		}
	}
	return v, err
}

func (t *tree) apply() (v tuple.Value, err error) {
	for i, operand := range t.operands {
		if t.values[i], err = operand.eval(); err != nil || t.values[i].IsNull() && !t.seesNulls() {
			return v, err
		}
	}
	v, err = t.call(t.values)
	if err == nil {
		work := int64(len(v.Text()))
		for _, arg := range t.values {
			work += int64(len(arg.Text()))
		}
		err = t.compiler.Meter(work, 0)
	}
	return v, t.compiler.locate(t.Expr, err)
}

func (t *tree) binary() (v tuple.Value, err error) {
	x, err := t.operands[0].eval()
	if err != nil || x.IsNull() {
		return v, err
	}
	y, err := t.operands[1].eval()
	switch {
	case err != nil || y.IsNull():
		return v, err
	case t.Op.Compares():
		return tuple.BoolValue(t.Op.Holds(function.Compare(x, y))), nil
	case t.Op.divides() && isZero(y):
		return v, nil
	case t.Type == tuple.Real:
		return tuple.RealValue(onReals(t.Op, x.Real(), y.Real())), nil
	}
	v, err = onIntegers(t.Op, x.Int(), y.Int())
	return v, t.compiler.locate(t.Expr, err)
}

func isZero(v tuple.Value) bool {
	return v == tuple.IntValue(0) || v.Type() == tuple.Real && v.Real() == 0
}

func onIntegers(op Op, x, y int64) (tuple.Value, error) {
	var result int64
	fits := true
	switch op {
	case Add:
		result, fits = builtin.AddExact(x, y)
	case Sub:
		result, fits = builtin.SubtractExact(x, y)
	case Mul:
		result, fits = builtin.MultiplyExact(x, y)
	case Div:
		result, fits = x/y, x != math.MinInt64 || y != -1
	default:
		result = x % y
	}
	if !fits {
		return tuple.Value{}, builtin.ErrOverflow
	}
	return tuple.IntValue(result), nil
}

func onReals(op Op, x, y float64) float64 {
	switch op {
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case Div:
		return x / y
	default:
		return math.Mod(x, y)
	}
}
