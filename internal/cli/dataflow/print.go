package dataflow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
)

// maxPathNodes is how much of a path is printed, from its end.
const maxPathNodes = 64

// Text returns a paragraph for each automaton and query, upstream first.
func (g *Graph) Text() string {
	var text strings.Builder
	line := func(label, value string) { fmt.Fprintf(&text, "  %-16s%s\n", label, value) }
	for _, n := range g.nodes {
		if n.worker == nil {
			continue
		}
		if text.Len() > 0 {
			text.WriteByte('\n')
		}
		fmt.Fprintln(&text, n.title())
		for _, in := range n.inputs {
			line("from", strings.TrimSuffix(in.from.title()+" "+n.windowOf(in), " ")+", "+in.from.speed())
		}
		for _, table := range n.reads {
			line("reads", table.title())
		}
		for _, table := range n.outputs {
			line("writes", table.title())
		}
		line("processing", n.speed())
		for _, figure := range n.figures() {
			line(figure.name, formatDuration(figure.value))
		}
		critical, slowest := n.path(func(n *node) *node { return n.critical }), n.path(func(n *node) *node { return n.slowest })
		line("critical path", critical)
		if slowest != critical {
			line("slowest path", slowest)
		}
		if n.cycle > 0 {
			line("cycle", "its rows can come back to it; the figures are for the first time round")
		}
	}
	if text.Len() == 0 {
		return "no automata or continuous queries are running\n"
	}
	return text.String()
}

// DOT returns the graph for Graphviz, with critical paths in bold.
func (g *Graph) DOT() string {
	var dot strings.Builder
	dot.WriteString("digraph hwcache {\n  rankdir=LR;\n")
	shapes := map[kind]string{stream: "ellipse", persistent: "cylinder", automaton: "box", query: "box, style=rounded"}
	ids := map[*node]int{}
	for id, n := range g.nodes {
		lines := []string{n.title(), n.speed()}
		for _, figure := range n.figures() {
			lines = append(lines, figure.name+" "+formatDuration(figure.value))
		}
		ids[n] = id
		fmt.Fprintf(&dot, "  n%d [shape=%s, label=%s];\n", id, shapes[n.kind], label(lines...))
	}
	for id, n := range g.nodes {
		for _, in := range n.inputs {
			style := "solid"
			if in.from == n.critical {
				style = "bold"
			}
			fmt.Fprintf(&dot, "  n%d -> n%d [style=%s, label=%s];\n", ids[in.from], id, style, label(n.windowOf(in)))
		}
		for _, table := range n.reads {
			fmt.Fprintf(&dot, "  n%d -> n%d [style=dashed];\n", ids[table], id)
		}
	}
	return dot.String() + "}\n"
}

// labelEscapes keeps a name literal, since Graphviz expands backslash escapes and HTML entities within quotes.
var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`)

func label(lines ...string) string {
	return `"` + labelEscapes.Replace(strings.Join(lines, "\n")) + `"`
}

type figure struct {
	name  string
	value time.Duration
}

func (n *node) figures() []figure {
	if n.worker == nil {
		return nil
	}
	return []figure{{"output latency", n.latency}, {"complexity", n.complexity()}, {"reactivity", n.reactivity}}
}

func (n *node) title() string {
	name := output.Printable(n.name)
	if n.worker == nil {
		return name
	}
	return string(n.kind) + " " + name
}

// speed returns a topic's rate or a worker's processing time.
func (n *node) speed() string {
	if n.worker == nil {
		rate, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", n.rate), 64)
		return strconv.FormatFloat(rate, 'f', -1, 64) + " rows/s"
	}
	if mean, each, measured := n.processing(); measured {
		return formatDuration(mean) + " " + each
	}
	return "not yet measured"
}

// windowOf returns an input's window much as CQL writes it, or nothing if it has none.
func (n *node) windowOf(in edge) string {
	if n.kind != query {
		return ""
	}
	var text string
	switch w := in.window; {
	case w.Unbounded:
		text = "range unbounded"
	case w.Partitioned:
		text = fmt.Sprint("partitioned rows ", w.Rows)
	case w.Rows > 0:
		text = fmt.Sprint("rows ", w.Rows)
	case w.Range > 0:
		text = "range " + w.Range.String()
	default:
		text = "now"
	}
	if n.worker.Slide > 0 {
		text += " slide " + n.worker.Slide.String()
	}
	if in.window.Wait == unbounded {
		text += " held"
	} else if in.window.Wait > 0 {
		text += " held " + in.window.Wait.String()
	}
	return "[" + text + "]"
}

func (n *node) path(previous func(*node) *node) string {
	var titles []string
	for ; n != nil && len(titles) < maxPathNodes; n = previous(n) {
		titles = append(titles, n.title())
	}
	if n != nil {
		titles = append(titles, "...")
	}
	slices.Reverse(titles)
	return strings.Join(titles, " -> ")
}

// formatDuration returns a time to four digits.
func formatDuration(d time.Duration) string {
	if d == unbounded {
		return "no bound"
	}
	unit := time.Duration(1)
	for d/unit >= 10_000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}
