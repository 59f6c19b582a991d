package cache

import (
	"fmt"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/tuple"
)

// variablesName is where a stash has an automaton's persistent variables, as package cells encodes the machine's values.
const variablesName = "variables"

// variables is how a saved automaton keeps its persistent variables.
//
// Each run locks its stash along with its tables, and only marks that as out of date. Whoever saves the tables then
// copies the variables into it. So events pay nothing for them, and they go to disk as of the same event as the tables.
type variables struct {
	stash *table // nil if it has none
	save  func() // nil until it has started, since the stash is its predecessor's until then
}

// restoreVariables comes before the initialization. Any predecessor has handled its last event.
func (a *automaton) restoreVariables() error {
	if a.variables.stash == nil {
		return nil
	}
	s := stash{a.variables.stash}
	s.rowsMu.Lock()
	s.bringUpToDate()
	data := s.get(variablesName)
	s.rowsMu.Unlock()

	saved, err := cells.Decode(nil, string(data))
	var retyped []string
	if err == nil {
		retyped, err = a.machine.Restore(saved)
	}
	if err != nil {
		return fmt.Errorf("restore the persistent variables of %s: %w", a.name, err)
	}
	for _, name := range retyped {
		a.log.Warn("a persistent variable starts afresh, since its type has changed", "automaton", a.name, "variable", name)
	}
	return nil
}

// takeOverVariables follows the start of a saved automaton. The values that it has no use for are forgotten.
func (a *automaton) takeOverVariables() {
	s, ok := a.catalog.findStash(automatonStash + a.name)
	if !ok {
		return
	}
	s.rowsMu.Lock()
	defer s.rowsMu.Unlock()
	if a.variables.stash == nil {
		s.refill = nil
		s.put(variablesName, nil)
		return
	}
	a.variables.save = func() {
		var data []byte
		a.machine.Save(func(v tuple.Value) { data = cells.Append(data, v) })
		s.put(variablesName, data)
	}
	a.noteVariablesChanged()
}

// noteVariablesChanged needs the stash to be locked.
func (a *automaton) noteVariablesChanged() {
	if v := a.variables; v.save != nil {
		v.stash.refill = v.save
		a.catalog.noteChange(v.stash)
	}
}

// release ends a turn. It changes the variables, which a save may be reading.
func (a *automaton) release() {
	if s := a.variables.stash; s != nil {
		s.rowsMu.Lock()
		defer s.rowsMu.Unlock()
	}
	a.machine.Release()
}
