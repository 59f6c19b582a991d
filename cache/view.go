package cache

import (
	"cmp"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/cache/internal/view"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// This file freezes tables for queries to scan. Freezing shares a table's memory, and so holds up no writer.

// sources is the tables that a query reads.
type sources struct {
	stored []source
	status []statusTable
}

// A source is a stream or a persistent table that a query reads.
type source struct {
	*table
	name string        // as the plan spells it
	keys []tuple.Value // Unless it is nil, only the rows with these keys are needed.
}

func (c *catalog) resolveReads(reads []cql.Read) (s sources, err error) {
	for _, read := range reads {
		if status, ok := findStatusTable(read.Table.Name); ok {
			s.status = append(s.status, status)
			continue
		}
		t, err := c.resolve(read.Table)
		if err != nil {
			return s, err
		}
		s.stored = append(s.stored, source{t, read.Table.Name, read.Keys})
	}
	return s, nil
}

func (s sources) tables() []*table {
	tables := make([]*table, len(s.stored))
	for i, source := range s.stored {
		tables[i] = source.table
	}
	return tables
}

// View returns the rows that a snapshot query needs.
func (c *catalog) View(reads []cql.Read) (*view.View, error) {
	s, err := c.resolveReads(reads)
	if err != nil {
		return nil, err
	}
	return c.view(s), nil
}

// view freezes sources. No table may be locked.
func (c *catalog) view(s sources) *view.View {
	v := c.freeze(s.stored)
	c.addStatus(v, s.status)
	return v
}

func (c *catalog) addStatus(v *view.View, tables []statusTable) {
	if len(tables) == 0 {
		return
	}
	status := c.status()
	for _, t := range tables {
		v.Add(t.Name, t.freeze(&status))
	}
}

// freeze returns a view of sources as they all are now.
func (c *core) freeze(stored []source) *view.View {
	locks := make(lockSet, 0, 4)
	for _, s := range stored {
		locks = locks.with(s.table)
	}
	locks.lock()
	defer locks.unlock()

	c.mu.Lock()
	now := c.scheduler.Read()
	v := view.New(now.Now)
	times := make([]view.Times, 0, 4)
	for _, s := range stored {
		times = append(times, s.rowTimes(now))
		if !s.Persistent {
			v.Add(s.name, s.freezeStream(now))
		}
	}
	c.mu.Unlock()
	// This can take time in proportion to a table's size, so it is done without the commit lock.
	for i, s := range stored {
		if s.Persistent {
			v.Add(s.name, view.Freeze(s.rows, s.keys, times[i]))
		}
	}
	return v
}

// rowTimes needs the commit lock.
func (t *table) rowTimes(now schedule.Reading) view.Times {
	// If there has been no step, a row in the future is from the disk, and the clock was set back before the start.
	return view.Times{Horizon: max(now.Now, t.last), Stepped: cmp.Or(now.Step.To, t.started-1)}
}

// freezeStream needs the commit lock.
func (t *table) freezeStream(now schedule.Reading) *view.Stream {
	s := &view.Stream{Name: t.Name, Ring: t.ring.View(), PollLimit: t.scheduler.PollLimit(t.topic, now)}
	if t.archiver != nil {
		s.Archive = t.archiver
	}
	if !t.topic.HasEventTime() {
		s.SkippedFrom, s.SkippedTo, s.MaxCarried = now.Jump.From, now.Jump.To, maxCarriedHistory
	}
	if t.sorter != nil {
		s.Held, s.Warnings = t.sorter.held.View(), t.sorter.warnings()
	}
	if p := t.producer; p != nil {
		s.Warnings = p.warnings(t.Name)
	}
	return s
}

// freezeRows returns the rows of a persistent table that have some keys, or all its rows if keys is nil.
// The caller has locked the rows, and does not hold the commit lock.
func (t *table) freezeRows(keys []tuple.Value) *view.Persistent {
	t.mu.Lock()
	times := t.rowTimes(t.scheduler.Read())
	t.mu.Unlock()
	return view.Freeze(t.rows, keys, times)
}

// follow returns the functions through which a continuous query reads the tables that are not its
// inputs: one for all their rows, and one for single rows by key. The second is nil if it reads the status.
func (c *catalog) follow(s sources) (func() cql.Snapshot, func(string) cql.Finder) {
	s.stored = slices.DeleteFunc(slices.Clone(s.stored), func(s source) bool { return !s.Persistent })
	f := &follower{catalog: c, sources: s, locks: newLockSet(s.tables())}
	if len(s.status) > 0 {
		return f.current, nil
	}
	return f.current, c.finder
}

// A follower gives a continuous query its persistent tables and the status. While those
// do not change it gives the same view, which lets the query keep its indexes of them.
type follower struct {
	catalog *catalog
	sources sources
	locks   lockSet

	versions   []keyed.Version // of the locks' tables, just before stored was made
	stored     *view.View
	withStatus *view.View // stored and the status; nil when it must be made again
	statusTime tuple.Time
}

func (f *follower) current() cql.Snapshot {
	c := f.catalog
	// A write between the check and the freeze only costs one more freeze next time.
	if changed := f.updateVersions(); changed || f.stored == nil || c.scheduler.Now() < f.stored.Now() {
		f.stored, f.withStatus = c.view(sources{stored: f.sources.stored}), nil
	}
	if len(f.sources.status) == 0 {
		return f.stored
	}
	if now := c.scheduler.Now(); f.withStatus == nil || now < f.statusTime || now >= f.statusTime.Add(statusInterval) {
		f.withStatus, f.statusTime = f.stored.Clone(), now
		c.addStatus(f.withStatus, f.sources.status)
	}
	return f.withStatus
}

// updateVersions reports whether any table has changed since the last call.
func (f *follower) updateVersions() (changed bool) {
	if f.versions == nil {
		f.versions = make([]keyed.Version, len(f.locks))
	}
	f.locks.lock()
	defer f.locks.unlock()
	for i, t := range f.locks {
		version := t.rows.Version()
		changed = changed || version != f.versions[i]
		f.versions[i] = version
	}
	return changed
}

// finder returns the way to read single rows of a persistent table that a query uses.
func (c *catalog) finder(name string) cql.Finder {
	t := c.inUse(name)
	return func(key tuple.Value, into []tuple.Value) bool {
		t.rowsMu.Lock()
		defer t.rowsMu.Unlock()
		return copy(into, t.rows.Find(builtin.Key(key))) > 0
	}
}
