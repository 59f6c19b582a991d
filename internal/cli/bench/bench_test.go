package bench

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hwcache/hwcache/internal/data/output"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A run fails if its totals are wrong. Each benchmark runs twice, to show that it can be repeated.
func TestWorkloadsComeToTheRightTotals(t *testing.T) {
	temporary, err := os.MkdirTemp("", "") // The path must be short enough for a Unix socket.
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", temporary)
	for _, w := range Workloads() {
		if err := w.With(t.Context(), 20_000, func(run func() error) error { return errors.Join(run(), run()) }); err != nil {
			t.Errorf("%s: %v", w.Name, err)
		}
	}
	if err := os.Remove(temporary); err != nil {
		t.Errorf("files were left behind: %v", err)
	}
}

func TestSeriesGiveTheirFigures(t *testing.T) {
	least := map[string]int{"builtins": len(builtinCalls), "automata": 14, "arrivals": 2, "rows": 18}
	for _, m := range Measurements()[len(Workloads()):] {
		given := 0
		err := m.Take(t.Context(), time.Millisecond, func(r Result) {
			given++
			if r.Value < 0 || (r.At > 0) != (m.Axis != "") {
				t.Errorf("%s gave %+v", m.Name, r)
			}
		})
		if err != nil || given < least[m.Name] {
			t.Errorf("%s gave %d figures: %v", m.Name, given, err)
		}
	}
}

func TestAStatementThatFaultsHasNoFigure(t *testing.T) {
	if _, err := timeStatement(t.Context(), 0, "x = lookup(counts, host);"); err == nil {
		t.Error("the lookup of an absent key was timed")
	}
}

func TestMeasurementsStopWhenInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, m := range Measurements() {
		if err := m.Take(ctx, time.Hour, func(Result) {}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", m.Name, err)
		}
	}
}

func TestReport(t *testing.T) {
	for format, want := range map[output.Format]string{
		output.Table: `replay         1,230,000 packets/s  Packets

Delay (µs)
    automata         p50         p99
           1         2.5       1,000
       1,000         3.0        40.0
`,
		output.CSV: `measurement,case,axis,at,value,unit
replay,replay,,,1230000.0,packets/s
automata,p50,automata,1,2.5,µs
automata,p99,automata,1,1000.0,µs
automata,p50,automata,1000,3.0,µs
automata,p99,automata,1000,40.0,µs
`,
	} {
		var got strings.Builder
		r := NewReport(&got, format)
		err := errors.Join(
			r.Add(Measurement{Name: "replay", Title: "Packets"}, []Result{{"replay", 0, 1_234_567, "packets/s"}}),
			r.Add(Measurement{Name: "automata", Title: "Delay", Axis: "automata"},
				[]Result{{"p50", 1, 2.5, "µs"}, {"p99", 1, 999.9, "µs"}, {"p50", 1000, 3, "µs"}, {"p99", 1000, 40, "µs"}}))
		if err != nil || strings.ReplaceAll(got.String(), "\r", "") != want {
			t.Errorf("got %v and\n%s", err, &got)
		}
		if !strings.Contains(r.Verdict(), "1,230,000 packets a second (7,410 Mbit/s") {
			t.Errorf("the verdict is %q", r.Verdict())
		}
	}
}
