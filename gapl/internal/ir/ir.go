// Package ir is a program that has been checked: its names are resolved, every
// expression knows its kinds, and operators and builtins have become opcodes.
package ir

import (
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Program is an automaton that is ready for code generation.
type Program struct {
	Subscriptions     []Subscription
	Tables            []bytecode.Association
	Publishes         []string
	PublishesAnywhere bool
	Layouts           []tuple.Table
	Functions         []*Function // each calls only those before it
	Persistent        []Persistent
	Init, Behavior    *Node // blocks, whose Pos is their end
}

// A Subscription is a topic, and the variable that the machine puts its events in.
type Subscription struct {
	Topic    tuple.Table
	Name     string // as the program spells it
	Variable *Variable
}

// A Variable is a place for a value.
type Variable struct {
	Name   string
	Kinds  bytecode.KindSet // several only for the undeclared variable of a for
	Layout *Layout          // of an event, a row or a record whose fields are known
	Scoped bool             // it is a parameter or belongs to a block, and so does not outlast an event
	Writes int              // the assignments to it
	// WrittenByFunction is set for a global that a call may change.
	WrittenByFunction bool
}

// A Persistent is a global whose value outlasts the program.
type Persistent struct {
	Variable *Variable
	Type     string    // as [bytecode.Persistent] has it
	Restored *Variable // a bool, which the machine sets if it has given the variable a saved value
}

// A Layout is the columns of a table, for its events and its rows, or the fields of a record.
// A program has one for each, so layouts are the same only if their pointers are.
type Layout struct {
	tuple.Table
	IsRecord bool
	Number   int // in Program.Layouts
}

// A Function is one that the program defines.
type Function struct {
	Name       string
	Parameters []*Variable
	Result     *Variable // or nil
	Body       *Node     // a block, whose Pos is its end
}

// A Form says what a node does, and which of its fields it uses.
type Form uint8

// The forms. Args are evaluated in order.
const (
	Constant  Form = iota // Value, or else the starting value of its kind
	Load                  // Variable
	Immediate             // Number: an operand that is not a slot
	Apply                 // Op, on Args; a statement if it has no Kinds
	Builtin               // the function of package builtin that has the Name, on Args
	Call                  // Function, on Args; a statement if it has no Kinds
	Overload              // the form of the int opcode Op that suits the kinds of Args
	And                   // Args[0] && Args[1]
	Or                    // Args[0] || Args[1]
	LookupOr              // Op, Lookup or LookupRow, on Args[0] and Args[1]; Args[2] if the key is absent

	Block   // Args
	Declare // Variable = Args[0], and the variable lasts to the end of the block that this is directly in
	Assign  // Variable = Args[0]
	If      // if (Args[0]) Args[1] else Args[2]
	While   // while (Args[0]) Args[1]
	Break
	Continue
	Return // after it has assigned Args[0], if there is one, to its function's result
)

// A Node is an expression or a statement.
type Node struct {
	Form     Form
	Pos      diag.Pos
	Kinds    bytecode.KindSet // what its value may be; anything else is a fault
	Layout   *Layout          // of an event, a row or a record whose fields are known
	Op       bytecode.Op
	Name     string
	Function *Function
	Args     []*Node
	Swapped  bool // Op takes the two Args in the other order
	Value    tuple.Value
	Variable *Variable
	Number   int
}

// Is reports whether the node applies op.
func (n *Node) Is(op bytecode.Op) bool { return (n.Form == Apply || n.Form == Overload) && n.Op == op }
