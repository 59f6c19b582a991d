package builtin

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// realFunc makes a builtin of a function from a real to a real.
func realFunc(f func(float64) float64) Func {
	return func(c *Call) (tuple.Value, error) { return tuple.RealValue(f(c.Real(0))), nil }
}

func power(c *Call) (tuple.Value, error) { return tuple.RealValue(math.Pow(c.Real(0), c.Real(1))), nil }
func floor(c *Call) (tuple.Value, error) { return wholeNumber(math.Floor(c.Real(0))) }
func round(c *Call) (tuple.Value, error) { return wholeNumber(math.Round(c.Real(0))) }

func wholeNumber(f float64) (tuple.Value, error) {
	if f >= -1<<63 && f < 1<<63 {
		return tuple.IntValue(int64(f)), nil
	}
	return tuple.Value{}, fmt.Errorf("%g does not fit an int", f)
}

func toInt(c *Call) (tuple.Value, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(c.ScanText(0)), 10, 64)
	switch {
	case err == nil:
		return tuple.IntValue(n), nil
	case c.Has(1):
		return tuple.IntValue(c.Int(1)), nil
	default:
		return tuple.Value{}, fmt.Errorf("%.60q is not an int", c.Text(0))
	}
}

// toReal takes only decimal numbers. Go would also read hex, and words such as "nan" and "infinity".
func toReal(c *Call) (tuple.Value, error) {
	text := strings.TrimSpace(c.ScanText(0))
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err == nil && strings.Trim(text, "0123456789+-.eE") == "":
		return tuple.RealValue(f), nil
	case c.Has(1):
		return tuple.RealValue(c.Real(1)), nil
	default:
		return tuple.Value{}, fmt.Errorf("%.60q is not a real", c.Text(0))
	}
}
