// Package bytecode defines the programs that package machine runs, and an [Assembler]
// for the two compilers that make them.
//
// # The machine
//
// It is a stack machine whose stack is laid out at compile time. Variables,
// constants and stack entries are all numbered slots, each of one [Kind], so an
// instruction needs no stack pointer and checks no tag: it names its slots, the
// result first. Plain code for x = a + b pushes a, pushes b, adds, and pops into x.
// Fused code is the one instruction AddInt x, a, b.
//
// Only a slot of the kind [Any] has a type that changes. An instruction that takes a
// value out of a container, out of such a slot or from a [Function] faults unless
// that value's kind is in its Want set. An int from a container or a slot is promoted if
// the set has Real and not Int.
//
// # Subroutines
//
// A GAPL function is a [Subroutine]. None is recursive, so each has slots of its own for its
// parameters, variables, stack and result, and one more for the place of its caller. A call
// writes the parameters, runs [Enter], and after [Leave] reads the result. No frame is made
// at run time, and following the callers' places gives the calls in progress.
//
// # Routines
//
// A routine is the code from an entry to an [End]. An automaton has two. CQL
// assembles one for each thing that it evaluates, and runs them with machine.Evaluator:
//
//	a := bytecode.NewAssembler(source)
//	row, keep := a.Variable("row", bytecode.Event), a.Variable("keep", bytecode.Bool)
//	n, skip := a.Variable("n", bytecode.Int), a.Label()
//	entry := a.Entry()
//	a.Emit(pos, bytecode.Field, n, row, 6) // column 6
//	a.Emit(pos, bytecode.LtInt, keep, a.Constant(tuple.IntValue(1500)), n)
//	a.EmitJump(pos, bytecode.JumpIf, false, skip, keep)
//	a.Emit(pos, bytecode.Select)
//	a.Place(skip)
//	a.Emit(pos, bytecode.End)
//	e := machine.NewEvaluator(a.Finish(), nil, nil)
//	selected, err := e.Scan(entry, row, batch, 0, batch.Len())
//
// A join binds one Event slot for each batch. SQL's NULL is an Any slot that holds
// the kind [Null]: [FieldAny], [Call] and [Move] make one, and [JumpAbsent] tests for it.
//
// A finished Program never changes, and any number of machines may share it.
package bytecode

import (
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Program is compiled code, and what its host must know to run it.
type Program struct {
	Topics            []tuple.Table // subscribed to, in the order written
	Tables            []Association
	Publishes         []string // the targets of publish that are constants
	PublishesAnywhere bool     // some target is computed
	Persistent        []Persistent
	Guard             *Guard // or nil

	Subscriptions  []Subscription // one for each topic
	Init, Behavior Entry
	// Plain turns off the machine's own shortcuts, so that tests can compare the results with and without them.
	Plain bool

	Source    diag.Source
	Code      []Instruction
	Sites     []Site // one for each instruction
	Slots     []Slot
	Lists     []Operand // the slots that list operands refer to
	Functions []Function

	Subroutines []*Subroutine
	Builtins    []string      // names in builtin.Table
	Layouts     []tuple.Table // the names and the fields of rows and records
}

// An Association is a persistent table that a program uses as a map.
type Association struct {
	tuple.Table
	Written bool
}

// A Persistent is a variable whose value is saved.
type Persistent struct {
	Name string
	// Type describes what it holds, down to the fields of records. It is saved too, and a value comes back only if it is the same.
	Type     string
	Slot     Operand
	Restored Operand // a bool slot, which tells the initialization that the variable has a saved value
}

// A Guard says that the program has one topic, and that its behavior does nothing
// at all unless a column of the event, an int or a string, equals a constant.
type Guard struct {
	Column int
	Value  tuple.Value
}

// A Subscription says where a topic's events go.
type Subscription struct {
	Slot Operand
	Name string // as the program spells it, for currentTopic
}

// An Entry is where a routine starts in Code.
type Entry int

// An Operand is a slot's number, a place in the code or a plain number, as its opcode says.
type Operand uint32

// An Instruction is an opcode and its operands, in the order that [Op] lists them.
type Instruction struct {
	Op         Op
	When       bool    // the outcome on which a conditional jump is taken
	Want       KindSet // what the result may be
	A, B, C, D Operand
}

// A Site is what the machine needs to know about an instruction only on a rare path.
type Site struct {
	Pos   diag.Pos
	Stack *StackEntry // the top of the routine's stack, whose values count as live memory
	In    *Subroutine // that the instruction is part of, or nil
}

// A Subroutine is the code of a function that the program defines.
type Subroutine struct {
	Name   string
	Entry  Entry
	Caller Operand // an int slot, in which Enter leaves its own place in Code
}

// A StackEntry is a slot that holds an operand for some later instruction, or a block's variable.
type StackEntry struct {
	Slot  Operand
	Below *StackEntry
}

// A Slot describes a place for one value. It starts with Value, or else with its kind's NULL.
// Only constants and the intermediate results of expressions have no Name.
type Slot struct {
	Name  string
	Kind  Kind
	Role  Role
	Value tuple.Value
}

// A Role says how long a slot's value matters.
type Role uint8

// The roles.
const (
	Constant  Role = iota
	Variable       // from one event to the next
	Local          // within one event, which always writes it before reading it
	Temporary      // while it is on the stack
)

// A Function is Go code that [Call] runs. Its arguments are valid only during the call.
type Function struct {
	Name string
	Call func(args []tuple.Value) (tuple.Value, error)
}
