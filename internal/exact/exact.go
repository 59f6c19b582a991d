// Package exact is integer arithmetic that says when it overflows, as CQL's must.
package exact

import (
	"errors"
	"math/bits"
)

// ErrOverflow reports a result that does not fit.
var ErrOverflow = errors.New("integer overflow: the result does not fit in 64 bits")

// Add returns a+b, and whether that fits.
func Add(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) }

// Subtract returns a-b, and whether that fits.
func Subtract(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) }

// Multiply returns a*b, and whether that fits.
func Multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	signedHigh := int64(high) - (a>>63)&b - (b>>63)&a
	return int64(low), signedHigh == int64(low)>>63
}
