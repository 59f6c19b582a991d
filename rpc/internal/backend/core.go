// Package backend is what all of the server's protocols share, so that they behave alike:
// tokens and TLS ([Gate], [Sessions]), quotas ([Access]), the admission of statements ([Core.AdmitOnce],
// [Core.AdmitContinuous]), the list of clients ([Roster]), where a subscription starts
// ([Core.Follow]), how an error looks to a client ([Message]), and shutdown.
//
// Start at [Core]. Everything is safe for concurrent use, unless it says otherwise.
package backend

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Core is the part of a server that does not depend on a protocol.
type Core struct {
	Cache    *cache.Cache
	Gate     *Gate
	Sessions *Sessions
	Access   *Access
	Clients  *Roster
	Idle     IdleCursors
	Sources  atomic.Pointer[func() []clients.SourceStatus] // nil if there are none
	Life     context.Context                               // ends at Close, with the cause ErrShutdown

	parsing chan struct{} // a lock, held while a reader's long statement is parsed
	end     context.CancelCauseFunc
	mu      sync.Mutex // orders Enter before Close's wait
	running sync.WaitGroup
}

// NewCore returns an open core.
func NewCore(c *cache.Cache, policy Policy) *Core {
	gate := NewGate(policy, c.Logger())
	core := &Core{Cache: c, Gate: gate, Sessions: OpenSessions(gate, policy.SessionFile, c.Logger()), Access: new(Access), Clients: newRoster(c), parsing: make(chan struct{}, 1)}
	core.Life, core.end = context.WithCancelCause(context.Background())
	return core
}

// Enter reports whether the core is open, and if so makes Close wait for Leave.
func (c *Core) Enter() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Life.Err() != nil {
		return false
	}
	c.running.Add(1)
	return true
}

// Leave undoes Enter.
func (c *Core) Leave() { c.running.Done() }

// Go starts a goroutine that Close waits for. The caller must be one that Close waits for.
func (c *Core) Go(work func()) { c.running.Go(work) }

// Close ends Life, and waits for the listeners and their connections to finish.
func (c *Core) Close() {
	c.mu.Lock()
	c.end(ErrShutdown)
	c.mu.Unlock()
	c.running.Wait()
}

// Status returns the cache's status, with the clients added.
func (c *Core) Status() clients.Status {
	all := StatusOf(c.Cache.Status())
	all.Connections, all.CutOffs = c.Clients.status()
	all.Sources = c.SourceStatuses()
	return all
}

// SourceStatuses describes the server's sources.
func (c *Core) SourceStatuses() []clients.SourceStatus {
	if describe := c.Sources.Load(); describe != nil {
		return (*describe)()
	}
	return nil
}

// Table returns the definition of a table, or an error that suggests a name.
func (c *Core) Table(name string) (tuple.Table, error) {
	table, ok := c.Cache.Table(name)
	if !ok {
		return table, wire.Errorf(wire.CodeNotFound, "there is no table %.100q%s", name, diag.Suggest(name, c.Cache.TableNames()))
	}
	return table, nil
}
