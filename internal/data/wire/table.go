package wire

import (
	"fmt"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/hwcache/hwcache/tuple"
)

// A Table is a table's definition as a message. Raw is an encoded value: MessagePack's, or JSON's over HTTP.
type Table[Raw ~[]byte] struct {
	Name       string        `json:"name"`
	Persistent bool          `json:"persistent"`
	KeyColumns int           `json:"key_columns,omitempty"`
	Columns    []Column[Raw] `json:"columns"`
	Time       string        `json:"time,omitempty"`
	Lateness   time.Duration `json:"lateness_ns,omitempty"`
}

// A Column is one column of a Table.
type Column[Raw ~[]byte] struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Alias    string `json:"alias,omitempty"`
	Nullable bool   `json:"nullable,omitempty"`
	Default  Raw    `json:"default,omitempty"`
}

// DescribeTable returns a table's definition as a message.
func DescribeTable[Raw ~[]byte](table tuple.Table, appendValue func([]byte, tuple.Value) []byte) Table[Raw] {
	message := Table[Raw]{Name: table.Name, Persistent: table.Persistent, KeyColumns: table.KeyColumns, Columns: []Column[Raw]{}, Time: table.Time, Lateness: table.Lateness}
	if table.Schema == nil {
		return message
	}
	for _, c := range table.Schema.Columns() {
		column := Column[Raw]{Name: c.Name, Type: c.Type.String(), Alias: c.Alias, Nullable: c.Nullable}
		if !c.Default.IsNull() {
			column.Default = appendValue(nil, c.Default)
		}
		message.Columns = append(message.Columns, column)
	}
	return message
}

// AppendTable appends a table's definition.
func AppendTable(b []byte, table tuple.Table) []byte {
	return Append(b, DescribeTable[msgpack.RawMessage](table, AppendValue))
}

// Table reads a table's definition. Nothing in it is borrowed.
func (d *Decoder) Table(strictness Strictness) tuple.Table {
	var message Table[msgpack.RawMessage]
	d.decode(&message, strictness)
	columns := make([]tuple.Column, len(message.Columns))
	for i, c := range message.Columns {
		var err error
		if columns[i], err = columnOf(c); err != nil {
			d.Fail(fmt.Errorf("column %.60q: %w", c.Name, err))
			return tuple.Table{}
		}
	}
	return tuple.Table{
		Name: message.Name, Persistent: message.Persistent, KeyColumns: message.KeyColumns, Schema: tuple.NewSchema(columns...), Time: message.Time, Lateness: message.Lateness,
	}
}

func columnOf(c Column[msgpack.RawMessage]) (column tuple.Column, err error) {
	column = tuple.Column{Name: c.Name, Type: TypeNamed(c.Type), Alias: c.Alias, Nullable: c.Nullable}
	if column.Type.String() != c.Type {
		return column, fmt.Errorf("there is no type %.60q; there are integer, real, boolean, tstamp and varchar", c.Type)
	}
	if d := NewDecoder(c.Default); !d.Omitted() {
		column.Default, err = d.borrowValue().Convert(column.Type)
		if d.Err() != nil {
			err = d.Err()
		}
	}
	return column, err
}

// Describe returns the names and the types of a schema's columns.
func Describe(schema *tuple.Schema) (names, types []string) {
	for _, column := range schema.Columns() {
		names, types = append(names, column.Name), append(types, column.Type.String())
	}
	return names, types
}

// TypeNamed is the inverse of tuple.Type.String. An unknown name gives tuple.Null.
func TypeNamed(name string) tuple.Type {
	typ := tuple.String
	for typ > tuple.Null && typ.String() != name {
		typ--
	}
	return typ
}
