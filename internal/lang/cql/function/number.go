package function

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/tuple"
)

func numbers() []*Scalar {
	const integer, real = tuple.Int, tuple.Real
	list := []*Scalar{
		operator(onIntegers("&", func(a, b int64) int64 { return a & b })),
		operator(onIntegers("|", func(a, b int64) int64 { return a | b })),
		operator(onIntegers("<<", shiftLeft)),
		operator(onIntegers(">>", func(a, b int64) int64 { return shiftLeft(a, -max(b, -64)) })),
		onIntegers("xor", func(a, b int64) int64 { return a ^ b }),
		Pure("~", integer, func(args []tuple.Value) (tuple.Value, error) { return tuple.IntValue(^args[0].Int()), nil }, integer),
		Pure("-", integer, negate, integer),
		onReal("-", func(x float64) float64 { return -x }),
		Pure("abs", integer, absolute, integer),
		onReal("abs", math.Abs),
		Pure("sign", integer, sign, real),
		Pure("round", real, round, real, integer),
		onReal("sqrt", math.Sqrt),
		onReal("exp", math.Exp),
		onReal("ln", math.Log),
		onReal("log2", math.Log2),
		onReal("log10", log10),
		onReal("log", log10),
		Pure("log", real, logarithm, real, real),
		onReal("sin", math.Sin), onReal("cos", math.Cos), onReal("tan", math.Tan),
		onReal("asin", math.Asin), onReal("acos", math.Acos), onReal("atan", math.Atan),
		Pure("atan2", real, func(a []tuple.Value) (tuple.Value, error) {
			return tuple.RealValue(math.Atan2(a[0].Real(), a[1].Real())), nil
		}, real, real),
		onReal("degrees", func(x float64) float64 { return x * 180 / math.Pi }),
		onReal("radians", func(x float64) float64 { return x * math.Pi / 180 }),
		Pure("pi", real, func([]tuple.Value) (tuple.Value, error) { return tuple.RealValue(math.Pi), nil }),
		{Name: "random", Result: real, Volatile: true, New: func(*Env) Func {
			return func([]tuple.Value) (tuple.Value, error) { return tuple.RealValue(rand.Float64()), nil }
		}},
		Pure("pow", real, power, real, real),
		Pure("power", real, power, real, real),
	}
	for _, whole := range []*Scalar{
		onReal("round", math.Round), onReal("trunc", math.Trunc),
		onReal("floor", math.Floor), onReal("ceil", math.Ceil), onReal("ceiling", math.Ceil),
	} {
		list = append(list, Pure(whole.Name, integer, identity, integer), whole)
	}
	return list
}

func onIntegers(name string, f func(a, b int64) int64) *Scalar {
	return neverFails(Pure(name, tuple.Int, func(args []tuple.Value) (tuple.Value, error) {
		return tuple.IntValue(f(args[0].Int(), args[1].Int())), nil
	}, tuple.Int, tuple.Int))
}

func onReal(name string, f func(float64) float64) *Scalar {
	return neverFails(Pure(name, tuple.Real, func(args []tuple.Value) (tuple.Value, error) {
		return tuple.RealValue(f(args[0].Real())), nil
	}, tuple.Real))
}

func identity(args []tuple.Value) (tuple.Value, error) { return args[0], nil }

// shiftLeft shifts right when the count is negative.
func shiftLeft(n, count int64) int64 {
	if count < 0 {
		return n >> -max(count, -64)
	}
	return n << count
}

func negate(args []tuple.Value) (tuple.Value, error) {
	if args[0].Int() == math.MinInt64 {
		return tuple.Value{}, builtin.ErrOverflow
	}
	return tuple.IntValue(-args[0].Int()), nil
}

func absolute(args []tuple.Value) (tuple.Value, error) {
	if args[0].Int() < 0 {
		return negate(args)
	}
	return args[0], nil
}

func sign(args []tuple.Value) (tuple.Value, error) {
	if math.IsNaN(args[0].Real()) {
		return tuple.Value{}, nil
	}
	return tuple.IntValue(int64(cmp.Compare(args[0].Real(), 0))), nil
}

// logarithm takes the base first.
func logarithm(args []tuple.Value) (tuple.Value, error) {
	base, x := args[0].Real(), args[1].Real()
	if base == 10 {
		return tuple.RealValue(log10(x)), nil
	}
	y := math.Log2(x) / math.Log2(base)
	if whole := math.Round(y); math.Abs(y-whole) < 1e-9 && math.Pow(base, whole) == x {
		y = whole
	}
	return tuple.RealValue(y), nil
}

// log10 is exact at a power of ten, where math.Log10 may fall short and so lose one in floor(log10(x)).
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(y-whole) < 1e-9 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func power(args []tuple.Value) (tuple.Value, error) {
	return tuple.RealValue(math.Pow(args[0].Real(), args[1].Real())), nil
}

func round(args []tuple.Value) (tuple.Value, error) {
	const maxDigits = 300
	x, digits := args[0].Real(), args[1].Int()
	if digits < -maxDigits || digits > maxDigits {
		return tuple.Value{}, fmt.Errorf("this rounds to %d digits, and the limit is %d", digits, maxDigits)
	}
	if digits < 0 {
		unit := math.Pow10(int(-digits))
		return tuple.RealValue(math.Round(x/unit) * unit), nil
	}
	scale := math.Pow10(int(digits))
	scaled := float64(x * scale)
	if math.Abs(scaled) >= 1<<52 {
		return args[0], nil // x has no digits that far down
	}
	whole := math.Round(scaled)
	// The multiplication may have rounded up to exactly a half, when x is really just below it.
	if math.Abs(whole-scaled) == 0.5 && math.FMA(x, scale, -scaled)*x < 0 {
		whole = math.Trunc(scaled)
	}
	return tuple.RealValue(whole / scale), nil
}
