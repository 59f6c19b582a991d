// Package vmtest is a small world for tests of the compiler and the machine: a few
// tables, and a host that writes down all that a program does.
package vmtest

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// The times of the host's clock and of every event.
const (
	Now       tuple.Time = 2_000_000_000
	EventTime tuple.Time = 1_000_000_000
)

// A Catalog is a list of tables.
type Catalog []tuple.Table

// Tables returns the standard tables and these:
//
//	Nums(n)  Mixed(i, r, s, b, t)  Sparse(i, s), whose cells may be NULL  Scores(id, name, score, ratio), persistent
func Tables() Catalog {
	column := func(name string, t tuple.Type) tuple.Column { return tuple.Column{Name: name, Type: t} }
	return append(standard.All(),
		tuple.Table{Name: "Nums", Schema: tuple.NewSchema(column("n", tuple.Int))},
		tuple.Table{Name: "Mixed", Schema: tuple.NewSchema(column("i", tuple.Int), column("r", tuple.Real),
			column("s", tuple.String), column("b", tuple.Bool), column("t", tuple.Tstamp))},
		tuple.Table{Name: "Sparse", Schema: tuple.NewSchema(
			tuple.Column{Name: "i", Type: tuple.Int, Nullable: true}, tuple.Column{Name: "s", Type: tuple.String, Nullable: true})},
		tuple.Table{Name: "Scores", Persistent: true, Schema: tuple.NewSchema(column("id", tuple.Int),
			column("name", tuple.String), column("score", tuple.Int), column("ratio", tuple.Real))},
	)
}

// Table finds a table by its name, in any case.
func (c Catalog) Table(name string) (tuple.Table, bool) {
	for _, table := range c {
		if strings.EqualFold(table.Name, name) {
			return table, true
		}
	}
	return tuple.Table{}, false
}

// TableNames lists the tables.
func (c Catalog) TableNames() (names []string) {
	for _, table := range c {
		names = append(names, table.Name)
	}
	return names
}

// A Host keeps a line for each thing that its program does.
type Host struct {
	Lines  []string
	OnSend func() error // if not nil, runs at each send
	tables []*table
}

// NewHost returns a host whose tables are empty.
func NewHost(program *gapl.Program) *Host {
	h := &Host{}
	for _, a := range bytecode.Unseal(program).Tables {
		h.tables = append(h.tables, &table{Association: a, host: h})
	}
	return h
}

// maxLines keeps a fuzzer's endless loop from filling memory.
const maxLines = 10_000

func (h *Host) note(what string, values []tuple.Value) error {
	if len(h.Lines) >= maxLines {
		return fmt.Errorf("the test host keeps %d lines", maxLines)
	}
	var words []string
	if what != "" {
		words = append(words, what)
	}
	for _, v := range values {
		if v.Type() == tuple.String {
			words = append(words, strconv.Quote(v.Text()[:min(len(v.Text()), 200)]))
		} else {
			words = append(words, v.String())
		}
	}
	h.Lines = append(h.Lines, strings.Join(words, " "))
	return nil
}

// Now returns [Now].
func (h *Host) Now() tuple.Time { return Now }

// Table returns an associated table.
func (h *Host) Table(i int) vm.Table { return h.tables[i] }

// Send notes the values, after their time unless that is [Now].
func (h *Host) Send(t tuple.Time, values []tuple.Value) error {
	if h.OnSend != nil {
		if err := h.OnSend(); err != nil {
			return err
		}
	}
	if t == Now {
		return h.note("", values)
	}
	return h.note("at "+t.String(), values)
}

// SendElement notes "element" or "last", and the values.
func (h *Host) SendElement(values []tuple.Value, last bool) error {
	if last {
		return h.note("last", values)
	}
	return h.note("element", values)
}

// Publish notes "publish", the table and the values, if they fit it.
func (h *Host) Publish(name string, values []tuple.Value) error {
	table, ok := Tables().Table(name)
	if !ok {
		return fmt.Errorf("there is no table %.60s", name)
	}
	if err := table.Schema.Check(values); err != nil {
		return err
	}
	return h.note("publish "+name, values)
}

// PublishRow is Publish.
func (h *Host) PublishRow(table string, rows *tuple.Batch, row int) error {
	return h.Publish(table, rows.Values(row, nil))
}

// Print notes "print" and the text.
func (h *Host) Print(text string) { _ = h.note("print "+text[:min(len(text), 200)], nil) }

type table struct {
	bytecode.Association
	host *Host
	rows [][]tuple.Value // from the earliest written
}

func keyOf(row []tuple.Value) string { return string(builtin.AppendText(nil, row[0])) }

func (t *table) Find(key string) []tuple.Value {
	for _, row := range t.rows {
		if keyOf(row) == key {
			return row
		}
	}
	return nil
}

func (t *table) Put(row []tuple.Value) error {
	if err := t.Schema.Check(row); err != nil {
		return err
	}
	t.Remove(keyOf(row))
	t.rows = append(t.rows, slices.Clone(row))
	return t.host.note("put "+t.Name, row)
}

// Remove spoils the row, so that a machine that kept it past a write is found out.
func (t *table) Remove(key string) {
	if !t.Written {
		panic("a write to " + t.Name + ", which the program claims only to read")
	}
	if i := slices.IndexFunc(t.rows, func(row []tuple.Value) bool { return keyOf(row) == key }); i >= 0 {
		clear(t.rows[i])
		t.rows = slices.Delete(t.rows, i, i+1)
	}
}

func (t *table) Rows() iter.Seq2[string, []tuple.Value] {
	return func(yield func(string, []tuple.Value) bool) {
		for _, row := range t.rows {
			if !yield(keyOf(row), row) {
				return
			}
		}
	}
}
