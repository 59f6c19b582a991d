package exec

import (
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A scanColumn is a column of a scan's rows, or their time.
type scanColumn struct {
	slot     int
	number   int // in the table, or columnar.TimeColumn
	typ      tuple.Type
	nullable bool
}

// columnIn returns the column of a scan that a slot holds, if it holds one.
func columnIn(scan *plan.Scan, slot int) (_ scanColumn, ok bool) {
	switch number := slot - scan.Slot - 1; {
	case number == columnar.TimeColumn:
		return scanColumn{slot, number, tuple.Tstamp, false}, true
	case number >= 0 && number < scan.Table.Schema.Len():
		declared := scan.Table.Schema.Column(number)
		return scanColumn{slot, number, declared.Type, declared.Nullable}, true
	default:
		return scanColumn{}, false
	}
}

// columnsIn returns the columns of a scan that some slots hold.
func columnsIn(scan *plan.Scan, slots expr.Slots) (columns []scanColumn) {
	for _, slot := range slots {
		if column, ok := columnIn(scan, slot); ok {
			columns = append(columns, column)
		}
	}
	return columns
}

// bareColumn returns the column that e is, if it is just a column of the scan.
func bareColumn(scan *plan.Scan, e *expr.Expr) (_ scanColumn, ok bool) {
	if e.Op != expr.Column {
		return scanColumn{}, false
	}
	return columnIn(scan, e.Slot)
}

// A Loader copies some columns of a scan's rows into the frame.
type Loader struct {
	frame   []tuple.Value
	columns []scanColumn
}

// NewLoader returns a loader for the slots in need that belong to the scan.
func (c *Context) NewLoader(scan *plan.Scan, need expr.Slots) *Loader {
	return &Loader{c.Frame, columnsIn(scan, need)}
}

// Load copies one row.
func (l *Loader) Load(rows *tuple.Batch, row int) {
	for _, c := range l.columns {
		switch to := &l.frame[c.slot]; {
		case c.number == columnar.TimeColumn:
			*to = tuple.TstampValue(rows.Time(row))
		case c.nullable:
			*to = rows.Value(row, c.number)
		case c.typ == tuple.String:
			*to = tuple.StringValue(rows.Text(row, c.number))
		default:
			*to = tuple.BitsValue(c.typ, rows.Bits(row, c.number))
		}
	}
}

// loadFrom is Load for a row of a chunk.
func (l *Loader) loadFrom(chunk *columnar.Chunk, row int32) {
	if rows := chunk.Batch(); rows != nil {
		l.Load(rows, int(row))
		return
	}
	for _, c := range l.columns {
		l.frame[c.slot] = chunk.Value(int(row), c.number)
	}
}

// each returns the function that calls next with each selected row of a chunk in the frame.
func (l *Loader) each(next Step) func(columnar.Chunk, []int32) error {
	return func(chunk columnar.Chunk, selected []int32) error {
		for _, row := range selected {
			l.loadFrom(&chunk, row)
			if err := next(); err != nil {
				return err
			}
		}
		return nil
	}
}
