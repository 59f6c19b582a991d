package builtin

import (
	"math"
	"math/big"
	"testing"
)

func TestAgreesWithBigIntegers(t *testing.T) {
	edges := []int64{0, 1, 2, 3, 1 << 31, 1 << 32, 3037000499, 3037000500, 1 << 62, math.MaxInt64 - 1, math.MaxInt64}
	for _, n := range edges {
		edges = append(edges, -n, -n-1)
	}
	operations := map[string]struct {
		ours func(a, b int64) (int64, bool)
		big  func(result, a, b *big.Int) *big.Int
	}{"+": {AddExact, (*big.Int).Add}, "-": {SubtractExact, (*big.Int).Sub}, "*": {MultiplyExact, (*big.Int).Mul}}
	for symbol, op := range operations {
		for _, a := range edges {
			for _, b := range edges {
				want := op.big(new(big.Int), big.NewInt(a), big.NewInt(b))
				if got, fits := op.ours(a, b); fits != want.IsInt64() || fits && got != want.Int64() {
					t.Errorf("%d %s %d = %d, %t; want %v", a, symbol, b, got, fits, want)
				}
			}
		}
	}
}
