package cache

import (
	"fmt"
	"time"

	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// checkTime checks the TIME column and the lateness of a new table.
func checkTime(definition tuple.Table) error {
	i, isColumn := definition.TimeColumn()
	switch {
	case definition.Time == "" && definition.Lateness != 0:
		return fmt.Errorf("%s has a lateness, and so needs a TIME column", definition.Name)
	case definition.Time == "" || tuple.NamesRowTime(definition.Time):
		return nil
	case !isColumn:
		var names []string
		for _, column := range definition.Schema.Columns() {
			names = append(names, column.Name)
		}
		return fmt.Errorf("%s has no column %.255s to take its TIME from%s", definition.Name, definition.Time, diag.Suggest(definition.Time, names))
	}
	switch column := definition.Schema.Column(i); {
	case column.Type != tuple.Tstamp:
		return fmt.Errorf("the TIME column %s has the type %s, and must be a tstamp", column.Name, column.Type)
	case column.Nullable:
		return fmt.Errorf("the TIME column %s cannot hold NULL, since every row needs a time", column.Name)
	default:
		return nil
	}
}

func checkLateness(lateness time.Duration) error {
	if lateness < 0 || lateness > maxLateness {
		return fmt.Errorf("a lateness is from 0 seconds to %d days", maxLateness/(24*time.Hour))
	}
	return nil
}

// spellTime returns the one spelling of a table's [tuple.Table.Time].
func spellTime(definition tuple.Table) string {
	if i, ok := definition.TimeColumn(); ok {
		return definition.Schema.Column(i).Name
	}
	if tuple.NamesRowTime(definition.Time) {
		return tuple.RowTime
	}
	return definition.Time
}

// sameTime reports whether a table's rows take their time from the column with a name.
func sameTime(definition tuple.Table, name string) bool {
	return spellTime(definition) == spellTime(tuple.Table{Schema: definition.Schema, Time: name})
}

func describeTime(definition tuple.Table) string {
	if definition.Time == "" {
		return "rows get their time of arrival"
	}
	return "rows take their time from " + definition.Time
}
