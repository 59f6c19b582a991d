// Package gapl compiles automata written in GAPL, the language that docs/gapl.md
// defines, for package vm to run.
//
// [Compile] has three stages, each a package under internal: syntax turns the text
// into a tree, check resolves its names and types, and codegen writes the bytecode.
// It is safe for concurrent use.
package gapl

import (
	"slices"

	"github.com/hwcache/hwcache/gapl/internal/check"
	"github.com/hwcache/hwcache/gapl/internal/codegen"
	"github.com/hwcache/hwcache/gapl/internal/syntax"
	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Program is a compiled automaton. It never changes, and any number of machines may run it.
type Program bytecode.Sealed

// Topics returns the tables that the automaton subscribes to, in the order written.
func (p *Program) Topics() []tuple.Table { return slices.Clone(bytecode.Unseal(p).Topics) }

// Tables returns the persistent tables that the automaton associates, as its host numbers them.
func (p *Program) Tables() (tables []tuple.Table) {
	for _, association := range bytecode.Unseal(p).Tables {
		tables = append(tables, association.Table)
	}
	return tables
}

// Listing shows the instructions, for people to read. They may change in any release.
func (p *Program) Listing() string { return bytecode.Unseal(p).Listing() }

// A SourceError is a mistake at a place in a program. It has the fields File, Line, Column, Message and Excerpt.
type SourceError = diag.Error

// Compile compiles a program against the tables in a catalog. Its error, the
// first mistake found, is a [*SourceError] that carries the given file name.
func Compile(file, source string, catalog tuple.Catalog) (*Program, error) {
	return compile(diag.Source{Name: file, Text: syntax.EndLines(source)}, catalog, codegen.Fused)
}

func compile(source diag.Source, catalog tuple.Catalog, style codegen.Style) (*Program, error) {
	tree, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	checked, err := check.Program(source, tree, catalog)
	if err != nil {
		return nil, err
	}
	return (*Program)(bytecode.Seal(codegen.Generate(source, checked, style))), nil
}
