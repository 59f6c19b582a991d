package doctor

import (
	"slices"
	"testing"
	"time"
)

func TestLimitsOfTotals(t *testing.T) {
	for _, c := range []struct {
		carried, counted int64
		want             Verdict
	}{
		{199_999, 0, Note},
		{200_000, 0, Problem},
		{200_000, 139_999, Problem},
		{200_000, 140_000, OK}, // 70%
		{200_001, 140_000, Problem},
	} {
		var got []Verdict
		e := &examination{report: func(f Finding) { got = append(got, f.Verdict) }}
		e.judgeTotals("lan0", c.carried, 3*time.Second, func(int64) (int64, error) { return c.counted, nil })
		if !slices.Equal(got, []Verdict{c.want}) {
			t.Errorf("%d of %d bytes: got %v, want %v", c.counted, c.carried, got, c.want)
		}
	}
}
