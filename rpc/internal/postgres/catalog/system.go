package catalog

import (
	"strconv"
	"strings"
)

// sessionWords are the functions that need no brackets.
var sessionWords = map[string]bool{
	"user": true, "current_user": true, "session_user": true, "current_role": true, "current_catalog": true, "current_schema": true,
}

func always(v value) *function { return &function{0, func(*run, []value) value { return v }} }

var (
	userName     = &function{0, func(r *run, _ []value) value { return r.User }}
	databaseName = &function{0, func(r *run, _ []value) value { return r.Database }}
	relationSize = &function{1, func(r *run, args []value) value {
		return r.cell("pg_class", "oid", r.convert(args[0], "regclass"), "relbytes")
	}}
)

// systemFunctions tell about the connection and the catalog.
var systemFunctions = map[string]*function{
	"user": userName, "current_user": userName, "session_user": userName, "current_role": userName, "pg_get_userbyid": userName,
	"current_database": databaseName, "current_catalog": databaseName,
	"current_schema": always("public"),
	"current_schemas": {1, func(_ *run, args []value) value {
		if isTrue(args[0]) {
			return array{"pg_catalog", "public"}
		}
		return array{"public"}
	}},
	"version":           {0, func(r *run, _ []value) value { return "PostgreSQL " + r.Settings["server_version"] }},
	"pg_backend_pid":    {0, func(r *run, _ []value) value { return r.Process }},
	"pg_is_in_recovery": always(false), "pg_encoding_to_char": always("UTF8"), "pg_client_encoding": always("UTF8"),
	"obj_description": always(nil), "col_description": always(nil), "shobj_description": always(nil),
	"pg_get_serial_sequence": always(nil), "pg_advisory_unlock_all": always(nil), "pg_relation_is_publishable": always(false),
	"pg_table_size": relationSize, "pg_relation_size": relationSize, "pg_total_relation_size": relationSize,

	"current_setting": {1, func(r *run, args []value) value {
		if setting, ok := r.Settings[strings.ToLower(text(args[0]))]; ok {
			return setting
		} else if !isTrue(coalesce(args[1:])) {
			r.fail(undefinedObject, "there is no setting %.100q", text(args[0]))
		}
		return nil
	}},
	"set_config": {3, func(r *run, args []value) value {
		if !r.trial {
			check(r.Set(text(args[0]), text(args[1]), isTrue(args[2])))
		}
		return args[1]
	}},

	"to_regclass": {1, func(r *run, args []value) value { return r.resolve("regclass", args[0]) }},
	"to_regtype":  {1, func(r *run, args []value) value { return r.resolve("regtype", args[0]) }},
	"format_type": {1, func(r *run, args []value) value { return text(r.resolve("regtype", r.integer(args[0]))) }},
	"pg_get_expr": {1, func(_ *run, args []value) value { return args[0] }}, // The tables hold expressions as their text.
	"pg_get_indexdef": {1, func(r *run, args []value) value {
		return r.cell("pg_index", "indexrelid", args[0], "inddef")
	}},
	"pg_get_constraintdef": {1, func(r *run, args []value) value {
		return r.cell("pg_constraint", "oid", args[0], "condef")
	}},
	"pg_get_viewdef": always(nil), "pg_database_size": always(nil),
}

// cell finds a row of a table by one column, and returns another, or NULL if there is no such row.
func (r *run) cell(tableName, keyColumn string, key value, column string) value {
	t := r.stored(tableName)
	if ref, ok := key.(reference); ok {
		key = ref.oid
	}
	if rows := t.index(r, t.position(keyColumn))[strings.ToLower(text(key))]; len(rows) > 0 {
		return rows[0][t.position(column)]
	}
	return nil
}

// resolve returns the reference for a number or a name, or NULL if nothing has that name.
func (r *run) resolve(kind string, v value) value {
	home := map[string]struct{ table, name, shown string }{
		"regclass": {"pg_class", "relname", "relname"}, "regtype": {"pg_type", "typname", "typsql"}, "regnamespace": {"pg_namespace", "nspname", "nspname"},
	}[kind]
	if _, err := strconv.Atoi(text(v)); err != nil && !is[reference](v) {
		parts := splitName(text(v))
		if len(parts) == 0 {
			return nil
		}
		last := parts[len(parts)-1]
		if _, isOwn := definitions()[text(last)]; isOwn && kind == "regclass" {
			return reference{1, text(last)} // No row refers to one of the catalog's own tables, so any number does.
		}
		if v = coalesce([]value{r.cell(home.table, home.name, last, "oid"), r.cell(home.table, home.shown, v, "oid")}); v == nil {
			return nil
		}
	}
	return reference{r.integer(v), text(coalesce([]value{r.cell(home.table, "oid", v, home.shown), v}))}
}
