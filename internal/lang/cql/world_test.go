package cql_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

var epoch = tuple.TimeOf(time.Date(2026, time.January, 5, 10, 0, 0, 0, time.UTC))

// A world is the minimal environment for a query: a catalog, and a snapshot of its tables.
type world struct {
	now    tuple.Time
	tables map[string]*table
}

type table struct {
	tuple.Table
	rows *tuple.Batch
}

func newWorld(tb testing.TB, definitions ...string) *world {
	w := &world{now: epoch, tables: map[string]*table{}}
	for _, text := range definitions {
		statement, err := parse(text)
		if err != nil {
			tb.Fatal(err)
		}
		w.create(statement.Tree.(*ast.CreateTable))
	}
	return w
}

// parsed caches recent statements. Tests plan each one several times, and parsing would dominate their run time.
var parsed = map[string]syntax.Statement{}

func parse(text string) (syntax.Statement, error) {
	if statement, ok := parsed[text]; ok {
		return statement, nil
	}
	if len(parsed) > 100 {
		clear(parsed)
	}
	statement, err := syntax.ParseOne(diag.Source{Name: "test", Text: text}, syntax.Options{})
	if err == nil {
		parsed[text] = statement
	}
	return statement, err
}

// create creates a table. A column whose name ends in _or_null is nullable, like the columns of a named stream.
func (w *world) create(c *ast.CreateTable) {
	columns := slices.Clone(c.Columns)
	for i := range columns {
		name, nullable := strings.CutSuffix(columns[i].Name, "_or_null")
		columns[i].Name, columns[i].Nullable = name, nullable || columns[i].Nullable
	}
	schema := tuple.NewSchema(columns...)
	w.tables[strings.ToLower(c.Name.Text)] = &table{tuple.Table{Name: c.Name.Text, Schema: schema, Persistent: c.Persistent}, tuple.NewBatch(schema)}
}

func (w *world) rows(name string) *tuple.Batch { return w.tables[strings.ToLower(name)].rows }

func (w *world) Table(name string) (tuple.Table, bool) {
	if t, ok := w.tables[strings.ToLower(name)]; ok {
		return t.Table, true
	}
	return tuple.Table{}, false
}

func (w *world) TableNames() (names []string) {
	for t := range maps.Values(w.tables) {
		names = append(names, t.Name)
	}
	return names
}

func (w *world) Now() tuple.Time { return w.now }

// chunks implements [columnar.Run].
type chunks []columnar.Chunk

func (c chunks) Len() int                   { return len(c) }
func (c chunks) Chunk(i int) columnar.Chunk { return c[i] }

// Scan corrupts the columns that were not requested, to expose a query that reads them. It packs about half of the blocks.
func (w *world) Scan(name string, span cql.Span, wanted []bool, visit func(columnar.Run) error) error {
	all := w.rows(name)
	rows := tuple.NewBatch(all.Schema())
	for row := range all.Len() {
		if t := all.Time(row); span.From <= t && t <= span.To {
			if err := rows.AppendRows(all, row, row+1); err != nil {
				return err
			}
		}
	}
	for column, want := range wanted {
		for row := 0; !want && row < rows.Len(); row++ {
			rows.SetBits(row, column, 0)
		}
	}
	const blockRows = 100
	for from := rows.Len() - int(min(int64(rows.Len()), span.Last)); from < rows.Len(); from += blockRows {
		block := rows.Slice(from, min(from+blockRows, rows.Len()))
		run := chunks{columnar.OfBatch(block, 0, block.Len())}
		if block.Len()%2 == 0 {
			run[0] = columnar.OfBlock(columnar.Pack(block), block.Schema(), 0, block.Len())
		}
		if err := visit(run); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) plan(text string, options cql.Options, params ...tuple.Value) (*cql.Query, error) {
	statement, err := parse(text)
	if err != nil {
		return nil, err
	}
	var types []tuple.Type
	for _, v := range params {
		types = append(types, v.Type())
	}
	if options.Location == nil {
		options.Location = time.UTC
	}
	return cql.Plan(statement.Source, statement.Tree.(*ast.Select), w, types, options)
}

func (w *world) mustPlan(tb testing.TB, text string, options cql.Options, params ...tuple.Value) *cql.Query {
	tb.Helper()
	q, err := w.plan(text, options, params...)
	if err != nil {
		tb.Fatal(err)
	}
	return q
}

func (w *world) run(q *cql.Query, params ...tuple.Value) ([][]tuple.Value, error) {
	return runOn(context.Background(), w, q, params...)
}

func runOn(ctx context.Context, snapshot cql.Snapshot, q *cql.Query, params ...tuple.Value) (rows [][]tuple.Value, err error) {
	err = q.Run(ctx, snapshot, params, func(chunk *tuple.Batch) error {
		for row := range chunk.Len() {
			rows = append(rows, chunk.Values(row, nil))
		}
		return nil
	})
	return rows, err
}

// A watcher runs a continuous query and collects its rows, each prefixed with its time.
type watcher struct {
	*cql.Running
	rows [][]tuple.Value
}

func (w *world) watch(q *cql.Query, params ...tuple.Value) (_ *watcher, err error) {
	watcher := &watcher{}
	watcher.Running, err = q.Start(cql.Start{
		Now: w.now, Params: params, MaxGap: 24 * time.Hour, Tables: w.snapshots(), Finder: w.finder,
		Emit: func(chunk *tuple.Batch) error {
			for row := range chunk.Len() {
				watcher.rows = append(watcher.rows, chunk.Values(row, []tuple.Value{tuple.TstampValue(chunk.Time(row))}))
			}
			return nil
		},
	})
	return watcher, err
}

// snapshots returns the same snapshot until a persistent table grows.
func (w *world) snapshots() func() cql.Snapshot {
	var last *world
	lastRows := -1
	return func() cql.Snapshot {
		rows := 0
		for _, t := range w.tables {
			if t.Persistent {
				rows += t.rows.Len()
			}
		}
		if rows != lastRows {
			last, lastRows = &world{now: w.now, tables: map[string]*table{}}, rows
			for name, t := range w.tables {
				last.tables[name] = &table{t.Table, t.rows.Slice(0, t.rows.Len())}
			}
		}
		return last
	}
}

func (w *world) finder(table string) cql.Finder {
	rows := w.rows(table)
	return func(key tuple.Value, into []tuple.Value) bool {
		for row := range rows.Len() {
			if rows.Value(row, 0) == key {
				rows.Values(row, into[:0])
				return true
			}
		}
		return false
	}
}

func (w *watcher) push(name string, rows *tuple.Batch, from, to int) error {
	input := slices.IndexFunc(w.Inputs(), func(t tuple.Table) bool { return strings.EqualFold(t.Name, name) })
	if input < 0 {
		return nil
	}
	return w.Push(input, rows.Slice(0, to), from, to)
}
