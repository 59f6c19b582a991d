package aggregate

import (
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// Filtered returns an aggregate that takes one more argument, and gives inner only the rows for which that is true.
// It is for an aggregate that sees NULLs: any other can be given NULL in place of an unwanted row.
func Filtered(inner Bound) Bound {
	bound := inner
	bound.Params = append(slices.Clone(inner.Params), tuple.Bool)
	bound.New = func() States { return filtered{inner.New()} }
	return bound
}

type filtered struct{ States }

func (f filtered) Add(i int, args []tuple.Value) error {
	last := len(args) - 1
	if !args[last].Bool() {
		return nil
	}
	return f.States.Add(i, args[:last])
}

func (f filtered) Merge(i int, from States, j int) { f.States.Merge(i, from.(filtered).States, j) }
