package cache

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Function adds a scalar function to CQL, through [Options.Functions].
//
// Its name matches in any case. A name may be given once for each list of
// parameters. It hides all that is built in under that name, now or in a later release.
type Function struct {
	Name   string
	Params []tuple.Type
	Result tuple.Type

	// Call returns a value of the type Result, or NULL. An error or a panic fails the query.
	// If an argument is NULL then so is the result, without a call.
	//
	// Many goroutines may call it at once. It must not keep args or use the cache.
	Call func(args []tuple.Value) (tuple.Value, error)

	// Volatile says that equal arguments may give different results. Otherwise a
	// call with constant arguments may be made just once, when the query is planned.
	Volatile bool
}

// An Aggregate adds an aggregate function to CQL, through [Options.Aggregates].
//
// Its name matches in any case, and hides all that is built in under that name.
type Aggregate struct {
	Name   string
	Params []tuple.Type
	Result tuple.Type

	// New returns the state for no rows. Many goroutines may call it at once.
	New func() Accumulator
}

// An Accumulator is the state of an [Aggregate] for some rows. A sliding window
// keeps one for each group and slide, and merges them instead of reading rows again,
// so the result should not depend on the order of the rows or on how they were divided.
//
// One goroutine at a time uses an accumulator. It must not use the cache. A panic fails the query.
type Accumulator interface {
	// Add counts one row, of which no argument is NULL. It must not keep args, and
	// should clone any text that it keeps. An error fails the query.
	Add(args []tuple.Value) error
	// Merge counts the rows of another accumulator of the same aggregate. It must
	// neither change that nor share memory with it.
	Merge(other Accumulator)
	// Result returns a value of the aggregate's result type, or NULL. More rows may follow.
	Result() (tuple.Value, error)
	// Bytes returns about how much memory it holds, which counts towards
	// [Options.QueryBytes]. It is called after each row, so it should be cheap.
	Bytes() int64
}

// planningOptions returns the settings of the planner, with the embedder's functions and aggregates as it takes them.
func planningOptions(options *Options) (cql.Options, error) {
	planning := cql.Options{Location: options.Location, MaxBytes: options.QueryBytes}
	for _, f := range options.Functions {
		s := signature{strings.ToLower(f.Name), slices.Clone(f.Params), f.Result}
		repeated := slices.ContainsFunc(planning.Functions, func(other *function.Scalar) bool {
			return other.Name == s.name && slices.Equal(other.Params, s.params)
		})
		if err := s.check(f.Call != nil, repeated); err != nil {
			return planning, fmt.Errorf("function %q: %w", f.Name, err)
		}
		scalar := function.Pure(s.name, s.result, func(args []tuple.Value) (_ tuple.Value, err error) {
			defer s.recoverInto(&err)
			return s.checkResult(f.Call(args))
		}, s.params...)
		scalar.Volatile = f.Volatile
		planning.Functions = append(planning.Functions, scalar)
	}
	for _, a := range options.Aggregates {
		s := &signature{strings.ToLower(a.Name), slices.Clone(a.Params), a.Result}
		repeated := slices.ContainsFunc(planning.Aggregates, func(other aggregate.Func) bool { return other.Name == s.name }) ||
			slices.ContainsFunc(planning.Functions, func(other *function.Scalar) bool { return other.Name == s.name })
		if err := s.check(a.New != nil, repeated); err != nil {
			return planning, fmt.Errorf("aggregate %q: %w", a.Name, err)
		}
		states := aggregate.Summaries(func() *accumulator { return s.newAccumulator(a.New) })
		planning.Aggregates = append(planning.Aggregates, aggregate.Func{Name: s.name, Bind: func(args []aggregate.Arg) (aggregate.Bound, error) {
			return aggregate.Bound{Params: s.params, Result: s.result, New: states}, s.checkArgs(args)
		}})
	}
	return planning, nil
}

// A signature is what an embedder's function or aggregate has declared.
type signature struct {
	name   string
	params []tuple.Type
	result tuple.Type
}

func (s *signature) check(hasCode, repeated bool) error {
	invalid := func(t tuple.Type) bool { return t == tuple.Null || t > tuple.String }
	switch {
	case !syntax.IsFunctionName(s.name):
		return errors.New("CQL cannot call a function of this name")
	case repeated:
		return errors.New("it is defined twice")
	case invalid(s.result) || slices.ContainsFunc(s.params, invalid):
		return errors.New("its result and each parameter need a type")
	case !hasCode:
		return errors.New("it has no code to call")
	default:
		return nil
	}
}

// checkArgs checks the arguments of an aggregate. An integer may stand for a real.
func (s *signature) checkArgs(args []aggregate.Arg) error {
	if len(args) != len(s.params) {
		return fmt.Errorf("takes %s, not %d", diag.Count(len(s.params), "argument"), len(args))
	}
	for i, arg := range args {
		if want := s.params[i]; arg.Type != want && arg.Type != tuple.Null && (arg.Type != tuple.Int || want != tuple.Real) {
			return fmt.Errorf("takes the type %s as argument %d, not %s", want, i+1, arg.Type)
		}
	}
	return nil
}

// checkResult keeps a result of the wrong type from the engine, which would misread its bits.
func (s *signature) checkResult(v tuple.Value, err error) (tuple.Value, error) {
	if err == nil && !v.IsNull() && v.Type() != s.result {
		err = fmt.Errorf("%s returned the type %s, but declares %s", s.name, v.Type(), s.result)
	}
	return v, err
}

// recoverInto, when deferred, turns a panic into an error. Otherwise any client's query could end the program.
func (s *signature) recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s panicked: %v", s.name, cause)
	}
}

// An accumulator wraps an embedder's. If a method that returns no error panics, the next one that does reports it.
type accumulator struct {
	state     Accumulator
	signature *signature
	broken    error
}

func (s *signature) newAccumulator(newState func() Accumulator) (a *accumulator) {
	a = &accumulator{signature: s}
	defer s.recoverInto(&a.broken)
	a.state = newState()
	return a
}

func (a *accumulator) Add(args []tuple.Value) (err error) {
	if a.broken != nil {
		return a.broken
	}
	defer a.signature.recoverInto(&err)
	return a.state.Add(args)
}

func (a *accumulator) Merge(other *accumulator) {
	a.broken = cmp.Or(a.broken, other.broken)
	if a.broken == nil {
		defer a.signature.recoverInto(&a.broken)
		a.state.Merge(other.state)
	}
}

func (a *accumulator) Result() (_ tuple.Value, err error) {
	if a.broken != nil {
		return tuple.Value{}, a.broken
	}
	defer a.signature.recoverInto(&err)
	return a.signature.checkResult(a.state.Result())
}

func (a *accumulator) Bytes() int64 {
	if a.broken != nil {
		return 0
	}
	defer a.signature.recoverInto(&a.broken)
	return a.state.Bytes()
}
