package exec

import (
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A columnCall is a call of an aggregate function that takes a chunk's rows at once, and that no row can make
// fail. Its argument, if it has one, is a bare column or a formula, and its FILTER, if it has one, is a predicate.
type columnCall struct {
	number     int
	column     scanColumn
	formula    *formula
	filter     *predicate
	nullable   []int // the columns in which a NULL leaves the row out
	onlyCounts bool
	seen       *rowMemo // the pairs of a cell and a value that have been added, if repeats make no difference
}

// columnCall returns one of a grouper's calls as a columnCall, if it can be one.
func (g *Grouper) columnCall(scan *plan.Scan, number int) (_ columnCall, ok bool) {
	c, call := g.c, g.calls[number]
	states := call.New()
	how := columnCall{number: number, onlyCounts: aggregate.OnlyCounts(states)}
	if len(call.Args) != 1 {
		return how, how.onlyCounts && len(call.Args) == 0
	}
	arg := call.Args[0]
	if call.SeesNulls && arg.Nullable {
		return how, false
	}
	if isFiltered(arg) {
		filter, ok := c.predicate(scan, arg.Args[0], true)
		if !ok {
			return how, false
		}
		how.filter, arg = &filter, arg.Args[1]
	}
	for _, column := range columnsIn(scan, expr.Reads(arg)) {
		if column.nullable {
			how.nullable = append(how.nullable, column.number)
		}
	}
	_, takesColumns := states.(aggregate.Columnar)
	if how.column, ok = bareColumn(scan, arg); !ok {
		f, ok := c.formula(scan, arg)
		how.formula = &f
		return how, ok && takesColumns && terms(arg)*len(g.calls) <= maxFormulaTerms
	}
	if call.IgnoresRepeats && g.vectorised.permanent && number < maxMemos {
		how.seen = c.newRowMemo([]scanColumn{{number: how.column.number, typ: how.column.typ}})
		how.seen.addField(cellField, 0)
		how.seen.onlyDirect = true
	}
	return how, how.onlyCounts || how.seen != nil || takesColumns && how.column.typ != tuple.String
}

func terms(e *expr.Expr) (count int) {
	e.Walk(func(*expr.Expr) { count++ })
	return count
}

// mayGiveUp reports whether prepare can return false.
func (how *columnCall) mayGiveUp() bool { return how.formula != nil || how.filter != nil }

// prepare evaluates what the call needs, and reports whether it could.
func (how *columnCall) prepare(chunk *columnar.Chunk, selected []int32) bool {
	return (how.filter == nil || how.filter.bind() == nil) && (how.formula == nil || how.formula.compute(chunk, selected))
}

// addColumn adds some rows, whose cells are in cells, to a call that has been prepared for them.
func (g *Grouper) addColumn(how *columnCall, states aggregate.States, chunk *columnar.Chunk, rows []int32) error {
	v, column := g.vectorised, how.column.number
	cells := v.cells[:len(rows)]
	if how.filter != nil || len(how.nullable) > 0 {
		cells, rows = v.withoutNulls(how, chunk, cells, rows)
	}
	if how.seen != nil && len(rows) > 0 && how.seen.prepare(chunk, rows, cells, g.Keys.Len()) {
		cells, rows = v.withoutRepeats(how.seen, cells, rows)
	}
	takesColumns, ok := states.(aggregate.Columnar)
	var bits []uint64
	switch {
	case how.formula != nil:
		bits = how.formula.bits[:len(rows)]
	case how.onlyCounts:
		v.bits = resized(v.bits, len(rows))
		bits = v.bits
	case ok && how.column.typ != tuple.String:
		v.bits = chunk.Gather(column, rows, v.bits)
		bits = v.bits
	default:
		for k, row := range rows {
			g.Arguments(how.number)[0] = chunk.Value(int(row), column)
			if err := g.AddTo(how.number, states, int(cells[k])); err != nil {
				return err
			}
		}
		return nil
	}
	if total, ok := states.(aggregate.Totals); ok && v.permanent && !g.node.Grouped {
		total.AddAll(0, bits)
	} else {
		takesColumns.AddColumn(cells, bits)
	}
	return nil
}

// withoutNulls leaves out the rows in which a call's argument is NULL, as it is where its FILTER fails. It does so to its formula too.
func (v *vectorised) withoutNulls(how *columnCall, chunk *columnar.Chunk, cells, rows []int32) (_, _ []int32) {
	v.mask = chunk.All(v.mask)
	for _, column := range how.nullable {
		chunk.DropIfNull(column, true, v.mask)
	}
	if how.filter != nil {
		how.filter.keep(chunk, v.mask)
	}
	v.someCells, v.someRows = resized(v.someCells, len(rows)), resized(v.someRows, len(rows))
	// Each row is written whether or not it is kept, so that the loops have no branch to mispredict.
	n, someCells, someRows, mask := 0, v.someCells, v.someRows, v.mask
	for k, row := range rows {
		someCells[n], someRows[n] = cells[k], row
		n += mask.Bit(int(row) - chunk.From)
	}
	if how.formula != nil {
		n, bits := 0, how.formula.bits
		for k, row := range rows {
			bits[n] = bits[k]
			n += mask.Bit(int(row) - chunk.From)
		}
	}
	return someCells[:n], someRows[:n]
}

// withoutRepeats may be given the results of withoutNulls, since it overwrites only what it has read.
func (v *vectorised) withoutRepeats(seen *rowMemo, cells, rows []int32) (_, _ []int32) {
	v.someCells, v.someRows, v.answers = v.someCells[:0], v.someRows[:0], resized(v.answers, len(rows))
	_, _ = seen.recall(v.answers, func(k int) (int32, error) {
		v.someCells, v.someRows = append(v.someCells, cells[k]), append(v.someRows, rows[k])
		return 0, nil
	})
	return v.someCells, v.someRows
}
