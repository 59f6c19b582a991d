package cache

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A statusTable shows a part of [Status] to selects. It has no rows of its own and is no topic.
// To the planner it is a persistent table, which is read as it is at each evaluation.
type statusTable struct {
	tuple.Table
	rows func(*Status) *tuple.Batch
}

var statusTables = []statusTable{
	newStatusTable("hwcache.tables", func(s *Status) []TableStatus { return s.Tables }, tableCells),
	newStatusTable("hwcache.automata", func(s *Status) []WorkerStatus { return s.Automata }, workerCells),
	newStatusTable("hwcache.queries", func(s *Status) []WorkerStatus { return s.Queries }, workerCells),
}

type namedCell struct {
	column string
	value  tuple.Value
}

func tableCells(t TableStatus) []namedCell {
	whole := tuple.IntValue
	return []namedCell{
		{"name", tuple.StringValue(t.Name)}, {"persistent", tuple.BoolValue(t.Persistent)},
		{"rows", whole(t.Rows)}, {"bytes", whole(t.Bytes)}, {"capacity", whole(t.Capacity)},
		{"inserted", whole(t.Inserted)}, {"evicted", whole(t.Evicted)}, {"shed", whole(t.Shed)},
		{"archived", whole(t.Archived)}, {"unarchived", whole(t.Unarchived)}, {"rate", tuple.RealValue(t.Rate)},
	}
}

func workerCells(w WorkerStatus) []namedCell {
	whole, text := tuple.IntValue, tuple.StringValue
	list := func(names []string) tuple.Value { return text(strings.Join(names, ", ")) }
	return []namedCell{
		{"name", text(w.Name)}, {"saved", tuple.BoolValue(w.Saved)}, {"stopped", tuple.BoolValue(w.Stopped)},
		{"inputs", list(w.Inputs)}, {"reads", list(w.Reads)}, {"outputs", list(w.Outputs)},
		{"events", whole(w.Events)}, {"rate", tuple.RealValue(w.Rate)}, {"lag", whole(w.Lag)}, {"lost", whole(w.Lost)},
		{"busy_ns", whole(w.Busy.Nanoseconds())}, {"bytes", whole(w.Bytes)},
		{"faults", whole(w.Faults)}, {"last_fault", text(w.LastFault)}, {"source", text(w.Source)},
	}
}

func newStatusTable[T any](name string, things func(*Status) []T, cells func(T) []namedCell) statusTable {
	var columns []tuple.Column
	for _, cell := range cells(*new(T)) {
		columns = append(columns, tuple.Column{Name: cell.column, Type: cell.value.Type()})
	}
	schema := tuple.NewSchema(columns...)
	return statusTable{tuple.Table{Name: name, Schema: schema, Persistent: true}, func(status *Status) *tuple.Batch {
		rows := tuple.NewBatch(schema)
		for _, thing := range things(status) {
			row := rows.Extend(1)
			rows.SetTime(row, status.Now)
			for i, cell := range cells(thing) {
				rows.Set(row, i, cell.value)
			}
		}
		return rows
	}}
}

func findStatusTable(name string) (statusTable, bool) {
	key := tableKey(name)
	i := slices.IndexFunc(statusTables, func(t statusTable) bool { return t.Name == key })
	if i < 0 {
		return statusTable{}, false
	}
	return statusTables[i], true
}

func isStatusTable(definition tuple.Table) bool {
	_, ok := findStatusTable(definition.Name)
	return ok
}

// refuseStatusTable returns why nothing but a select can have the table with this name, if that is so.
func refuseStatusTable(name string) error {
	if t, ok := findStatusTable(name); ok {
		return fmt.Errorf("%s shows the cache's own state: it is read-only and has no events, so select from it, or follow it with [RANGE UNBOUNDED SLIDE 1 SECOND]", t.Name)
	}
	return nil
}

// resolveStored is [Cache.resolve] for a select, whose status tables it leaves out.
func (c *Cache) resolveStored(definitions []tuple.Table) ([]*table, error) {
	if slices.ContainsFunc(definitions, isStatusTable) {
		definitions = slices.DeleteFunc(slices.Clone(definitions), isStatusTable)
	}
	return c.resolve(definitions)
}

// statusFor returns the cache's status if a select of these tables needs it. No table may be locked.
func (c *Cache) statusFor(definitions []tuple.Table) *Status {
	if !slices.ContainsFunc(definitions, isStatusTable) {
		return nil
	}
	return new(c.Status())
}

// scan ignores the span's times: the rows are of the present, whichever slide asks for them.
func (t statusTable) scan(status *Status, span cql.Span, visit func(*tuple.Batch) error) error {
	rows := t.rows(status)
	n := int(min(int64(rows.Len()), span.Last))
	if n == 0 {
		return nil
	}
	return visit(rows.Slice(rows.Len()-n, rows.Len()))
}
