package cache

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A program is an automaton or a continuous query, as its handle and [Cache.Status] know it. Handles and
// named streams keep it after it has stopped, so it does not refer to the machine or the windows that ran it.
type program struct {
	*core
	roster *roster
	worker *schedule.Worker

	name, source string
	dialect      syntax.Dialect // of a query's source
	knows        uint64         // the latest addition of columns that it was compiled to see
	saved        bool           // It is stored, or provided at each start.
	uses         []*table       // These cannot be dropped while it runs.
	bytes        atomic.Int64
	account      accountant.Account

	sends    *table      // the ring that keeps an automaton's sends; nil if they go to a callback
	slides   *slideStats // nil for an automaton
	provided bool        // It is a named stream that is not stored. The control lock guards this.

	// Guarded by the commit lock.
	faults    int64
	lastFault string
	failed    bool // The last fault has stopped it.
	faultLog  schedule.Throttle
	// The rows that a named stream has skipped may have had a part in its results between these times.
	spoiltFrom, spoiltTo tuple.Time
	meter                schedule.Meter
	explain              func() []string // nil unless it is a query, and running
}

// errDismissed stops a program through its handle. If it is saved, it stays on disk.
var errDismissed = fmt.Errorf("%w through its handle", schedule.ErrStopped)

// programs yields the automata and the queries that run. The caller holds the commit lock.
func (c *Cache) programs() iter.Seq[*program] {
	return func(yield func(*program) bool) {
		for _, r := range [...]*roster{c.automata, c.queries} {
			for _, p := range r.running {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// checkProgramLimit fails if there is no room for one more. The caller holds the commit lock.
func (c *Cache) checkProgramLimit() error {
	if len(c.automata.running)+len(c.queries.running) >= maxPrograms {
		return fmt.Errorf("there are %d automata and queries already, which is the limit", maxPrograms)
	}
	return nil
}

// resolveInputs finds the tables that a program was compiled to subscribe to.
func (c *Cache) resolveInputs(definitions []tuple.Table) (inputs []*table, err error) {
	for _, definition := range definitions {
		t := c.timer
		if definition.Name != timerTopic {
			if t, err = c.catalog.resolve(definition); err != nil {
				return nil, err
			}
		}
		inputs = append(inputs, t)
	}
	return inputs, nil
}

// makeWorker gives the program a worker, and fills in the parts of the spec that come from the program.
func (p *program) makeWorker(spec schedule.Spec) {
	spec.Kind, spec.Name, spec.OnDetach = p.roster.kind, p.name, p.detached
	p.worker = p.dispatcher.NewWorker(spec)
}

// attach subscribes the program to its inputs, and lists it as running. The caller holds the commit lock.
func (p *program) attach(inputs []*table) {
	for _, t := range inputs {
		t.observed.Store(true)
	}
	p.worker.Attach()
	p.roster.running = append(p.roster.running, p)
}

// detached undoes attach. Status goes on listing a program that has failed, or that is still on disk.
func (p *program) detached(fault error) {
	r := p.roster
	p.account.Close()
	p.explain = nil
	if fault != nil {
		p.faults, p.lastFault, p.failed = p.faults+1, fault.Error(), true
	}
	if fault != nil || p.saved && errors.Is(context.Cause(p.worker.Life()), errDismissed) {
		status := p.status()
		status.Stopped, status.Suspended, status.Lag = true, errors.Is(fault, errSuspended), 0
		r.addFailure(failure{WorkerStatus: status})
	}
	schedule.Remove(&r.running, p)
	// A successor takes the ring of sends over, so that its subscriptions go on.
	if p.sends != nil && !slices.ContainsFunc(r.running, func(other *program) bool { return other.sends == p.sends }) {
		p.sends.markDropped()
	}
}

// noteSkipped counts a fault after which the program goes on, and logs it now and then.
func (p *program) noteSkipped(message string, fault error) {
	p.mu.Lock()
	p.faults, p.lastFault = p.faults+1, fault.Error()
	faults, logs := p.faults, p.faultLog.Allow(p.scheduler.Read().Now)
	p.mu.Unlock()
	if logs {
		p.log.Warn(message, p.roster.kind, p.name, "faults", faults, "error", diag.Redact(fault))
	}
}

func (p *program) stopping() bool { return p.worker.Life().Err() != nil }

// The methods below are those of a handle, whose holder has no lock.

func (p *program) Name() string          { return p.name }
func (p *program) Done() <-chan struct{} { return p.worker.Done() }
func (p *program) Err() error            { return p.worker.Err() }

func (p *program) Stop() {
	// This fails only if the cache is closing, and then Close stops the worker.
	_ = p.scheduler.Write(context.Background(), func() error {
		p.worker.Stop(errDismissed)
		return nil
	})
	<-p.worker.Done()
}
