package cache

import (
	"cmp"
	"context"
	"errors"

	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/prompt"
)

// An AutomatonSpec is an automaton to register.
type AutomatonSpec struct {
	Name   string // must be unique; if it is empty, the cache makes one up
	File   string // what errors call the source; Name with ".gapl" if it is empty
	Source string // GAPL

	// Save makes the automaton part of the cache. It comes back after a restart,
	// skips an event that makes it fault, and takes over from a saved automaton of
	// the same name between two events.
	Save bool

	// Provided is like Save, for an automaton that the embedding program registers at
	// each start. It is not stored, and a saved automaton of its name runs in its place.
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
type Automaton struct{ worker *worker }

// Name returns the name that [Cache.Unregister] and [Cache.Status] know it by.
func (a *Automaton) Name() string { return a.worker.name }

// Stop ends the automaton for this run of the cache: a saved one stays on disk. Unlike
// [Cache.Unregister], it cannot stop another that has since taken its name. It returns
// once no callback runs, so a callback must not call it.
func (a *Automaton) Stop() { a.worker.dismiss() }

// Done returns a channel that is closed once the automaton has stopped.
func (a *Automaton) Done() <-chan struct{} { return a.worker.done }

// Err returns what stopped the automaton: a fault, the error of OnSend, or [ErrClosed].
// It is nil if it runs, or was stopped, unregistered or replaced.
func (a *Automaton) Err() error { return a.worker.err() }

// Register compiles an automaton and runs its initialization. From then on it
// handles each row that is inserted in its topics. If either step fails, Register
// returns why, and any automaton that it was to replace carries on. That one
// first handles the events that wait for it. ctx bounds only the start.
func (c *Cache) Register(ctx context.Context, spec AutomatonSpec) (*Automaton, error) {
	spec.Save = spec.Save || spec.Provided
	if spec.Name == "" && spec.Save {
		return nil, errors.New("a saved automaton needs a name")
	} else if spec.Name != "" {
		if err := checkName("an automaton", spec.Name); err != nil {
			return nil, err
		}
	}
	spec.File = cmp.Or(spec.File, cmp.Or(spec.Name, automatonKind)+".gapl")
	program, err := gapl.Compile(spec.File, spec.Source, c)
	if err != nil {
		return nil, err
	}
	var running *worker
	err = c.controlled(ctx, func() error {
		if running = c.findWorker(automatonKind, spec.Name); spec.Provided && running != nil && running.saved {
			return nil
		}
		a, err := c.newAutomaton(spec, program)
		if err != nil {
			return err
		}
		running, a.prompt = a.worker, prompt.Is(ctx)
		return c.launch(ctx, a, spec)
	})
	if err != nil {
		return nil, err
	}
	return &Automaton{running}, nil
}

// Unregister stops an automaton, and removes it from the disk if it was saved.
// Events that wait for it are dropped. If ctx ends while it is in a callback, it stops once that returns.
func (c *Cache) Unregister(ctx context.Context, name string) error {
	return c.controlled(ctx, func() error {
		w := c.findWorker(automatonKind, name)
		if w == nil {
			return c.discardFailed(automatonKind, name)
		}
		if w.saved {
			if err := c.unsave(automatonKind, name); err != nil {
				return err
			}
		}
		return w.stopWithin(ctx, errStopped)
	})
}
