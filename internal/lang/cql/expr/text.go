package expr

import (
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/function"
)

var symbols = [...]string{
	Add: "+", Sub: "-", Mul: "*", Div: "/", Mod: "%",
	Eq: "=", Ne: "<>", Lt: "<", Le: "<=", Gt: ">", Ge: ">=", And: "AND", Or: "OR",
}

// String returns the expression much as CQL writes it.
func (e *Expr) String() string { return List([]*Expr{e}, "") }

// List writes expressions with a separator between them.
func List(list []*Expr, separator string) string {
	var w writer
	w.list("", list, separator, "")
	return w.String()
}

type writer struct{ strings.Builder }

func (w *writer) expr(before string, e *Expr) {
	w.WriteString(before)
	switch e.Op {
	case Const:
		w.WriteString(function.Quote(e.Value))
	case Column, Param, Now:
		w.WriteString(e.Name)
	case Not:
		w.operand("NOT ", e.Args[0])
	case IsNull:
		w.infix(e, "IS NULL")
	case Case:
		w.WriteString("CASE")
		rest := e.Args
		for ; len(rest) > 1; rest = rest[2:] {
			w.expr(" WHEN ", rest[0])
			w.expr(" THEN ", rest[1])
		}
		w.list(" ELSE ", rest, "", " END")
	case Coalesce:
		w.list("coalesce(", e.Args, ", ", ")")
	case Call:
		if e.Func.Operator {
			w.infix(e, e.Func.Name)
		} else {
			w.list(e.Func.Name+"(", e.Args, ", ", ")")
		}
	case Subquery:
		if len(e.Args) > 0 {
			w.infix(e, e.Query.String())
		} else {
			w.WriteString(e.Query.String())
		}
	default:
		w.infix(e, symbols[e.Op])
	}
}

func (w *writer) infix(e *Expr, symbol string) {
	w.operand("", e.Args[0])
	w.WriteString(" " + symbol)
	for _, arg := range e.Args[1:] {
		w.operand(" ", arg)
	}
}

func (w *writer) operand(before string, e *Expr) {
	if e.Op >= Add && e.Op <= IsNull || e.Op == Call && e.Func.Operator || e.Op == Subquery && len(e.Args) > 0 {
		w.expr(before+"(", e)
		w.WriteString(")")
	} else {
		w.expr(before, e)
	}
}

func (w *writer) list(before string, list []*Expr, separator, after string) {
	for _, e := range list {
		if e.Op == Or && len(list) > 1 {
			w.operand(before, e)
		} else {
			w.expr(before, e)
		}
		before = separator
	}
	if len(list) == 0 {
		w.WriteString(before)
	}
	w.WriteString(after)
}
