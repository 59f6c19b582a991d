package schedule

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// A Task is what a worker runs: an automaton, a continuous query or an archiver.
type Task interface {
	// Handle consumes deliveries, and may change them. An error stops the worker.
	Handle(work []Delivery) error
}

// A SendQueue is the sends of a task, which a replay merges with those of other tasks.
type SendQueue interface {
	// Hold makes the task keep its sends until Release.
	Hold()
	// Orders returns, for each send that is kept, the order of the event behind it.
	Orders() []uint64
	// Deliver passes on the kept sends from up to to.
	Deliver(from, to int) error
	// Release forgets the kept sends, and lets the task deliver its own again.
	Release()
}

// Access says which tables a task touches besides its inputs.
type Access struct {
	Reads          []*Topic // the persistent tables that it only reads
	Writes         []*Topic // the tables that it is known to write
	WritesAnywhere bool     // It may write to any table.
}

// A Spec describes a worker. The scheduler goes by these properties, and not by what kind of task it runs.
type Spec struct {
	Kind, Name string // for messages only
	Task       Task

	Inputs []*Topic
	Guard  *Guard // applies to every input; nil if the task wants every row
	Access Access

	Windows WindowTask    // nil unless time alone gives the task work
	Slide   time.Duration // of its windows, if they have results only at its multiples
	Since   tuple.Time    // when its windows begin
	Sends   SendQueue     // nil unless the task has sends

	// Borrows says that the task reads no batch after the call of Handle that was given it, so that
	// the batch's memory can be used again. It may keep the strings.
	Borrows bool

	// Passive says that the task only records its events, and calls nobody back. So any
	// goroutine may run it at any moment, and it gets to finish its inbox at Close.
	Passive bool

	// If MaxBacklogBytes is positive, no writer waits for the worker. It fails instead when its inbox
	// holds more than that, or when one call of its task takes longer than MaxStepTime.
	MaxBacklogBytes int64
	MaxStepTime     time.Duration

	// OnFailure, unless it is nil, is told of the error that has stopped the worker.
	OnFailure func(error)
	// OnDetach, unless it is nil, is called last, under the commit lock. fault is nil unless the worker failed.
	OnDetach func(fault error)
}

// A Worker gives a task its events. It is made, attached and started, and in the end it stops and is detached.
type Worker struct {
	d      *Dispatcher
	spec   Spec
	inputs []*input

	life context.Context // ends, with the reason, when the worker is to stop
	end  context.CancelCauseFunc
	wake chan struct{}
	done chan struct{} // closed once it is detached

	turnLock sync.Mutex     // held while its task runs
	spare    []Delivery     // the memory of the last turn's work, for the inbox to use again
	gathered []*tuple.Batch // the rows that it has borrowed for this turn
	losses   lossLog

	handled atomic.Int64 // events
	busy    atomic.Int64 // nanoseconds

	// Guarded by the commit lock.
	inbox    inbox
	cause    uint64   // the earliest cause of the turn in hand, or 0 between turns
	lagging  bool     // Writers should wait for it.
	outputs  []*Topic // the topics that it has made events of
	windows  *windows // nil unless the spec has them
	handover handover
}

// NewWorker returns a worker that is not yet attached.
func (d *Dispatcher) NewWorker(spec Spec) *Worker {
	w := &Worker{d: d, spec: spec, wake: make(chan struct{}, 1), done: make(chan struct{})}
	w.life, w.end = context.WithCancelCause(context.Background())
	for i, t := range spec.Inputs {
		w.inputs = append(w.inputs, &input{worker: w, topic: t, index: int32(i), guard: spec.Guard})
	}
	if spec.Windows != nil {
		w.windows = &windows{worker: w, task: spec.Windows, eventTime: slices.ContainsFunc(spec.Inputs, (*Topic).HasEventTime)}
	}
	return w
}

// Attach subscribes the worker to its inputs. Events collect in its inbox until Start or
// [Worker.Abandon]. The caller holds the control lock and the commit lock.
func (w *Worker) Attach() {
	d := w.d
	now := d.clock.Read().Now
	for _, in := range w.inputs {
		in.topic.subscribe(in)
	}
	d.workers = append(d.workers, w)
	d.graphChanged()
	if w.windows != nil {
		w.windows.begin(now)
	}
}

// Start lets an attached worker handle its events.
func (w *Worker) Start() { w.d.runner.start(w) }

// Wake gives an attached worker a turn although it has no event. The caller holds the commit lock.
func (w *Worker) Wake() { w.wakeFor(w.d.order + 1) }

// Life returns a context that ends when the worker is to stop.
func (w *Worker) Life() context.Context { return w.life }

// Cause returns the earliest cause of the work in hand. Only the task may call it.
func (w *Worker) Cause() uint64 { return w.cause }

// CountHandled adds to the count of events that the task has handled.
func (w *Worker) CountHandled(events int) { w.handled.Add(int64(events)) }

// CountLost adds to the count of events that the task was given and could not use. The caller holds the commit lock.
func (w *Worker) CountLost(events int) { w.inbox.lost += int64(events) }

// Handled returns how many events the task has handled.
func (w *Worker) Handled() int64 { return w.handled.Load() }

// Stats describes a worker at one moment.
type Stats struct {
	Inputs, Reads, Outputs []string // the names of topics
	Handled, Waiting, Lost int64    // events
	Busy                   time.Duration
}

// Stats describes the worker. The caller holds the commit lock.
func (w *Worker) Stats() Stats {
	handled, access := w.Handled(), w.spec.Access
	sortedNames := func(topics []*Topic) []string {
		names := namesOf(topics)
		slices.Sort(names)
		return slices.Compact(names)
	}
	return Stats{
		Inputs: namesOf(w.spec.Inputs), Reads: sortedNames(access.Reads), Outputs: sortedNames(slices.Concat(access.Writes, w.outputs)),
		Handled: handled, Waiting: w.inbox.delivered - w.inbox.lost - handled, Lost: w.inbox.lost,
		Busy: time.Duration(w.busy.Load()),
	}
}

func namesOf(topics []*Topic) (names []string) {
	for _, t := range topics {
		names = append(names, t.name)
	}
	return names
}
