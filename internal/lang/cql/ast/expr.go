package ast

import (
	"slices"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// An Expr is a pointer to one of the structs in this file. Brackets leave no node.
type Expr interface {
	Node
	expr()
}

// Literal is a constant or NULL. A minus sign before a number is part of it.
// @hex@, an unquoted date and TIMESTAMP '...' are all of the type Tstamp.
type Literal struct {
	At
	Value tuple.Value

	// MayBeName marks a string in double quotes, which its writer may have meant as a column, as in other SQLs.
	MayBeName bool
}

// Interval is INTERVAL '2 minutes' or INTERVAL 2 MINUTES.
type Interval struct {
	At
	Duration time.Duration
}

// Param is a question mark. Index counts them from 0, through the whole statement.
type Param struct {
	At
	Index int
}

// Column is Name or Table.Name.
type Column struct {
	At
	Table Name // may be left out
	Name  Name
}

// Unary is Neg, Not or BitNot applied to X. A unary plus leaves no node.
type Unary struct {
	At
	Op Op
	X  Expr
}

// Binary is X Op Y. NOTCONTAINS and IS NOT are a Not around Contains and Is.
type Binary struct {
	At
	Op   Op
	X, Y Expr
}

// IsNull is X IS [NOT] NULL.
type IsNull struct {
	At
	X   Expr
	Not bool
}

// Between is X [NOT] BETWEEN Low AND High.
type Between struct {
	At
	X, Low, High Expr
	Not          bool
}

// Like is X [NOT] LIKE Pattern [ESCAPE Escape].
type Like struct {
	At
	X, Pattern Expr
	Escape     Expr // may be nil
	Not        bool
	Fold       bool // written ILIKE
}

// In is X [NOT] IN (List) or, if Select is not nil, X [NOT] IN (Select).
type In struct {
	At
	X      Expr
	List   []Expr
	Select *Select
	Not    bool
}

// Exists is EXISTS (Select).
type Exists struct {
	At
	Select *Select
}

// Subquery is a (Select) that is used as a single value.
type Subquery struct {
	At
	Select *Select
}

// Case is CASE [Operand] WHEN ... THEN ... [ELSE Else] END.
type Case struct {
	At
	Operand Expr // may be nil
	Whens   []When
	Else    Expr // may be nil
}

// When is one branch of a [Case].
type When struct{ If, Then Expr }

// Cast is CAST(X AS Type), X::Type or TRY_CAST(X AS Type).
type Cast struct {
	At
	X    Expr
	Type tuple.Type
	Try  bool // a value that does not convert gives NULL
}

// Call is a call of a function or an aggregate.
type Call struct {
	At
	Name     string // in lower case
	Args     []Expr
	Star     bool // count(*), wtime(*)
	StarOf   Name // count(A.*), in a pattern
	Distinct bool
	OrderBy  []Order // within an aggregate's brackets
	Filter   Expr    // FILTER (WHERE ...); may be nil
	Over     *Over   // nil unless it is called as a window function
}

func (*Literal) expr()  {}
func (*Interval) expr() {}
func (*Param) expr()    {}
func (*Column) expr()   {}
func (*Unary) expr()    {}
func (*Binary) expr()   {}
func (*IsNull) expr()   {}
func (*Between) expr()  {}
func (*Like) expr()     {}
func (*In) expr()       {}
func (*Exists) expr()   {}
func (*Subquery) expr() {}
func (*Case) expr()     {}
func (*Cast) expr()     {}
func (*Call) expr()     {}

// RowValue is two or more values in brackets.
type RowValue struct {
	At
	Values []Expr
}

func (*RowValue) expr() {}

// Op is an operator.
type Op uint8

// The operators.
const (
	Or Op = iota + 1
	And
	Not
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	Is       // equality under which NULL is a value like any other
	Contains // substring test
	BitAnd
	BitOr
	ShiftLeft  // on text: the address X lies in the prefix Y
	ShiftRight // on text: the prefix X holds the address Y
	Add
	Sub
	Mul
	Div
	Mod
	Concat
	JSONPart  // ->
	JSONValue // ->>
	Neg
	BitNot
)

var opNames = [...]string{
	Or: "OR", And: "AND", Not: "NOT", Eq: "=", Ne: "<>", Lt: "<", Le: "<=", Gt: ">", Ge: ">=", Is: "IS",
	Contains: "CONTAINS", BitAnd: "&", BitOr: "|", ShiftLeft: "<<", ShiftRight: ">>",
	Add: "+", Sub: "-", Mul: "*", Div: "/", Mod: "%", Concat: "||", Neg: "-", BitNot: "~",
	JSONPart: "->", JSONValue: "->>",
}

// String returns the operator as CQL writes it.
func (op Op) String() string { return opNames[op] }

// Operands returns the expressions directly inside e, but not those of a subquery.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Unary:
		return []Expr{e.X}
	case *Binary:
		return []Expr{e.X, e.Y}
	case *IsNull:
		return []Expr{e.X}
	case *Between:
		return []Expr{e.X, e.Low, e.High}
	case *Like:
		return appendPresent([]Expr{e.X, e.Pattern}, e.Escape)
	case *In:
		return append([]Expr{e.X}, e.List...)
	case *Case:
		operands := appendPresent(nil, e.Operand)
		for _, when := range e.Whens {
			operands = append(operands, when.If, when.Then)
		}
		return appendPresent(operands, e.Else)
	case *Cast:
		return []Expr{e.X}
	case *RowValue:
		return e.Values
	case *Call:
		operands := slices.Concat(e.Args, e.Over.keys())
		for _, order := range e.OrderBy {
			operands = append(operands, order.Expr)
		}
		return appendPresent(operands, e.Filter)
	default:
		return nil
	}
}

func appendPresent(list []Expr, e Expr) []Expr {
	if e == nil {
		return list
	}
	return append(list, e)
}

// Inspect calls visit for e and, while that returns true, for its [Operands] in turn. e may be nil.
func Inspect(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	for _, operand := range Operands(e) {
		Inspect(operand, visit)
	}
}
