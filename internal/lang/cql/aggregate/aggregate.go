// Package aggregate holds CQL's aggregate functions.
//
// An aggregate keeps its running values in [States]: an array with one state for
// each group, or for each group and slide. Every aggregate can merge two states,
// which is what lets a window slide without seeing its rows again. To add one,
// add a [Func] to [Standard] or to the planner's options.
package aggregate

import (
	"fmt"
	"unsafe"

	"github.com/hwcache/hwcache/tuple"
)

// A Func is an aggregate function.
type Func struct {
	Name string // in lower case
	// Bind checks the arguments of one call, and says how to run it. count(*) has none.
	Bind func(args []Arg) (Bound, error)
}

// An Arg is what the planner knows of an argument.
type Arg struct {
	Type     tuple.Type
	Constant tuple.Value // NULL unless the argument is a constant
}

// Bound is an aggregate for arguments of known types.
type Bound struct {
	Params []tuple.Type // what the planner casts the arguments to
	Result tuple.Type
	New    func() States

	SeesNulls bool // if false, a row with a NULL argument is skipped
	NeverNull bool // the result is not NULL even over no rows
	Ordered   bool // the result depends on the order of the rows
	Extreme   int  // 1 for max, -1 for min, and otherwise 0

	Exact          bool // merging the states of consecutive parts of the rows gives the very result of adding them all to one
	IgnoresRepeats bool // adding a value that a state has had changes nothing, and no value makes Add fail
}

// States is an array of an aggregate's states. It is not safe for concurrent use.
type States interface {
	// Grow adds empty states until there are at least n.
	Grow(n int)
	// Reset empties state i.
	Reset(i int)
	// Add counts one row in state i. The slice is valid during the call; clone any text that you keep.
	Add(i int, args []tuple.Value) error
	// Merge adds the rows of state j of from after those already in state i, and leaves j
	// unchanged. The argument from comes from the same [Bound], and may be the receiver.
	Merge(i int, from States, j int)
	// Result returns the value of state i.
	Result(i int) (tuple.Value, error)
	// Bytes returns the memory held, in constant time.
	Bytes() int64
}

// Invertible states can undo a merge exactly.
type Invertible interface {
	Subtract(i int, from States, j int)
}

// Columnar states can take many rows at once.
type Columnar interface {
	// AddColumn adds row k to state cells[k]. Its only argument, if it has one, is
	// bits[k], which is neither NULL nor text.
	AddColumn(cells []int32, bits []uint64)
}

// Totals are [Columnar] states that are faster still when all the rows go to one state.
type Totals interface {
	// AddAll adds a row to state i for each of bits.
	AddAll(i int, bits []uint64)
}

// OnlyCounts reports whether some states are [Columnar] and ignore their argument, which may then be of any type.
func OnlyCounts(states States) bool {
	if h, ok := states.(interface{ whole() States }); ok {
		_, takesColumns := states.(Columnar)
		return takesColumns && OnlyCounts(h.whole())
	}
	_, ok := states.(*counts)
	return ok
}

var standard = []Func{
	{"count", bindCount},
	{"sum", bindSum(false)},
	{"avg", bindSum(true)},
	{"min", bindExtreme(-1)},
	{"max", bindExtreme(1)},
	{"first", bindFirstOrLast(false)},
	{"last", bindFirstOrLast(true)},
	{"stddev", bindVariance(1, true)},
	{"stddev_samp", bindVariance(1, true)},
	{"stddev_pop", bindVariance(0, true)},
	{"variance", bindVariance(1, false)},
	{"var_samp", bindVariance(1, false)},
	{"var_pop", bindVariance(0, false)},
	{"arg_min", bindAtExtreme(-1)},
	{"arg_max", bindAtExtreme(1)},
	{"median", bindMedian},
	{"percentile_cont", bindPercentile},
	{"corr", bindCorrelation},
	{"string_agg", bindJoin},
	{"group_concat", bindJoin},
	{"approx_count_distinct", bindApproxDistinct},
	{"approx_quantile", bindApproxQuantile},
	{"approx_top_k", bindApproxTop},
	{"count_min", bindCountMin},
}

// Standard returns the built-in aggregates, which must not be changed.
func Standard() []Func { return standard }

// onlyArg returns the type of an aggregate's single argument.
func onlyArg(args []Arg) (tuple.Type, error) {
	if len(args) != 1 {
		return 0, fmt.Errorf("takes one argument, not %d", len(args))
	}
	return args[0].Type, nil
}

// numberArg is [onlyArg] for an aggregate of numbers. A boolean counts as 0 or 1.
func numberArg(args []Arg) (tuple.Type, error) {
	switch t, err := onlyArg(args); {
	case err != nil || t == tuple.Real:
		return t, err
	case t == tuple.String || t == tuple.Tstamp:
		return t, fmt.Errorf("takes a number, not a %s", t)
	default:
		return tuple.Int, nil
	}
}

// array is the storage of states whose zero value is empty.
type array[S any] struct{ states []S }

func (a *array[S]) Grow(n int) {
	if more := n - len(a.states); more > 0 {
		a.states = append(a.states, make([]S, more)...)
	}
}

func (a *array[S]) Reset(i int) { clear(a.states[i : i+1]) }

func (a *array[S]) Bytes() int64 {
	var state S
	return int64(cap(a.states)) * int64(unsafe.Sizeof(state))
}
