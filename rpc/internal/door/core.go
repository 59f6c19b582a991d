// Package door is what the doors onto a cache share, so that they cannot differ in it:
// who may do what ([Access]), who is connected ([Roster]), where a subscription starts
// ([Core.Follow]), how an error looks to a client ([Message]), and when all of it stops.
//
// Start at [Core]. Everything is safe for concurrent use, unless it says otherwise.
package door

import (
	"context"
	"sync"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/status"
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

// A Core is a server without its doors.
type Core struct {
	Cache   *cache.Cache
	Access  *Access
	Clients *Roster
	Life    context.Context // ends at Close, with the cause ErrShutdown

	parsing chan struct{} // a lock, held while a reader's long statement is parsed
	end     context.CancelCauseFunc
	mu      sync.Mutex // orders Enter before Close's wait
	running sync.WaitGroup
}

// NewCore returns an open core.
func NewCore(c *cache.Cache, access *Access) *Core {
	core := &Core{Cache: c, Access: access, Clients: newRoster(c), parsing: make(chan struct{}, 1)}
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

// Close ends Life, and waits for the doors.
func (c *Core) Close() {
	c.mu.Lock()
	c.end(ErrShutdown)
	c.mu.Unlock()
	c.running.Wait()
}

// Status is the cache's, with the clients.
func (c *Core) Status() clients.Status {
	all := status.Of(c.Cache.Status())
	all.Connections, all.CutOffs = c.Clients.status()
	return all
}

// Table returns the definition of a table, or an error that suggests a name.
func (c *Core) Table(name string) (tuple.Table, error) {
	table, ok := c.Cache.Table(name)
	if !ok {
		return table, wire.Errorf(wire.CodeNotFound, "there is no table %.100q%s", name, diag.Suggest(name, c.Cache.TableNames()))
	}
	return table, nil
}

// Prepare parses a statement, and confines it if the role's queries have limits of their own.
func (c *Core) Prepare(role Role, cql string) (*cache.Statement, error) {
	if role < Admin && len(cql) > longStatement { // parsing takes far more memory than the text, and no quota counts it
		select {
		case c.parsing <- struct{}{}:
			defer func() { <-c.parsing }()
		case <-c.Life.Done():
			return nil, ErrShutdown
		}
	}
	statement, err := c.Cache.Prepare(cql)
	if limit := role.Quota().QueryBytes; err == nil && limit > 0 {
		statement = statement.With(cache.StatementOptions{QueryBytes: limit, LagBytes: limit})
	}
	return statement, err
}
