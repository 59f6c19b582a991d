package expr

import (
	"errors"

	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// An Eval computes an expression from what is now in its compiler's frame.
type Eval func() (tuple.Value, error)

// A Compiler prepares the expressions of one run of a query for evaluation. They
// all share its frame, and so belong to one goroutine at a time.
type Compiler struct {
	function.Env
	Source diag.Source
	Frame  []tuple.Value

	// Subquery returns the function that runs a subquery, given the values of its Args.
	Subquery func(*Expr) function.Func
	// Plain makes expressions walk their trees instead of running as bytecode.
	Plain bool
	// BadRow, if set, decides what [Compiler.Skip] returns for the failure of one row.
	BadRow func(error) error
}

// Compile returns the function that evaluates e.
func (c *Compiler) Compile(e *Expr) Eval {
	switch value := c.place(e); {
	case value != nil:
		return func() (tuple.Value, error) { return *value, nil }
	case c.Plain:
		return c.tree(e).eval
	case e.Op.Compares() && c.place(e.Args[0]) != nil && c.place(e.Args[1]) != nil: // Entering the machine would take longer.
		op, x, y := e.Op, c.place(e.Args[0]), c.place(e.Args[1])
		return func() (tuple.Value, error) {
			if x.IsNull() || y.IsNull() {
				return tuple.Value{}, nil
			}
			return tuple.BoolValue(op.Holds(function.Compare(*x, *y))), nil
		}
	default:
		return c.newRoutine().compute(e)
	}
}

// place returns where the value of e is kept, or nil if it must be computed.
func (c *Compiler) place(e *Expr) *tuple.Value {
	switch e.Op {
	case Const:
		return &e.Value
	case Column, Param, Now:
		return &c.Frame[e.Slot]
	default:
		return nil
	}
}

// A Selection appends to selected the numbers of the rows in [from, to) that meet some conditions.
type Selection func(selected []int32, rows *tuple.Batch, from, to int) ([]int32, error)

// CompileSelection compiles conditions on the rows of one table, which the machine reads in place. In
// the conditions, slot is the row's time and the following slots are its columns.
func (c *Compiler) CompileSelection(conditions []*Expr, slot int) Selection {
	return c.newRoutine().selectRows(conditions, slot)
}

// CompileEach compiles every expression of a list.
func (c *Compiler) CompileEach(list []*Expr) []Eval {
	evals := make([]Eval, len(list))
	for i, e := range list {
		evals[i] = c.Compile(e)
	}
	return evals
}

// CompileAll returns a function that tests the conditions in order, and is true only if all are.
func (c *Compiler) CompileAll(conditions []*Expr) Eval { return c.Compile(all(conditions)) }

// all joins conditions with nested CASEs, because AND would keep evaluating after
// a NULL. The nesting is balanced to keep it shallow.
func all(conditions []*Expr) *Expr {
	switch half := len(conditions) / 2; len(conditions) {
	case 0:
		return Constant(diag.Pos{}, tuple.BoolValue(true))
	case 1:
		return conditions[0]
	default:
		args := []*Expr{all(conditions[:half]), all(conditions[half:]), Constant(diag.Pos{}, tuple.BoolValue(false))}
		return &Expr{Op: Case, Type: tuple.Bool, Nullable: true, Args: args}
	}
}

// Fill evaluates each expression into the same place of values.
func Fill(values []tuple.Value, evals []Eval) (err error) {
	for i, eval := range evals {
		if values[i], err = eval(); err != nil {
			break
		}
	}
	return err
}

// function returns what a Call or a Subquery runs.
func (c *Compiler) function(e *Expr) function.Func {
	if e.Op == Call {
		return e.Func.New(&c.Env)
	}
	run := c.Subquery(e)
	return func(args []tuple.Value) (tuple.Value, error) {
		v, err := run(args)
		return v, function.AsPassThrough(err)
	}
}

func (e *Expr) seesNulls() bool { return e.Op == Subquery || e.Func.SeesNulls }

// locate gives an error the position of e.
func (c *Compiler) locate(e *Expr, err error) error {
	if err == nil {
		return nil
	}
	if p, ok := errors.AsType[function.PassThrough](err); ok {
		return p.Err
	}
	return c.Fail(e.Pos, "%v", err)
}

// Listing returns the bytecode of an expression, for people to read.
func Listing(e *Expr) string {
	c := &Compiler{Subquery: func(*Expr) function.Func { return nil }}
	r := c.newRoutine()
	r.result(e)
	r.Emit(diag.Pos{}, bc.End)
	return r.Finish().Listing()
}
