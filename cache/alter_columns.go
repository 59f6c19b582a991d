package cache

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// AddColumns adds columns at the end of a stream or a persistent table: all of them, or none.
func (d definer) AddColumns(ctx context.Context, name string, additions []ast.Addition) error {
	return d.scheduler.Control(ctx, func() error {
		t, err := d.catalog.lookup(name)
		if err != nil {
			return err
		}
		if err := d.checkExtensible(t); err != nil {
			return err
		}
		columns := t.Schema().Columns()
		for _, addition := range additions {
			switch i, exists := t.Schema().Index(addition.Column.Name); {
			case !exists:
				columns = append(columns, addition.Column)
			case !addition.IfNotExists && !sameColumn(columns[i], addition.Column): // A script may be run again.
				return fmt.Errorf("%s has a column %s already, which is declared otherwise", t.Name, columns[i].Name)
			}
		}
		if len(columns) == t.Schema().Len() {
			return nil
		}
		return d.changeColumns(t, tuple.NewSchema(columns...), t.producer)
	})
}

func sameColumn(a, b tuple.Column) bool {
	return strings.EqualFold(a.Name, b.Name) && a.Type == b.Type && a.Nullable == b.Nullable && a.Default == b.Default
}

// checkExtensible fails for a table whose columns something else decides.
func (d definer) checkExtensible(t *table) error {
	if builtin, _ := standard.Find(t.Name); builtin.Schema == t.Schema() {
		return fmt.Errorf("%s is a standard table, whose columns are fixed; keep yours in another table, and join the two", t.Name)
	}
	if t.producer != nil {
		return fmt.Errorf("%s has the columns of its query; to add one, use CREATE OR REPLACE STREAM", t.Name)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for p := range d.programs() {
		// It is compiled afresh at each start, for whatever columns the table then has.
		if isProvided := p.account.Essential(); isProvided && !d.provided && slices.Contains(p.uses, t) {
			return fmt.Errorf("the columns of %s are fixed, since the %s %s uses it and is provided at each start", t.Name, p.roster.kind, p.name)
		}
	}
	for _, other := range d.catalog.tables {
		if slices.ContainsFunc(other.companions(other.columns.Load()), func(d tuple.Table) bool { return tableKey(d.Name) == tableKey(t.Name) }) {
			return fmt.Errorf("%s follows the columns of %s; add the column there", t.Name, other.Name)
		}
	}
	return nil
}

// companions returns the streams to which the cache sends some of the table's rows, as they must be for it to have some columns.
// The caller holds the control lock.
func (t *table) companions(columns *columnSet) (all []tuple.Table) {
	if t.shedder != nil && t.shedder.report != nil && t.shedder.policy != ast.KeepCounts {
		all = append(all, tuple.Table{Name: t.shedder.report.Name, Schema: tuple.NewSchema(sampleColumns(columns)...)})
	}
	if t.sorter != nil {
		all = append(all, t.sorter.lateDefinition(columns.schema))
	}
	return all
}

// changeColumns gives a table a schema that extends its own, and stores it with the query
// that is to produce it, which is nil unless it is a named stream. The caller holds the control lock.
func (c *Cache) changeColumns(t *table, schema *tuple.Schema, producer *program) error {
	columns := t.columns.Load().extendedTo(schema, c.catalog.lastAddition.Load()+1)
	definition := t.Definition()
	definition.Schema = schema
	companions := t.companions(columns)
	for _, changed := range append(companions, definition) {
		if err := checkDefinition(changed); err != nil {
			return err
		}
	}
	// The companions go first, so that they can always take the table's rows.
	for _, companion := range companions {
		if err := c.catchUpColumns(companion); err != nil {
			return err
		}
	}
	defer t.pack()
	c.storage.mu.Lock()
	defer c.storage.mu.Unlock()
	save := func() error { return c.storage.defineTableAs(t, t.options, columns, producer) }
	if t.Persistent {
		t.rowsMu.Lock()
		defer t.rowsMu.Unlock()
		if err := t.rows.Widen(schema, save); err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
	} else if err := save(); err != nil {
		return err
	}
	c.catalog.install(t, columns)
	return nil
}

// catchUpColumns gives a companion the columns that its stream has gained, if it exists and lacks only those.
func (c *Cache) catchUpColumns(want tuple.Table) error {
	t := c.catalog.inUse(want.Name)
	if t == nil || t.Persistent || t.producer != nil {
		return nil
	}
	schema, err := extendColumns(t.Schema(), want.Schema)
	if isExtension := err == nil && schema != t.Schema() && schema.SameTypes(want.Schema); !isExtension {
		return nil
	}
	return c.changeColumns(t, want.Schema, nil)
}

// install makes columns the table's, in memory. The caller has locked the rows of a persistent table, and widened them.
func (c *catalog) install(t *table, columns *columnSet) {
	if t.archiver != nil {
		t.archiver.SetSchema(columns.schema)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if t.changelog != nil {
		stream := t.changelog.stream
		changes := tuple.NewSchema(slices.Insert(columns.schema.Columns(), 0, stream.Schema().Column(0))...)
		stream.setColumns(&columnSet{schema: changes})
		if t.rows.Journal != nil {
			t.rows.Journal = keyed.NewJournal(changes, maxJournalBytes)
		}
	}
	t.setColumns(columns)
	c.lastAddition.Store(max(c.lastAddition.Load(), slices.Max(columns.added)))
	c.onChange(c.version.Add(1))
}

// setColumns needs the commit lock.
func (t *table) setColumns(columns *columnSet) {
	t.topic.ReleaseHeld()
	t.ring.SetSchema(columns.schema)
	if t.sorter != nil {
		t.sorter.held.SetSchema(columns.schema)
	}
	t.columns.Store(columns)
}

// extendColumns returns the schema that holds both the rows of a stream and those that are to come. It is
// have itself if that will do. A column may hold NULL if it may in either, or if the earlier rows have no value for it.
func extendColumns(have, next *tuple.Schema) (*tuple.Schema, error) {
	columns := next.Columns()
	for i, old := range have.Columns() {
		switch {
		case i >= len(columns):
			return nil, fmt.Errorf("it would lose the column %s", old.Name)
		case !strings.EqualFold(old.Name, columns[i].Name) || old.Type != columns[i].Type:
			return nil, fmt.Errorf("its column %s %s would become %s %s", old.Name, old.Type, columns[i].Name, columns[i].Type)
		}
		old.Nullable = old.Nullable || columns[i].Nullable
		columns[i] = old
	}
	for i := have.Len(); i < len(columns); i++ {
		columns[i].Nullable = columns[i].Nullable || columns[i].Required()
	}
	if extended := tuple.NewSchema(columns...); !extended.SameTypes(have) {
		return extended, nil
	}
	return have, nil
}
