package codegen

import "github.com/hwcache/hwcache/gapl/internal/ir"

// carried finds the variables whose values an event may inherit from before it. The
// others are always assigned before they are read, so an idle machine need not keep them.
func carried(program *ir.Program) map[*ir.Variable]bool {
	f := flow{carried: map[*ir.Variable]bool{}, assigned: map[*ir.Variable]bool{}}
	if len(program.Subscriptions) == 1 {
		f.assigned[program.Subscriptions[0].Variable] = true
	}
	// A function is judged as if it were called at the very start of an event.
	for _, function := range program.Functions {
		f.conditional(function.Body)
	}
	f.visit(program.Behavior)
	return f.carried
}

type flow struct {
	carried  map[*ir.Variable]bool
	assigned map[*ir.Variable]bool // on every path to here
	order    []*ir.Variable        // of assigned
}

func (f *flow) visit(n *ir.Node) {
	switch n.Form {
	case ir.Load:
		f.carried[n.Variable] = f.carried[n.Variable] || !f.assigned[n.Variable]
	case ir.Assign, ir.Declare:
		f.visit(n.Args[0])
		f.assign(n.Variable)
	case ir.While:
		f.visit(n.Args[0])
		f.conditional(n.Args[1])
	case ir.If:
		f.visit(n.Args[0])
		then := f.conditional(n.Args[1])
		for v := range f.conditional(n.Args[2]) {
			if then[v] {
				f.assign(v)
			}
		}
	default:
		for _, arg := range n.Args {
			f.visit(arg)
		}
	}
}

func (f *flow) assign(v *ir.Variable) {
	if !f.assigned[v] {
		f.assigned[v], f.order = true, append(f.order, v)
	}
}

// conditional visits a statement that may be skipped, and returns what it would have assigned.
func (f *flow) conditional(n *ir.Node) map[*ir.Variable]bool {
	before, added := len(f.order), map[*ir.Variable]bool{}
	f.visit(n)
	for _, v := range f.order[before:] {
		f.assigned[v], added[v] = false, true
	}
	f.order = f.order[:before]
	return added
}
