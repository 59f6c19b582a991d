package cache_test

import (
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
)

func TestFiveRunawayEventsSuspendASavedAutomaton(t *testing.T) {
	for name, loop := range map[string]string{
		"turns":  "while (true) { }",
		"output": "while (true) send(1);",
		"memory": "sequence q = Sequence(); while (true) append(q, 1);",
	} {
		t.Run(name, func(t *testing.T) {
			b := open(t, cache.Options{AutomatonBytes: 4 << 20}, streamS)
			b.register(cache.AutomatonSpec{Name: "a", Save: true, Source: "subscribe s to S; behavior { " + loop + " }"})
			overrun := func(events int, suspended bool) {
				t.Helper()
				b.insert("S", numbers(0, events))
				b.drain()
				if got := b.automaton("a"); got.Suspended != suspended || got.Stopped != suspended {
					t.Fatalf("got %+v", got)
				}
			}
			overrun(4, false)
			b.wait(2*time.Minute + time.Second)
			overrun(4, false)
			b.wait(2*time.Minute - time.Second)
			overrun(1, true)
		})
	}
}

func TestAReplaySuspendsNothing(t *testing.T) {
	b := open(t, cache.Options{Replay: true, AutomatonBytes: 1 << 20}, streamS)
	b.register(cache.AutomatonSpec{Name: "a", Save: true, Source: "subscribe s to S; behavior { while (true) send(1); }"})
	b.insert("S", numbers(0, 6))
	if got := b.automaton("a"); got.Stopped || got.Faults != 6 {
		t.Errorf("got %+v", got)
	}
}
