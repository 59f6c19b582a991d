package output

import (
	"io"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// Tabulate makes a batch from a command's own values, given comma-separated headings. The values
// of a column must be of one type, or NULL. A short line is padded with NULLs.
func Tabulate(headings string, lines [][]tuple.Value) *tuple.Batch {
	var columns []tuple.Column
	for heading := range strings.SplitSeq(headings, ",") {
		columns = append(columns, tuple.Column{Name: heading, Type: tuple.String, Nullable: true})
	}
	cell := func(line []tuple.Value, column int) (value tuple.Value) {
		if column < len(line) {
			value = line[column]
		}
		return value
	}
	for _, line := range lines {
		for i, value := range line {
			if !value.IsNull() {
				columns[i].Type = value.Type()
			}
		}
	}
	rows := tuple.NewBatch(tuple.NewSchema(columns...))
	for _, line := range lines {
		row := rows.Extend(1)
		for column := range columns {
			rows.Set(row, column, cell(line, column))
		}
	}
	return rows
}

// Print writes a whole result.
func Print(out io.Writer, format Format, rows *tuple.Batch) error {
	w := NewWriter(out, format)
	_ = w.Rows(rows) // End returns its error
	return w.End()
}
