package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

// Create makes a stream or a persistent table. If there is one with that name
// and the same columns, it does nothing.
func (c *Cache) Create(ctx context.Context, definition tuple.Table) error {
	return c.createTable(ctx, definition, streamOptions{})
}

// createTable applies options also to a stream that exists.
func (c *Cache) createTable(ctx context.Context, definition tuple.Table, options streamOptions) error {
	if err := cmp.Or(checkDefinition(definition), options.check(definition)); err != nil {
		return err
	}
	return c.controlled(ctx, func() error {
		t, created, err := c.findOrAdd(definition, nil, options)
		if err != nil {
			return err
		}
		if err = c.configure(t, options); err != nil && created {
			return errors.Join(err, c.drop(t))
		}
		return err
	})
}

// findOrAdd makes a table, on disk too, unless there is one like it. It stores the options with a new
// one, so that no crash parts them, and leaves them for configure to apply. It needs c.control.
func (c *Cache) findOrAdd(definition tuple.Table, producer *worker, options streamOptions) (t *table, created bool, err error) {
	// No row of the table may be saved before its definition.
	c.saving.Lock()
	defer c.saving.Unlock()
	if t, created, err = c.findOrAddInMemory(definition, producer); !created {
		return t, false, err
	}
	err = c.saveDefinition(t, options)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.removeTable(t)
		return nil, false, err
	}
	c.forgetFailure(queryKind, t.Name) // a named stream that could not start has lost its place
	return t, true, nil
}

func (c *Cache) findOrAddInMemory(definition tuple.Table, producer *worker) (t *table, created bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t = c.tables[strings.ToLower(definition.Name)]
	switch {
	case t == nil && len(c.tables) >= maxTables:
		return nil, false, fmt.Errorf("there are %d tables already, which is the limit", len(c.tables))
	case t == nil:
		if builtin, ok := standard.Find(definition.Name); ok && sameColumns(builtin, definition) {
			definition = builtin // with its second names and defaults
		}
		t = c.newTable(definition, c.options.StreamBytes)
		t.producer = producer
		c.addTable(t)
		return t, true, nil
	case producer == nil && outgrew(t.Table, definition):
		return t, false, nil
	case t.producer != nil || producer != nil || !sameColumns(t.Table, definition):
		return nil, false, fmt.Errorf("%s exists already, as a %s with the columns %s", t.Name, t.kind(), t.Schema)
	default:
		return t, false, nil
	}
}

// outgrew reports whether have is a standard table, and want is that table without some of its optional columns.
func outgrew(have, want tuple.Table) bool {
	builtin, _ := standard.Find(have.Name)
	n := want.Schema.Len()
	if builtin.Schema != have.Schema || n >= have.Schema.Len() || have.Schema.Column(n).Default.IsNull() {
		return false
	}
	have.Schema = tuple.NewSchema(have.Schema.Columns()[:n]...)
	return sameColumns(have, want)
}

func sameColumns(have, want tuple.Table) bool {
	if have.Persistent != want.Persistent || !sameTypes(have.Schema, want.Schema) {
		return false
	}
	for i, column := range want.Schema.Columns() {
		if at, _ := have.Schema.Index(column.Name); at != i {
			return false
		}
		if !column.Default.IsNull() && column.Default != have.Schema.Column(i).Default {
			return false
		}
	}
	return true
}

func checkDefinition(definition tuple.Table) error {
	if err := cmp.Or(checkName("table", definition.Name), refuseStatusTable(definition.Name)); err != nil {
		return err
	}
	if strings.EqualFold(definition.Name, timerTopic) {
		return errors.New("the name Timer belongs to a built-in topic")
	}
	if definition.Schema == nil || definition.Schema.Len() == 0 {
		return fmt.Errorf("%s needs at least one column", definition.Name)
	}
	if n := definition.Schema.Len(); n > maxColumns {
		return fmt.Errorf("%s has %d columns, and the limit is %d", definition.Name, n, maxColumns)
	}
	for i, column := range definition.Schema.Columns() {
		if err := checkColumn(definition, i, column); err != nil {
			return err
		}
	}
	return nil
}

func checkColumn(definition tuple.Table, i int, column tuple.Column) error {
	first, _ := definition.Schema.Index(column.Name)
	switch {
	case strings.EqualFold(column.Name, "tstamp"), strings.EqualFold(column.Name, "timestamp"):
		return fmt.Errorf("a column cannot be named %s: that is the time that every row has", column.Name)
	case first != i:
		return fmt.Errorf("%s has two columns named %s", definition.Name, column.Name)
	case column.Type == tuple.Null || column.Type > tuple.String:
		return fmt.Errorf("column %s has no type", column.Name)
	case !column.Default.IsNull() && column.Default.Type() != column.Type:
		return fmt.Errorf("the default of column %s is not of its type, %s", column.Name, column.Type)
	case definition.Persistent && column.Nullable:
		return fmt.Errorf("column %s of a persistent table cannot be nullable", column.Name)
	case definition.Persistent && i == 0 && !column.Default.IsNull():
		return fmt.Errorf("the key, %s, cannot have a default", column.Name)
	default:
		return checkName("column", column.Name)
	}
}

func checkName(kind, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("a %s needs a name", kind)
	case len(name) > maxNameBytes:
		return fmt.Errorf("the name of a %s has %d bytes, and the limit is %d", kind, len(name), maxNameBytes)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name %q is not printable text", name)
	default:
		return nil
	}
}
