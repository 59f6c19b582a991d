package cache_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"

	"github.com/hwcache/hwcache/cache"
)

// amplifier writes a mebibyte to S for each event.
const amplifier = `subscribe i to In1; string text; int doublings;
	initialization { text = 'x'; while (doublings < 20) { text = String(text, text); doublings += 1; } }
	behavior { publish('S', i.n, text); }`

const amplified = "create table In1 (n integer); create table S (n integer, s varchar default '')"

// startReplacing returns once there are two automata named x.
func (b *fixture) startReplacing(ctx context.Context, source string) <-chan error {
	replaced := make(chan error, 1)
	go func() {
		replaced <- second(b.Register(ctx, cache.AutomatonSpec{Name: "x", Save: true, Source: source}))
	}()
	for count := 0; count < 2 && len(replaced) == 0 && b.ctx.Err() == nil; runtime.Gosched() {
		count = 0
		for _, a := range b.Status().Automata {
			if a.Name == "x" {
				count++
			}
		}
	}
	return replaced
}

func TestAnAutomatonBeingReplacedWaitsForLaggards(t *testing.T) {
	b := open(t, cache.Options{}, amplified)
	release := b.stall()
	b.register(cache.AutomatonSpec{Name: "x", Save: true, Source: amplifier})
	for n := range 20 {
		b.insert("In1", numbers(n, 1))
	}
	const successor = "subscribe i to In1; behavior { publish('S', -i.n); }"

	// An attempt that is given up leaves the old one every event, also those that came meanwhile.
	ctx, cancel := context.WithCancel(b.ctx)
	replaced := b.startReplacing(ctx, successor)
	b.insert("In1", numbers(20, 1))
	cancel()
	if err := <-replaced; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}

	replaced = b.startReplacing(b.ctx, successor)
	b.insert("In1", numbers(21, 1))
	if lag := b.automaton("slow").Lag; lag > 6 {
		t.Errorf("%d mebibytes wait for the laggard", lag)
	}
	release()
	b.must(<-replaced)
	b.drain()
	b.expect("select count(*), sum(n), min(n) from S where n <> 0", "21 189 -21")
}

func TestAnAutomatonDoesNotWaitForWhatWaitsForItsSuccessor(t *testing.T) {
	for name, successor := range map[string]string{
		"itself":  "subscribe s to S; behavior { }",
		"a relay": "subscribe r to Relay; behavior { }",
	} {
		t.Run(name, func(t *testing.T) {
			b := open(t, cache.Options{}, amplified+"; create stream Relay as select istream(n, s) from S")
			release := b.stall()
			b.register(cache.AutomatonSpec{Name: "x", Save: true, Source: amplifier})
			b.insert("In1", numbers(0, 24))
			replaced := b.startReplacing(b.ctx, successor)
			release()
			mustReturn(t, func() { b.must(<-replaced) })
			b.drain()
			b.expect("select count(*) from Relay", "25")
		})
	}
}

func TestReplacingASavedAutomatonLosesNoEvent(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	spec := cache.AutomatonSpec{Name: "x", Save: true, Source: "subscribe s to S; behavior { send(s.n); }"}
	broken := cache.AutomatonSpec{Name: "x", Save: true, Source: "subscribe s to S; int z; initialization { z = 1 / z; } behavior { }"}
	b.register(spec)
	watch, err := b.Subscribe(b.ctx, "x", cache.SubscribeOptions{})
	b.must(err)
	const events = 20_000
	var writer sync.WaitGroup
	writer.Go(func() {
		for n := 0; n < events; n += 10 {
			if _, err := b.Insert(b.ctx, "S", numbers(n, 10)); err != nil {
				t.Error(err)
			}
		}
	})
	for range 30 {
		b.register(spec)
		_, err := b.Register(b.ctx, broken)
		wantError(t, err, "x.gapl:1:")
	}
	writer.Wait()
	for next := int64(0); next < events; {
		got, err := watch.Next(b.ctx)
		b.must(err)
		for _, send := range got.Sends {
			if send.Values[0].Int() != next {
				t.Fatalf("got event %v, want %d", send.Values, next)
			}
			next++
		}
	}
	b.must(b.Unregister(b.ctx, "x"))
	_, err = watch.Next(b.ctx)
	wantError(t, err, "has stopped")
}

func TestAReplacedAutomatonFinishesThePast(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that it is often replaced before its goroutine runs
	b := open(t, cache.Options{}, streamS)
	b.insert("S", numbers(0, 3))
	for range 20 {
		sends := new(journal)
		spec := cache.AutomatonSpec{Name: "x", Save: true, FromOldest: true, Source: "subscribe s to S; behavior { send(s.n); }", OnSend: sends.onSend}
		b.register(spec)
		spec.FromOldest = false
		b.register(spec)
		b.drain()
		sends.expect(t, "0; 1; 2")
	}
}
