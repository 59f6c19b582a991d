// Package testrows draws random schemas and rows for property tests.
package testrows

import (
	"fmt"

	"pgregory.net/rapid"

	"github.com/hwcache/hwcache/tuple"
)

// Schema draws a schema of up to five columns.
func Schema(t *rapid.T) *tuple.Schema {
	columns := make([]tuple.Column, rapid.IntRange(1, 5).Draw(t, "columns"))
	for i := range columns {
		columns[i] = tuple.Column{
			Name:     fmt.Sprint("c", i),
			Type:     tuple.Type(rapid.IntRange(int(tuple.Int), int(tuple.String)).Draw(t, "type")),
			Nullable: rapid.Bool().Draw(t, "nullable"),
		}
	}
	return tuple.NewSchema(columns...)
}

// Row draws a row of schema.
func Row(t *rapid.T, schema *tuple.Schema) []tuple.Value {
	values := make([]tuple.Value, schema.Len())
	for i, column := range schema.Columns() {
		if !column.Nullable || rapid.IntRange(0, 3).Draw(t, "present") > 0 {
			values[i] = Value(t, column.Type)
		}
	}
	return values
}

// Value draws a value of a type.
func Value(t *rapid.T, typ tuple.Type) tuple.Value {
	switch typ {
	case tuple.Int:
		return tuple.IntValue(rapid.Int64().Draw(t, "int"))
	case tuple.Bool:
		return tuple.BoolValue(rapid.Bool().Draw(t, "bool"))
	case tuple.String:
		return tuple.StringValue(string(rapid.SliceOfN(rapid.Byte(), 0, 20).Draw(t, "text")))
	case tuple.Real:
		return tuple.RealValue(rapid.Float64().Draw(t, "real"))
	default:
		return tuple.BitsValue(typ, rapid.Uint64().Draw(t, "bits"))
	}
}
