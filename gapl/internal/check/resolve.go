package check

import (
	"maps"
	"slices"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// names says what each name in a tree stands for. One that is missing has been reported,
// unless it is break, continue or return, or a call of a builtin.
type names struct {
	symbols     map[*ast.Name]*symbol
	types       map[*ast.Type]valueType
	calls       map[*ast.Call]*function
	functions   map[*ast.Function]*function
	comparisons map[*ast.Declare]bool // those that only look like declarations
	flows       []flow

	tableLayouts []*ir.Layout // of the associated tables, by number
	soleTopic    *ir.Layout   // if the program has one subscription
}

// A symbol is a variable or an associated table.
type symbol struct {
	declaredBy *ast.Name
	variable   *ir.Variable // nil for a table
	table      int          // an index in the program's Tables
	broken     bool         // its declaration was refused
	startsNull bool         // it was declared with no value
	contents   contents
}

// A function is one that the program defines.
type function struct {
	*ir.Function
	parameters []*symbol
	result     *symbol // or nil
	broken     bool    // its calls cannot be checked
}

type resolver struct {
	reporter
	*names
	catalog tuple.Catalog
	program *ir.Program

	scopes   []map[string]*symbol // from the globals inwards
	defined  map[string]*function
	records  map[string]*ir.Layout // nil for one that was refused
	layouts  map[string]*ir.Layout // of tables, by name
	function *function             // being resolved, or nil
	globals  map[string]bool       // every name that the program declares at its top level, for messages
	missing  map[string]bool       // the names that have been reported as unknown
}

// resolve also gives the program its subscriptions, tables and layouts.
func resolve(reporter reporter, tree *ast.Program, catalog tuple.Catalog, program *ir.Program) *names {
	r := &resolver{
		reporter: reporter, catalog: catalog, program: program,
		names: &names{
			symbols: map[*ast.Name]*symbol{}, types: map[*ast.Type]valueType{}, calls: map[*ast.Call]*function{},
			functions: map[*ast.Function]*function{}, comparisons: map[*ast.Declare]bool{},
		},
		scopes:  []map[string]*symbol{{}},
		defined: map[string]*function{}, records: map[string]*ir.Layout{}, layouts: map[string]*ir.Layout{},
		globals: globalNames(tree), missing: map[string]bool{},
	}
	for _, binding := range tree.Subscriptions {
		if topic := r.subscribe(binding); len(tree.Subscriptions) == 1 {
			r.soleTopic = topic
		}
	}
	for _, binding := range tree.Associations {
		r.associate(binding)
	}
	for _, global := range tree.Globals {
		switch g := global.(type) {
		case *ast.Declare:
			r.declaration(g)
		case *ast.Function:
			r.defineFunction(g)
		case *ast.Record:
			r.defineRecord(g)
		}
	}
	r.statement(tree.Init)
	r.statement(tree.Behavior)
	return r.names
}

func globalNames(tree *ast.Program) map[string]bool {
	all := map[string]bool{}
	for _, global := range tree.Globals {
		switch g := global.(type) {
		case *ast.Declare:
			for _, v := range g.Variables {
				all[v.Name.Text] = true
			}
		case *ast.Function:
			all[g.Name.Text+"()"] = true
		case *ast.Record:
			all[g.Name.Text+"{}"] = true
		}
	}
	return all
}

func (r *resolver) open()  { r.scopes = append(r.scopes, map[string]*symbol{}) }
func (r *resolver) close() { r.scopes = r.scopes[:len(r.scopes)-1] }

func (r *resolver) find(name string) *symbol {
	for _, scope := range slices.Backward(r.scopes) {
		if s := scope[name]; s != nil {
			return s
		}
	}
	return nil
}

// enter puts a symbol in the innermost scope.
func (r *resolver) enter(name *ast.Name, s *symbol) {
	scope := r.scopes[len(r.scopes)-1]
	if scope[name.Text] != nil {
		r.report(name.Pos(), "%s is declared twice", name.Text)
		s.broken = true
	} else if slices.Contains(reserved, name.Text) {
		r.report(name.Pos(), "%s is a builtin, so it cannot name a variable", name.Text)
	}
	s.declaredBy, scope[name.Text], r.symbols[name] = name, s, s
}

func (r *resolver) newVariable(name string, t valueType) *symbol {
	v := &ir.Variable{Name: name, Kinds: t.kinds, Layout: t.layout, Scoped: len(r.scopes) > 1}
	return &symbol{variable: v, broken: t.kinds == 0, contents: contents{keyed: t.kinds == aMap}}
}

func (r *resolver) declare(name *ast.Name, t valueType) *symbol {
	s := r.newVariable(name.Text, t)
	r.enter(name, s)
	return s
}

// isNewlyMissing reports whether an unknown name is worth a message, which each gets only once.
func (r *resolver) isNewlyMissing(name string) bool {
	reported := r.missing[name]
	r.missing[name] = true
	return !reported && !r.mistakes.Full()
}

func (r *resolver) use(name *ast.Name) {
	if s := r.find(name.Text); s != nil {
		r.symbols[name] = s
		return
	}
	if !r.isNewlyMissing(name.Text) {
		return
	}
	if r.globals[name.Text] {
		r.report(name.Pos(), "%s is declared further down; move it above its first use", name.Text)
		return
	}
	known := []string{"NULL", "true", "false"}
	for _, scope := range r.scopes {
		known = slices.AppendSeq(known, maps.Keys(scope))
	}
	r.report(name.Pos(), "%s is not declared%s", name.Text, diag.Suggest(name.Text, known))
}

func (r *resolver) declaration(d *ast.Declare) {
	t, isGlobal := r.typeOf(d.Type), len(r.scopes) == 1
	for _, v := range d.Variables {
		// A global's value may use the global itself. A local's sees the variable that it is about to hide.
		if !isGlobal {
			r.expr(v.Value)
		}
		s := r.declare(v.Name, t)
		if isGlobal {
			r.expr(v.Value)
		}
		s.startsNull = v.Value == nil
		r.addFlow(assigned, s, v.Value)
	}
}

func (r *resolver) defineFunction(tree *ast.Function) {
	name := tree.Name
	f := &function{Function: &ir.Function{Name: name.Text}}
	r.functions[tree], r.function = f, f
	r.open()
	if tree.Result != nil {
		f.result = r.newVariable(name.Text+".result", r.typeOf(tree.Result))
		f.Result, f.broken = f.result.variable, f.result.broken
	}
	for _, p := range tree.Parameters {
		s := r.declare(p.Name, r.typeOf(p.Type))
		f.parameters, f.Parameters = append(f.parameters, s), append(f.Parameters, s.variable)
		f.broken = f.broken || s.broken
	}
	for _, stmt := range tree.Body.Body {
		r.statement(stmt)
	}
	r.close()
	r.function = nil

	switch {
	case slices.Contains(reserved, name.Text):
		r.report(name.Pos(), "%s is a builtin, so it cannot name a function", name.Text)
		f.broken = true
	case r.defined[name.Text] != nil:
		r.report(name.Pos(), "the function %s is defined twice", name.Text)
		f.broken = true
	}
	r.defined[name.Text] = f
}

func (r *resolver) call(call *ast.Call) {
	for _, arg := range call.Args {
		r.expr(arg)
	}
	name := call.Function
	_, isBuiltin := builtin.Table[name]
	switch f := r.defined[name]; {
	case r.function != nil && r.function.Name == name && !slices.Contains(reserved, name):
		r.report(call.Pos(), "%s cannot call itself; write a loop", name)
		r.calls[call] = &function{broken: true}
	case f != nil:
		r.calls[call] = f
		for i, arg := range call.Args[:min(len(call.Args), len(f.parameters))] {
			r.addFlow(assigned, f.parameters[i], arg)
		}
	case name == "insert" && len(call.Args) == 3:
		r.addFlow(inserted, r.symbolOf(call.Args[0]), call.Args[2])
	case isBuiltin || !r.isNewlyMissing(name+"()"):
	case r.globals[name+"()"]:
		r.report(call.Pos(), "%s is defined further down, and a function may call only those above it", name)
	case r.globals[name+"{}"]:
		r.report(call.Pos(), "%s is a record; make one with %[1]s{field: value}", name)
	default:
		known := slices.Concat(slices.Collect(maps.Keys(builtin.Table)), slices.Collect(maps.Keys(r.defined)), []string{"Map", "Window"})
		r.report(call.Pos(), "there is no function %s%s", name, diag.Suggest(name, known))
	}
}

func (r *resolver) statement(stmt ast.Stmt) {
	switch s := stmt.(type) {
	case *ast.Block:
		r.open()
		for _, inner := range s.Body {
			r.statement(inner)
		}
		r.close()
	case *ast.If:
		r.expr(s.Condition)
		r.statement(s.Then)
		r.statement(s.Else)
	case *ast.While:
		r.expr(s.Condition)
		r.statement(s.Body)
	case *ast.For:
		r.forLoop(s)
	case *ast.Declare:
		if s.Comparison != nil && r.isAllDeclared(s.Comparison) {
			r.comparisons[s] = true
			r.expr(s.Comparison)
		} else {
			r.declaration(s)
		}
	case *ast.Assign:
		r.expr(s.Target)
		r.expr(s.Value)
		r.addFlow(assigned, r.symbolOf(s.Target), s.Value)
	case *ast.Return:
		r.expr(s.Value)
		r.addFlow(assigned, r.function.result, s.Value)
	case *ast.Evaluate:
		name, isName := s.Value.(*ast.Name)
		if isName && r.find(name.Text) == nil {
			if _, isJump := jumps[name.Text]; isJump {
				return
			}
		}
		r.expr(s.Value)
	}
}

func (r *resolver) isAllDeclared(expr ast.Expr) bool {
	switch e := expr.(type) {
	case *ast.Binary:
		return r.isAllDeclared(e.X) && r.isAllDeclared(e.Y)
	case *ast.Name:
		return r.find(e.Text) != nil
	default:
		return true
	}
}

func (r *resolver) forLoop(s *ast.For) {
	r.expr(s.Source)
	r.open()
	if s.Key != nil {
		r.declareLoopVariable(*s.Key)
	}
	if name := s.Variable.Name; s.Key == nil && s.Variable.Type == nil && r.find(name.Text) != nil {
		r.use(name)
	} else {
		r.addFlow(lookedUp, r.declareLoopVariable(s.Variable), s.Source)
	}
	r.statement(s.Body)
	r.close()
}

// declareLoopVariable leaves a variable that has no type broken, until the checker gives it one.
func (r *resolver) declareLoopVariable(v ast.TypedName) *symbol {
	if v.Type == nil {
		return r.declare(v.Name, valueType{})
	}
	return r.declare(v.Name, r.typeOf(v.Type))
}

// expr does nothing for nil.
func (r *resolver) expr(expr ast.Expr) {
	switch e := expr.(type) {
	case *ast.Name:
		r.use(e)
	case *ast.Field:
		r.expr(e.Of)
	case *ast.Call:
		r.call(e)
	case *ast.Unary:
		r.expr(e.X)
	case *ast.Binary:
		r.expr(e.X)
		r.expr(e.Y)
	case *ast.NewMap:
		r.typeOf(e.Element)
	case *ast.NewWindow:
		r.typeOf(e.Element)
		r.expr(e.Size)
	case *ast.NewRecord:
		r.typeOf(e.Type)
		for _, field := range e.Fields {
			r.expr(field.Value)
		}
	}
}

// symbolOf returns the symbol whose value an expression is, or nil: a variable, a table, or a function's result.
func (n *names) symbolOf(expr ast.Expr) *symbol {
	switch e := expr.(type) {
	case *ast.Name:
		return n.symbols[e]
	case *ast.Call:
		if f := n.calls[e]; f != nil {
			return f.result
		}
	}
	return nil
}
