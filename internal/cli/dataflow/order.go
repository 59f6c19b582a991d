package dataflow

import "slices"

// topologicalOrder puts each node after those that feed it, and numbers the cycles.
//
// It is Tarjan's search for strongly connected components, run against the flow, so
// that a component is finished only after all that lie upstream.
func topologicalOrder(nodes []*node) (ordered []*node) {
	var open []*node
	place, finished, cycles := map[*node]int{}, map[*node]bool{}, 0
	var visit func(n *node) (lowest int)
	visit = func(n *node) int {
		own := len(open)
		lowest := own
		place[n], open = own, append(open, n)
		for _, in := range n.inputs {
			if at, seen := place[in.from]; !seen {
				lowest = min(lowest, visit(in.from))
			} else if !finished[in.from] {
				lowest = min(lowest, at)
			}
		}
		if lowest < own {
			return lowest
		}
		component := open[own:]
		if len(component) > 1 {
			cycles++
			component = orderCycle(component, cycles)
		}
		for _, member := range component {
			finished[member] = true
		}
		ordered, open = append(ordered, component...), open[:own]
		return lowest
	}
	for _, n := range nodes {
		if _, seen := place[n]; !seen {
			visit(n)
		}
	}
	return ordered
}

// orderCycle orders the members of a cycle by their distance from where events enter it.
func orderCycle(members []*node, cycle int) (ordered []*node) {
	for _, n := range members {
		n.cycle = cycle
	}
	reached := map[*node]bool{}
	reach := func(n *node) {
		if n.cycle == cycle && !reached[n] {
			reached[n], ordered = true, append(ordered, n)
		}
	}
	for _, n := range members {
		if slices.ContainsFunc(n.inputs, func(in edge) bool { return in.from.cycle != cycle }) {
			reach(n)
		}
	}
	if len(ordered) == 0 { // only a client can start it, at one of its topics
		reach(members[slices.IndexFunc(members, func(n *node) bool { return n.worker == nil })])
	}
	for done := 0; done < len(ordered); { // reach appends to ordered
		for _, next := range ordered[done].outputs {
			reach(next)
		}
		done++
	}
	return ordered
}
