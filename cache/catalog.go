package cache

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

const timerTopic = "Timer"

// tableKey is what two spellings of a table's name have in common. Nothing may compare them in
// another way: [strings.EqualFold] equates more, and would take one table for another.
func tableKey(name string) string { return strings.ToLower(name) }

// Table returns the definition of a table, found by its name in any case.
func (c *Cache) Table(name string) (tuple.Table, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.tables[tableKey(name)]; t != nil {
		return t.Table, true
	}
	if t, ok := findStatusTable(name); ok {
		return t.Table, true
	}
	return standard.Find(name)
}

// TableNames lists the tables in order, with the standard ones that are not yet in use.
func (c *Cache) TableNames() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tableNames()
}

func (c *Cache) tableNames() []string {
	var names []string
	for _, t := range c.tables {
		names = append(names, t.Name)
	}
	for _, definition := range standard.All() {
		if c.tables[tableKey(definition.Name)] == nil {
			names = append(names, definition.Name)
		}
	}
	slices.Sort(names)
	return names
}

// lookup finds a table. A standard table comes into being here.
func (c *Cache) lookup(name string) (*table, error) {
	key := tableKey(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.tables[key]; t != nil {
		return t, nil
	}
	definition, ok := standard.Find(name)
	if !ok {
		return nil, cmp.Or(refuseStatusTable(name), notFound("table", name, c.tableNames()))
	}
	t := c.newTable(definition, c.options.StreamBytes)
	c.addTable(t)
	return t, nil
}

// inUse returns the table with a name, or nil. Unlike lookup, it brings no standard table into being.
func (c *Cache) inUse(name string) *table {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tables[tableKey(name)]
}

// resolve finds the tables that something was compiled for.
func (c *Cache) resolve(definitions []tuple.Table) ([]*table, error) {
	tables := make([]*table, len(definitions))
	for i, definition := range definitions {
		if definition.Name == timerTopic {
			tables[i] = c.timer
			continue
		}
		t, err := c.lookup(definition.Name)
		if err != nil {
			return nil, err
		}
		if t.Persistent != definition.Persistent || !sameTypes(t.Schema, definition.Schema) {
			return nil, fmt.Errorf("%s was defined anew meanwhile; try again", t.Name)
		}
		tables[i] = t
	}
	return tables, nil
}

// addTable needs c.mu, held since newTable so that c.keyed stays in order.
func (c *Cache) addTable(t *table) {
	c.tables[tableKey(t.Name)] = t
	c.gatherFeeds(t)
	if t.Persistent {
		c.keyed = append(slices.Clip(c.keyed), t)
	}
	c.catalogVersion.Add(1)
}

// removeTable needs c.mu.
func (c *Cache) removeTable(t *table) {
	delete(c.tables, tableKey(t.Name))
	c.keyed = without(c.keyed, t)
	t.dropped.Store(true)
	broadcast(&t.arrived)
	c.recent.expire(c.catalogVersion.Add(1))
}

func (c *Cache) persistentTables() lockSet {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.keyed
}

// remove takes an item out of a list, and reports whether it was there. It looks
// from the end, as what comes and goes is mostly recent, and Close goes backwards.
func remove[T comparable](list *[]T, item T) bool {
	for i, other := range slices.Backward(*list) {
		if other == item {
			*list = slices.Delete(*list, i, i+1)
			return true
		}
	}
	return false
}

// without returns a copy of list that lacks item, for a list that others may be reading.
func without[T comparable](list []T, item T) []T {
	list = slices.Clone(list)
	remove(&list, item)
	return list
}
