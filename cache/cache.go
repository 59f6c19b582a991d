// Package cache is a publish/subscribe cache for event streams, to embed in a Go program.
//
// Every table is a topic. A stream keeps its newest rows in a circular buffer,
// and a persistent table keeps one row for each key. Automata, written in GAPL,
// wake on each insert and send events or publish rows. CQL gives snapshots and
// continuous queries.
//
// Start with [Open]. Then use [Cache.Exec] for CQL, [Cache.Insert] for rows in
// bulk, [Cache.Register] for automata and [Cache.Subscribe] to follow a topic.
// Everything is safe for concurrent use, unless it says otherwise.
package cache

// How it works. A write ends in commit, which copies rows into the table's ring,
// stamps them, and adds their range to the inbox of each worker that subscribes.
// A worker is an automaton or a continuous query. Commits take one lock, which
// gives the order across topics; workers read rows in place, without it.
//
// Locks are taken in this order:
//
//	Cache.control  a change to the catalog or the workers; under Replay, any write
//	worker.turn    handling a worker's inbox
//	Cache.saving   a write to disk
//	table.mu       the rows of a persistent table, by increasing table.id
//	Cache.mu       the catalog, every ring and every inbox
//
// While it holds one of the last two, nothing waits for a worker, logs or makes a
// callback. A client's write does hold its own table until it is on disk.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache/internal/timeline"
	"github.com/hwcache/hwcache/tuple"
)

// Options configures a cache. The zero value gives one that follows the wall
// clock and keeps nothing on disk.
type Options struct {
	// Dir is the folder where persistent tables, schemas, saved automata and
	// named streams are kept. Only one cache at a time can have it open.
	Dir string

	// SaveInterval is how often the changes that automata make to persistent
	// tables go to disk: every 5 seconds if it is zero. If it is negative they go
	// only with a client's write, in its transaction, and not even at Close.
	// Under Replay nothing is saved by the clock.
	SaveInterval time.Duration

	// Clock is the source of time; nil means the wall clock.
	Clock Clock

	// Replay makes the times of the inserted rows drive the clock, starting at
	// ReplayFrom or, if that is zero, at the present. Automata and queries then
	// take turns in a fixed order, and are done when a write returns, so the same
	// input always gives the same output.
	Replay     bool
	ReplayFrom tuple.Time

	// Location is the time zone of dates in GAPL and CQL; nil means the local one.
	Location *time.Location

	// Logger gets the cache's own events, which also go to the stream Sys.
	Logger *slog.Logger

	// Print gets what automata print; nil discards it.
	Print io.Writer

	// Functions and Aggregates are added to those that CQL has. Named streams that
	// call them come back after a restart only if they are given again.
	Functions  []Function
	Aggregates []Aggregate

	StreamBytes    int64         // capacity of a stream that does not state one; 48 MiB if zero
	TableBytes     int64         // a persistent table refuses to grow past it; 256 MiB if zero
	AutomatonBytes int64         // an automaton that holds more faults; 64 MiB if zero
	QueryBytes     int64         // a query that holds more fails; 256 MiB if zero
	QueryTimeout   time.Duration // a snapshot query that runs longer fails; 30 seconds if zero
}

// A Cache holds tables, and runs automata and queries on them.
type Cache struct {
	options  Options
	log      *slog.Logger
	epoch    uint64
	opened   time.Time          // by the clock
	started  tuple.Time         // by the cache
	timeline *timeline.Timeline // nil under Replay

	life       context.Context // ends at Close
	end        context.CancelCauseFunc
	goroutines sync.WaitGroup
	rearm      chan struct{} // tells the ticker that something falls due sooner
	printing   sync.Mutex
	draining   atomic.Int32 // calls of Drain that wait

	catalogVersion atomic.Uint64 // changes when a table is created, altered or dropped
	graphVersion   atomic.Uint64 // changes when what feeds what does

	recent     statementCaches
	extensions extensions

	control gate
	closed  bool
	disk

	mu       commitLock
	tables   map[string]*table // by name in lower case
	keyed    []*table          // the persistent ones, by id; replaced, never changed
	timer    *table
	workers  []*worker // by id; replaced, never changed
	failures []failure
	shedding map[*table]int64 // rows shed since the last warning
	lastID   uint64
	order    uint64        // counts the events of all topics
	progress chan struct{} // closed when a worker moves on, if anything waits for that
	times
}

// Open starts a cache. Close it when you are done.
func Open(options Options) (*Cache, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	extensions, err := newExtensions(&options)
	if err != nil {
		return nil, err
	}
	c := &Cache{
		extensions: extensions,
		options:    options,
		epoch:      1 + rand.Uint64N(1<<53-1),
		control:    make(gate, 1),
		rearm:      make(chan struct{}, 1),
		tables:     map[string]*table{},
		shedding:   map[*table]int64{},
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	c.log = slog.New(slog.NewMultiHandler(options.Logger.Handler(), newSysHandler(c)))
	c.timer = c.newTable(tuple.Table{Name: timerTopic, Schema: tuple.NewSchema()}, minStreamBytes)
	c.startClock()
	if options.Dir != "" {
		if err := c.load(); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	if !options.Replay {
		c.goroutines.Go(c.runSaver)
	}
	return c, nil
}

func (o *Options) complete() error {
	if min(o.StreamBytes, o.TableBytes, o.AutomatonBytes, o.QueryBytes, int64(o.QueryTimeout)) < 0 {
		return errors.New("a limit cannot be negative")
	}
	o.StreamBytes = cmp.Or(o.StreamBytes, defaultStreamBytes)
	o.TableBytes = cmp.Or(o.TableBytes, defaultTableBytes)
	o.AutomatonBytes = cmp.Or(o.AutomatonBytes, defaultAutomatonBytes)
	o.QueryBytes = cmp.Or(o.QueryBytes, defaultQueryBytes)
	o.QueryTimeout = cmp.Or(o.QueryTimeout, defaultQueryTimeout)
	o.SaveInterval = cmp.Or(o.SaveInterval, defaultSaveInterval)
	o.Location = cmp.Or(o.Location, time.Local)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.Clock == nil {
		o.Clock = wallClock{}
	}
	if o.Print == nil {
		o.Print = io.Discard
	}
	return checkCapacity(o.StreamBytes)
}

func checkCapacity(bytes int64) error {
	if bytes < minStreamBytes {
		return fmt.Errorf("a capacity of %d bytes is too small: the least is %d", bytes, minStreamBytes)
	}
	return nil
}

// Close stops every automaton and query, and saves what has changed. Events that
// automata have not yet handled are dropped: call [Cache.Drain] first to prevent that.
func (c *Cache) Close() error {
	c.end(ErrClosed)
	c.control.lock()
	defer c.control.unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	for _, w := range slices.Backward(c.currentWorkers()) {
		if w.kind != archiveKind {
			w.stop(ErrClosed)
		}
	}
	for _, a := range c.archivers() {
		a.worker.catchUp()
		a.worker.stop(ErrClosed)
	}
	c.goroutines.Wait()
	return c.closeDisk()
}

// Epoch identifies this run of the cache: sequence numbers mean nothing in another.
// It is never zero, and small enough to be exact in JSON.
func (c *Cache) Epoch() uint64 { return c.epoch }

// Logger returns a logger that writes to [Options.Logger] and to the stream Sys.
func (c *Cache) Logger() *slog.Logger { return c.log }

// usable returns why a call cannot go on, if it cannot.
func (c *Cache) usable(ctx context.Context) error {
	if c.life.Err() != nil {
		return ErrClosed
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return nil
}

// A gate is a lock that a select can wait for. It has room for one value.
type gate chan struct{}

func (g gate) lock()   { g <- struct{}{} }
func (g gate) unlock() { <-g }

// controlled runs a change to the catalog or to the workers.
func (c *Cache) controlled(ctx context.Context, change func() error) error {
	select {
	case c.control <- struct{}{}:
		defer c.control.unlock()
	case <-ctx.Done():
	case <-c.life.Done():
	}
	if err := c.usable(ctx); err != nil {
		return err
	}
	err := change()
	if c.options.Replay {
		c.settle()
	}
	return err
}
