package cache

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache/internal/view"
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
	integer := tuple.IntValue
	return []namedCell{
		{"name", tuple.StringValue(t.Name)}, {"persistent", tuple.BoolValue(t.Persistent)},
		{"rows", integer(t.Rows)}, {"bytes", integer(t.Bytes)}, {"capacity", integer(t.Capacity)},
		{"inserted", integer(t.Inserted)}, {"evicted", integer(t.Evicted)}, {"shed", integer(t.Shed)},
		{"archived", integer(t.Archived)}, {"unarchived", integer(t.Unarchived)}, {"rate", tuple.RealValue(t.Rate)},
		{"late", integer(t.Late)}, {"held", integer(t.Held)}, {"watermark", tuple.TstampValue(tuple.TimeOf(t.Watermark))},
	}
}

func workerCells(w WorkerStatus) []namedCell {
	integer, text := tuple.IntValue, tuple.StringValue
	list := func(names []string) tuple.Value { return text(strings.Join(names, ", ")) }
	return []namedCell{
		{"name", text(w.Name)}, {"saved", tuple.BoolValue(w.Saved)}, {"stopped", tuple.BoolValue(w.Stopped)},
		{"inputs", list(w.Inputs)}, {"reads", list(w.Reads)}, {"outputs", list(w.Outputs)},
		{"events", integer(w.Events)}, {"rate", tuple.RealValue(w.Rate)}, {"lag", integer(w.Lag)}, {"lost", integer(w.Lost)},
		{"busy_ns", integer(w.Busy.Nanoseconds())}, {"bytes", integer(w.Bytes)},
		{"faults", integer(w.Faults)}, {"last_fault", text(w.LastFault)}, {"source", text(w.Source)},
	}
}

func newStatusTable[T any](name string, items func(*Status) []T, cells func(T) []namedCell) statusTable {
	var columns []tuple.Column
	for _, cell := range cells(*new(T)) {
		columns = append(columns, tuple.Column{Name: cell.column, Type: cell.value.Type()})
	}
	schema := tuple.NewSchema(columns...)
	return statusTable{tuple.Table{Name: name, Schema: schema, Persistent: true}, func(status *Status) *tuple.Batch {
		rows := tuple.NewBatch(schema)
		for _, item := range items(status) {
			row := rows.Extend(1)
			rows.SetTime(row, status.Now)
			for i, cell := range cells(item) {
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

// refuseStatusTable returns an error if name is that of a status table, which only a select may use.
func refuseStatusTable(name string) error {
	if t, ok := findStatusTable(name); ok {
		return fmt.Errorf("%s shows the cache's own state: it is read-only and has no events, so select from it, or follow it with [RANGE UNBOUNDED SLIDE 1 SECOND]", t.Name)
	}
	return nil
}

// freeze returns the table's rows for a status.
func (t statusTable) freeze(status *Status) view.Table {
	return view.Computed(func() *tuple.Batch { return t.rows(status) })
}
