package aggregate

import (
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

// FuzzPartialResult feeds arbitrary bytes, as a partial result, to every aggregate that can be split.
func FuzzPartialResult(f *testing.F) {
	var combiners []Bound
	for _, function := range Standard() {
		for _, sample := range []tuple.Value{tuple.IntValue(7), tuple.RealValue(0.5), tuple.StringValue("x")} {
			args := []Arg{{Type: sample.Type()}}
			whole, err := function.Bind(args)
			if err != nil {
				whole, err = function.Bind(append(args, Arg{tuple.Int, tuple.IntValue(1)}))
			}
			if err != nil || whole.Ordered || whole.Params[0] != sample.Type() {
				continue
			}
			distinct, _ := Distinct(whole) // which is whole again, if that takes no DISTINCT
			for _, bound := range []Bound{whole, distinct} {
				partial, combining, err := Halves(bound)
				if err != nil {
					f.Fatalf("%s %v", function.Name, err)
				}
				states := partial.New()
				states.Grow(1)
				values := []tuple.Value{sample}
				if function.Name == "approx_count_distinct" && sample.Type() == tuple.Int {
					for n := range int64(maxExactHashes + 1) { // This is enough values to switch to a sketch.
						values = append(values, tuple.IntValue(n))
					}
				}
				for _, v := range values {
					if err := states.Add(0, []tuple.Value{v, tuple.BitsValue(whole.Params[len(whole.Params)-1], 0)}[:len(whole.Params)]); err != nil {
						f.Fatal(err)
					}
				}
				state, _ := states.Result(0)
				f.Add(state.Text())
				combiners = append(combiners, combining)
			}
		}
	}
	f.Fuzz(func(t *testing.T, state string) {
		for _, bound := range combiners {
			states, args := bound.New(), []tuple.Value{tuple.StringValue(state)}
			states.Grow(1)
			_ = states.Add(0, args) // This gives the second partial result something to merge into.
			if states.Add(0, args) != nil {
				continue
			}
			if v, err := states.Result(0); err == nil && !v.IsNull() && v.Type() != bound.Result {
				t.Errorf("the result is a %s, not a %s", v.Type(), bound.Result)
			}
		}
	})
}
