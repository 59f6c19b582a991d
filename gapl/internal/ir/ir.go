// Package ir is a program that has been checked: its names are resolved, every
// expression knows its kinds, and operators and builtins have become opcodes.
package ir

import (
	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Program is an automaton that is ready for code generation.
type Program struct {
	Subscriptions     []Subscription
	Tables            []bytecode.Association
	Publishes         []string
	PublishesAnywhere bool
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
	Topic  tuple.Table      // of an event whose columns are known
	Writes int              // the assignments to it
}

// A Form says what a node does, and which of its fields it uses.
type Form uint8

// The forms. Args are evaluated in order.
const (
	Constant  Form = iota // Value, or else the starting value of its kind
	Load                  // Variable
	Immediate             // Number: an operand that is not a slot
	Cache                 // a slot for its parent's instruction alone
	Apply                 // Op, on Args; a statement if it has no Kinds
	Overload              // the form of the int opcode Op that suits the kind of Args
	And                   // Args[0] && Args[1]
	Or                    // Args[0] || Args[1]
	LookupOr              // Op, Lookup or LookupRow, on Args[0] and Args[1]; Args[2] if the key is absent

	Block  // Args
	Assign // Variable = Args[0]
	If     // if (Args[0]) Args[1] else Args[2]
	While  // while (Args[0]) Args[1]
	Break
	Continue
	Return
)

// A Node is an expression or a statement.
type Node struct {
	Form     Form
	Pos      diag.Pos
	Kinds    bytecode.KindSet // what its value may be; anything else is a fault
	Op       bytecode.Op
	Args     []*Node
	Swapped  bool // Op takes the two Args in the other order
	Value    tuple.Value
	Variable *Variable
	Number   int
}

// Is reports whether the node applies op.
func (n *Node) Is(op bytecode.Op) bool { return (n.Form == Apply || n.Form == Overload) && n.Op == op }
