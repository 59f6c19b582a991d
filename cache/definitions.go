package cache

import (
	"encoding/json"
	"time"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

// This file is the stored form of definitions. Its fields may be added to, and never changed.

const tableKind = "table"

type storedTable struct {
	// A table is standard, or has a query, or has columns.
	Standard   bool           `json:"standard,omitempty"`
	Statement  []byte         `json:"statement,omitempty"` // the CREATE STREAM of a named stream
	Persistent bool           `json:"persistent,omitempty"`
	Columns    []storedColumn `json:"columns,omitempty"`

	Capacity  int64          `json:"capacity,omitempty"`
	Overload  overloadPolicy `json:"overload,omitempty"`
	Archive   archiveSetting `json:"archive,omitempty"`
	Retention time.Duration  `json:"retention,omitempty"`
}

type storedColumn struct {
	Name     string     `json:"name"`
	Type     tuple.Type `json:"type"`
	Alias    string     `json:"alias,omitempty"`
	Nullable bool       `json:"nullable,omitempty"`
	Default  []byte     `json:"default,omitempty"` // as package cells encodes it
}

// Sources are bytes because JSON would replace any that are not UTF-8.
type storedAutomaton struct {
	File   string `json:"file"`
	Source []byte `json:"source"`
}

// define saves a definition, in the place of any with its kind and name. It needs c.saving.
func define[Body storedTable | storedAutomaton](c *Cache, kind, name string, body Body) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return c.apply(store.Edit{Define: []store.Definition{{Kind: kind, Name: name, Body: string(encoded)}}})
}

// saveDefinition needs c.saving.
func (c *Cache) saveDefinition(t *table, options streamOptions) error {
	stored := storedTable{Capacity: options.capacity, Overload: options.overload, Archive: options.archive, Retention: options.retention}
	builtin, _ := standard.Find(t.Name)
	switch {
	case t.producer != nil && t.producer.provided:
		return nil
	case t.producer != nil:
		stored.Statement = []byte(t.producer.source)
	case builtin.Schema == t.Schema:
		stored.Standard = true // so that it gains the columns that later releases add
	default:
		stored.Persistent = t.Persistent
		for _, column := range t.Schema.Columns() {
			var value []byte
			if !column.Default.IsNull() {
				value = cells.Append(nil, column.Default)
			}
			stored.Columns = append(stored.Columns, storedColumn{column.Name, column.Type, column.Alias, column.Nullable, value})
		}
	}
	return define(c, tableKind, t.Name, stored)
}

// undefine removes a definition, and any rows that belong to it, from the disk. It needs c.saving.
func (c *Cache) undefine(kind, name string) error {
	edit := store.Edit{Undefine: []store.Definition{{Kind: kind, Name: name}}}
	if kind == tableKind {
		edit.Clear = []string{name}
	}
	return c.apply(edit)
}
