package builtin

import (
	"errors"
	"math/bits"
)

// ErrOverflow reports a result that does not fit.
var ErrOverflow = errors.New("integer overflow: the result does not fit in 64 bits")

// AddExact returns a+b, and whether that fits.
func AddExact(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) }

// SubtractExact returns a-b, and whether that fits.
func SubtractExact(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) }

// MultiplyExact returns a*b, and whether that fits.
func MultiplyExact(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	signedHigh := int64(high) - (a>>63)&b - (b>>63)&a
	return int64(low), signedHigh == int64(low)>>63
}
