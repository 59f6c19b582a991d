package statement

import (
	"slices"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// show uses the column names of the original Cache, because its clients know them.
func (s *Statement) show(show *ast.Show, emit func(*tuple.Batch) error) error {
	if show.Table.Text == "" {
		return emit(textRows([]string{"Tablename"}, slices.Concat(s.reader().TableNames(), s.engine.env.Tables.ViewNames())))
	}
	definition, ok := s.reader().Table(show.Table.Text)
	if view, err := s.engine.findView(show.Table); err != nil {
		return err
	} else if view != nil {
		query, err := s.planSelect(selectAllFrom(*view), nil, false)
		if err != nil {
			return err
		}
		definition, ok = tuple.Table{Schema: query.Schema()}, true
	}
	if !ok {
		return s.errorAt(show.Table.Pos, errs.NotFound("table", show.Table.Text, s.reader().TableNames()))
	}
	var cells []string
	for i, column := range definition.Schema.Columns() {
		typ, key := column.Type.String(), ""
		if column.Type == tuple.Tstamp {
			typ = "timestamp"
		}
		if i < definition.KeyLen() {
			key = "yes"
		}
		cells = append(cells, column.Name, typ, key)
	}
	return emit(textRows([]string{"column", "type", "primary key"}, cells))
}

func (s *Statement) explain(explain *ast.Explain, params []tuple.Value, emit func(*tuple.Batch) error) error {
	if explain.Select == nil {
		lines, err := s.definer.Explain(explain.Running.Text)
		if err != nil {
			return s.errorAt(explain.Running.Pos, err)
		}
		return emit(textRows([]string{"plan"}, lines))
	}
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
