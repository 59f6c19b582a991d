package exec

import (
	"math"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A predicate is a condition that no row can make fail, and that is tested on whole columns at once. It compares
// columns with values that are the same for every row, asks whether they are NULL, and joins those with AND and OR.
//
// NOT is pushed down to the comparisons, which a NULL passes neither way round. So one bit for each row is enough for SQL's three truth values.
type predicate struct {
	op     expr.Op     // And, Or, a comparison, IsNull, or Not for IS NOT NULL
	parts  []predicate // of And and Or
	column scanColumn

	operand  expr.Eval        // what the column is compared with
	value    tuple.Value      // of the operand, as of the last call of bind
	rejected []columnar.Range // the bits that fail that comparison, unless they are text
}

// predicate returns the predicate which passes the rows for which e has the wanted value, if there is one.
func (c *Context) predicate(scan *plan.Scan, e *expr.Expr, want bool) (_ predicate, ok bool) {
	switch {
	case e.Op == expr.Not:
		return c.predicate(scan, e.Args[0], !want)
	case e.Op == expr.And || e.Op == expr.Or:
		return c.junction(scan, e.Args, e.Op == expr.And, want)
	case e.Op == expr.IsNull:
		p := predicate{op: expr.IsNull}
		if !want {
			p.op = expr.Not
		}
		p.column, ok = bareColumn(scan, e.Args[0])
		return p, ok
	case e.Op == expr.Column && e.Type == tuple.Bool:
		return c.comparison(scan, e, expr.Ne, expr.Constant(e.Pos, tuple.BoolValue(false)), want)
	case e.Op == expr.Call && len(e.Func.Members) > 0 && len(e.Func.Members) <= maxComparedMembers:
		var equalities []*expr.Expr
		for _, member := range e.Func.Members {
			equalities = append(equalities, &expr.Expr{Op: expr.Eq, Args: []*expr.Expr{e.Args[0], expr.Constant(e.Pos, member)}})
		}
		return c.junction(scan, equalities, false, want)
	case e.Op.Compares() && e.Args[0].Op == expr.Column:
		return c.comparison(scan, e.Args[0], e.Op, e.Args[1], want)
	case e.Op.Compares():
		return c.comparison(scan, e.Args[1], e.Op.Mirror(), e.Args[0], want)
	default:
		return predicate{}, false
	}
}

func (c *Context) junction(scan *plan.Scan, conditions []*expr.Expr, isAnd, want bool) (predicate, bool) {
	p := predicate{op: expr.Or}
	if isAnd == want {
		p.op = expr.And
	}
	for _, condition := range conditions {
		part, ok := c.predicate(scan, condition, want)
		if !ok {
			return predicate{}, false
		}
		p.parts = append(p.parts, part)
	}
	return p, true
}

var opposites = [...]expr.Op{expr.Eq: expr.Ne, expr.Ne: expr.Eq, expr.Lt: expr.Ge, expr.Ge: expr.Lt, expr.Gt: expr.Le, expr.Le: expr.Gt}

func (c *Context) comparison(scan *plan.Scan, x *expr.Expr, op expr.Op, y *expr.Expr, want bool) (predicate, bool) {
	column, ok := bareColumn(scan, x)
	if !ok || !y.Fixed() {
		return predicate{}, false
	}
	if !want {
		op = opposites[op]
	}
	return predicate{op: op, column: column, operand: c.Compile(y)}, true
}

// bind evaluates the operands, which may have changed since the last chunk.
func (p *predicate) bind() error {
	for i := range p.parts {
		if err := p.parts[i].bind(); err != nil {
			return err
		}
	}
	if p.operand == nil {
		return nil
	}
	value, err := p.operand()
	if err != nil || value == p.value {
		return err
	}
	p.value, p.rejected = value, p.rejected[:0]
	switch typ := p.column.typ; {
	case value.IsNull() || typ == tuple.String:
	case typ == value.Type() && typ != tuple.Real:
		p.rejectWhole()
	case typ == tuple.Real:
		negativeInfinity := math.Float64bits(math.Inf(-1))
		p.rejectAmong(0, math.MaxInt64)                   // from 0 up to infinity, and then NaNs
		p.rejectAmong(1<<63, negativeInfinity)            // from -0 down
		p.rejectAmong(negativeInfinity+1, math.MaxUint64) // more NaNs
	default:
		p.rejectAmong(1<<63, math.MaxUint64) // the negative integers
		p.rejectAmong(0, math.MaxInt64)
	}
	return nil
}

// rejectWhole notes the bits that fail, for a value of the column's own type that is not a real.
func (p *predicate) rejectWhole() {
	bits, least := p.value.Bits(), uint64(0)
	if p.column.typ == tuple.Int {
		least = 1 << 63
	}
	if !p.op.Holds(-1) && bits != least {
		p.reject(least, bits-1)
	}
	if !p.op.Holds(0) {
		p.reject(bits, bits)
	}
	if most := least - 1; !p.op.Holds(1) && bits != most {
		p.reject(bits+1, most)
	}
}

// rejectAmong notes which of some bits fail. Their values must be in order, either way. It bisects
// with [function.Compare], so that the rules for NaN, -0 and an integer beside a real are not written twice.
func (p *predicate) rejectAmong(first, last uint64) {
	order := func(bits uint64) int { return function.Compare(tuple.BitsValue(p.column.typ, bits), p.value) }
	for {
		same, end := order(first), first
		for step := uint64(1) << 62; step > 0; step >>= 1 {
			if step <= last-end && order(end+step) == same {
				end += step
			}
		}
		if !p.op.Holds(same) {
			p.reject(first, end)
		}
		if end == last {
			return
		}
		first = end + 1
	}
}

// reject adds a range, as part of another if they touch, since each costs a pass over the column.
func (p *predicate) reject(first, last uint64) {
	for i := range p.rejected {
		switch other := &p.rejected[i]; {
		case other.Last+1 == first:
			other.Last = last
			return
		case last+1 == other.First:
			other.First = first
			return
		}
	}
	p.rejected = append(p.rejected, columnar.Range{First: first, Last: last})
}

// keep clears the rows of a mask that do not pass.
func (p *predicate) keep(chunk *columnar.Chunk, mask columnar.Mask) {
	switch column := p.column.number; {
	case p.op == expr.And:
		for i := 0; i < len(p.parts) && !mask.Empty(); i++ {
			p.parts[i].keep(chunk, mask)
		}
	case p.op == expr.Or:
		p.keepAny(chunk, mask)
	case !p.op.Compares():
		chunk.DropIfNull(column, p.op == expr.Not, mask)
	case p.value.IsNull():
		clear(mask)
	default:
		if p.column.typ == tuple.String {
			chunk.KeepText(column, columnar.TextTest{Text: p.value.Text(), Less: p.op.Holds(-1), Equal: p.op.Holds(0), Greater: p.op.Holds(1)}, mask)
		}
		for _, bits := range p.rejected {
			chunk.DropRange(column, bits, mask)
		}
		if p.column.nullable {
			chunk.DropIfNull(column, true, mask)
		}
	}
}

func (p *predicate) keepAny(chunk *columnar.Chunk, mask columnar.Mask) {
	var buffers [2]columnar.MaskBuffer
	failed, passed := columnar.Mask(buffers[0][:len(mask)]), buffers[1][:len(mask)]
	copy(failed, mask)
	for i := 0; i < len(p.parts) && !failed.Empty(); i++ {
		copy(passed, failed)
		p.parts[i].keep(chunk, passed)
		for word := range failed {
			failed[word] &^= passed[word]
		}
	}
	for word := range mask {
		mask[word] &^= failed[word]
	}
}

// narrow shrinks a span to exclude the times that cannot pass.
func (p *predicate) narrow(span *Span) {
	switch {
	case p.op == expr.And:
		for i := range p.parts {
			p.parts[i].narrow(span)
		}
	case p.op.Compares() && p.column.number == columnar.TimeColumn:
		if !p.op.Holds(-1) {
			span.From = max(span.From, p.value.Tstamp())
		}
		if !p.op.Holds(1) {
			span.To = min(span.To, p.value.Tstamp())
		}
	}
}
