package statement

import (
	"context"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// A NamedView is what CREATE VIEW defines.
type NamedView struct {
	Name    string
	Source  string // the whole statement
	Dialect syntax.Dialect
}

func (s *Statement) createView(ctx context.Context, create *ast.CreateView) error {
	if _, exists := s.engine.env.Tables.FindView(create.Name.Text); exists && create.IfNotExists {
		return nil
	}
	if s.parsed.Continuous || s.parsed.Params > 0 {
		return s.errorf(create.Select.Pos, "a view is a snapshot with no parameters; name a continuous query with CREATE STREAM")
	}
	if _, err := s.planSelect(selectAllFrom(create.With), nil, false); err != nil {
		return err
	}
	view := NamedView{strings.Clone(create.Name.Text), strings.Clone(s.text), s.parsed.Dialect}
	return s.errorAt(create.Name.Pos, s.definer.CreateView(ctx, view, create.Replace))
}

// selectAllFrom returns WITH name AS (...) SELECT * FROM name.
func selectAllFrom(with ast.With) *ast.Select {
	at := with.Name.At
	return &ast.Select{At: at, With: []ast.With{with}, Body: &ast.Core{At: at, Items: []ast.Item{{At: at}}, From: &ast.Table{At: at, Name: with.Name}}}
}

// findView returns the query of a view, or nil if there is none. Its own text is not that of the
// statement which names it, so all its parts have the place of that name, and so will their errors.
func (e *Engine) findView(name ast.Name) (*ast.With, error) {
	view, ok := e.env.Tables.FindView(name.Text)
	if !ok {
		return nil, nil
	}
	parsed, err := syntax.ParseOne(diag.Source{Name: view.Name, Text: view.Source},
		syntax.Options{Location: e.location(), Catalog: e.env.Tables, Dialect: view.Dialect, At: name.Pos})
	if err != nil {
		return nil, err
	}
	return &parsed.Tree.(*ast.CreateView).With, nil
}
