package cache

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	automatonKind = "automaton"
	queryKind     = "query"
)

// A task is what a worker runs: an [automaton], a [query] or an [archiver]. An error from it stops the worker.
type task interface {
	// handle consumes deliveries. It may change them.
	handle(work []delivery) error
}

// A worker gives a task its events. It has a goroutine of its own,
// except under Replay, where the writer runs the workers in turn.
type worker struct {
	cache    *Cache
	kind     string
	name     string
	source   string
	saved    bool
	provided bool // a named stream that is not stored
	prompt   bool // a writer may lend it its goroutine
	task     task

	// If patience is set, no writer waits for the worker: it fails with more bytes than that
	// in its inbox, or when a step takes longer than a snapshot may.
	patience int64

	inputs []*input
	uses   []*table // what cannot be dropped while it runs
	reads  []*table // persistent tables that it reads
	writes []*table // tables that it is known to write
	roams  bool     // it may write to any table
	sends  *table   // where an automaton's sends are kept, if they are

	life    context.Context // ends when it is to stop, with the reason
	end     context.CancelCauseFunc
	wake    chan struct{}
	done    chan struct{} // closed once it has stopped
	onError func(error)   // told why, if that was a failure

	turn     sync.Mutex // held while handling the inbox
	spare    []delivery
	handling uint64 // the earliest cause in the deliveries taken; also guarded by Cache.mu
	cause    uint64 // if not 0, the exact cause of what it writes now, in place of handling
	lossTold int64
	lossWarn throttle

	handled atomic.Int64 // events
	busy    atomic.Int64 // nanoseconds
	bytes   atomic.Int64

	// Guarded by Cache.mu.
	inbox
	windows
	handover
	outputs   []*table // what it has written events to
	faults    int64
	lastFault string
	rate      rate
	quick     bool // its last turn was
	detached  bool
}

func (c *Cache) newWorker(kind, name string, topics []*table, only *guard) *worker {
	w := &worker{cache: c, kind: kind, name: name, wake: make(chan struct{}, 1), done: make(chan struct{})}
	w.life, w.end = context.WithCancelCause(context.Background())
	for i, t := range topics {
		w.inputs = append(w.inputs, &input{worker: w, table: t, index: int32(i), guard: only})
	}
	w.uses = slices.Clone(topics)
	return w
}

func (c *Cache) currentWorkers() []*worker {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.workers)
}

// attach subscribes the worker to its inputs. It needs c.mu.
func (w *worker) attach() error {
	c := w.cache
	if w.kind != archiveKind && len(c.workers) >= maxWorkers && c.countWorkers() >= maxWorkers {
		return fmt.Errorf("there are %d automata and queries already, which is the limit", maxWorkers)
	}
	for w.name == "" { // an automaton is found by its name, and a user may have taken this one
		c.lastID++
		if name := fmt.Sprintf("%s-%d", w.kind, c.lastID); w.kind == queryKind || workerNamed(c.workers, w.kind, name) == nil {
			w.name = name
		}
	}
	for _, in := range w.inputs {
		in.table.subscribers.add(in)
		in.table.observed.Store(true)
	}
	c.workers = append(c.workers, w)
	c.graphChanged()
	return nil
}

// countWorkers leaves out archivers, and an automaton that is being replaced. It needs c.mu.
func (c *Cache) countWorkers() (n int) {
	for _, w := range c.workers {
		if w.kind != archiveKind && w.successor == nil {
			n++
		}
	}
	return n
}

// start lets an attached worker handle its events.
func (w *worker) start() {
	if !w.cache.options.Replay {
		w.cache.goroutines.Go(w.run)
	}
}

func (w *worker) run() {
	defer w.retire()
	for w.life.Err() == nil {
		<-w.wake
		for more := true; more && w.life.Err() == nil; {
			more = w.catchUp()
		}
	}
}

func (c *Cache) findWorker(kind, name string) *worker {
	c.mu.Lock()
	defer c.mu.Unlock()
	return workerNamed(c.workers, kind, name)
}

func workerNamed(workers []*worker, kind, name string) *worker {
	if i := slices.IndexFunc(workers, func(w *worker) bool { return w.name == name && w.kind == kind }); i >= 0 {
		return workers[i]
	}
	return nil
}

func (c *Cache) workerNames(kind string) (names []string) {
	for _, w := range c.currentWorkers() {
		if w.kind == kind {
			names = append(names, w.name)
		}
	}
	return names
}
