package cache

import (
	"cmp"
	"slices"
	"time"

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
}

// WorkerStatus describes an automaton or a continuous query.
type WorkerStatus struct {
	Name    string
	Source  string   // its GAPL or CQL
	Saved   bool     // it is stored, or provided by the program at each start
	Stopped bool     // by LastFault or, if it is saved, by [Automaton.Stop]
	Inputs  []string // the topics that it subscribes to
	Reads   []string // the persistent tables that it only reads
	Outputs []string // the tables that it writes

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
}

// Status returns the state of the cache's tables, automata and queries.
func (c *Cache) Status() Status {
	var status Status
	// Each persistent table is locked alone, so that a busy one holds up no other.
	for _, t := range c.persistentTables() {
		t.mu.Lock()
		c.mu.Lock()
		status.Tables = append(status.Tables, TableStatus{
			Name: t.Name, Persistent: true, Rows: int64(t.rows.Len()), Bytes: t.rows.Bytes(),
			Capacity: c.options.TableBytes, Inserted: t.inserted(), Rate: t.rate.perSecond,
		})
		c.mu.Unlock()
		t.mu.Unlock()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	status.StorageError = c.storageError
	status.Now, status.Started, status.LateRows = c.readClock(0).Now, c.started, c.lateRows
	for _, t := range c.tables {
		if t.Persistent {
			continue
		}
		var s TableStatus
		s.Name, s.Rows, s.Bytes, s.Capacity = t.Name, int64(t.ring.Next()-t.ring.Oldest()), t.ring.Bytes(), t.ring.Capacity()
		s.Inserted, s.Evicted, s.Shed, s.Rate = t.inserted(), int64(t.ring.Oldest()-1), t.shed, t.rate.perSecond
		if a := t.archiver; a != nil {
			s.Archived, s.Unarchived = a.rows.Load(), a.lost.Load()+a.worker.lost
		}
		status.Tables = append(status.Tables, s)
	}
	slices.SortFunc(status.Tables, func(a, b TableStatus) int { return cmp.Compare(a.Name, b.Name) })
	for _, w := range c.workers {
		status.add(w.kind, w.status())
	}
	for _, failure := range c.failures {
		status.add(failure.kind, failure.WorkerStatus)
	}
	if c.options.Replay {
		status.averageRates()
	}
	return status
}

// add lists a worker, unless it is an archiver: that shows in its table.
func (s *Status) add(kind string, w WorkerStatus) {
	switch kind {
	case automatonKind:
		s.Automata = append(s.Automata, w)
	case queryKind:
		s.Queries = append(s.Queries, w)
	}
}

// inserted needs Cache.mu.
func (t *table) inserted() int64 {
	if t.Persistent {
		return t.puts
	}
	return int64(t.ring.Next() - 1)
}

// status needs Cache.mu.
func (w *worker) status() WorkerStatus {
	handled := w.handled.Load()
	status := WorkerStatus{
		Name: w.name, Source: w.source, Saved: w.saved,
		Reads: namesOf(w.reads), Outputs: namesOf(slices.Concat(w.writes, w.outputs)),
		Events: handled, Rate: w.rate.perSecond, Lag: w.delivered - w.lost - handled, Lost: w.lost,
		Busy: time.Duration(w.busy.Load()), Bytes: w.bytes.Load(), Faults: w.faults, LastFault: w.lastFault,
	}
	if q, ok := w.task.(*query); ok {
		status.Windows, status.Slide = slices.Clone(q.extents), q.slide
		status.Slides, status.SlideBusy = q.slides.Load(), time.Duration(q.slideBusy.Load())
	}
	for _, in := range w.inputs {
		status.Inputs = append(status.Inputs, in.table.Name)
	}
	return status
}

func namesOf(tables []*table) (names []string) {
	for _, t := range tables {
		names = append(names, t.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
