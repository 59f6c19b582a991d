package cache

import (
	"cmp"
	"context"
	"errors"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/gapl"
)

// An AutomatonSpec is an automaton to register.
type AutomatonSpec struct {
	Name   string // must be unique; if it is empty, the cache makes one up
	File   string // what errors call the source; Name with ".gapl" if it is empty
	Source string // GAPL

	// Save makes the automaton part of the cache. It comes back after a restart,
	// skips an event that makes it fault, and takes over from a saved automaton of
	// the same name between two events. It is suspended if its events keep exhausting their budget.
	Save bool

	// Provided is like Save, for an automaton that the embedding program registers at
	// each start. It is not stored, and a saved automaton of its name runs in its place.
	// Either of them, and the persistent tables that it uses, are served however short [Options.Memory] is.
	Provided bool

	// FromOldest starts it with the rows that its streams still hold, in order of time.
	FromOldest bool

	// OnSend gets the automaton's sends, in order; the slice and its values are
	// valid only during the call. An error stops the automaton. If OnSend is nil,
	// sends are kept in a ring, which [Cache.Subscribe] reads. The package
	// comment says what a callback may do.
	OnSend func([]Send) error

	// OnFault is told of each fault after initialization.
	OnFault func(error)
}

// An Automaton is a registered automaton.
type Automaton struct{ program *program }

// Name returns the name that [Cache.Unregister] and [Cache.Status] know it by.
func (a *Automaton) Name() string { return a.program.Name() }

// Stop ends the automaton for this run of the cache: a saved one stays on disk. Unlike
// [Cache.Unregister], it cannot stop another that has since taken its name. It returns
// once no callback runs, so a callback must not call it.
func (a *Automaton) Stop() { a.program.Stop() }

// Done returns a channel that is closed once the automaton has stopped.
func (a *Automaton) Done() <-chan struct{} { return a.program.Done() }

// Err returns what stopped the automaton: a fault, the error of OnSend, or [ErrClosed].
// It is nil if it runs, or was stopped, unregistered or replaced.
func (a *Automaton) Err() error { return a.program.Err() }

// Register compiles an automaton and runs its initialization. From then on it
// handles each row that is inserted in its topics. If either step fails, Register
// returns why, and any automaton that it was to replace carries on. That one
// first handles the events that wait for it. ctx bounds only the start.
func (c *Cache) Register(ctx context.Context, spec AutomatonSpec) (*Automaton, error) {
	return c.register(ctx, spec, c.catalog.lastAddition.Load(), spec.Provided)
}

// register is Register, for an automaton that knows of the columns added up to a number.
// An essential automaton is served however short memory is, and so is one that takes its place.
func (c *Cache) register(ctx context.Context, spec AutomatonSpec, knows uint64, essential bool) (*Automaton, error) {
	spec.Save = spec.Save || spec.Provided
	if spec.Name == "" && spec.Save {
		return nil, errors.New("a saved automaton needs a name")
	} else if spec.Name != "" {
		if err := checkName("an automaton", spec.Name); err != nil {
			return nil, err
		}
	}
	spec.File = cmp.Or(spec.File, cmp.Or(spec.Name, "automaton")+".gapl")
	compiled, err := gapl.Compile(spec.File, spec.Source, c.catalog.asOf(knows, c))
	if err != nil {
		return nil, err
	}
	var running *program
	err = c.scheduler.Control(ctx, func() error {
		running = c.automata.find(spec.Name)
		if spec.Provided && running != nil && running.saved {
			if essential {
				running.makeEssential()
			}
			return nil
		}
		a, err := c.newAutomaton(spec, compiled)
		if err != nil {
			return err
		}
		if essential || running != nil && running.account.Essential() {
			a.makeEssential()
		}
		running, a.knows = a.program, knows
		return c.launch(ctx, a, spec)
	})
	if err != nil {
		return nil, err
	}
	return &Automaton{running}, nil
}

// Unregister stops an automaton, and removes it from the disk if it was saved. One that has failed leaves [Cache.Status].
// Events that wait for it are dropped. If ctx ends while it is in a callback, it stops once that returns.
func (c *Cache) Unregister(ctx context.Context, name string) error {
	if c.flushRequest.Load().heededBy(c.automata.find(name)) {
		c.flush(ctx)
	}
	undefine := func() error { return c.storage.undefineAutomaton(name) }
	return c.scheduler.Control(ctx, func() error {
		p := c.automata.find(name)
		if p == nil {
			return c.automata.discard(name, undefine)
		}
		if p.saved {
			if err := undefine(); err != nil {
				return err
			}
		}
		return p.worker.StopWithin(ctx, schedule.ErrStopped)
	})
}
