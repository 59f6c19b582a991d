package cache

import (
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// show has the original cache's column names, which its clients know.
func (s *Statement) show(show *ast.Show, emit func(*tuple.Batch) error) error {
	if show.Table.Text == "" {
		return emit(textRows([]string{"Tablename"}, s.catalog().TableNames()))
	}
	definition, ok := s.catalog().Table(show.Table.Text)
	if !ok {
		return s.placed(show.Table.Pos, notFound("table", show.Table.Text, s.catalog().TableNames()))
	}
	var cells []string
	for i, column := range definition.Schema.Columns() {
		typ, key := column.Type.String(), ""
		if column.Type == tuple.Tstamp {
			typ = "timestamp"
		}
		if i == 0 && definition.Persistent {
			key = "yes"
		}
		cells = append(cells, column.Name, typ, key)
	}
	return emit(textRows([]string{"column", "type", "primary key"}, cells))
}

func (s *Statement) explain(explain *ast.Explain, params []tuple.Value, emit func(*tuple.Batch) error) error {
	query, err := s.planSelect(explain.Select, params, explain.Stream)
	if err != nil {
		return err
	}
	return emit(textRows([]string{"plan"}, query.Explain()))
}

// textRows returns a batch of the cells, which are given row after row.
func textRows(names, cells []string) *tuple.Batch {
	columns := make([]tuple.Column, len(names))
	for i, name := range names {
		columns[i] = tuple.Column{Name: name, Type: tuple.String}
	}
	rows := tuple.NewBatch(tuple.NewSchema(columns...))
	rows.Extend(len(cells) / len(names))
	for i, cell := range cells {
		rows.SetText(i/len(names), i%len(names), cell)
	}
	return rows
}
