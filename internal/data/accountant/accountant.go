// Package accountant keeps the sum of a cache's memory within one bound.
//
// [New] makes a [Budget], which is the part of the bound that live data may take. The rest is for
// Go's runtime, for SQLite, and for garbage that has yet to be collected. Each table, automaton and
// query has an [Account], which it asks before it grows. The rings of streams ask nobody: they have
// whatever the accounts leave, and shrink when one grows.
//
// As the budget runs out, rings shrink first. Then large automata and queries are refused, then
// large tables, and last whatever is small. An essential account is never refused.
//
// Everything is safe for concurrent use. A holder remembers how far it may grow, and so comes here seldom.
package accountant

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hwcache/hwcache/internal/data/units"
)

// ErrShort matches the error of a request that the budget has no room for.
var ErrShort = errors.New("memory is short")

// A Kind says what an account is for.
type Kind int

// The kinds.
const (
	Tables Kind = iota
	Automata
	Queries
	kinds
)

// Usage says where a budget has gone, in bytes.
type Usage struct {
	Accounts [kinds]int64
	Rings    int64
	Pinned   int64 // rows that have left their tables, and that running queries still read
	Other    int64 // what the heap was found to hold besides: see [Budget.Govern]
	Refused  int64 // counts the requests that were refused
}

// firm returns what cannot be freed by shrinking the rings.
func (u *Usage) firm() int64 {
	return u.Accounts[Tables] + u.Accounts[Automata] + u.Accounts[Queries] + u.Pinned + u.Other
}

// A Budget is the memory that one cache shares out.
type Budget struct {
	bound, size int64
	shrink      func()

	mu    sync.Mutex // No other lock is taken while it is held.
	usage Usage
	freed chan struct{} // closed when memory is next given back; nil if nobody waits for that
	heap  heapWatch
}

// New returns the budget for a bound of at least [MinBound]. shrink must fit the pins to [Budget.PinRoom],
// and the rings to [Budget.RingRoom]. It is called by whoever makes an account grow, with their locks held.
func New(bound int64, shrink func()) *Budget {
	return &Budget{bound: bound, size: SizeFor(bound), shrink: shrink}
}

// Size returns how much the budget shares out.
func (b *Budget) Size() int64 { return b.size }

// Usage returns where the budget has gone.
func (b *Budget) Usage() Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.usage
}

// RingRoom records what the rings hold and what queries pin, and returns how much the rings may hold.
func (b *Budget) RingRoom(rings, pinned int64) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	if pinned < b.usage.Pinned {
		b.wakeWaiters()
	}
	b.usage.Rings, b.usage.Pinned = rings, pinned
	b.heap.noteCounted(&b.usage)
	return b.ringRoom()
}

// PinRoom returns how much queries may pin: all that is free, and a fixed share in any case.
func (b *Budget) PinRoom() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return max(b.size-b.usage.firm()-b.usage.Rings+b.usage.Pinned, b.eighths(pinEighths))
}

func (b *Budget) ringRoom() int64 { return max(b.size-b.usage.firm(), b.eighths(ringEighths)) }

// excessPinned returns what queries pin beyond their share. They lose it when another needs it.
func (b *Budget) excessPinned() int64 { return max(b.usage.Pinned-b.eighths(pinEighths), 0) }

func (b *Budget) eighths(n int64) int64 { return b.size / 8 * n }

func (b *Budget) wakeWaiters() {
	if b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}

// unlockAndShrink releases the lock, and then makes the rings and the pins give way if they must.
func (b *Budget) unlockAndShrink() {
	b.heap.noteCounted(&b.usage)
	crowded := b.usage.Rings > b.ringRoom() || b.excessPinned() > 0 && b.usage.firm()+b.usage.Rings > b.size
	b.mu.Unlock()
	if crowded {
		b.shrink()
	}
}

// An Account is what one table, automaton or query has of a budget. With no Budget, it refuses nothing.
type Account struct {
	Budget *Budget
	Kind   Kind

	essential atomic.Bool
	granted   int64 // guarded by the budget's lock, as is closed
	closed    bool
}

// MakeEssential has the account served whatever the others hold.
func (a *Account) MakeEssential() { a.essential.Store(true) }

// Essential reports whether MakeEssential has been called.
func (a *Account) Essential() bool { return a.essential.Load() }

// Resize asks for the account to hold some bytes, which may be fewer than before. It returns
// how many it may hold before it must ask again. On an error it holds what it did.
func (a *Account) Resize(bytes int64) (granted int64, err error) {
	return a.resize(bytes, a.Essential())
}

// Force is Resize for memory that is in use already, and so cannot be refused.
func (a *Account) Force(bytes int64) (granted int64) {
	granted, _ = a.resize(bytes, true)
	return granted
}

func (a *Account) resize(bytes int64, force bool) (int64, error) {
	granted := bytes + min(bytes/16+minGrantStep, maxGrantStep)
	b := a.Budget
	if b == nil {
		return granted, nil
	}
	b.mu.Lock()
	if bytes <= a.granted {
		defer b.mu.Unlock()
		a.set(min(granted, a.granted))
		return a.granted, nil
	}
	if !force && !a.fits(granted) {
		defer b.mu.Unlock()
		return a.granted, b.refuse(bytes)
	}
	a.set(granted)
	b.unlockAndShrink()
	return granted, nil
}

// Try takes some bytes for an account that holds nothing, if they are free. It reports whether it has.
func (a *Account) Try(bytes int64) bool { return a.tryOrWatch(bytes) == nil }

// Await is like Try, but waits for the bytes until ctx ends. If that is at a deadline, the error is the refusal.
func (a *Account) Await(ctx context.Context, bytes int64) error {
	for freed := a.tryOrWatch(bytes); freed != nil; freed = a.tryOrWatch(bytes) {
		select {
		case <-freed:
		case <-ctx.Done():
			if err := context.Cause(ctx); !errors.Is(err, context.DeadlineExceeded) {
				return err
			}
			a.Budget.mu.Lock()
			defer a.Budget.mu.Unlock()
			return a.Budget.refuse(bytes)
		}
	}
	return nil
}

// tryOrWatch returns nil if it has taken the bytes, and otherwise a channel that is closed when it is worth trying again.
func (a *Account) tryOrWatch(bytes int64) <-chan struct{} {
	b := a.Budget
	if b == nil {
		return nil
	}
	b.mu.Lock()
	if a.sumWith(bytes) <= b.eighths(8-ringEighths) {
		a.set(bytes)
		b.unlockAndShrink()
		return nil
	}
	defer b.mu.Unlock()
	if b.freed == nil {
		b.freed = make(chan struct{})
	}
	b.refreshHeap()
	return b.freed
}

// Close gives back all that the account holds, for good.
func (a *Account) Close() {
	if b := a.Budget; b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		a.set(0)
		a.closed = true
	}
}

// The methods below need the budget's lock.

// sumWith returns how full the budget would be if the account held some bytes, and all gave way that can.
func (a *Account) sumWith(bytes int64) int64 {
	return a.Budget.usage.firm() - a.Budget.excessPinned() + bytes - a.granted
}

func (a *Account) fits(bytes int64) bool {
	b, sum := a.Budget, a.sumWith(bytes)
	switch {
	case bytes <= max(b.size/smallDivisor, minSmallBytes):
		return sum-b.usage.Other <= b.size // A burst of garbage can pass for Other, and must not refuse everyday work.
	case b.usage.Accounts[a.Kind]+bytes-a.granted > b.eighths(kindEighths):
		return false
	case a.Kind == Tables:
		return sum <= b.eighths(8-ringEighths)
	default:
		return sum <= b.eighths(largeEighths)
	}
}

func (a *Account) set(bytes int64) {
	if a.closed {
		return
	}
	if bytes < a.granted {
		a.Budget.wakeWaiters()
	}
	a.Budget.usage.Accounts[a.Kind] += bytes - a.granted
	a.granted = bytes
}

func (b *Budget) refuse(bytes int64) error {
	b.usage.Refused++
	b.refreshHeap()
	u, size := &b.usage, units.FormatSize
	return fmt.Errorf("%w: this needs %s; a memory limit of %s has %s for data, of which tables hold %s, automata %s, queries %s and clients and backlogs %s",
		ErrShort, size(bytes), size(b.bound), size(b.size), size(u.Accounts[Tables]), size(u.Accounts[Automata]), size(u.Accounts[Queries]+u.Pinned), size(u.Other))
}

// A Pin is rows that a query reads, and that their table may let go of meanwhile.
type Pin struct {
	Released *atomic.Int64 // counts the bytes that the table has ever let go of; nil if there are no rows
	From, To int64         // The rows go while that count runs from From to To.
}
