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

// reservedPrefix leaves later releases room for tables whose names no program has taken.
const reservedPrefix = "hwcache."

func checkDefinition(definition tuple.Table) error {
	if err := cmp.Or(checkName("a table", definition.Name), refuseStatusTable(definition.Name)); err != nil {
		return err
	}
	if tableKey(definition.Name) == tableKey(timerTopic) {
		return errors.New("the name Timer belongs to a built-in topic")
	}
	if strings.HasPrefix(tableKey(definition.Name), reservedPrefix) {
		return fmt.Errorf("names that start with %q are kept for the cache's own tables", reservedPrefix)
	}
	if definition.Schema == nil || definition.Schema.Len() == 0 {
		return fmt.Errorf("%s needs at least one column", definition.Name)
	}
	if n := definition.Schema.Len(); n > maxColumns {
		return fmt.Errorf("%s has %d columns, and the limit is %d", definition.Name, n, maxColumns)
	}
	if n := definition.KeyColumns; n != 0 && (n != definition.KeyLen() || n > definition.Schema.Len()) {
		return fmt.Errorf("%s cannot have a key of %d columns: a key is some of the columns of a persistent table", definition.Name, n)
	}
	for i, column := range definition.Schema.Columns() {
		if err := checkColumn(definition, i, column); err != nil {
			return err
		}
	}
	return checkTime(definition)
}

func checkColumn(definition tuple.Table, i int, column tuple.Column) error {
	err := checkColumnName(definition, i, column.Name)
	if err == nil && column.Alias != "" {
		err = checkColumnName(definition, i, column.Alias)
	}
	switch {
	case err != nil:
		return err
	case column.Type == tuple.Null || column.Type > tuple.String:
		return fmt.Errorf("column %s has no type", column.Name)
	case !column.Default.IsNull() && column.Default.Type() != column.Type:
		return fmt.Errorf("the default of column %s is not of its type, %s", column.Name, column.Type)
	case i < definition.KeyLen() && column.Nullable:
		return fmt.Errorf("the key, %s, cannot hold NULL", column.Name)
	case i < definition.KeyLen() && !column.Default.IsNull():
		return fmt.Errorf("the key, %s, cannot have a default", column.Name)
	default:
		return nil
	}
}

func checkColumnName(definition tuple.Table, i int, name string) error {
	first, _ := definition.Schema.Index(name)
	switch {
	case tuple.NamesRowTime(name):
		return fmt.Errorf("a column cannot be named %s: that is the time that every row has", name)
	case first != i && name != "":
		return fmt.Errorf("%s has two columns named %.255s", definition.Name, name)
	default:
		return checkName("a column", name)
	}
}

func checkName(what, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("%s needs a name", what)
	case len(name) > maxNameBytes:
		return fmt.Errorf("the name of %s has %d bytes, and the limit is %d", what, len(name), maxNameBytes)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name %q is not printable text", name)
	default:
		return nil
	}
}
