package function

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/hwcache/hwcache/tuple"
)

func samples() []*Scalar {
	byRow := &Scalar{
		Name: "sample", Params: []tuple.Type{tuple.Real}, Result: tuple.Bool, Volatile: true, Check: checkFraction,
		New: func(*Env) Func {
			draws := rand.NewPCG(1, 2) // a fixed seed, so that a replay can be repeated
			return func(args []tuple.Value) (tuple.Value, error) { return chosen(args[0], draws.Uint64()) }
		},
	}
	byKey := variadic(Pure("sample", tuple.Bool, func(args []tuple.Value) (tuple.Value, error) {
		// Mixing again makes the choice independent of the hash that approx_count_distinct uses for the same key.
		return chosen(args[0], mix(Fingerprint(args[1:])))
	}, tuple.Real, Any))
	byKey.Check = checkFraction
	return []*Scalar{byRow, byKey}
}

func checkFraction(position int, arg tuple.Value) error {
	if position > 0 || 0 <= arg.Real() && arg.Real() <= 1 {
		return nil
	}
	return fmt.Errorf("a sample is a fraction from 0 to 1, not %s", arg)
}

func chosen(fraction tuple.Value, draw uint64) (tuple.Value, error) {
	return tuple.BoolValue(float64(draw>>11) < fraction.Real()*(1<<53)), checkFraction(0, fraction)
}

// Fingerprint hashes values uniformly, with the same result in every run on every
// machine. It does not resist deliberately chosen inputs.
func Fingerprint(values []tuple.Value) (hash uint64) {
	for _, v := range values {
		bits := v.Bits()
		switch {
		case v.Type() == tuple.String:
			const fnvOffset, fnvPrime = 0xcbf29ce484222325, 0x100000001b3
			bits = fnvOffset
			for _, c := range []byte(v.Text()) {
				bits = (bits ^ uint64(c)) * fnvPrime
			}
		case v.Type() == tuple.Real && v.Real() == 0:
			bits = 0
		case v.Type() == tuple.Real && math.IsNaN(v.Real()):
			bits = math.MaxUint64
		}
		hash = mix(hash ^ bits)
	}
	return hash
}

// mix is one step of the SplitMix64 generator: each bit of x affects each bit of the result.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
