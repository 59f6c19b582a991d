package cache

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache/internal/spin"
	"github.com/hwcache/hwcache/cache/internal/timeline"
	"github.com/hwcache/hwcache/tuple"
)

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

	mu       spin.Mutex
	tables   map[string]*table // by tableKey
	keyed    []*table          // the persistent ones, by id; replaced, never changed
	timer    *table
	workers  []*worker // in order of starting
	failures []failure
	feeds    []*Feed          // those that are open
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

// Close stops every automaton and query, and saves what has changed. Events that
// automata have not yet handled are dropped: call [Cache.Drain] first to prevent that.
// It waits for callbacks that are running. Closing a cache again does nothing.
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

// loading reports whether [Open] is bringing back a folder, which no limit may keep it from.
func (c *Cache) loading() bool { return c.store != nil && !c.restored }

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
