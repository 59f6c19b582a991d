// Package expr is the typed form of a CQL expression, and the ways to evaluate it.
//
// A running query keeps its current row in a frame: a slice of values with one
// slot for every column of every table that it reads, and for all that it computes.
// An [Expr] names slots where the query's text named columns, so it means the same
// wherever the planner moves it. A [Compiler] turns it into something to call.
package expr

import (
	"hash/maphash"
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Op says what an expression does.
type Op uint8

// The operations. Arithmetic takes two integers or two reals, and a comparison two values of one type or two numbers.
const (
	Const  Op = iota
	Column    // a slot that changes from row to row
	Param     // a slot that holds a parameter
	Now       // the slot that holds the time of the evaluation
	Add
	Sub
	Mul
	Div
	Mod
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	And
	Or
	Not
	IsNull
	Case     // conditions and results in turn, then the result if none holds
	Coalesce // the first argument that is not NULL
	Call
	Subquery
)

// NowSlot holds the time of the evaluation. The parameters follow it.
const NowSlot = 0

// An Expr is a node of an expression. It does not change once its query is planned.
type Expr struct {
	Op       Op
	Type     tuple.Type // Null only for the constant NULL
	Nullable bool
	FromJSON bool // it is the text of a value from JSON, which may be read as another type
	Pos      diag.Pos
	Args     []*Expr

	Value tuple.Value      // Const
	Slot  int              // Column, Param and Now
	Name  string           // Column, Param and Now, as a plan shows them
	Func  *function.Scalar // Call
	Query Query            // Subquery
}

// A Query is a select within an expression.
type Query interface {
	// Free returns the slots that it reads from outer queries' rows.
	Free() Slots
	String() string
}

// Constant returns the expression that is always v.
func Constant(pos diag.Pos, v tuple.Value) *Expr {
	return &Expr{Op: Const, Type: v.Type(), Nullable: v.IsNull(), Pos: pos, Value: v}
}

// Has reports whether e or any expression inside it passes the test. It does not look into subqueries.
func (e *Expr) Has(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Has(test) })
}

// Walk visits e and every expression inside it, but does not look into subqueries.
func (e *Expr) Walk(visit func(*Expr)) {
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Uses reports whether op occurs in e.
func (e *Expr) Uses(op Op) bool { return e.Has(func(e *Expr) bool { return e.Op == op }) }

// Volatile reports whether e may give two results for the same row.
func (e *Expr) Volatile() bool {
	return e.Has(func(e *Expr) bool { return e.Op == Call && e.Func.Volatile })
}

// Fixed reports whether e is the same for every row of an evaluation, and needs no table.
func (e *Expr) Fixed() bool { return !e.Uses(Column) && !e.Uses(Subquery) && !e.Volatile() }

// Timeless reports whether e gives the same result for a row whenever it is evaluated.
func (e *Expr) Timeless() bool { return !e.Uses(Now) && !e.Uses(Subquery) }

// CanFail reports whether some row could make e fail, other than by a string of enormous size.
func (e *Expr) CanFail() bool {
	return e.Has(func(e *Expr) bool {
		switch e.Op {
		case Add, Sub, Mul:
			return e.Type != tuple.Real
		case Div:
			return e.Type != tuple.Real && (e.Args[1].Op != Const || e.Args[1].Value == tuple.IntValue(-1))
		case Call:
			safe := min(e.Func.SafeArgs, len(e.Args))
			return safe == 0 || slices.ContainsFunc(e.Args[safe:], func(arg *Expr) bool { return arg.Op != Const })
		default:
			return e.Op == Subquery
		}
	})
}

// MayDivideByZero reports whether e is a division or a remainder whose divisor may be zero, which gives NULL.
func (e *Expr) MayDivideByZero() bool {
	return e.Op.divides() && (e.Args[1].Op != Const || isZero(e.Args[1].Value))
}

// Equal reports whether two expressions are the same apart from their positions.
func Equal(a, b *Expr) bool {
	return a.Op == b.Op && a.Type == b.Type && a.Value == b.Value && a.Slot == b.Slot && a.Query == b.Query &&
		(a.Func == b.Func || a.Func.Operator && a.Func.Name == b.Func.Name) && slices.EqualFunc(a.Args, b.Args, Equal)
}

var hashSeed = maphash.MakeSeed()

// Hash is the same for lists of expressions that are [Equal].
func Hash(list []*Expr) (hash uint64) {
	type node struct {
		before, args uint64
		op           Op
		slot         int
		bits         uint64
		text         string
	}
	for _, e := range list {
		hash = maphash.Comparable(hashSeed, node{hash, Hash(e.Args), e.Op, e.Slot, e.Value.Bits(), e.Value.Text()})
	}
	return hash
}

// Conjuncts returns the conditions that must all hold for e to hold.
func Conjuncts(e *Expr) []*Expr {
	if e.Op != And {
		return []*Expr{e}
	}
	return append(Conjuncts(e.Args[0]), Conjuncts(e.Args[1])...)
}

// Mirror returns the comparison that gives the same result with its operands swapped.
func (op Op) Mirror() Op { return [...]Op{Eq: Eq, Ne: Ne, Lt: Gt, Le: Ge, Gt: Lt, Ge: Le}[op] }

// Compares reports whether op is one of the six comparisons.
func (op Op) Compares() bool { return op >= Eq && op <= Ge }

func (op Op) divides() bool { return op == Div || op == Mod }

// Holds reports whether a comparison is true of operands that [function.Compare] put in the given order.
func (op Op) Holds(order int) bool {
	const less, equal, greater = 1, 2, 4
	accepted := [...]uint8{Eq: equal, Ne: less | greater, Lt: less, Le: less | equal, Gt: greater, Ge: greater | equal}
	return accepted[op]>>(order+1)&1 != 0
}
