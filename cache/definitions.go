package cache

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

// This file is the stored form of definitions, which is JSON. It borrows no number or name from
// the code that runs. Its fields and words may be added to, with the store's format, and never changed.

// The kinds of definition.
const (
	storedTableKind     = "table"
	storedAutomatonKind = "automaton"
)

// errLaterRelease is for what a release would lose or misread if it went on.
var errLaterRelease = errors.New("a later release of hwcache has stored it")

type storedTable struct {
	Name string `json:"name"` // as it was spelled

	// A table is standard, or has a query, or has columns.
	Standard   bool           `json:"standard,omitempty"`
	Statement  []byte         `json:"statement,omitempty"` // the CREATE STREAM of a named stream
	Persistent bool           `json:"persistent,omitempty"`
	Columns    []storedColumn `json:"columns,omitempty"`

	// A setting that was never given is absent, and follows the default.
	Capacity  int64  `json:"capacity_bytes,omitempty"`
	Overload  string `json:"overload,omitempty"`
	Archive   string `json:"archive,omitempty"`
	Retention int64  `json:"retention_ns,omitempty"`
}

type storedColumn struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Alias    string `json:"alias,omitempty"`
	Nullable bool   `json:"nullable,omitempty"`
	Default  []byte `json:"default,omitempty"` // as package cells encodes it
}

// Sources are bytes because JSON would replace any that are not UTF-8.
type storedAutomaton struct {
	File   string `json:"file"`
	Source []byte `json:"source"`
}

// A vocabulary gives the stored word for each value of a type. The zero value has the empty word.
type vocabulary[T comparable] map[T]string

var (
	typeWords = vocabulary[tuple.Type]{
		tuple.Int: "integer", tuple.Real: "real", tuple.Bool: "boolean", tuple.Tstamp: "tstamp", tuple.String: "varchar",
	}
	overloadWords = vocabulary[overloadPolicy]{
		overloadBlock: "block", overloadDrop: "drop", overloadKeepCounts: "keep counts", overloadKeepSample: "keep sample",
	}
	archiveWords = vocabulary[archiveSetting]{archiveOn: "on", archiveOff: "off"}
)

func (v vocabulary[T]) meaning(word string) (value T, err error) {
	for value, known := range v {
		if known == word {
			return value, nil
		}
	}
	if word != "" {
		err = fmt.Errorf("%w: it has the word %q", errLaterRelease, word)
	}
	return value, err
}

// storedName is what a table's definition, rows and archive are kept under. Its spelling
// can change, as when a later release makes it a standard table.
func storedName(table string) string { return strings.ToLower(table) }

// define saves a definition, in the place of any with its kind and name. It needs c.saving.
func define[Body storedTable | storedAutomaton](c *Cache, kind, name string, body Body) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return c.apply(store.Edit{Define: []store.Definition{{Kind: kind, Name: name, Body: string(encoded)}}})
}

func decodeBody[Body storedTable | storedAutomaton](d store.Definition) (body Body, err error) {
	decoder := json.NewDecoder(strings.NewReader(d.Body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil { // it has passed its checksum
		return body, fmt.Errorf("%w: %w", errLaterRelease, err)
	}
	return body, nil
}

// stored is false for a named stream that the program provides at each start.
func (t *table) stored() bool { return t.producer == nil || !t.producer.provided }

// saveAutomaton stores an automaton's source, in the place of any of its name.
func (c *Cache) saveAutomaton(spec AutomatonSpec) error {
	c.saving.Lock()
	defer c.saving.Unlock()
	return define(c, storedAutomatonKind, spec.Name, storedAutomaton{spec.File, []byte(spec.Source)})
}

// saveOptions stores a stream's new settings, and ends its archive if they say so. It needs c.control.
func (c *Cache) saveOptions(t *table, options streamOptions) error {
	save := func() error {
		c.saving.Lock()
		defer c.saving.Unlock()
		return c.saveDefinition(t, options)
	}
	if options.archive == archiveOff {
		return c.dropArchive(t, save)
	}
	return save()
}

// saveDefinition needs c.saving.
func (c *Cache) saveDefinition(t *table, options streamOptions) error {
	stored := storedTable{
		Name: t.Name, Capacity: options.capacity, Overload: overloadWords[options.overload],
		Archive: archiveWords[options.archive], Retention: int64(options.retention),
	}
	builtin, _ := standard.Find(t.Name)
	switch {
	case !t.stored():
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
			stored.Columns = append(stored.Columns, storedColumn{column.Name, typeWords[column.Type], column.Alias, column.Nullable, value})
		}
	}
	return define(c, storedTableKind, storedName(t.Name), stored)
}

func (s storedTable) options() (streamOptions, error) {
	overload, err := overloadWords.meaning(s.Overload)
	if err != nil {
		return streamOptions{}, err
	}
	archive, err := archiveWords.meaning(s.Archive)
	return streamOptions{capacity: s.Capacity, overload: overload, archive: archive, retention: time.Duration(s.Retention)}, err
}

// definition is for a table that is not a named stream.
func (s storedTable) definition() (tuple.Table, error) {
	if s.Standard {
		if definition, ok := standard.Find(s.Name); ok {
			return definition, nil
		}
		return tuple.Table{}, fmt.Errorf("%w: it is no standard table of this one", errLaterRelease)
	}
	columns := make([]tuple.Column, len(s.Columns))
	for i, column := range s.Columns {
		typ, err := typeWords.meaning(column.Type)
		if err != nil {
			return tuple.Table{}, err
		}
		value, err := cells.Decode(nil, string(column.Default))
		if err != nil {
			return tuple.Table{}, err
		}
		columns[i] = tuple.Column{Name: column.Name, Type: typ, Alias: column.Alias, Nullable: column.Nullable, Default: cmp.Or(value...)}
	}
	return tuple.Table{Name: s.Name, Schema: tuple.NewSchema(columns...), Persistent: s.Persistent}, nil
}

// undefineTable removes a table and its rows from the disk. It needs c.saving.
func (c *Cache) undefineTable(name string) error {
	name = storedName(name)
	return c.apply(store.Edit{Clear: []string{name}, Undefine: []store.Definition{{Kind: storedTableKind, Name: name}}})
}

// unsave removes from the disk a saved automaton, or a named stream that is not running. It needs c.control.
func (c *Cache) unsave(kind, name string) error {
	if kind == queryKind {
		if err := c.clearArchive(name); err != nil {
			return err
		}
	}
	c.saving.Lock()
	defer c.saving.Unlock()
	if kind == queryKind {
		return c.undefineTable(name)
	}
	return c.apply(store.Edit{Undefine: []store.Definition{{Kind: storedAutomatonKind, Name: name}}})
}
