package cache

import (
	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/cache/internal/view"
	"github.com/hwcache/hwcache/internal/data/accountant"
)

// Tables, automata and queries ask the accountant before they grow. This file fits the rest to what they
// leave: the rings, and the old rows that running queries keep.

// memory is what the parts of a cache share under [Options.Memory].
type memory struct {
	budget *accountant.Budget
	rings  *ring.Pool // guarded by the commit lock
	leases view.Leases
}

// MemoryStatus says where a cache's memory has gone, in bytes.
type MemoryStatus struct {
	Limit  int64 // [Options.Memory]
	Budget int64 // the part of that for data, which the next five share

	Streams, Tables, Automata, Queries int64
	Other                              int64 // what else the heap holds beyond the usual, under [Options.WholeProcess]

	Refused int64 // counts the times that a table, an automaton or a query was refused memory
}

// Budget lets a server charge what it holds for its clients to [Options.Memory]. Only this
// module can use the result, so it is not part of the stable API.
func (c *Cache) Budget() *accountant.Budget { return c.memory.budget }

func (c *core) shareMemory(bound int64) {
	c.memory.rings = ring.NewPool()
	c.memory.budget = accountant.New(bound, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.memory.fit()
	})
	c.memory.fit()
}

// fit shrinks the rings if memory is short, and stops the queries that keep too many old rows. The caller holds the commit lock.
func (m *memory) fit() {
	pinned := m.leases.Fit(m.budget.PinRoom())
	m.rings.Fit(m.budget.RingRoom(m.rings.Bytes(), pinned))
	m.budget.RingRoom(m.rings.Bytes(), pinned)
}

// status needs the commit lock.
func (m *memory) status(limit int64) MemoryStatus {
	usage := m.budget.Usage()
	return MemoryStatus{
		Limit: limit, Budget: m.budget.Size(), Streams: m.rings.Bytes(),
		Tables: usage.Accounts[accountant.Tables], Automata: usage.Accounts[accountant.Automata],
		Queries: usage.Accounts[accountant.Queries] + m.leases.Pinned(), Other: usage.Other, Refused: usage.Refused,
	}
}

// makeEssential has the program, and the persistent tables that it uses, served however short memory is.
func (p *program) makeEssential() {
	p.account.MakeEssential()
	for _, t := range newLockSet(p.uses) {
		t.rows.Account.MakeEssential()
	}
}
