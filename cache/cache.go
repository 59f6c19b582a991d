package cache

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/cache/internal/statement"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/tuple"
)

// A Cache holds tables, and runs automata and queries on them.
type Cache struct {
	*core
	options Options
	end     context.CancelCauseFunc // ends core.life

	catalog    *catalog
	timer      *table
	automata   *roster
	queries    *roster
	archives   *archives
	statements *statement.Engine
	printer    *printer
	shedLog    shedLog

	flushRequest  atomic.Pointer[flushRequest] // nil until [Cache.SetFlushRequest]
	stopGoverning func()                       // undoes [Options.WholeProcess]; nil without that
}

// core is what the tables, automata and queries of one cache all share.
type core struct {
	life       context.Context // ends at Close
	log        *slog.Logger
	started    tuple.Time
	dispatcher *schedule.Dispatcher
	scheduler  schedule.Scheduler
	storage    *storage
	memory     memory

	mu       schedule.Mutex // the commit lock
	lastID   uint64         // numbers tables, and the automata and queries that have no name
	lateRows int64          // counts the rows that could not keep their own time
}

// Open starts a cache. Close it when you are done.
func Open(options Options) (*Cache, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	planning, err := planningOptions(&options)
	if err != nil {
		return nil, err
	}
	c := &Cache{core: new(core), options: options, printer: &printer{out: options.Print}}
	c.life, c.end = context.WithCancelCause(context.Background())
	c.shareMemory(options.Memory)
	planning.Budget = c.memory.budget
	if options.WholeProcess {
		c.stopGoverning = c.memory.budget.Govern()
	}
	c.catalog = &catalog{
		core: c.core, epoch: 1 + rand.Uint64N(1<<53-1), streamBytes: options.StreamBytes, tableBytes: options.TableBytes,
		wall: options.Clock, status: c.Status, tables: map[string]*table{}, stashes: map[string]stash{},
	}
	c.log = slog.New(slog.NewMultiHandler(options.Logger.Handler(), newSysHandler(c.catalog)))
	c.archives = &archives{core: c.core}
	c.storage = &storage{
		dir: options.Dir, interval: options.SaveInterval, clock: options.Clock, log: c.log,
		catalog: c.catalog, archives: c.archives, cutter: &cutter{core: c.core, gate: make(chan struct{}, 1)},
	}
	c.automata, c.queries = newAutomatonRoster(c.core), newQueryRoster(c.core)
	c.statements = statement.NewEngine(statement.Env{
		Tables: c.catalog, Definer: definer{Cache: c}, Life: c.life, Planning: planning, Timeout: options.QueryTimeout,
		Leases: &c.memory.leases,
	})
	c.catalog.onChange = c.statements.Expire
	c.makeScheduler()

	if options.Dir != "" {
		if err := c.load(); err != nil {
			return nil, errors.Join(err, c.Close())
		}
		if options.WholeProcess && c.memory.budget.Usage().Accounts[accountant.Tables] > largeLoadBytes {
			debug.FreeOSMemory() // An idle process would keep the garbage of loading for minutes.
		}
	}
	// Each has a job of its own, because copying the database and deleting from an archive can take long.
	s := c.storage
	c.scheduler.Start(s.job("tables", s.saveTables), s.job("good copy", s.maintainGoodCopy), s.job("archives", c.archives.maintain))
	return c, nil
}

// Close stops every automaton and query, and saves what has changed. Events that
// automata have not yet handled are dropped: call [Cache.Drain] first to prevent that.
// It waits for callbacks that are running. Closing a cache again does nothing.
func (c *Cache) Close() error {
	c.releaseUnsaved()
	// The last save cannot make a cut of its own, since nothing runs by then.
	if cutter := c.storage.cutter; c.life.Err() == nil && cutter.hold() {
		cutter.leave()
	}
	c.end(ErrClosed)
	if c.stopGoverning != nil {
		defer c.stopGoverning()
	}
	return c.dispatcher.Close(func() error {
		if !c.storage.isOpen() {
			return c.archives.closeTemporary()
		}
		return c.storage.close(c.archives.maintain)
	})
}

// StopClock stops the events that time alone causes: ticks, slides, and rows released by a watermark. Call it before
// the last Drain, so that subscribers can read every event that Close will save as having happened.
func (c *Cache) StopClock() {
	c.releaseUnsaved()
	c.dispatcher.StopClock()
}

// Drain waits until automata and queries have finished with every row inserted
// before the call, and with whatever that made them publish.
func (c *Cache) Drain(ctx context.Context) error { return c.scheduler.Drain(ctx) }

// Finish closes the input of a cache under [Options.Replay]: each continuous
// query, upstream first, is evaluated once more, at its next slide, and ends.
func (c *Cache) Finish(ctx context.Context) error { return c.scheduler.Finish(ctx) }

// Epoch identifies this run of the cache: sequence numbers mean nothing in another.
// It is never zero, and small enough to be exact in JSON.
func (c *Cache) Epoch() uint64 { return c.catalog.epoch }

// Logger returns a logger that writes to [Options.Logger] and to the stream Sys.
func (c *Cache) Logger() *slog.Logger { return c.log }

// interrupted returns why a call cannot go on, or nil if it can.
func (c *core) interrupted(ctx context.Context) error { return errs.Interrupted(ctx, c.life) }

// nextID returns a number that it has not returned before. The caller holds the commit lock.
func (c *core) nextID() uint64 {
	c.lastID++
	return c.lastID
}
