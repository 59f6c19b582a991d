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
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/tuple"
)

// This file has the stored form of definitions, which is JSON. It uses no constant or name from the rest of
// the code, so that renaming one cannot change it. Fields and words may be added, but none may ever
// change. An earlier release refuses a folder with one that it does not know, so they are left out unless they are needed.

// The kinds of definition.
const (
	storedTableKind     = "table"
	storedViewKind      = "view"
	storedAutomatonKind = "automaton"
)

// errLaterRelease refuses a folder with something that this release would lose or misread.
var errLaterRelease = errors.New("a later release of hwcache has stored it")

type storedTable struct {
	Name string `json:"name"` // as it was spelled

	// A table is standard, or has a query, or has columns. A named stream has columns too, once they have changed.
	Standard    bool           `json:"standard,omitempty"`
	Statement   []byte         `json:"statement,omitempty"`    // the CREATE STREAM of a named stream
	QuotedNames bool           `json:"quoted_names,omitempty"` // in Statement, double quotes make names
	Knows       uint64         `json:"knows,omitempty"`        // the latest addition of columns that Statement sees
	Persistent  bool           `json:"persistent,omitempty"`
	KeyColumns  int            `json:"key_columns,omitempty"`
	Columns     []storedColumn `json:"columns,omitempty"`

	// A setting that was never given is absent, and follows the default.
	Capacity  int64  `json:"capacity_bytes,omitempty"`
	Overload  string `json:"overload,omitempty"`
	Archive   string `json:"archive,omitempty"`
	Retention int64  `json:"retention_ns,omitempty"`
	Time      string `json:"time,omitempty"`
	Lateness  int64  `json:"lateness_ns,omitempty"`
}

type storedColumn struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Alias    string `json:"alias,omitempty"`
	Nullable bool   `json:"nullable,omitempty"`
	Default  []byte `json:"default,omitempty"` // as package cells encodes it
	Added    uint64 `json:"added,omitempty"`   // the number of the addition that brought it
}

// A source is stored as bytes, because JSON would alter a string that is not UTF-8.
type storedAutomaton struct {
	File   string `json:"file"`
	Source []byte `json:"source"`
	Knows  uint64 `json:"knows,omitempty"` // the latest addition of columns that Source sees
}

type storedView struct {
	Name        string `json:"name"`
	Statement   []byte `json:"statement"`
	QuotedNames bool   `json:"quoted_names,omitempty"`
}

// A vocabulary gives the stored word for each value of a type. The zero value has the empty word.
type vocabulary[T comparable] map[T]string

var (
	typeWords = vocabulary[tuple.Type]{
		tuple.Int: "integer", tuple.Real: "real", tuple.Bool: "boolean", tuple.Tstamp: "tstamp", tuple.String: "varchar",
	}
	overloadWords = vocabulary[ast.Overload]{
		ast.Block: "block", ast.DropRows: "drop", ast.KeepCounts: "keep counts", ast.KeepSample: "keep sample",
		ast.KeepHistogram: "keep histogram", ast.KeepWavelet: "keep wavelet",
	}
	archiveWords = vocabulary[ast.Archive]{ast.Archived: "on", ast.NotArchived: "off"}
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

// define saves a definition, in the place of any with its kind and name. The caller holds s.mu.
func define[Body storedTable | storedAutomaton | storedView](s *storage, kind, name string, body Body) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return s.apply(store.Edit{Define: []store.Definition{{Kind: kind, Name: name, Body: string(encoded)}}})
}

func decodeBody[Body storedTable | storedAutomaton | storedView](d store.Definition) (body Body, err error) {
	decoder := json.NewDecoder(strings.NewReader(d.Body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil { // It has passed its checksum, so it is not damaged.
		return body, fmt.Errorf("%w: %w", errLaterRelease, err)
	}
	return body, nil
}

// isStored is false for a named stream that the embedding program provides at each start.
func (t *table) isStored() bool { return t.producer == nil || !t.producer.provided }

// defineAutomaton stores an automaton's source, in the place of any with its name.
func (s *storage) defineAutomaton(spec AutomatonSpec, knows uint64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return define(s, storedAutomatonKind, spec.Name, storedAutomaton{spec.File, []byte(spec.Source), knows})
}

func (s *storage) undefineAutomaton(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.applyAndDropStash(store.Edit{Undefine: []store.Definition{{Kind: storedAutomatonKind, Name: name}}}, automatonStash+name)
}

// defineTable stores a table's definition and settings. The caller holds s.mu.
func (s *storage) defineTable(t *table, options ast.Options) error {
	return s.defineTableAs(t, options, t.columns.Load(), t.producer)
}

// defineTableAs is defineTable for a table that is about to get other columns or another query.
func (s *storage) defineTableAs(t *table, options ast.Options, columns *columnSet, producer *program) error {
	stored := storedTable{
		Name: t.Name, Capacity: options.Capacity, Overload: overloadWords[options.Overload],
		Archive: archiveWords[options.Archive], Retention: int64(options.Retention), Time: t.Time, Lateness: int64(options.Lateness),
	}
	builtin, _ := standard.Find(t.Name)
	switch {
	case !t.isStored():
		return nil
	case producer != nil:
		stored.Statement, stored.QuotedNames, stored.Knows = []byte(producer.source), producer.dialect == syntax.Postgres, producer.knows
		if columns.added != nil {
			stored.Columns = storedColumns(columns)
		}
	case builtin.Schema == t.Schema():
		stored.Standard = true // This way it gains the columns that later releases add.
	default:
		stored.Persistent, stored.KeyColumns, stored.Columns = t.Persistent, t.KeyColumns, storedColumns(columns)
	}
	return define(s, storedTableKind, storedName(t.Name), stored)
}

func storedColumns(columns *columnSet) (stored []storedColumn) {
	for i, column := range columns.schema.Columns() {
		var value []byte
		if !column.Default.IsNull() {
			value = cells.Append(nil, column.Default)
		}
		stored = append(stored, storedColumn{column.Name, typeWords[column.Type], column.Alias, column.Nullable, value, columns.addedBy(i)})
	}
	return stored
}

// additions returns the [columnSet.added] of the stored columns.
func (s storedTable) additions() []uint64 {
	added := make([]uint64, len(s.Columns))
	for i, column := range s.Columns {
		added[i] = column.Added
	}
	return added
}

func (s storedTable) options() (ast.Options, error) {
	overload, err := overloadWords.meaning(s.Overload)
	if err != nil {
		return ast.Options{}, err
	}
	archive, err := archiveWords.meaning(s.Archive)
	return ast.Options{Capacity: s.Capacity, Overload: overload, Archive: archive, Retention: time.Duration(s.Retention)}, err
}

// dialect returns the one in which to read a named stream's statement. What was once accepted as a string stays one.
func (s storedTable) dialect() syntax.Dialect {
	if s.QuotedNames {
		return syntax.Postgres
	}
	return syntax.Original
}

// definition returns the name and columns of a table. Most named streams have none stored.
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
	return tuple.Table{Name: s.Name, Schema: tuple.NewSchema(columns...), Persistent: s.Persistent, KeyColumns: s.KeyColumns}, nil
}

// undefineTable removes a table and its rows from the disk. The caller holds s.mu.
func (s *storage) undefineTable(name string) error {
	name = storedName(name)
	return s.applyAndDropStash(store.Edit{Clear: []string{name}, Undefine: []store.Definition{{Kind: storedTableKind, Name: name}}}, streamStash+name)
}
