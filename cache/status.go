package cache

import (
	"cmp"
	"time"

	"github.com/hwcache/hwcache/internal/data/smallsort"
	"github.com/hwcache/hwcache/internal/lang/machine"
	"github.com/hwcache/hwcache/tuple"
)

// Status describes a cache at one moment.
type Status struct {
	Now, Started tuple.Time
	Tables       []TableStatus  // those in use, by name
	Automata     []WorkerStatus // in order of registration, then the last few that failed
	Queries      []WorkerStatus // continuous ones, likewise
	LateRows     int64          // rows that came with a time that they could not keep
	StorageError string         // why the last write to disk failed, until one succeeds
	Memory       MemoryStatus
	Engine       string // what runs busy automata and queries: "machine code", or "interpreter" and the reason
}

// TableStatus describes a stream or a persistent table.
type TableStatus struct {
	Name       string
	Persistent bool
	Rows       int64 // held now
	Bytes      int64
	Capacity   int64   // in bytes
	Inserted   int64   // rows ever written
	Evicted    int64   // rows that a stream has dropped to make room
	Shed       int64   // rows that a stream has refused under its overload policy
	Archived   int64   // rows in a stream's archive
	Unarchived int64   // rows that should be there, and were lost on the way
	Rate       float64 // rows a second, over the last few seconds

	// Of a stream with a TIME column.
	Late      int64     // rows that went to NAME_late
	Held      int64     // rows that wait for the watermark
	Watermark time.Time // It takes no earlier row. This is zero until it has had one.
}

// WorkerStatus describes an automaton or a continuous query.
type WorkerStatus struct {
	Name      string
	Source    string   // its GAPL or CQL
	Saved     bool     // it is stored, or provided by the program at each start
	Stopped   bool     // by LastFault or, if it is saved, by [Automaton.Stop]
	Suspended bool     // It is saved, and was stopped because its events kept exhausting their budget.
	Inputs    []string // the topics that it subscribes to
	Reads     []string // the persistent tables that it only reads
	Outputs   []string // the tables that it writes

	Events    int64         // handled
	Rate      float64       // events a second, over the last few seconds
	Lag       int64         // events that wait for it
	Lost      int64         // events overwritten before it came to them
	Busy      time.Duration // spent on events
	Bytes     int64         // of memory held
	Faults    int64
	LastFault string

	// Of a query.
	Windows   []InputWindow // one for each time that it names an input
	Slide     time.Duration // 0 if it runs as each row arrives
	Slides    int64         // evaluated; those that fell due together count once
	SlideBusy time.Duration // the part of Busy spent on them
}

// An InputWindow is how much of an input a continuous query looks at: with no Range
// or Rows, and not Unbounded, only the row that arrives.
type InputWindow struct {
	Input       string
	Range       time.Duration
	Rows        int64
	Partitioned bool // Rows are for each partition
	Unbounded   bool
	Wait        time.Duration // how long a result may be held back after its last row, as for a bucket to end
}

// Status returns the state of the cache's tables, automata and queries.
func (c *Cache) Status() Status {
	status := Status{Engine: machine.Engine()}
	// Each persistent table is locked alone, so that a busy one holds up no other.
	for _, t := range c.catalog.persistentTables() {
		status.Tables = append(status.Tables, t.persistentStatus(c.options.TableBytes))
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	status.Now = c.scheduler.Read().Now
	status.Started, status.LateRows, status.StorageError = c.started, c.lateRows, c.storageError()
	status.Memory = c.memory.status(c.options.Memory)
	for _, t := range c.catalog.tables {
		if !t.Persistent {
			status.Tables = append(status.Tables, t.streamStatus())
		}
	}
	smallsort.Sort(status.Tables, func(a, b TableStatus) int { return cmp.Compare(a.Name, b.Name) })
	status.Automata, status.Queries = c.automata.statuses(), c.queries.statuses()
	return status
}

// TableStatus returns one table's part of [Cache.Status], which is zero if no such table is in use.
func (c *Cache) TableStatus(name string) TableStatus {
	switch t := c.catalog.inUse(name); {
	case t == nil:
		return TableStatus{}
	case t.Persistent:
		return t.persistentStatus(c.options.TableBytes)
	default:
		c.mu.Lock()
		defer c.mu.Unlock()
		return t.streamStatus()
	}
}

func (t *table) persistentStatus(capacity int64) TableStatus {
	t.rowsMu.Lock()
	defer t.rowsMu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	return TableStatus{
		Name: t.Name, Persistent: true, Rows: int64(t.rows.Len()), Bytes: t.rows.Bytes(), Capacity: capacity,
		Inserted: t.inserted(), Rate: t.scheduler.Rate(&t.meter, t.inserted()),
	}
}

// The methods below need the commit lock.

func (t *table) streamStatus() TableStatus {
	status := TableStatus{
		Name: t.Name, Rows: int64(t.ring.Next() - t.ring.Oldest()), Bytes: t.ring.Bytes(), Capacity: t.ring.Capacity(),
		Inserted: t.inserted(), Evicted: int64(t.ring.Oldest() - 1), Shed: t.shed, Rate: t.scheduler.Rate(&t.meter, t.inserted()),
	}
	if a := t.archiver; a != nil {
		status.Archived, status.Unarchived = a.Counts()
		status.Unarchived += a.worker.Stats().Lost
	}
	if t.sorter != nil {
		t.sorter.describe(&status)
	}
	return status
}

func (p *program) status() WorkerStatus {
	stats := p.worker.Stats()
	status := WorkerStatus{
		Name: p.name, Source: p.source, Saved: p.saved, Inputs: stats.Inputs, Reads: stats.Reads, Outputs: stats.Outputs,
		Events: stats.Handled, Rate: p.scheduler.Rate(&p.meter, stats.Handled), Lag: stats.Waiting, Lost: stats.Lost,
		Busy: stats.Busy, Bytes: p.bytes.Load(), Faults: p.faults, LastFault: p.lastFault,
	}
	if p.slides != nil {
		p.slides.describe(&status)
	}
	return status
}

// storageError returns why the last write of the tables, or else of an archive, has failed.
// Each keeps its own outcome, so that one's success does not hide another's failure.
func (c *Cache) storageError() string {
	if err := c.storage.failure.Load(); err != nil {
		return (*err).Error()
	}
	for _, a := range c.archives.running {
		if err := a.Err(); err != nil {
			return err.Error()
		}
	}
	return ""
}
