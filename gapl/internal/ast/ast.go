// Package ast is the syntax tree of a GAPL program. Its names are not yet resolved.
package ast

import (
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Program is a whole automaton.
type Program struct {
	Subscriptions []Binding
	Associations  []Binding
	Globals       []Global
	Init          *Block // empty if there is none
	Behavior      *Block
}

// A Binding gives a table a name in the program.
type Binding struct{ Name, Table *Name }

// A Global is a *Declare, a *Function or a *Record.
type Global interface{ global() }

// A Function is "function Result Name(Parameters) Body".
type Function struct {
	Name       *Name
	Result     *Type // or nil
	Parameters []TypedName
	Body       *Block
}

// A Record is "record Name { Fields }".
type Record struct {
	Name   *Name
	Fields []*Declare
}

func (*Declare) global()  {}
func (*Function) global() {}
func (*Record) global()   {}

// A TypedName is a parameter, or the variable of a for, whose Type may be nil.
type TypedName struct {
	Type *Type
	Name *Name
}

// A Type is a type as the program writes it. Rows and records are of the kind Sequence.
type Type struct {
	At
	Kind   bytecode.Kind
	Table  *Name // of event<Table> or row<Table>, or nil
	Record *Name // or nil
}

// A Definition is a name and its value: a variable in a declaration, where the Value may be nil, or a field in a NewRecord.
type Definition struct {
	Name  *Name
	Value Expr
}

// At is the place that an error about a node points to.
type At diag.Pos

// Pos returns the place.
func (a At) Pos() diag.Pos { return diag.Pos(a) }

// A Stmt is a statement.
type Stmt interface {
	Pos() diag.Pos
	stmt()
}

// The statements.
type (
	// A Block is a list of statements. ";" is an empty one.
	Block struct {
		At
		Body []Stmt
		End  diag.Pos
	}
	// An If has an empty Else if none was written.
	If struct {
		At
		Condition  Expr
		Then, Else *Block
	}
	// A While is "while (Condition) Body".
	While struct {
		At
		Condition Expr
		Body      *Block
	}
	// A For is "for (Variable in Source) Body", or "for (Key, Variable in Source) Body".
	For struct {
		At
		Key      *TypedName // or nil
		Variable TypedName
		Source   Expr
		Body     *Block
	}
	// An Assign has the operator "=", "+=" or "-=".
	Assign struct {
		At
		Target   Expr // a *Name or a *Field
		Operator string
		Value    Expr
	}
	// A Declare declares variables of one type.
	Declare struct {
		At
		Type       *Type
		Variables  []Definition
		Persistent bool
		// Comparison is the other reading of "row<T> x;", which holds if all three words are variables.
		Comparison *Binary
	}
	// A Return is inside a function.
	Return struct {
		At
		Value Expr // or nil
	}
	// An Evaluate is an expression or a procedure's call, or else break, continue or a return outside a function.
	Evaluate struct {
		At
		Value Expr
	}
)

func (*Block) stmt()    {}
func (*If) stmt()       {}
func (*While) stmt()    {}
func (*For) stmt()      {}
func (*Declare) stmt()  {}
func (*Return) stmt()   {}
func (*Assign) stmt()   {}
func (*Evaluate) stmt() {}

// An Expr is an expression.
type Expr interface {
	Pos() diag.Pos
	expr()
}

// The expressions.
type (
	// A Literal is a basic value or NULL.
	Literal struct {
		At
		Value tuple.Value
	}
	// A Name is a word, which in an expression is a variable.
	Name struct {
		At
		Text string
	}
	// A Field is "Of.Name".
	Field struct {
		At
		Of   Expr
		Name *Name
	}
	// A Call is "Function(Args)".
	Call struct {
		At
		Function string
		Args     []Expr
	}
	// A Unary is "-X" or "!X".
	Unary struct {
		At
		Operator string
		X        Expr
	}
	// A Binary is at its operator.
	Binary struct {
		At
		Operator string
		X, Y     Expr
	}
	// A NewMap is "Map(Element)".
	NewMap struct {
		At
		Element *Type
	}
	// A NewWindow is "Window(Element, ROWS, Size)", or the same with SECS if it is Timed.
	NewWindow struct {
		At
		Element *Type
		Timed   bool
		Size    Expr
	}
	// A NewRecord is "Type{name: value, ...}".
	NewRecord struct {
		At
		Type   *Type
		Fields []Definition
	}
)

func (*Literal) expr()   {}
func (*Name) expr()      {}
func (*Field) expr()     {}
func (*Call) expr()      {}
func (*Unary) expr()     {}
func (*Binary) expr()    {}
func (*NewRecord) expr() {}
func (*NewMap) expr()    {}
func (*NewWindow) expr() {}
