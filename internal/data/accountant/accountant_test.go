package accountant

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"
)

const mib = 1 << 20

// newBudget returns a budget of 64 MiB.
func newBudget() *Budget { return New(fixedBytes+128*mib, func() {}) }

// grow takes all that an account can get, and returns how much that is, to the nearest MiB.
func grow(a *Account) (mibs int64) {
	for bytes := int64(0); ; bytes += 1 << 10 {
		if granted, err := a.Resize(bytes); err != nil {
			return (granted + mib/2) / mib
		}
	}
}

func TestWhoIsRefusedFirst(t *testing.T) {
	b := newBudget()
	for _, step := range []struct {
		what string
		kind Kind
		want int64
	}{
		{"an automaton gets five eighths, to within a step", Automata, 39},
		{"a query gets what is left of six", Queries, 9},
		{"a table gets what is left of seven", Tables, 8},
		{"another query may still be small", Queries, 1},
	} {
		if got := grow(&Account{Budget: b, Kind: step.kind}); got != step.want {
			t.Errorf("%s: got %d MiB, want %d", step.what, got, step.want)
		}
	}
	essential := &Account{Budget: b, Kind: Automata}
	essential.MakeEssential()
	if _, err := essential.Resize(20 * mib); err != nil {
		t.Error(err)
	}
	if got := grow(&Account{Budget: b, Kind: Queries}); got != 0 {
		t.Errorf("a small query got %d MiB of a budget that is overdrawn", got)
	}
	if room, refused := b.RingRoom(0, 0), b.Usage().Refused; room != 8*mib || refused != 5 {
		t.Errorf("the rings have %d bytes, after %d refusals", room, refused)
	}
}

func TestAClosedAccountHoldsNothing(t *testing.T) {
	b := newBudget()
	a := &Account{Budget: b, Kind: Tables}
	a.Force(10 * mib)
	a.Close()
	a.Force(20 * mib)
	if usage := b.Usage(); usage != (Usage{}) {
		t.Errorf("%+v", usage)
	}
}

func TestAwait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget()
		hog, waiter := &Account{Budget: b, Kind: Tables}, &Account{Budget: b, Kind: Queries}
		hog.Force(60 * mib)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := waiter.Await(ctx, mib); !errors.Is(err, ErrShort) {
			t.Errorf("at the deadline: %v", err)
		}
		time.AfterFunc(time.Hour, hog.Close)
		if err := waiter.Await(t.Context(), mib); err != nil || b.Usage().Accounts != [kinds]int64{Queries: mib} {
			t.Errorf("once there is room: %v, with %+v", err, b.Usage())
		}
	})
}

func TestAGovernedProcessCountsItsWholeHeap(t *testing.T) {
	b, before := newBudget(), debug.SetMemoryLimit(-1)
	stop := b.Govern()
	if limit := debug.SetMemoryLimit(-1); limit != 134*mib+mib/2 {
		t.Errorf("Go's limit is %d", limit)
	}
	uncounted := make([]byte, 70*mib)
	for b.Usage().Other < 60*mib {
		runtime.GC()
	}
	a := &Account{Budget: b, Kind: Queries}
	if a.Try(mib) {
		t.Error("a full heap has room")
	}
	runtime.KeepAlive(uncounted)
	// Nothing allocates now, so only the waiting can bring on the collection that finds the room.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := a.Await(ctx, mib); err != nil {
		t.Error(err)
	}
	if stop(); debug.SetMemoryLimit(-1) != before {
		t.Error("Go's limit has not been restored")
	}
}
