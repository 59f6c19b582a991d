package cache

import (
	"context"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/keyed"
)

// A statement that reads a persistent table and then writes it may take long in between. Locking the rows for
// that time would stop the saver, which locks all tables at once. So the statement reserves the table instead:
// anyone may still lock and read the rows, but other writers wait, and they hold nothing while they do.
//
// Clients queue for the table's turn. Automata write far more often, so they queue only when they find it reserved.

// takeTurn waits until no other client is writing to the table. Those that wait are served in order.
func (t *table) takeTurn(ctx context.Context) error { return t.acquire(ctx, t.turn) }

func (t *table) endTurn() { <-t.turn }

// setReserved returns the version of the rows. The caller has the table's turn.
func (t *table) setReserved(reserved bool) keyed.Version {
	t.rowsMu.Lock()
	defer t.rowsMu.Unlock()
	t.reserved = reserved
	return t.rows.Version()
}

// lockToWrite locks the set at a moment when no statement has reserved any of written, which are among it.
func (s lockSet) lockToWrite(ctx context.Context, written lockSet) error {
	s.lock()
	for {
		i := slices.IndexFunc(written, func(t *table) bool { return t.reserved })
		if i < 0 {
			return nil
		}
		s.unlock()
		if err := written[i].takeTurn(ctx); err != nil {
			return err
		}
		s.lock()
		written[i].endTurn()
	}
}

// acquire takes a lock that is a channel with room for one value, unless ctx ends or the cache closes while it waits.
func (c *core) acquire(ctx context.Context, lock chan<- struct{}) error {
	select {
	case lock <- struct{}{}: // This spares the slower select below.
		return nil
	default:
	}
	select {
	case lock <- struct{}{}:
		return nil
	case <-ctx.Done():
	case <-c.life.Done():
	}
	return c.interrupted(ctx)
}
