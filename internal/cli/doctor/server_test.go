package doctor

import (
	"slices"
	"testing"

	"github.com/hwcache/hwcache/clients"
)

func TestTwoSecondsBehind(t *testing.T) {
	const perSecond = 5000
	for _, c := range []struct {
		worker clients.WorkerStatus
		want   Verdict
	}{
		{clients.WorkerStatus{Rate: perSecond, Lag: 2*perSecond - 1}, OK},
		{clients.WorkerStatus{Rate: perSecond, Lag: 2 * perSecond}, Problem},
	} {
		var got []Verdict
		e := &examination{report: func(f Finding) { got = append(got, f.Verdict) }}
		e.status.Automata = []clients.WorkerStatus{c.worker}
		e.checkWorkers()
		if !slices.Equal(got, []Verdict{c.want}) {
			t.Errorf("%d events behind: got %v, want %v", c.worker.Lag, got, c.want)
		}
	}
}
