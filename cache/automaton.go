package cache

import (
	"slices"

	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// An automaton is the task of running a GAPL program.
//
// It handles events in short runs. For each it locks the persistent tables that
// it touches, commits what it has published before it unlocks them, and only
// then delivers its sends and waits for laggards.
type automaton struct {
	*worker
	machine *vm.Machine
	replay  bool
	locks   lockSet
	hurried bool // it runs on a caller's goroutine, and so waits for no laggard

	associations []*association
	out          outbox
	sender       sender
	onFault      func(error)
	faultWarn    throttle

	// The run in hand.
	current   *delivery // nil during initialization
	paused    bool
	printed   []byte
	stamp     tuple.Time // for the persistent rows that it writes; 0 until the first
	heldBytes int64      // sends from earlier runs, which a replay still holds

	// What the last calls to the host found.
	catalogSeen  uint64
	named        map[string]*target
	lastName     string
	lastTarget   *target
	copiedSchema *tuple.Schema // events of this schema can be copied whole
	copiedTo     *target       // to this target
	origin       *lineage      // of the outside event
	originOrder  uint64        // with this order
	values       []tuple.Value
}

func (c *Cache) newAutomaton(spec AutomatonSpec, sealed *gapl.Program) (*automaton, error) {
	program := bytecode.Unseal(sealed)
	topics, err := c.resolve(program.Topics)
	if err != nil {
		return nil, err
	}
	var only *guard
	if program.Guard != nil {
		only = &guard{program.Guard.Column, program.Guard.Value}
	}
	w := c.newWorker(automatonKind, spec.Name, topics, only)
	a := &automaton{worker: w, replay: c.options.Replay, onFault: spec.OnFault, named: map[string]*target{}}
	a.out.worker, a.sender.worker, a.sender.deliver = w, w, spec.OnSend
	w.task, w.source, w.saved, w.onError, w.roams = a, spec.Source, spec.Save, spec.OnFault, program.PublishesAnywhere

	for _, name := range program.Publishes {
		if t, err := c.lookup(name); err != nil {
			w.roams = true // it may be made later
		} else if !slices.Contains(w.writes, t) {
			w.writes = append(w.writes, t)
		}
	}
	for _, declared := range program.Tables {
		found, err := c.resolve([]tuple.Table{declared.Table})
		if err != nil {
			return nil, err
		}
		t := found[0]
		a.associations = append(a.associations, &association{t.rows, a.out.target(t), a})
		if !declared.Written {
			w.reads = append(w.reads, t)
		} else if !slices.Contains(w.writes, t) {
			w.writes = append(w.writes, t)
		}
	}
	w.reads = slices.DeleteFunc(w.reads, func(t *table) bool { return slices.Contains(w.writes, t) })
	w.uses = slices.Concat(w.uses, w.reads, w.writes)
	a.locks = newLockSet(slices.Concat(w.reads, w.writes))
	a.machine = vm.New(sealed, host{a}, vm.Options{Location: c.options.Location, MaxBytes: c.options.AutomatonBytes})
	return a, nil
}

func (a *automaton) initialize() error {
	a.hurried = true // the one that it replaces may be what lags
	defer func() { a.hurried = false }()
	fault := a.isolate(a.machine.Init)
	if err := a.passOn(); fault == nil {
		return err
	}
	return fault
}

func (a *automaton) handle(work []delivery) error {
	defer func() {
		a.current = nil
		a.machine.Release()
		a.bytes.Store(a.machine.Bytes())
	}()
	for len(work) > 0 && a.life.Err() == nil {
		fault := a.isolate(func() (fault error) {
			work, fault = a.runSome(work)
			return fault
		})
		if err := a.passOn(); err != nil {
			return err
		}
		if fault != nil && !a.saved {
			return fault
		} else if fault != nil {
			a.skip(fault)
		}
	}
	return nil
}

// runSome handles the events of one run, and returns the work that is left.
func (a *automaton) runSome(work []delivery) (rest []delivery, fault error) {
	events, deliveries := 0, maxRunDeliveries
	// What a run writes is put down to its earliest cause. A busy circle would pass that
	// on to new events for ever, so while Drain waits each delivery has a run of its own.
	if a.cause = 0; a.out.circular && a.cache.draining.Load() > 0 {
		a.cause, deliveries = work[0].cause, 1
	}
	for range deliveries {
		d := &work[0]
		from, to := int(d.from), min(int(d.to), int(d.from)+maxRunEvents-events)
		a.current = d
		var next int
		next, fault = a.machine.Run(int(d.input), d.batch(), from, to)
		d.from, events = int32(next), events+next-from
		if d.from == d.to {
			*d, work = delivery{}, work[1:]
		}
		if fault != nil || a.paused || next < to || events == maxRunEvents || len(work) == 0 {
			break
		}
	}
	a.handled.Add(int64(events))
	return work, fault
}

// isolate makes one run with the automaton's tables locked, and commits what it published.
func (a *automaton) isolate(run func() error) (fault error) {
	if a.roams {
		a.forgetDropped()
		a.locks = a.cache.persistentTables()
	}
	a.locks.lock()
	defer func() { a.locks.unlock() }() // the run may add to them
	a.paused, a.stamp, a.heldBytes = false, 0, a.sender.bytes
	a.out.begin()
	fault = run()
	a.out.commit()
	return fault
}

// passOn does the part of a run that may wait.
func (a *automaton) passOn() error {
	a.flushPrinted()
	if err := a.sender.flush(); err != nil {
		return err
	}
	return a.out.end(!a.hurried)
}

// skip counts a fault of a saved automaton, which goes on with the next event.
func (a *automaton) skip(fault error) {
	c := a.cache
	c.mu.Lock()
	a.faults, a.lastFault = a.faults+1, fault.Error()
	faults, now := a.faults, c.readClock(0).Now
	c.mu.Unlock()
	if a.faultWarn.allow(now) {
		c.log.Warn("automaton skipped an event", automatonKind, a.name, "faults", faults, "error", fault)
	}
	if a.onFault != nil {
		a.onFault(fault)
	}
}

// runTime returns the one time that the persistent rows of this run get.
func (a *automaton) runTime() tuple.Time {
	if a.stamp == 0 {
		a.stamp = a.cache.timeline.Read(1).Unused
	}
	return a.stamp
}

func (a *automaton) eventTime() tuple.Time {
	if a.current == nil {
		return a.cache.Now()
	}
	return a.current.rows.Time(a.machine.Row())
}

func (a *automaton) eventOrder() uint64 {
	if a.current == nil {
		return 0
	}
	return a.current.order + uint64(a.machine.Row())
}

// eventLineage returns the count of descendants that the event in hand belongs to.
func (a *automaton) eventLineage() *lineage {
	if d := a.current; d != nil && d.lineages != nil && d.lineages[a.machine.Row()] != nil {
		return d.lineages[a.machine.Row()]
	}
	if order := a.eventOrder(); a.origin == nil || order != a.originOrder {
		a.origin, a.originOrder = new(lineage), order
	}
	return a.origin
}
