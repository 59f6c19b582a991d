package cache

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/statement"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
)

// A view is only text, which is planned as a part of each query that names it. Views share their names with tables.

// FindView implements [statement.Tables].
func (c *catalog) FindView(name string) (statement.NamedView, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	view, ok := c.views[tableKey(name)]
	return view, ok
}

// ViewNames implements [statement.Tables].
func (c *catalog) ViewNames() (names []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for view := range maps.Values(c.views) {
		names = append(names, view.Name)
	}
	slices.Sort(names)
	return names
}

// CreateView implements [statement.Definer]. Creating a view that exists with the same text does nothing.
func (d definer) CreateView(ctx context.Context, view statement.NamedView, replace bool) error {
	return d.scheduler.Control(ctx, func() error {
		old, exists := d.catalog.FindView(view.Name)
		_, isStandard := standard.Find(view.Name)
		switch {
		case old == view:
			return nil
		case exists && !replace:
			return fmt.Errorf("the view %s exists already; to change it, write CREATE OR REPLACE VIEW", old.Name)
		case !exists && (isStandard || d.Exists(view.Name)):
			return fmt.Errorf("%s exists already, as a table", view.Name)
		case !exists && len(d.catalog.ViewNames()) >= maxTables:
			return fmt.Errorf("there are %d views already, which is the limit", maxTables)
		case exists && d.mayRead(view.Source, view.Name):
			return fmt.Errorf("the view %s cannot read itself", view.Name)
		}
		if err := d.checkViewUnused(view.Name); exists && err != nil {
			return err
		}
		d.storage.mu.Lock()
		defer d.storage.mu.Unlock()
		stored := storedView{view.Name, []byte(view.Source), view.Dialect == syntax.Postgres}
		if err := define(d.storage, storedViewKind, storedName(view.Name), stored); err != nil {
			return err
		}
		d.catalog.changeViews(func() { d.catalog.views[tableKey(view.Name)] = view })
		return nil
	})
}

// DropView implements [statement.Definer].
func (d definer) DropView(ctx context.Context, name string) error {
	return d.scheduler.Control(ctx, func() error {
		if _, exists := d.catalog.FindView(name); !exists {
			return errs.NotFound("view", name, d.catalog.ViewNames())
		}
		if err := d.checkViewUnused(name); err != nil {
			return err
		}
		d.storage.mu.Lock()
		defer d.storage.mu.Unlock()
		if err := d.storage.apply(store.Edit{Undefine: []store.Definition{{Kind: storedViewKind, Name: storedName(name)}}}); err != nil {
			return err
		}
		d.catalog.changeViews(func() { delete(d.catalog.views, tableKey(name)) })
		return nil
	})
}

func (c *catalog) changeViews(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.views == nil {
		c.views = map[string]statement.NamedView{}
	}
	change()
	c.onChange(c.version.Add(1))
}

// checkViewUnused fails if a named stream reads a view. Its query would otherwise change, or fail, at the next start.
func (c *Cache) checkViewUnused(name string) error {
	c.mu.Lock()
	tables := slices.Collect(maps.Values(c.catalog.tables))
	c.mu.Unlock()
	for _, t := range tables {
		if t.producer != nil && c.mayRead(t.producer.source, name) {
			return fmt.Errorf("the view %s must stay as it is while the named stream %s uses it", name, t.Name)
		}
	}
	return nil
}

// mayRead reports whether a statement may read a view, itself or through others.
func (c *Cache) mayRead(source, name string) bool {
	others := c.catalog.ViewNames()
	for sources := []string{source}; len(sources) > 0; sources = sources[1:] {
		if syntax.MayRead(sources[0], name) {
			return true
		}
		others = slices.DeleteFunc(others, func(other string) bool {
			view, _ := c.catalog.FindView(other)
			reads := syntax.MayRead(sources[0], other)
			if reads {
				sources = append(sources, view.Source)
			}
			return reads
		})
	}
	return false
}
