package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// These columns say where and when a row originated. They have defaults, so that a
// cache can write its own rows without them.
const (
	siteColumn = "source_site"
	timeColumn = "source_time"
)

func withOrigin(table tuple.Table) tuple.Table {
	columns := slices.DeleteFunc(table.Schema.Columns(), func(c tuple.Column) bool { return hasName([]string{siteColumn, timeColumn}, c.Name) })
	table.Schema = tuple.NewSchema(append(columns,
		tuple.Column{Name: siteColumn, Type: tuple.String, Default: tuple.StringValue("")},
		tuple.Column{Name: timeColumn, Type: tuple.Tstamp, Default: tuple.TstampValue(0)})...)
	return table
}

func hasOrigin(table tuple.Table) bool {
	site, hasSite := table.Schema.Index(siteColumn)
	_, hasTime := table.Schema.Index(timeColumn)
	return hasSite && hasTime && table.Schema.Column(site).Type == tuple.String
}

// convertRows gives rows from a site the columns of a table, matched by name. They get the time
// of their arrival, unless the table is one whose rows keep their own.
func convertRows(rows *tuple.Batch, site string, table tuple.Table, arrival tuple.Time) (*tuple.Batch, error) {
	return convertRowsInto(tuple.NewBatch(table.Schema), rows, site, table, arrival)
}

// convertRowsInto is like convertRows, but reuses a batch that has the table's schema.
func convertRowsInto(converted, rows *tuple.Batch, site string, table tuple.Table, arrival tuple.Time) (*tuple.Batch, error) {
	converted.Reset()
	converted.Extend(rows.Len())
	for row := range rows.Len() {
		if table.Time == tuple.RowTime {
			arrival = rows.Time(row)
		}
		converted.SetTime(row, arrival)
	}
	for to := 0; to < table.Schema.Len() && rows.Len() > 0; to++ {
		column := table.Schema.Column(to)
		from, found := rows.Schema().Index(column.Name)
		switch {
		case strings.EqualFold(column.Name, siteColumn) && column.Type == tuple.String && site != "":
			fill(converted, to, tuple.StringValue(site))
		case strings.EqualFold(column.Name, timeColumn) && column.Type == tuple.Tstamp && site != "":
			for row := range rows.Len() {
				converted.SetBits(row, to, uint64(rows.Time(row)))
			}
		case found:
			if err := copyColumn(converted, to, rows, from); err != nil {
				return nil, fmt.Errorf("column %s of %s: %w", column.Name, table.Name, err)
			}
		case !column.Required():
			fill(converted, to, column.Default)
		default:
			return nil, fmt.Errorf("%s needs the column %s, and got %.500s", table.Name, column.Name, rows.Schema())
		}
	}
	return converted, nil
}

// convertWhatFits is like convertRowsInto, but leaves out the rows that do not fit. It returns why the last of those did not.
func convertWhatFits(converted, rows *tuple.Batch, site string, table tuple.Table, arrival tuple.Time) (misfit error) {
	if _, misfit = convertRowsInto(converted, rows, site, table, arrival); misfit == nil {
		return nil
	}
	converted.Reset()
	one := tuple.NewBatch(table.Schema)
	for row := range rows.Len() {
		_, err := convertRowsInto(one, rows.Slice(row, row+1), site, table, arrival)
		if err == nil {
			err = converted.AppendRows(one, 0, 1)
		}
		if err != nil {
			misfit = err
		}
	}
	return fmt.Errorf("from %s: %w", site, misfit)
}

func fill(rows *tuple.Batch, column int, v tuple.Value) {
	rows.Set(0, column, v)
	for row := range rows.Len() {
		if v.IsNull() {
			rows.Set(row, column, v)
		} else {
			rows.SetBits(row, column, rows.Bits(0, column))
		}
	}
}

func copyColumn(dst *tuple.Batch, to int, src *tuple.Batch, from int) error {
	want, have := dst.Schema().Column(to), src.Schema().Column(from)
	switch {
	case want.Type != have.Type || have.Nullable:
		for row := range src.Len() {
			v, err := src.Value(row, from).Convert(want.Type)
			if err != nil { // It quotes the value, which must not reach the log.
				return fmt.Errorf("a %s that was sent does not fit the type %s", have.Type, want.Type)
			}
			if v.IsNull() && !want.Nullable {
				return errors.New("a NULL was sent")
			}
			dst.Set(row, to, v)
		}
	case want.Type == tuple.String:
		for row := range src.Len() {
			dst.SetText(row, to, src.Text(row, from))
		}
	default:
		for row := range src.Len() {
			dst.SetBits(row, to, src.Bits(row, from))
		}
	}
	return nil
}
