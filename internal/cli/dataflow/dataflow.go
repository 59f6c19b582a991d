// Package dataflow implements hwcache graph. It finds what feeds what in a cache's
// status, and predicts how long each automaton and query takes to answer.
//
// [New] builds the graph, which does not change afterwards, and [Graph.Text] and
// [Graph.DOT] print it. docs/reference/graph.md has the model.
package dataflow

import (
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/clients"
)

const timerTopic = "Timer"

type kind string

const (
	stream     kind = "stream"
	persistent kind = "table"
	automaton  kind = "automaton"
	query      kind = "query"
)

// A node is a topic, or a worker: an automaton or a query.
type node struct {
	kind kind
	name string

	rate   float64               // of a topic, in rows a second
	worker *clients.WorkerStatus // nil for a topic

	inputs  []edge  // a worker's topics, or a topic's writers
	reads   []*node // persistent tables, whose changes do not wake it
	outputs []*node

	cycle int // the number of the cycle that it is in, from 1; 0 for none
	prediction
}

// An edge brings events to a node. Only those of a query have a window.
type edge struct {
	from   *node
	window clients.InputWindow
}

// A Graph is the topics, automata and queries of a cache.
type Graph struct {
	nodes []*node // in topological order, except within cycles
}

// New returns the graph of what is running, and of the tables that it uses.
func New(status clients.Status) *Graph {
	topics, used := map[string]*node{}, map[*node]bool{}
	for _, table := range status.Tables {
		t := &node{kind: stream, name: table.Name, rate: table.Rate}
		topics[strings.ToLower(table.Name)] = t
		if table.Persistent {
			t.kind = persistent
		}
	}
	topics[strings.ToLower(timerTopic)] = &node{kind: stream, name: timerTopic, rate: 1}

	var nodes []*node
	topic := func(name string) *node {
		key := strings.ToLower(name)
		if topics[key] == nil { // dropped since an automaton wrote to it
			topics[key] = &node{kind: stream, name: name}
		}
		if t := topics[key]; !used[t] {
			used[t], nodes = true, append(nodes, t)
		}
		return topics[key]
	}
	for i, w := range slices.Concat(status.Automata, status.Queries) {
		if w.Stopped {
			continue
		}
		n, windows := &node{kind: query, name: w.Name, worker: &w}, w.Windows
		if i < len(status.Automata) {
			n.kind = automaton
			for _, name := range w.Inputs {
				windows = append(windows, clients.InputWindow{Input: name})
			}
		}
		for _, window := range windows {
			connect(topic(window.Input), n, window)
		}
		for _, name := range w.Reads {
			n.reads = append(n.reads, topic(name))
		}
		nodes = append(nodes, n)
		for _, name := range w.Outputs {
			connect(n, topic(name), clients.InputWindow{})
		}
	}

	g := &Graph{nodes: topologicalOrder(nodes)}
	for _, n := range g.nodes {
		n.predict()
	}
	return g
}

func connect(from, to *node, window clients.InputWindow) {
	if e := (edge{from, window}); !slices.Contains(to.inputs, e) {
		to.inputs, from.outputs = append(to.inputs, e), append(from.outputs, to)
	}
}

// ticks reports whether the node is an automaton that subscribes to Timer as well as to other topics.
func (n *node) ticks() bool {
	return len(n.inputs) > 1 && slices.ContainsFunc(n.inputs, edge.fromTimer)
}

func (e edge) fromTimer() bool { return e.from.worker == nil && e.from.name == timerTopic }

// processing returns the mean time that a worker takes to answer, and whether that is for an event or a slide.
func (n *node) processing() (mean time.Duration, each string, measured bool) {
	busy, count, each := n.worker.Busy, n.worker.Events, "an event"
	if n.worker.Slide > 0 {
		busy, count, each = n.worker.SlideBusy, n.worker.Slides, "a slide"
	}
	if count == 0 {
		return 0, each, false
	}
	return busy / time.Duration(count), each, true
}
