package catalog

import (
	_ "embed"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
	"github.com/hwcache/hwcache/tuple"
)

//go:embed tables.txt
var tablesText string

// definitions returns the catalog's tables by their names, with no rows.
var definitions = sync.OnceValue(func() map[string]*table {
	all := map[string]*table{}
	var t *table
	for line := range strings.Lines(tablesText) {
		line, _, _ = strings.Cut(line, "#")
		for word := range strings.FieldsSeq(line) {
			if tableName, starts := strings.CutSuffix(word, ":"); starts {
				t = &table{open: true, stored: true, columns: []string{"oid"}, defaults: []value{int64(0)}}
				all[tableName] = t
				continue
			}
			if t.open {
				*t = table{stored: true}
			}
			column, written, _ := strings.Cut(word, "=")
			t.columns, t.defaults = append(t.columns, column), append(t.defaults, parseDefault(written))
		}
	}
	return all
})

func parseDefault(written string) value {
	if n, err := strconv.ParseInt(written, 10, 64); err == nil {
		return n
	}
	switch written {
	case "":
		return nil
	case "@":
		return name("")
	case "true", "false":
		return written == "true"
	default:
		return strings.NewReplacer("'", "", "+", " ").Replace(written)
	}
}

func (t *table) position(column string) int { return slices.Index(t.columns, column) }

// cells are a row's values by their columns. One that its table lacks is passed over, so that several tables can share them.
type cells map[string]value

// stored returns one of the catalog's tables, and fills it when it is first asked for.
func (r *run) stored(tableName string) *table {
	if t := r.tables[tableName]; t != nil {
		return t
	}
	definition := definitions()[tableName]
	if definition == nil {
		r.fail(undefinedTable, "the catalog has no table %s, and a select from the catalog can read no other", tableName)
	}
	t := new(*definition)
	t.indexes, r.tables[tableName] = map[int]map[string][][]value{}, t
	if r.trial {
		t.rows = [][]value{t.defaults}
		return t
	}
	r.fill(tableName, func(given cells) {
		row := slices.Clone(t.defaults)
		for i, column := range t.columns {
			if v, ok := given[column]; ok && is[name](row[i]) {
				row[i] = name(text(v))
			} else if ok {
				row[i] = v
			} else if strings.HasSuffix(column, "_catalog") {
				row[i] = r.Database
			}
		}
		r.add(t, row)
	})
	return t
}

// A sqlType is one of PostgreSQL's types.
type sqlType struct {
	oid, size                int64
	name, standard, category string
}

// sqlTypes are the types that a column can have.
var sqlTypes = map[tuple.Type]sqlType{
	tuple.Bool:   {16, 1, "bool", "boolean", "B"},
	tuple.Int:    {20, 8, "int8", "bigint", "N"},
	tuple.String: {25, -1, "text", "text", "S"},
	tuple.Real:   {701, 8, "float8", "double precision", "N"},
	tuple.Tstamp: {1184, 8, "timestamptz", "timestamp with time zone", "D"},
}

// A fillFunc passes the rows of one relation to add.
type fillFunc func(rel *relation, add func(cells))

// fill passes the rows of a table to add.
func (r *run) fill(tableName string, add func(cells)) {
	switch tableName {
	case "pg_namespace", "information_schema.schemata":
		for i, schema := range []string{"pg_catalog", "public", "information_schema"} {
			add(cells{"oid": []int64{11, 2200, 13000}[i], "nspname": schema, "schema_name": schema, "catalog_name": r.Database, "schema_owner": r.User})
		}
	case "pg_type":
		for _, key := range slices.Sorted(maps.Keys(sqlTypes)) {
			t := sqlTypes[key]
			add(cells{"oid": t.oid, "typname": t.name, "typlen": t.size, "typcategory": t.category, "typinput": t.name + "in", "typsql": t.standard})
		}
	case "pg_database", "pg_tablespace", "pg_roles", "pg_user":
		add(cells{"datname": r.Database, "rolname": r.User, "usename": r.User})
	case "pg_settings":
		for _, setting := range slices.Sorted(maps.Keys(r.Settings)) {
			add(cells{"name": setting, "setting": r.Settings[setting]})
		}
	default:
		if each := perRelation[tableName]; each != nil {
			for i := range r.loadRelations() {
				each(&r.relations[i], add)
			}
		}
	}
}

var perRelation = map[string]fillFunc{
	"pg_class": (*relation).addClasses, "pg_attribute": (*relation).addColumns, "information_schema.columns": (*relation).addColumns,
	"pg_index": (*relation).addKey, "pg_constraint": (*relation).addKey, "information_schema.table_constraints": (*relation).addKey,
	"information_schema.key_column_usage": (*relation).addKeyColumns,
	"information_schema.tables":           (*relation).addTable,
	"pg_tables":                           onlyViews(false),
	"pg_views":                            onlyViews(true),
	"information_schema.views":            onlyViews(true),
	"pg_attrdef": func(rel *relation, add func(cells)) {
		rel.addColumns(func(row cells) {
			if row["adbin"] != nil {
				add(row)
			}
		})
	},
}

func onlyViews(wanted bool) fillFunc {
	return func(rel *relation, add func(cells)) {
		if rel.IsView == wanted {
			rel.addTable(add)
		}
	}
}

// A relation is a table or a view with its number. The next number is that of its key.
type relation struct {
	Relation
	oid     int64
	owner   string
	columns []tuple.Column // as SELECT * gives them: a table's start with the row's time
}

// loadRelations numbers each relation by a hash of its name, so that the number is the same in a client's next select.
func (r *run) loadRelations() []relation {
	const firstOID = 16384
	if r.relations != nil {
		return r.relations
	}
	all, err := r.Relations(r.ctx)
	check(err)
	taken := map[int64]bool{}
	for _, given := range all {
		rel := relation{Relation: given, owner: r.User, oid: firstOID + 2*int64(crc32.ChecksumIEEE([]byte(strings.ToLower(given.Name)))>>3)}
		for taken[rel.oid] {
			rel.oid += 2
		}
		if taken[rel.oid] = true; !rel.IsView {
			rel.columns = []tuple.Column{{Name: "timestamp", Type: tuple.Tstamp}}
		}
		if rel.Schema != nil {
			rel.columns = append(rel.columns, rel.Schema.Columns()...)
		}
		r.allocate(4 * valueBytes * len(rel.columns))
		r.relations = append(r.relations, rel)
	}
	return r.relations
}

func (rel *relation) keyName() string { return rel.Name + "_pkey" }

func (rel *relation) addClasses(add func(cells)) {
	row := cells{
		"oid": rel.oid, "relname": rel.Name, "relnatts": int64(len(rel.columns)), "relhasindex": rel.Persistent,
		"reltuples": rel.Rows, "relbytes": rel.Bytes,
	}
	if rel.IsView {
		row["relkind"] = "v"
	}
	if add(row); rel.Persistent {
		add(cells{"oid": rel.oid + 1, "relname": rel.keyName(), "relkind": "i"})
	}
}

func (rel *relation) addTable(add func(cells)) {
	row := cells{"table_name": rel.Name, "tablename": rel.Name, "viewname": rel.Name, "tableowner": rel.owner, "viewowner": rel.owner, "hasindexes": rel.Persistent}
	if rel.IsView {
		row["table_type"], row["is_insertable_into"] = "VIEW", "NO"
	}
	add(row)
}

func (rel *relation) addColumns(add func(cells)) {
	for i, column := range rel.columns {
		t, number := sqlTypes[column.Type], int64(i+1)
		row := cells{
			"attrelid": rel.oid, "attname": column.Name, "atttypid": t.oid, "attlen": t.size, "attnum": number, "attnotnull": !column.Nullable,
			"table_name": rel.Name, "column_name": column.Name, "ordinal_position": number, "data_type": t.standard, "udt_name": t.name,
			"adrelid": rel.oid, "adnum": number,
		}
		if column.Nullable {
			row["is_nullable"] = "YES"
		}
		written := column.Default.String()
		if column.Type == tuple.String || column.Type == tuple.Tstamp {
			written = lexer.Quote("'", written)
		}
		if i == 0 && !rel.IsView {
			written, row["attgenerated"], row["is_generated"], row["is_updatable"] = "now()", "s", "ALWAYS", "NO"
		}
		if !column.Default.IsNull() || i == 0 && !rel.IsView {
			row["atthasdef"], row["adbin"], row["column_default"] = true, written, written
		}
		add(row)
	}
}

func (rel *relation) addKey(add func(cells)) {
	if !rel.Persistent {
		return
	}
	var numbers, names, options array
	for i := range rel.KeyLen() {
		numbers, names, options = append(numbers, int64(i+2)), append(names, quoteName(rel.Schema.Column(i).Name)), append(options, int64(0))
	}
	columns := "(" + join(names, ", ") + ")"
	add(cells{
		"indexrelid": rel.oid + 1, "indrelid": rel.oid, "indnatts": int64(len(names)), "indnkeyatts": int64(len(names)), "indkey": numbers, "indoption": options,
		"inddef": fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s USING hash %s", quoteName(rel.keyName()), quoteName(rel.Name), columns),
		"oid":    rel.oid + 1, "conname": rel.keyName(), "conrelid": rel.oid, "conindid": rel.oid + 1, "conkey": numbers, "condef": "PRIMARY KEY " + columns,
		"constraint_name": rel.keyName(), "table_name": rel.Name,
	})
}

func (rel *relation) addKeyColumns(add func(cells)) {
	for i := range rel.KeyLen() {
		add(cells{"constraint_name": rel.keyName(), "table_name": rel.Name, "column_name": rel.Schema.Column(i).Name, "ordinal_position": int64(i + 1)})
	}
}
