package exec

import (
	"math"
	"slices"

	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// timeColumn is the column number of a row's time.
const timeColumn = -1

// A Loader copies some columns of a scan's rows into the frame.
type Loader struct {
	frame   []tuple.Value
	columns []loaded
}

type loaded struct {
	slot, column int
	typ          tuple.Type
	nullable     bool
}

// NewLoader returns the loader of those slots in need that are the scan's.
func (c *Context) NewLoader(scan *plan.Scan, need expr.Slots) *Loader {
	l := &Loader{frame: c.Frame}
	for _, slot := range need.Among(plan.Written(scan)) {
		column := loaded{slot: slot, column: slot - scan.Slot - 1}
		if column.column != timeColumn {
			declared := scan.Table.Schema.Column(column.column)
			column.typ, column.nullable = declared.Type, declared.Nullable
		}
		l.columns = append(l.columns, column)
	}
	return l
}

// Load copies one row.
func (l *Loader) Load(rows *tuple.Batch, row int) {
	for _, c := range l.columns {
		switch to := &l.frame[c.slot]; {
		case c.column == timeColumn:
			*to = tuple.TstampValue(rows.Time(row))
		case c.nullable:
			*to = rows.Value(row, c.column)
		case c.typ == tuple.String:
			*to = tuple.StringValue(rows.Text(row, c.column))
		default:
			*to = tuple.BitsValue(c.typ, rows.Bits(row, c.column))
		}
	}
}

// bareColumn returns the number of the scan's column that e is, if it is one and is never NULL.
func (c *Context) bareColumn(scan *plan.Scan, e *expr.Expr) (column int, ok bool) {
	column = e.Slot - scan.Slot - 1
	return column, !c.Plain && e.Op == expr.Column && !e.Nullable && column >= timeColumn && column < scan.Table.Schema.Len()
}

func bitsAt(rows *tuple.Batch, row int32, column int) uint64 {
	if column == timeColumn {
		return uint64(rows.Time(int(row)))
	}
	return rows.Bits(int(row), column)
}

// A Selector finds the rows of a batch that pass a scan's filter.
type Selector struct {
	tests    []columnTest
	rest     expr.Selection // nil if the tests are the whole filter
	selected []int32
}

// A columnTest compares a column with a value that is the same for every row, without leaving the batch.
type columnTest struct {
	column int
	op     expr.Op
	value  expr.Eval
}

// NewSelector returns the selector for a scan.
func (c *Context) NewSelector(scan *plan.Scan) *Selector {
	s := &Selector{}
	var rest []*expr.Expr
	for _, condition := range scan.Filter {
		if test, ok := c.columnTest(scan, condition); ok {
			s.tests = append(s.tests, test)
		} else {
			rest = append(rest, condition)
		}
	}
	if len(rest) > 0 && c.Plain {
		s.rest = c.plainSelection(scan)
	} else if len(rest) > 0 {
		s.rest = c.CompileSelection(rest, scan.Slot)
	}
	return s
}

func (c *Context) plainSelection(scan *plan.Scan) expr.Selection {
	test, loader := c.CompileAll(scan.Filter), c.NewLoader(scan, expr.Reads(scan.Filter...))
	return func(selected []int32, rows *tuple.Batch, from, to int) ([]int32, error) {
		for row := from; row < to; row++ {
			loader.Load(rows, row)
			if holds, err := test(); err != nil {
				return nil, err
			} else if holds.Bool() {
				selected = append(selected, int32(row))
			}
		}
		return selected, nil
	}
}

func (c *Context) columnTest(scan *plan.Scan, e *expr.Expr) (columnTest, bool) {
	if !e.Op.Compares() {
		return columnTest{}, false
	}
	op, x, y := e.Op, e.Args[0], e.Args[1]
	if x.Fixed() {
		op, x, y = op.Mirror(), y, x
	}
	column, ok := c.bareColumn(scan, x)
	ordered := op != expr.Eq && op != expr.Ne
	if !ok || !y.Fixed() || x.Type != y.Type || x.Type == tuple.Real || x.Type == tuple.String && ordered {
		return columnTest{}, false
	}
	return columnTest{column, op, c.Compile(y)}, true
}

// Select returns the numbers of those rows from up to to that pass. They are valid until the next call.
func (s *Selector) Select(rows *tuple.Batch, from, to int) (_ []int32, err error) {
	s.selected = slices.Grow(s.selected[:0], to-from)
	selected := s.selected[:to-from]
	for i := range selected {
		selected[i] = int32(from + i)
	}
	for _, test := range s.tests {
		switch v, err := test.value(); {
		case err != nil || v.IsNull():
			return nil, err
		case v.Type() == tuple.String:
			selected = keepText(selected, rows, test.column, v.Text(), test.op == expr.Eq)
		default:
			selected = keepBits(selected, rows, test.column, passing(test.op, v))
		}
	}
	if s.rest == nil {
		return selected, nil
	}
	// The rest takes each run of neighbouring rows, and writes over what has been read.
	kept := selected[:0]
	for first, end := 0, 0; first < len(selected) && err == nil; first = end {
		for end++; end < len(selected) && selected[end] == selected[end-1]+1; {
			end++
		}
		kept, err = s.rest(kept, rows, int(selected[first]), int(selected[end-1])+1)
	}
	return kept, err
}

// An arc is the bit patterns from low to low+width, which may wrap around, or else all the others.
type arc struct {
	low, width uint64
	inside     bool
}

// passing returns the bits of the values x for which "x op v" holds.
func passing(op expr.Op, v tuple.Value) arc {
	least, most := uint64(0), uint64(math.MaxUint64)
	if v.Type() == tuple.Int {
		least, most = 1<<63, math.MaxInt64
	}
	switch op {
	case expr.Le, expr.Gt:
		return arc{least, v.Bits() - least, op == expr.Le}
	case expr.Ge, expr.Lt:
		return arc{v.Bits(), most - v.Bits(), op == expr.Ge}
	default:
		return arc{v.Bits(), 0, op == expr.Eq}
	}
}

func keepBits(selected []int32, rows *tuple.Batch, column int, passes arc) []int32 {
	n := 0
	for _, row := range selected {
		selected[n] = row // written either way, so that the loop has no branch to mispredict
		if (bitsAt(rows, row, column)-passes.low <= passes.width) == passes.inside {
			n++
		}
	}
	return selected[:n]
}

func keepText(selected []int32, rows *tuple.Batch, column int, text string, equal bool) []int32 {
	n := 0
	for _, row := range selected {
		selected[n] = row
		if (rows.Text(int(row), column) == text) == equal {
			n++
		}
	}
	return selected[:n]
}

// narrow leaves out of a span the times that the tests would reject.
func (s *Selector) narrow(span Span) (Span, error) {
	for _, test := range s.tests {
		if test.column != timeColumn {
			continue
		}
		v, err := test.value()
		if err != nil {
			return span, err
		}
		if !test.op.Holds(-1) {
			span.From = max(span.From, v.Tstamp())
		}
		if !test.op.Holds(1) {
			span.To = min(span.To, v.Tstamp())
		}
	}
	return span, nil
}
