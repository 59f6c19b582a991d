package cache

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hwcache/hwcache/tuple"
)

func checkDefinition(definition tuple.Table) error {
	if err := cmp.Or(checkName("table", definition.Name), refuseStatusTable(definition.Name)); err != nil {
		return err
	}
	if strings.EqualFold(definition.Name, timerTopic) {
		return errors.New("the name Timer belongs to a built-in topic")
	}
	if definition.Schema == nil || definition.Schema.Len() == 0 {
		return fmt.Errorf("%s needs at least one column", definition.Name)
	}
	if n := definition.Schema.Len(); n > maxColumns {
		return fmt.Errorf("%s has %d columns, and the limit is %d", definition.Name, n, maxColumns)
	}
	for i, column := range definition.Schema.Columns() {
		if err := checkColumn(definition, i, column); err != nil {
			return err
		}
	}
	return nil
}

func checkColumn(definition tuple.Table, i int, column tuple.Column) error {
	first, _ := definition.Schema.Index(column.Name)
	switch {
	case strings.EqualFold(column.Name, "tstamp"), strings.EqualFold(column.Name, "timestamp"):
		return fmt.Errorf("a column cannot be named %s: that is the time that every row has", column.Name)
	case first != i:
		return fmt.Errorf("%s has two columns named %s", definition.Name, column.Name)
	case column.Type == tuple.Null || column.Type > tuple.String:
		return fmt.Errorf("column %s has no type", column.Name)
	case !column.Default.IsNull() && column.Default.Type() != column.Type:
		return fmt.Errorf("the default of column %s is not of its type, %s", column.Name, column.Type)
	case definition.Persistent && column.Nullable:
		return fmt.Errorf("column %s of a persistent table cannot be nullable", column.Name)
	case definition.Persistent && i == 0 && !column.Default.IsNull():
		return fmt.Errorf("the key, %s, cannot have a default", column.Name)
	default:
		return checkName("column", column.Name)
	}
}

func checkName(kind, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("a %s needs a name", kind)
	case len(name) > maxNameBytes:
		return fmt.Errorf("the name of a %s has %d bytes, and the limit is %d", kind, len(name), maxNameBytes)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name %q is not printable text", name)
	default:
		return nil
	}
}
