package syntax

import (
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
)

// callOver builds the OVER of a call, if it has one.
func (b *builder) callOver(c g.ICallSuffixContext) *ast.Over {
	switch {
	case c.Over() != nil:
		return b.over(c.Over())
	case c.BareAlias() != nil:
		return &ast.Over{At: at(c.BareAlias()), Base: b.nameOf(c.BareAlias().GetStart())}
	default:
		return nil
	}
}

func (b *builder) namedOver(c g.INamedOverContext) ast.NamedOver {
	return ast.NamedOver{Name: b.name(c.Name()), Over: b.over(c.Over())}
}

func (b *builder) over(c g.IOverContext) *ast.Over {
	over := &ast.Over{At: at(c), PartitionBy: b.keys(c.Exprs()), OrderBy: each(c.AllOrder(), b.order)}
	if c.BareAlias() != nil {
		over.Base = b.nameOf(c.BareAlias().GetStart())
	}
	if frame := c.Frame(); frame != nil {
		bounds := append(each(frame.AllFrameBound(), b.frameBound), ast.FrameBound{Kind: ast.CurrentRow})
		over.Frame = &ast.Frame{At: at(frame), Rows: frame.ROWS() != nil, Start: bounds[0], End: bounds[1]}
	}
	return over
}

func (b *builder) frameBound(c g.IFrameBoundContext) ast.FrameBound {
	switch {
	case c.CURRENT() != nil:
		return ast.FrameBound{Kind: ast.CurrentRow}
	case c.UNBOUNDED() != nil && c.PRECEDING() != nil:
		return ast.FrameBound{Kind: ast.UnboundedPreceding}
	case c.UNBOUNDED() != nil:
		return ast.FrameBound{Kind: ast.UnboundedFollowing}
	}
	bound := ast.FrameBound{Kind: ast.Following, Offset: b.value(c.Value())}
	if c.PRECEDING() != nil {
		bound.Kind = ast.Preceding
	}
	if c.UNIT() != nil {
		d, err := ParseDuration(c.Number().GetText() + " " + c.UNIT().GetText())
		if err != nil {
			b.fail(at(c), "%v", err)
		}
		bound.Offset = &ast.Interval{At: at(c), Duration: d}
	}
	return bound
}
