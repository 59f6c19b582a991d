package cache

import (
	"context"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/internal/data/accountant"
)

// A roster lists the programs of one kind: the automata, or the continuous queries.
type roster struct {
	*core
	accounts accountant.Kind
	kind     string                   // what messages call one of them
	key      func(name string) string // what two spellings of a name have in common

	// Guarded by the commit lock.
	running  []*program // in order of starting
	failures []failure
}

// A failure is the last status of a program that an error has stopped, or of a saved one that does not run.
type failure struct {
	WorkerStatus
	retry func(context.Context) error // starts a saved one whose tables or functions were missing; may be nil
}

func newAutomatonRoster(c *core) *roster {
	return &roster{core: c, kind: "automaton", accounts: accountant.Automata, key: func(name string) string { return name }}
}

// newQueryRoster lets names match in any case, because a named stream's is that of a table.
func newQueryRoster(c *core) *roster {
	return &roster{core: c, kind: "query", accounts: accountant.Queries, key: tableKey}
}

// newProgram returns a program that is not yet listed. If name is empty, it makes one up.
func (r *roster) newProgram(name, source string) *program {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name == "" {
		if fresh := fmt.Sprintf("%s-%d", r.kind, r.nextID()); r.findLocked(fresh) == nil { // A user may have taken it.
			name = fresh
		}
	}
	return &program{core: r.core, roster: r, name: name, source: source, account: accountant.Account{Budget: r.memory.budget, Kind: r.accounts}}
}

// find returns the running program that has exactly this name, or nil.
func (r *roster) find(name string) *program {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.findLocked(name)
}

func (r *roster) names() (names []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.running {
		names = append(names, p.name)
	}
	return names
}

func (r *roster) currentFailures() []failure {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.failures)
}

// discard removes a program that is listed and not running. If it is saved, it calls undefine
// to take it off the disk. The caller holds the control lock.
func (r *roster) discard(name string, undefine func() error) error {
	r.mu.Lock()
	listed := slices.ContainsFunc(r.failures, func(f failure) bool { return r.key(f.Name) == r.key(name) })
	saved := r.hasSavedFailure(name)
	r.mu.Unlock()
	if !listed {
		return errs.NotFound(r.kind, name, r.names())
	}
	if saved {
		if err := undefine(); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forgetFailure(name)
	return nil
}

// The methods below need the commit lock.

func (r *roster) findLocked(name string) *program {
	if i := slices.IndexFunc(r.running, func(p *program) bool { return p.name == name }); i >= 0 {
		return r.running[i]
	}
	return nil
}

// addFailure keeps the last few failures, and all those that are still on disk.
func (r *roster) addFailure(f failure) {
	r.failures = append(r.failures, f)
	unsaved := 0
	for i, f := range slices.Backward(r.failures) {
		if !f.Saved {
			unsaved++
		}
		if unsaved > keptFailures {
			r.failures = slices.Delete(r.failures, i, i+1)
			return
		}
	}
}

func (r *roster) forgetFailure(name string) {
	r.failures = slices.DeleteFunc(r.failures, func(f failure) bool { return r.key(f.Name) == r.key(name) })
}

// hasSavedFailure reports whether a program of this name is on disk and does not run.
func (r *roster) hasSavedFailure(name string) bool {
	return slices.ContainsFunc(r.failures, func(f failure) bool { return f.Saved && r.key(f.Name) == r.key(name) })
}

// statuses describes the programs that run, and then those that have failed.
func (r *roster) statuses() (all []WorkerStatus) {
	for _, p := range r.running {
		all = append(all, p.status())
	}
	for _, f := range r.failures {
		all = append(all, f.WorkerStatus)
	}
	return all
}
