package statement

import (
	"cmp"
	"context"
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Describe returns the types of the statement's parameters, and its columns if it has any.
//
// A string parameter is read as whatever type its place needs. So a parameter whose type is open
// is planned as a string, and takes the type that the planner reads it as.
func (s *Statement) Describe(given []tuple.Type) ([]tuple.Type, *tuple.Schema, error) {
	if len(given) > s.Params() {
		return nil, nil, s.errorf(s.syntax().Pos, "the statement has %s, but was given %s",
			diag.Count(s.Params(), "question mark"), diag.Count(len(given), "type"))
	}
	types := make([]tuple.Type, s.Params())
	copy(types, given)
	if slices.Contains(types, tuple.Null) {
		probe := s.With(s.options)
		probe.onParamRead = func(param int, as tuple.Type) { types[param] = cmp.Or(types[param], as) }
		if _, err := probe.columns(samples(types)); err != nil {
			return nil, nil, err
		}
		for i, t := range types {
			types[i] = cmp.Or(t, tuple.String)
		}
	}
	columns, err := s.With(s.options).columns(samples(types))
	return types, columns, err
}

// samples returns a value of each type, and a string for each that is open.
func samples(types []tuple.Type) []tuple.Value {
	values := make([]tuple.Value, len(types))
	for i, t := range types {
		if values[i] = tuple.StringValue(""); t != tuple.Null && t != tuple.String {
			values[i] = tuple.BitsValue(t, 0)
		}
	}
	return values
}

// columns plans the statement, and changes nothing.
func (s *Statement) columns(params []tuple.Value) (columns *tuple.Schema, err error) {
	switch tree := s.tree().(type) {
	case *ast.Select:
		query, err := s.planSelect(tree, params, false)
		if err != nil {
			return nil, err
		}
		return query.Schema(), nil
	case *ast.Show, *ast.Explain:
		_, err = s.Run(context.Background(), params, func(rows *tuple.Batch) error {
			columns = rows.Schema()
			return nil
		})
	case *ast.Insert:
		err = s.checkInsert(tree, params)
	case *ast.Update:
		err = s.checkChange(tree.Table, tree.Where, tree.Set, params)
	case *ast.Delete:
		err = s.checkChange(tree.Table, tree.Where, nil, params)
	}
	return columns, err
}

// noteStored gives an expression that is just a parameter the type of the column that it is stored in.
func (s *Statement) noteStored(e ast.Expr, column tuple.Column) {
	if param, ok := e.(*ast.Param); ok && s.onParamRead != nil {
		s.onParamRead(param.Index, column.Type)
	}
}

func (s *Statement) noteAssigned(table tuple.Table, set []ast.Assignment) {
	for _, assignment := range set {
		if i, ok := table.Schema.Index(assignment.Column.Text); ok {
			s.noteStored(assignment.Value, table.Schema.Column(i))
		}
	}
}

func (s *Statement) checkInsert(insert *ast.Insert, params []tuple.Value) error {
	target, err := s.newInsertTarget(0, insert)
	if err != nil {
		return err
	}
	for _, row := range insert.Rows {
		for i, e := range row.Values[:min(len(row.Values), len(target.columns))] {
			s.noteStored(e, target.columns[i].Column)
		}
	}
	if table := target.table.Definition(); insert.Conflict != nil {
		s.noteAssigned(table, insert.Conflict.Set)
		options := s.engine.env.Planning
		options.OnParamRead = s.onParamRead
		resolver, err := cql.NewResolver(context.Background(), s.parsed.Source, insert.Conflict, table, params, 0, options)
		if err != nil {
			return err
		}
		resolver.Close()
	}
	exprs, err := s.computedValues(insert, params)
	if insert.Select != nil {
		_, err = s.planSelect(insert.Select, params, false)
	} else if len(exprs) > 0 {
		_, err = s.planRows(tuple.Table{}, nil, exprs, params)
	}
	return err
}

// checkChange plans an update or a delete.
func (s *Statement) checkChange(name ast.Name, where ast.Expr, set []ast.Assignment, params []tuple.Value) error {
	table, err := s.openPersistent(name)
	if err != nil {
		return err
	}
	s.noteAssigned(table.Definition(), set)
	exprs := []ast.Expr{&ast.Literal{At: name.At}} // The query must have a column.
	for _, assignment := range set {
		exprs = append(exprs, assignment.Value)
	}
	_, err = s.planRows(table.Definition(), where, exprs, params)
	return err
}
