// Package ast is the syntax tree of a GAPL program. Its names are not yet resolved.
package ast

import (
	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Program is a whole automaton.
type Program struct {
	Subscriptions []Binding
	Associations  []Binding
	Declarations  []Declaration
	Init          *Block // empty if there is none
	Behavior      *Block
}

// A Binding gives a table a name in the program.
type Binding struct{ Name, Table *Name }

// A Declaration declares one variable.
type Declaration struct {
	Name  *Name
	Kind  bytecode.Kind
	Topic *Name // of event<Topic>, or nil
	Value Expr  // or nil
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
		Then, Else Stmt
	}
	// A While is "while (Condition) Body".
	While struct {
		At
		Condition Expr
		Body      Stmt
	}
	// A For is "for (Variable in Source) Body".
	For struct {
		At
		Variable *Name
		Source   Expr
		Body     Stmt
	}
	// An Assign has the operator "=", "+=" or "-=".
	Assign struct {
		At
		Target   *Name
		Operator string
		Value    Expr
	}
	// An Evaluate is an expression or a procedure's call, or else break, continue or return.
	Evaluate struct {
		At
		Value Expr
	}
)

func (*Block) stmt()    {}
func (*If) stmt()       {}
func (*While) stmt()    {}
func (*For) stmt()      {}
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
	// A Field is "Event.Column".
	Field struct {
		At
		Event, Column *Name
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
		Element bytecode.Kind
	}
	// A NewWindow is "Window(Element, ROWS, Size)", or the same with SECS if it is Timed.
	NewWindow struct {
		At
		Element bytecode.Kind
		Timed   bool
		Size    Expr
	}
)

func (*Literal) expr()   {}
func (*Name) expr()      {}
func (*Field) expr()     {}
func (*Call) expr()      {}
func (*Unary) expr()     {}
func (*Binary) expr()    {}
func (*NewMap) expr()    {}
func (*NewWindow) expr() {}
