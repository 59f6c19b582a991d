// Package plan is the tree of operators that a select becomes.
//
// Each [Node] yields rows by writing slots of the query's frame (see package expr). No two
// parts of a query write the same slot, so a node needs no list of columns: whatever lies
// above it reads the slots that it wants. [JoinAll] chooses the order of
// joins and the place of conditions, and [Explain] shows the result.
package plan

import (
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Query is a whole plan.
type Query struct {
	Source  diag.Source
	Pos     diag.Pos
	Root    Node
	Schema  *tuple.Schema
	Columns []int // the slot of each column of the result
	Slots   int   // the size of the frame

	Stream    ast.StreamOp // the operator that wraps the outermost columns; for Changes, no node writes the first column
	StreamPos diag.Pos
}

// NewSlot adds a slot to the frame.
func (q *Query) NewSlot() int {
	q.Slots++
	return q.Slots - 1
}

// A Node is a pointer to one of the operators of this package.
type Node interface {
	// Inputs returns pointers to the node's inputs, so that they can be replaced.
	Inputs() []*Node
	// Exprs returns the expressions that the node evaluates.
	Exprs() []*expr.Expr
	writes() []int
	describe() string
}

// Unit yields one row with no columns. In a subquery it stands for the outer row.
type Unit struct {
	_ byte // nodes are told apart by address, which empty structs may share
}

// Scan yields the rows of a table that lie in a window and then pass a filter.
type Scan struct {
	Pos    diag.Pos
	Table  tuple.Table
	Slot   int // of the row's time; the columns follow
	Window Window
	Filter []*expr.Expr // no subqueries, and no columns but the table's

	Derived *Derived // nil unless the table stands for a query
}

// Derived is a subquery or a query of WITH that has been given a window, and so is read as a stream.
type Derived struct {
	Root    Node
	Columns []int      // the slot of each column of the stream
	Time    *expr.Expr // of its rows in a snapshot, or nil if they have none
}

// Window is [ast.Window] with its expressions bound. A table that has none gets an unbounded one.
type Window struct {
	Pos       diag.Pos
	Kind      ast.WindowKind
	Range     time.Duration
	Rows      int64
	Partition []*expr.Expr

	From, To           *expr.Expr
	KeepsFrom, KeepsTo bool

	Slide   time.Duration
	StartAt *expr.Expr
}

// Filter yields the rows for which every condition is true.
type Filter struct {
	Input      Node
	Conditions []*expr.Expr
}

// Project computes more columns for each row.
type Project struct {
	Input   Node
	Columns []Assignment
}

// An Assignment puts the value of an expression in a slot.
type Assignment struct {
	Slot int
	Expr *expr.Expr
}

// Join pairs each row of Left, in order, with the rows of Right for which all of On is true.
type Join struct {
	Kind        ast.JoinKind // never RightOuter
	Left, Right Node
	On          []*expr.Expr

	// These divide On by how it is evaluated. Right is indexed by Build, and looked up by Probe.
	Probe, Build []*expr.Expr
	ByPrefix     bool // the single Build key is a prefix that must contain Probe
	Rest         []*expr.Expr

	Test JoinTest // for a LeftOuter join
	Band *Band    // see [MarkTiming]
}

// A JoinTest makes a join yield no pairs, but each row of Left once if it passes the test.
type JoinTest uint8

// The tests, which stand for EXISTS and NOT EXISTS.
const (
	NoTest JoinTest = iota
	Matched
	Unmatched
)

// Aggregate yields a row for each group. A key that is a bare column keeps that column's slot.
type Aggregate struct {
	Input   Node
	Keys    []Assignment
	Calls   []Call
	Grouped bool // an empty input has no groups; if false, there is always exactly one
	Repeat  bool // yields each row of Input, with the aggregates of them all

	// An aggregate can be split around a join. The lower part writes a handle to its states in GroupSlot, in
	// place of results. The upper part points to the lower with Merges, and merges those states.
	GroupSlot int
	Merges    *Aggregate

	Closing *Closing // see [MarkTiming]
}

// A Call is one aggregate function of an [Aggregate].
type Call struct {
	aggregate.Bound
	Pos  diag.Pos
	Text string // as a plan shows it
	Args []*expr.Expr
	Slot int
}

// Sort yields its input in order. It is stable.
type Sort struct {
	Input Node
	Keys  []SortKey
	Top   *Limit // if not nil, no row past that limit is wanted

	EachClosing bool // it sorts the groups that close together; see [MarkTiming]
}

// A SortKey orders rows by a bare column.
type SortKey struct {
	Column           *expr.Expr
	Desc, NullsFirst bool
}

// Limit skips Offset rows and then yields at most Count. Either may be nil.
type Limit struct {
	Input         Node
	Count, Offset *expr.Expr
}

// Combine is UNION ALL, or EXCEPT or INTERSECT with or without ALL.
type Combine struct {
	Op          ast.SetOp
	All         bool
	Left, Right Node
	Slots       []int
	// The expressions that each side assigns to Slots.
	LeftColumns, RightColumns []*expr.Expr
}

// A Subquery is the [expr.Query] of a select within an expression.
type Subquery struct {
	Kind    SubqueryKind
	Number  int // counts from 1 through the query
	Root    Node
	Columns []*expr.Expr // the one bare column that it yields, or none if the Kind is Exists
	Outer   expr.Slots   // the [Free] slots of Root
}

// SubqueryKind says what a [Subquery] gives.
type SubqueryKind uint8

// The kinds of subquery.
const (
	Scalar SubqueryKind = iota // its one value, or NULL
	Exists                     // whether it has a row
	In                         // whether it has the expression's argument
)

// Free implements [expr.Query].
func (s *Subquery) Free() expr.Slots { return s.Outer }
