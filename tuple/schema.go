package tuple

import (
	"fmt"
	"slices"
	"strings"
)

// A Column describes one column of a table or a result.
type Column struct {
	Name     string
	Type     Type
	Alias    string // a second name, or empty
	Nullable bool   // whether a cell may be NULL
	Default  Value  // what a row that ends before this column gets; NULL for no default
}

// Required reports whether a row must give the column a value, because it has no default and cannot be NULL.
func (c Column) Required() bool { return c.Default.IsNull() && !c.Nullable }

// A Schema is an ordered list of columns. Every row also has a time, which is not one of them.
type Schema struct {
	columns  []Column
	types    []Type // a compact copy of the columns' types, which makes Check fast
	texts    []int  // the indexes of the String columns
	required int    // the length of the shortest valid row
	stride   int    // words in a row: its time, its cells, then its null bitmap if it needs one
}

// NewSchema returns the schema with the given columns. Names may repeat, as they can in a result.
func NewSchema(columns ...Column) *Schema {
	s := &Schema{columns: slices.Clone(columns), stride: 1 + len(columns)}
	for i, column := range columns {
		s.types = append(s.types, column.Type)
		if column.Type == String {
			s.texts = append(s.texts, i)
		}
		if column.Required() {
			s.required = i + 1
		}
		if column.Nullable {
			s.stride = 1 + len(columns) + (len(columns)+63)/64
		}
	}
	return s
}

// Len returns the number of columns.
func (s *Schema) Len() int { return len(s.columns) }

// Column returns the column at index i.
func (s *Schema) Column(i int) Column { return s.columns[i] }

// Columns returns a copy of the columns.
func (s *Schema) Columns() []Column { return slices.Clone(s.columns) }

// Index finds the first column with the given name or alias, in any case.
func (s *Schema) Index(name string) (int, bool) {
	i := slices.IndexFunc(s.columns, func(c Column) bool {
		return strings.EqualFold(c.Name, name) || c.Alias != "" && strings.EqualFold(c.Alias, name)
	})
	return i, i >= 0
}

// String returns the columns as CQL declares them: "(host varchar, bytes integer)".
func (s *Schema) String() string {
	declared := make([]string, len(s.columns))
	for i, column := range s.columns {
		declared[i] = column.Name + " " + column.Type.String()
	}
	return "(" + strings.Join(declared, ", ") + ")"
}

// Check reports why values is not a row of this schema, if it is not. Types must
// match exactly, and trailing columns that are not [Column.Required] may be left out.
func (s *Schema) Check(values []Value) error {
	if len(values) < s.required || len(values) > len(s.types) {
		return s.checkInFull(values)
	}
	for i, typ := range s.types[:len(values)] {
		if values[i].typ != typ {
			return s.checkInFull(values)
		}
	}
	return nil
}

// checkInFull is the slow path of Check, for a row that is wrong or has a NULL.
func (s *Schema) checkInFull(values []Value) error {
	if len(values) < s.required || len(values) > len(s.columns) {
		return fmt.Errorf("%d values do not fit the columns %s", len(values), s)
	}
	for i := range values {
		if typ := values[i].typ; typ != s.columns[i].Type && (typ != Null || !s.columns[i].Nullable) {
			return s.columns[i].mismatch(values[i])
		}
	}
	return nil
}

func (c *Column) mismatch(v Value) error {
	if v.IsNull() {
		return fmt.Errorf("column %s cannot be NULL", c.Name)
	}
	return fmt.Errorf("column %s has the type %s, but got the %s %.60q", c.Name, c.Type, v.typ, v.String())
}

// HasNullable reports whether any column may hold NULL.
func (s *Schema) HasNullable() bool {
	return slices.ContainsFunc(s.columns, func(c Column) bool { return c.Nullable })
}

// SameTypes reports whether two schemas have columns of the same types, and agree on which may be NULL.
func (s *Schema) SameTypes(other *Schema) bool {
	return s == other || len(s.columns) == len(other.columns) && s.StartsWith(other)
}

// StartsWith is [Schema.SameTypes] for the first columns of s and all those of other.
func (s *Schema) StartsWith(other *Schema) bool {
	n := len(other.columns)
	return n <= len(s.columns) && slices.EqualFunc(s.columns[:n], other.columns, func(a, b Column) bool {
		return a.Type == b.Type && a.Nullable == b.Nullable
	})
}
