// Package check resolves the names and types of a syntax tree and lowers it to package ir.
//
// An expression's type is the set of kinds that it may have. That is one kind, except for
// what comes out of a sequence, or out of a container that the program fills in several
// ways. Each use narrows the set: if nothing is left the program is refused, and if
// anything was taken away the machine checks the value when it is read.
package check

import (
	"slices"
	"strings"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// timerTopic is the topic that is not a table.
const timerTopic = "Timer"

type checker struct {
	source    diag.Source
	catalog   tuple.Catalog
	program   *ir.Program
	variables map[string]*ir.Variable
	tables    map[string]int // associations, as indexes in program.Tables
	published map[string]bool
	inferred  *inference
	loops     int // around the statement being checked
}

// refusal carries the first error out of the recursion, as a panic.
type refusal struct{ err *diag.Error }

// Program checks a tree. Its error is a *diag.Error.
func Program(source diag.Source, tree *ast.Program, catalog tuple.Catalog) (_ *ir.Program, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	c := &checker{
		source:    source,
		catalog:   catalog,
		program:   &ir.Program{},
		variables: map[string]*ir.Variable{},
		tables:    map[string]int{},
		published: map[string]bool{},
		inferred:  infer(tree),
	}
	for _, binding := range tree.Subscriptions {
		c.subscribe(binding)
	}
	for _, binding := range tree.Associations {
		c.associate(binding)
	}
	var initialisers []*ir.Node
	for _, d := range tree.Declarations {
		v := c.declare(d.Name, d.Kind.Set())
		if d.Topic != nil {
			v.Topic = c.topic(d.Topic)
		}
		if d.Value != nil {
			initialisers = append(initialisers, c.assignWritten(v, d.Value))
		}
	}
	c.program.Init = block(tree.Init.End, append(initialisers, c.statement(tree.Init))...)
	behavior := c.statement(tree.Behavior)
	c.program.Behavior = block(tree.Behavior.End, append(c.rebindings(tree.Behavior.Pos()), behavior)...)
	return c.program, nil
}

func (c *checker) fail(pos diag.Pos, format string, args ...any) {
	panic(refusal{c.source.Errorf(pos, format, args...)})
}

func (c *checker) subscribe(binding ast.Binding) {
	v := c.declare(binding.Name, bc.Event.Set())
	v.Topic = c.topic(binding.Table)
	for _, s := range c.program.Subscriptions {
		if s.Topic.Name == v.Topic.Name {
			c.fail(binding.Table.Pos(), "the program already subscribes to %s, as %s", s.Name, s.Variable.Name)
		}
	}
	c.program.Subscriptions = append(c.program.Subscriptions, ir.Subscription{Topic: v.Topic, Name: binding.Table.Text, Variable: v})
}

// rebindings serves the rare program that assigns to a subscription's variable. The machine
// gets a variable of its own, and the behavior starts by copying from that.
func (c *checker) rebindings(pos diag.Pos) (prologue []*ir.Node) {
	for i := range c.program.Subscriptions {
		s := &c.program.Subscriptions[i]
		if s.Variable.Writes == 0 {
			continue
		}
		hidden := &ir.Variable{Name: s.Variable.Name + "'", Kinds: bc.Event.Set()}
		arrived := apply(pos, bc.EqText, bc.Bool, apply(pos, bc.CurrentTopic, bc.String), constant(pos, tuple.StringValue(s.Name)))
		prologue = append(prologue, &ir.Node{Form: ir.If, Pos: pos, Args: []*ir.Node{arrived, store(s.Variable, load(pos, hidden)), block(pos)}})
		s.Variable = hidden
	}
	return prologue
}

func (c *checker) associate(binding ast.Binding) {
	c.checkNew(binding.Name)
	table := c.topic(binding.Table)
	if !table.Persistent {
		c.fail(binding.Table.Pos(), "%s is a stream, and only a persistent table can be associated", table.Name)
	}
	for i, known := range c.program.Tables {
		if known.Name == table.Name {
			c.tables[binding.Name.Text] = i
			return
		}
	}
	c.tables[binding.Name.Text] = len(c.program.Tables)
	c.program.Tables = append(c.program.Tables, bc.Association{Table: table})
}

func (c *checker) topic(name *ast.Name) tuple.Table {
	if strings.EqualFold(name.Text, timerTopic) {
		return tuple.Table{Name: timerTopic, Schema: tuple.NewSchema()}
	}
	table, ok := c.catalog.Table(name.Text)
	if !ok {
		c.fail(name.Pos(), "there is no table %s%s", name.Text, diag.Suggest(name.Text, append(c.catalog.TableNames(), timerTopic)))
	}
	return table
}

func (c *checker) declare(name *ast.Name, kinds bc.KindSet) *ir.Variable {
	c.checkNew(name)
	v := &ir.Variable{Name: name.Text, Kinds: kinds}
	c.variables[name.Text] = v
	return v
}

func (c *checker) checkNew(name *ast.Name) {
	if c.declared(name.Text) {
		c.fail(name.Pos(), "%s is declared twice", name.Text)
	}
	if slices.Contains(reserved, name.Text) {
		c.fail(name.Pos(), "%s is a builtin, so it cannot name a variable", name.Text)
	}
}

func (c *checker) declared(name string) bool {
	_, isTable := c.tables[name]
	return isTable || c.variables[name] != nil
}

func (c *checker) variable(name *ast.Name) *ir.Variable {
	if v := c.variables[name.Text]; v != nil {
		return v
	}
	if c.declared(name.Text) {
		c.fail(name.Pos(), "%s is an associated table, not a variable", name.Text)
	}
	known := []string{"NULL", "true", "false"}
	for other := range c.variables {
		known = append(known, other)
	}
	for other := range c.tables {
		known = append(known, other)
	}
	c.fail(name.Pos(), "%s is not declared%s", name.Text, diag.Suggest(name.Text, known))
	return nil
}
