package backend

import (
	"context"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// guesses slows each address that shows wrong tokens. Every wrong one adds guessInterval to the address's
// debt, which time pays off. An address that owes more than freeGuesses of those waits before
// its token is looked at, right or wrong: if a right one skipped the wait, a guesser could skip it too.
type guesses struct {
	log *slog.Logger

	mu       sync.Mutex
	guessers map[netip.Addr]*guesser
	fullTill time.Time // until then, guessers are being forgotten for lack of room
	logLimit logLimit
}

type guesser struct {
	paidAt   time.Time // when its debt is zero
	wrong    int64
	loggedAt time.Time
	slowed   bool // as last logged
}

func newGuesses(log *slog.Logger) *guesses {
	return &guesses{log: log, guessers: map[netip.Addr]*guesser{}}
}

// attempt calls isRight when it is the address's turn, and returns ErrWrongToken if that fails.
func (g *guesses) attempt(ctx context.Context, address netip.Addr, isRight func() bool) error {
	g.mu.Lock()
	if wait := g.wait(address); wait > 0 {
		g.mu.Unlock()
		if wait > maxGuessWait {
			return wire.Errorf(wire.CodeQuota, "too many wrong tokens have come from this address: try again in %v", wait.Round(time.Second))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		g.mu.Lock()
	}
	if isRight() { // under the lock, so that parallel guesses cannot all be free
		g.mu.Unlock()
		return nil
	}
	attributes := g.charge(address)
	g.mu.Unlock()
	if attributes != nil {
		g.log.Warn("an address is showing wrong tokens", attributes...)
	}
	return ErrWrongToken
}

func (g *guesses) wait(address netip.Addr) time.Duration {
	if known := g.guessers[address]; known != nil {
		return time.Until(known.paidAt.Add(-(freeGuesses - 1) * guessInterval))
	}
	if time.Now().Before(g.fullTill) { // it may be one of those forgotten
		return guessInterval
	}
	return 0
}

// charge counts a wrong token, and returns the attributes of a line for the log if one is due.
func (g *guesses) charge(address netip.Addr) []any {
	now, known := time.Now(), g.guessers[address]
	if known == nil {
		g.makeRoom()
		known = new(guesser)
		g.guessers[address] = known
	}
	if known.paidAt.Before(now) {
		known.paidAt = now
	}
	known.paidAt, known.wrong = known.paidAt.Add(guessInterval), known.wrong+1
	slowed := g.wait(address) > 0
	if now.Sub(known.loggedAt) < guessLogInterval && (known.slowed || !slowed) {
		return nil
	}
	attributes := g.logLimit.admit("address", address.String(), "wrong", known.wrong, "slowed", slowed)
	if attributes != nil {
		known.loggedAt, known.slowed = now, slowed
	}
	return attributes
}

// makeRoom forgets the address that has guessed least of late, if the table is full.
func (g *guesses) makeRoom() {
	if len(g.guessers) < maxGuessers {
		return
	}
	var least netip.Addr
	var paidAt time.Time
	for address, known := range g.guessers {
		if paidAt.IsZero() || known.paidAt.Before(paidAt) {
			least, paidAt = address, known.paidAt
		}
	}
	delete(g.guessers, least)
	g.fullTill = paidAt.Add(guesserMemory)
}
