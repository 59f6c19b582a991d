// Package function holds CQL's scalar functions and the rules that all values
// obey: how they compare, hash and convert.
//
// A [Scalar] is one signature of a function. [Standard] lists those that every
// query may call; the planner picks among the signatures of a name by the types
// of the arguments. To add a function, add a Scalar to that list or to the
// planner's options.
package function

import (
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// Any stands for a parameter that takes every type.
const Any = tuple.Null

// A Func computes a value of its function's result type, or NULL. The slice is valid during the call.
type Func func(args []tuple.Value) (tuple.Value, error)

// A Scalar is one signature of a function.
type Scalar struct {
	Name   string // in lower case
	Params []tuple.Type
	Result tuple.Type

	Variadic  bool // the last parameter may repeat
	SeesNulls bool // if false, a NULL argument makes the result NULL without a call
	Volatile  bool // equal arguments may give different results
	Operator  bool // it is written after its first argument
	FromJSON  bool // its result is the text of a value from JSON, which may be a number

	// SafeArgs is how many of its first arguments may have any value of ordinary size, with the others constant, and
	// the call never fail. A running query reorders only such calls. It is 0 if nothing is known, as is always right.
	SafeArgs int

	// Members is the list of an IN, which is true only of those values. It is nil for other functions.
	Members []tuple.Value

	// New makes the function for one call site in one run of a query. Only one
	// goroutine calls the result, so it may keep state.
	New func(env *Env) Func

	// Check, if set, validates each constant argument while the query is planned.
	Check func(position int, arg tuple.Value) error
}

// Param returns the type of argument i.
func (s *Scalar) Param(i int) tuple.Type { return s.Params[min(i, len(s.Params)-1)] }

// Takes reports whether the signature has room for exactly n arguments.
func (s *Scalar) Takes(n int) bool { return n == len(s.Params) || s.Variadic && n > len(s.Params) }

// Pure returns the signature of a function that keeps no state.
func Pure(name string, result tuple.Type, f Func, params ...tuple.Type) *Scalar {
	return &Scalar{Name: name, Params: params, Result: result, New: func(*Env) Func { return f }}
}

var standard = slices.Concat(general(), numbers(), texts(), formats(), patterns(), times(), addresses(), samples(), sketches(), jsons())

// Standard returns the built-in functions, which must not be changed. Operators are named by their symbols.
func Standard() []*Scalar { return standard }

func operator(s *Scalar) *Scalar {
	s.Operator = true
	return s
}

func variadic(s *Scalar) *Scalar {
	s.Variadic = true
	return s
}

// neverFails marks a function all of whose arguments are safe.
func neverFails(s *Scalar) *Scalar {
	s.SafeArgs = len(s.Params)
	return s
}

func seesNulls(s *Scalar) *Scalar {
	s.SeesNulls = true
	return s
}
