// Package check resolves the names and types of a syntax tree and lowers it to package ir.
//
// It makes three passes. resolve.go finds what each name stands for, infer.go works out what
// each container holds, and the other files check and lower the statements.
//
// An expression's type is the set of kinds that it may have. That is one kind, except for
// what comes out of a sequence, or out of a container that the program fills in several
// ways. Each use narrows the set: if nothing is left the program is refused, and if
// anything was taken away the machine checks the value when it is read. Events, rows and
// records also have a layout, which names their fields.
//
// A mistake abandons the expression or the statement that holds it, and checking goes on with
// the next. Whatever uses a name whose declaration was wrong is abandoned without a message.
package check

import (
	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

type checker struct {
	reporter
	*names
	catalog   tuple.Catalog
	program   *ir.Program
	published map[string]bool
	function  *function // being checked, or nil
	loops     int       // around the statement being checked
}

// Program checks a tree, and adds its mistakes to a list. The result is of use only if there are none.
func Program(source diag.Source, tree *ast.Program, catalog tuple.Catalog, mistakes *diag.List) *ir.Program {
	c := &checker{reporter: reporter{source, mistakes}, catalog: catalog, program: &ir.Program{}, published: map[string]bool{}}
	c.names = resolve(c.reporter, tree, catalog, c.program)
	c.infer()
	var initialisers []*ir.Node
	for _, global := range tree.Globals {
		switch g := global.(type) {
		case *ast.Declare:
			initialisers = append(initialisers, c.declare(g)...)
			c.notePersistent(g)
		case *ast.Function:
			c.define(g)
		}
	}
	c.program.Init = block(tree.Init.End, append(initialisers, c.block(tree.Init))...)
	c.initialiseOnce(c.program.Init)
	behavior := c.block(tree.Behavior)
	c.program.Behavior = block(tree.Behavior.End, append(c.rebindings(tree.Behavior.Pos()), behavior)...)
	return c.program
}

// rebindings serves the rare program that assigns to a subscription's variable. The machine
// gets a variable of its own, and the behavior starts by copying from that.
func (c *checker) rebindings(pos diag.Pos) (prologue []*ir.Node) {
	for i := range c.program.Subscriptions {
		s := &c.program.Subscriptions[i]
		if s.Variable.Writes == 0 {
			continue
		}
		hidden := &ir.Variable{Name: s.Variable.Name + "'", Kinds: anEvent}
		arrived := apply(pos, bc.EqText, bc.Bool, apply(pos, bc.CurrentTopic, bc.String), constant(pos, tuple.StringValue(s.Name)))
		prologue = append(prologue, when(arrived, c.store(s.Variable, load(pos, hidden))))
		s.Variable = hidden
	}
	return prologue
}

// A reporter adds mistakes to a list.
type reporter struct {
	source   diag.Source
	mistakes *diag.List
}

func (r reporter) report(pos diag.Pos, format string, args ...any) {
	if !r.mistakes.Full() {
		r.mistakes.Add(r.source.Errorf(pos, format, args...))
	}
}

// abandoned is the panic that leaves an expression or a statement whose mistake has been reported.
type abandoned struct{}

func abandon() { panic(abandoned{}) }

// fail reports a mistake and abandons what holds it.
func (c *checker) fail(pos diag.Pos, format string, args ...any) {
	c.report(pos, format, args...)
	abandon()
}

// attempt runs a check, and reports whether it got to its end.
func (c *checker) attempt(check func()) (finished bool) {
	if c.mistakes.Full() {
		return false
	}
	defer func() {
		if cause := recover(); cause != nil && cause != (abandoned{}) {
			panic(cause)
		}
	}()
	check()
	return true
}

// each runs a check for each of count parts, even after one has failed. If any did, it abandons the whole.
func (c *checker) each(count int, check func(i int)) {
	failed := false
	for i := range count {
		if !c.attempt(func() { check(i) }) {
			failed = true
		}
	}
	if failed {
		abandon()
	}
}

// both is each for two different checks.
func (c *checker) both(first, second func()) {
	checks := [...]func(){first, second}
	c.each(len(checks), func(i int) { checks[i]() })
}
