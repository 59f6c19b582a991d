package exec

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// Calls adds rows to the states of some aggregate functions. It evaluates all the
// arguments of a row first, so that a row that fails is counted in none of them.
type Calls struct {
	c      *Context
	calls  []compiledCall
	evals  []expr.Eval
	values []tuple.Value // the arguments of every call, in turn

	// Calls often share their FILTER, so each different one is evaluated once for a row.
	conditions []*expr.Expr
	tests      []expr.Eval
	holds      []tuple.Value
}

type compiledCall struct {
	*plan.Call
	evals []expr.Eval
	args  []tuple.Value
}

// NewCalls compiles the arguments of some calls.
func (c *Context) NewCalls(calls []plan.Call) *Calls {
	k := &Calls{c: c}
	for _, arg := range plan.Arguments(calls) {
		k.evals = append(k.evals, k.compile(arg))
	}
	k.tests, k.holds = c.CompileEach(k.conditions), make([]tuple.Value, len(k.conditions))
	k.values = make([]tuple.Value, len(k.evals))
	from := 0
	for i := range calls {
		to := from + len(calls[i].Args)
		k.calls, from = append(k.calls, compiledCall{&calls[i], k.evals[from:to], k.values[from:to:to]}), to
	}
	return k
}

// isFiltered reports whether an argument has the form that FILTER gives it: CASE WHEN condition THEN value END.
func isFiltered(e *expr.Expr) bool {
	return e.Op == expr.Case && len(e.Args) == 3 && e.Args[2].Op == expr.Const && e.Args[2].Value.IsNull()
}

// compile takes apart an argument that is filtered.
func (k *Calls) compile(e *expr.Expr) expr.Eval {
	if k.c.Plain || !isFiltered(e) || e.Args[0].Volatile() {
		return k.c.Compile(e)
	}
	condition, value := slices.IndexFunc(k.conditions, func(other *expr.Expr) bool { return expr.Equal(other, e.Args[0]) }), k.c.Compile(e.Args[1])
	if condition < 0 {
		condition, k.conditions = len(k.conditions), append(k.conditions, e.Args[0])
	}
	return func() (tuple.Value, error) {
		if !k.holds[condition].Bool() {
			return tuple.Value{}, nil
		}
		return value()
	}
}

// NewStates returns empty states for each call.
func (k *Calls) NewStates() States {
	states := make(States, len(k.calls))
	for i, call := range k.calls {
		states[i] = call.New()
	}
	return states
}

// Evaluate computes the arguments of the row in the frame.
func (k *Calls) Evaluate() error {
	if err := expr.Fill(k.holds, k.tests); err != nil {
		return err
	}
	return expr.Fill(k.values, k.evals)
}

// Arguments returns the values that one call was last given by [Calls.Evaluate].
func (k *Calls) Arguments(call int) []tuple.Value { return k.calls[call].args }

// Add counts the row that was last evaluated in a cell of each of the states.
func (k *Calls) Add(states States, cell int) error {
	for call := range k.calls {
		if err := k.AddTo(call, states[call], cell); err != nil {
			return err
		}
	}
	return nil
}

// AddTo is [Calls.Add] for one call.
func (k *Calls) AddTo(number int, states aggregate.States, cell int) error {
	call := &k.calls[number]
	for i := 0; i < len(call.args) && !call.SeesNulls; i++ {
		if call.args[i].IsNull() {
			return nil
		}
	}
	if err := states.Add(cell, call.args); err != nil {
		return k.c.Skip(k.locate(number, err))
	}
	if len(call.args) == 0 {
		return nil
	}
	return k.c.Spend(int64(len(call.args[0].Text())))
}

// Result puts the value of a cell of one call's states in that call's slot.
func (k *Calls) Result(call int, states aggregate.States, cell int) (err error) {
	if k.c.Frame[k.calls[call].Slot], err = states.Result(cell); err != nil {
		return k.locate(call, err)
	}
	return nil
}

// Results is [Calls.Result] for every call.
func (k *Calls) Results(states States, cell int) error {
	for call := range k.calls {
		if err := k.Result(call, states[call], cell); err != nil {
			return err
		}
	}
	return nil
}

func (k *Calls) locate(call int, err error) error {
	return k.c.Fail(k.calls[call].Pos, "%s: %v", k.calls[call].Text, err)
}

// States has the states of each call of an aggregate.
type States []aggregate.States

// Grow adds empty cells until there are at least n.
func (s States) Grow(n int) {
	for _, states := range s {
		states.Grow(n)
	}
}

// Reset empties a cell.
func (s States) Reset(cell int) {
	for _, states := range s {
		states.Reset(cell)
	}
}

// Bytes returns the memory held.
func (s States) Bytes() (total int64) {
	for _, states := range s {
		total += states.Bytes()
	}
	return total
}
