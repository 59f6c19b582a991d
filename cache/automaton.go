package cache

import (
	"slices"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// An automaton is the [schedule.Task] that runs a GAPL program.
//
// It handles events in short runs. For each run it locks the persistent tables that it touches, and
// it commits what it has published before it unlocks them. Only then does it do what may
// take long: printing, delivering its sends, and waiting for laggards.
type automaton struct {
	*program
	catalog           *catalog
	machine           *vm.Machine
	maxBytes          int64 // the most that it may hold, and that one event may make it write
	simulated         bool  // It acts at the time of its event, and not at the clock's.
	publishesAnywhere bool  // It may publish to any table, so it locks them all.

	inputs       []*table
	topics       []tuple.Table // the inputs as it was compiled for them
	locks        lockSet
	written      lockSet // those of locks that it may write
	associations []*association
	variables    variables
	targets      targetCache

	run     run
	out     outbox
	sendq   sendQueue
	printed printBuffer

	onFault  func(error)
	overruns overruns
	values   []tuple.Value // scratch
}

// A run is the state of the run that an automaton is in.
type run struct {
	delivery *schedule.Delivery // the events in hand; nil during initialization
	rows     *tuple.Batch       // its rows
	cause    uint64             // the exact cause of what the run writes, or 0 to use that of the turn
	paused   bool               // Much output waits, so the run ends with this event.

	writeTime tuple.Time // for the persistent rows that it writes; 0 until the first
	heldBytes int64      // the sends of earlier runs that a replay still holds

	lineage      *schedule.Lineage // of the last outside event that it has published from, in a cycle
	lineageOrder uint64            // the order of that event
}

func (c *Cache) newAutomaton(spec AutomatonSpec, sealed *gapl.Program) (*automaton, error) {
	compiled := bytecode.Unseal(sealed)
	inputs, err := c.resolveInputs(compiled.Topics)
	if err != nil {
		return nil, err
	}
	a := &automaton{
		program: c.automata.newProgram(spec.Name, spec.Source), catalog: c.catalog, inputs: inputs, topics: compiled.Topics,
		maxBytes: c.options.AutomatonBytes, simulated: c.scheduler.Simulated(), publishesAnywhere: compiled.PublishesAnywhere,
		printed: printBuffer{printer: c.printer}, onFault: spec.OnFault,
	}
	a.out.program = a.program
	a.sendq = sendQueue{automaton: a.name, dispatcher: c.dispatcher, deliver: spec.OnSend}
	reads, writes, err := a.findTables(compiled)
	if err != nil {
		return nil, err
	}
	a.saved, a.uses, a.locks = spec.Save, slices.Concat(inputs, reads, writes), newLockSet(slices.Concat(reads, writes))
	a.written = newLockSet(writes)
	if spec.Save && len(compiled.Persistent) > 0 {
		a.variables.stash = c.catalog.stash(automatonStash + a.name).table
		a.locks = a.locks.with(a.variables.stash)
	}

	work := schedule.Spec{
		Task: a, Sends: &a.sendq, OnFailure: spec.OnFault, Inputs: topicsOf(inputs), Borrows: true,
		Access: schedule.Access{Reads: topicsOf(reads), Writes: topicsOf(writes), WritesAnywhere: a.publishesAnywhere},
	}
	if compiled.Guard != nil {
		work.Guard = &schedule.Guard{Column: compiled.Guard.Column, Value: compiled.Guard.Value}
	}
	a.makeWorker(work)
	a.machine = vm.New(sealed, host{a}, vm.Options{Location: c.options.Location, MaxBytes: a.maxBytes})
	return a, nil
}

// findTables makes the automaton's associations, and returns the tables that it only reads and those that it writes.
func (a *automaton) findTables(compiled *bytecode.Program) (reads, writes []*table, err error) {
	for _, name := range compiled.Publishes {
		if t, err := a.catalog.lookup(name); err != nil {
			a.publishesAnywhere = true // The table may be made later.
		} else if !slices.Contains(writes, t) {
			writes = append(writes, t)
		}
	}
	for _, declared := range compiled.Tables {
		t, err := a.catalog.resolve(declared.Table)
		if err != nil {
			return nil, nil, err
		}
		a.associations = append(a.associations, &association{t.rows, declared.Schema.Len(), a.out.target(t), a})
		if !declared.Written {
			reads = append(reads, t)
		} else if !slices.Contains(writes, t) {
			writes = append(writes, t)
		}
	}
	return slices.DeleteFunc(reads, func(t *table) bool { return slices.Contains(writes, t) }), writes, nil
}

// initialize runs the initialization. It waits for no laggard, since that may be the automaton which it replaces.
func (a *automaton) initialize() error {
	fault := a.runLocked(a.machine.Init)
	err := a.flushOutput(false)
	if fault != nil {
		return fault
	}
	return err
}

// Handle runs the behavior on events, until there are no more or a fault stops it.
func (a *automaton) Handle(work []schedule.Delivery) error {
	defer func() {
		a.run.delivery, a.run.rows = nil, nil
		a.release()
		a.bytes.Store(a.machine.Bytes())
	}()
	for len(work) > 0 && !a.stopping() {
		fault := a.runLocked(func() (fault error) {
			work, fault = a.runEvents(work)
			return fault
		})
		if err := a.flushOutput(true); err != nil {
			return err
		}
		if fault != nil {
			if err := a.handleFault(fault); err != nil {
				return err
			}
		}
	}
	return nil
}

// runEvents handles the events of one run, and returns the work that is left.
func (a *automaton) runEvents(work []schedule.Delivery) (rest []schedule.Delivery, fault error) {
	events, deliveries := 0, maxRunDeliveries
	// What a run writes is put down to the turn's earliest cause. A busy cycle would pass that cause on
	// to new events for ever, and Drain would never end. So while it waits, each delivery has its own run.
	if a.out.cycle.InCycle() && a.dispatcher.Draining() {
		a.run.cause, deliveries = work[0].Cause, 1
	}
	for range deliveries {
		d := &work[0]
		from, to := int(d.From), min(int(d.To), int(d.From)+maxRunEvents-events)
		a.run.delivery, a.run.rows = d, withColumns(d.Rows(), a.topics[d.Input].Schema)
		var next int
		next, fault = a.machine.Run(int(d.Input), a.run.rows, from, to)
		d.From, events = int32(next), events+next-from
		if d.Len() == 0 {
			*d, work = schedule.Delivery{}, work[1:]
		}
		if fault != nil || a.run.paused || next < to || events == maxRunEvents || len(work) == 0 {
			break
		}
	}
	a.worker.CountHandled(events)
	return work, fault
}

// runLocked makes one run with the automaton's tables locked, and commits what it has written.
func (a *automaton) runLocked(body func() error) (fault error) {
	if a.publishesAnywhere {
		a.forgetDroppedTargets()
		a.locks = a.catalog.persistentTables()
		a.written = a.locks
		if a.variables.stash != nil {
			a.locks = slices.Clone(a.locks).with(a.variables.stash)
		}
	}
	if err := a.locks.lockToWrite(a.worker.Life(), a.written); err != nil {
		return err
	}
	defer func() { a.locks.unlock() }() // The run may add to them.
	a.run.cause, a.run.paused, a.run.writeTime, a.run.heldBytes = 0, false, 0, a.sendq.bytes
	a.out.begin()
	a.noteVariablesChanged()
	fault = body()
	a.out.commit(a.run.cause)
	for _, t := range a.locks {
		t.commitChanges()
	}
	return fault
}

// flushOutput does the part of a run that may wait, once the tables are unlocked.
func (a *automaton) flushOutput(awaitLaggards bool) error {
	a.printed.flush()
	if err := a.sendq.flush(); err != nil {
		return err
	}
	return a.out.end(awaitLaggards)
}

// now returns the time that the automaton sees.
func (a *automaton) now() tuple.Time {
	if a.simulated {
		return a.eventTime()
	}
	return a.scheduler.Now()
}

// writeTime returns the time for a persistent row. To spare the clock, one reading serves a whole run.
func (a *automaton) writeTime(t *target) tuple.Time {
	if a.simulated {
		return max(t.latest, a.eventTime())
	}
	if a.run.writeTime == 0 {
		a.run.writeTime = a.scheduler.Reserve()
	}
	return a.run.writeTime
}

func (a *automaton) eventTime() tuple.Time {
	if a.run.delivery == nil {
		return a.scheduler.Now()
	}
	return a.run.rows.Time(a.machine.Row())
}

func (a *automaton) eventOrder() uint64 {
	if a.run.delivery == nil {
		return 0
	}
	return a.run.delivery.Order + uint64(a.machine.Row())
}

// eventLineage returns the lineage that the event in hand belongs to. An outside event starts one.
func (a *automaton) eventLineage() *schedule.Lineage {
	r := &a.run
	if d := r.delivery; d != nil && d.Lineages != nil && d.Lineages[a.machine.Row()] != nil {
		return d.Lineages[a.machine.Row()]
	}
	if order := a.eventOrder(); r.lineage == nil || order != r.lineageOrder {
		r.lineage, r.lineageOrder = new(schedule.Lineage), order
	}
	return r.lineage
}
