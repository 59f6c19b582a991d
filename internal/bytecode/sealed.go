package bytecode

import (
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// Sealed is an automaton's Program as other modules see it, under the name gapl.Program.
// Its methods are public API, and the code behind them is not.
type Sealed struct{ program *Program }

// Seal hides a program from other modules.
func Seal(program *Program) *Sealed { return &Sealed{program} }

// Unseal returns the program that Seal was given.
func Unseal(sealed *Sealed) *Program { return sealed.program }

// Topics returns the tables that the automaton subscribes to, in the order written.
func (s *Sealed) Topics() []tuple.Table { return slices.Clone(s.program.Topics) }

// Tables returns the persistent tables that the automaton associates, as its host numbers them.
func (s *Sealed) Tables() []tuple.Table {
	tables := make([]tuple.Table, len(s.program.Tables))
	for i, association := range s.program.Tables {
		tables[i] = association.Table
	}
	return tables
}

// Listing shows the instructions, for people to read. They may change in any release.
func (s *Sealed) Listing() string { return s.program.Listing() }
