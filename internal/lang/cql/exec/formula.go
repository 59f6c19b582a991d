package exec

import (
	"math"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A formula is arithmetic on a scan's columns, which is computed a column at a time. It handles only ordinary
// numbers. At an overflow, a division by zero or a NaN it gives up, and leaves the chunk to the plain way.
// It reads a NULL cell as 0, so its caller must leave out the rows that have one.
type formula struct {
	*expr.Expr
	args   []formula
	column int       // if it is one
	fixed  expr.Eval // if it is the same for every row
	bits   []uint64  // its value in each selected row
}

// formula returns e as a formula, if it is one.
func (c *Context) formula(scan *plan.Scan, e *expr.Expr) (_ formula, ok bool) {
	f := formula{Expr: e}
	if column, ok := bareColumn(scan, e); ok {
		f.column = column.number
		return f, e.Type != tuple.String
	}
	if e.Fixed() {
		f.fixed = c.Compile(e)
		return f, e.Type != tuple.String
	}
	isArithmetic := e.Op >= expr.Add && e.Op <= expr.Div || e.Op == expr.Mod && e.Type == tuple.Int
	isCast := e.Op == expr.Call && e.Func.Operator && e.Func.Name == "::real" && e.Args[0].Type == tuple.Int
	if !isArithmetic && !isCast {
		return f, false
	}
	for _, arg := range e.Args {
		operand, ok := c.formula(scan, arg)
		if !ok {
			return f, false
		}
		f.args = append(f.args, operand)
	}
	return f, true
}

// compute fills f.bits, and reports whether it could.
func (f *formula) compute(chunk *columnar.Chunk, selected []int32) bool {
	for i := range f.args {
		if !f.args[i].compute(chunk, selected) {
			return false
		}
	}
	switch {
	case f.fixed != nil:
		v, err := f.fixed()
		f.bits = resized(f.bits, len(selected))
		fill(f.bits, v.Bits())
		return err == nil && !v.IsNull()
	case f.Op == expr.Column:
		f.bits = chunk.Gather(f.column, selected, f.bits)
		return true
	}
	f.bits = f.args[0].bits // The result overwrites the first operand.
	switch {
	case f.Op == expr.Call:
		for k, n := range f.bits {
			f.bits[k] = math.Float64bits(float64(int64(n)))
		}
		return true
	case f.Type == tuple.Int:
		return combineInts(f.Op, f.bits, f.args[1].bits)
	default:
		return combineReals(f.Op, f.bits, f.args[1].bits)
	}
}

func combineInts(op expr.Op, xs, ys []uint64) bool {
	switch op {
	case expr.Add:
		return eachInt(xs, ys, builtin.AddExact)
	case expr.Sub:
		return eachInt(xs, ys, builtin.SubtractExact)
	case expr.Mul:
		return eachInt(xs, ys, builtin.MultiplyExact)
	case expr.Div:
		return eachInt(xs, ys, func(x, y int64) (int64, bool) { return x / max(y, 1), y > 0 })
	default:
		return eachInt(xs, ys, func(x, y int64) (int64, bool) { return x % max(y, 1), y > 0 })
	}
}

func combineReals(op expr.Op, xs, ys []uint64) bool {
	switch op {
	case expr.Add:
		return eachReal(xs, ys, func(x, y float64) float64 { return x + y })
	case expr.Sub:
		return eachReal(xs, ys, func(x, y float64) float64 { return x - y })
	case expr.Mul:
		return eachReal(xs, ys, func(x, y float64) float64 { return x * y })
	default:
		return eachReal(xs, ys, func(x, y float64) float64 { return x / y })
	}
}

// eachInt and eachReal are small enough to be inlined along with their operations.
func eachInt(xs, ys []uint64, operation func(x, y int64) (int64, bool)) bool {
	for k, y := range ys[:len(xs)] {
		result, ok := operation(int64(xs[k]), int64(y))
		if !ok {
			return false
		}
		xs[k] = uint64(result)
	}
	return true
}

func eachReal(xs, ys []uint64, operation func(x, y float64) float64) bool {
	for k, y := range ys[:len(xs)] {
		result := operation(math.Float64frombits(xs[k]), math.Float64frombits(y))
		if result*0 != 0 { // It is NaN or infinite, as it is after a division by zero.
			return false
		}
		xs[k] = math.Float64bits(result)
	}
	return true
}
