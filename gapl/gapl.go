// Package gapl compiles automata written in GAPL, the language that docs/reference/gapl.md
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
	"github.com/hwcache/hwcache/gapl/internal/ir"
	"github.com/hwcache/hwcache/gapl/internal/syntax"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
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
// program's first mistake, is a [*SourceError] that carries the given file name.
func Compile(file, source string, catalog tuple.Catalog) (*Program, error) {
	return compile(diag.Source{Name: file, Text: syntax.EndLines(source)}, catalog, codegen.Fused)
}

// Check returns all the mistakes for which [Compile] would refuse a program, in the order of their
// places. It stops after 100, and says so. Names and types are checked only if the syntax is right.
func Check(file, source string, catalog tuple.Catalog) []*SourceError {
	_, mistakes := analyse(diag.Source{Name: file, Text: syntax.EndLines(source)}, catalog)
	return mistakes
}

func compile(source diag.Source, catalog tuple.Catalog, style codegen.Style) (*Program, error) {
	checked, mistakes := analyse(source, catalog)
	if len(mistakes) > 0 {
		return nil, mistakes[0]
	}
	return (*Program)(bytecode.Seal(codegen.Generate(source, checked, style))), nil
}

func analyse(source diag.Source, catalog tuple.Catalog) (checked *ir.Program, _ []*SourceError) {
	var mistakes diag.List
	if tree := syntax.Parse(source, &mistakes); tree != nil {
		checked = check.Program(source, tree, catalog, &mistakes)
	}
	return checked, mistakes.Sorted()
}
