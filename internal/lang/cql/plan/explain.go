package plan

import (
	"fmt"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
)

// Explain returns a line for each node, indented under the one that reads it. A
// node's note, if any, is appended to its line.
func Explain(root Node, notes map[Node]string) []string {
	var lines []string
	var show func(n Node, indent string)
	show = func(n Node, indent string) {
		first, details, _ := strings.Cut(n.describe(), "\n")
		lines = append(lines, indent+first+clause("; ", notes[n]))
		for line := range strings.Lines(details) {
			lines = append(lines, indent+"    "+strings.TrimSuffix(line, "\n"))
		}
		for _, input := range n.Inputs() {
			show(*input, indent+"  ")
		}
		for _, subquery := range Subqueries(n) {
			frequency := "once"
			if len(subquery.Outer) > 0 {
				frequency = "for each distinct outer row"
			}
			lines = append(lines, fmt.Sprintf("%s  subquery %d, run %s", indent, subquery.Number, frequency))
			show(subquery.Root, indent+"    ")
		}
	}
	show(root, "")
	return lines
}

// clause returns text with a prefix, or nothing if text is empty.
func clause(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func (s *Subquery) String() string {
	return fmt.Sprintf("%s(subquery %d)", [...]string{Exists: "EXISTS ", In: "IN "}[s.Kind], s.Number)
}

func (*Unit) describe() string      { return "one row" }
func (n *Filter) describe() string  { return "filter " + expr.List(n.Conditions, " AND ") }
func (n *Project) describe() string { return "compute " + expr.List(Values(n.Columns), ", ") }

func (n *Scan) describe() string {
	return "scan " + n.Table.Name + clause(" ", n.Window.String()) + clause(" where ", expr.List(n.Filter, " AND "))
}

// String returns the window much as CQL writes it, or nothing if it is no window at all.
func (w Window) String() string {
	var text string
	switch w.Kind {
	case ast.RangeWindow:
		text = "range " + w.Range.String()
	case ast.RowsWindow:
		text = strings.TrimSpace(fmt.Sprintf("%s rows %d", clause("partition by ", expr.List(w.Partition, ", ")), w.Rows))
	case ast.TumblingRows:
		text = strings.TrimSpace(fmt.Sprintf("%s rows %d slide %[2]d", clause("partition by ", expr.List(w.Partition, ", ")), w.Rows))
	case ast.SessionWindow:
		text = "session " + w.Range.String()
	case ast.NowWindow:
		text = "now"
	case ast.SinceWindow:
		text = "since " + w.From.String()
	case ast.IntervalWindow:
		text = "from " + w.From.String() + " to " + w.To.String()
	case ast.UnboundedWindow:
		if w.Slide == 0 {
			return ""
		}
		text = "range unbounded"
	}
	if w.Slide > 0 {
		text += " slide " + w.Slide.String()
	}
	return "[" + text + "]"
}

func (n *Join) describe() string {
	kind := [...]string{ast.LeftOuter: "left ", ast.FullOuter: "full "}[n.Kind]
	if n.Test != NoTest {
		kind = [...]string{Matched: "semi ", Unmatched: "anti "}[n.Test]
	}
	method, keys := "loop", n.Equalities()
	if n.ByPrefix {
		method, keys = "prefix", n.Build[0].String()+" >> "+n.Probe[0].String()
	} else if keys != "" {
		method = "hash"
	}
	return kind + method + " join" + clause(" on ", keys) + clause(" where ", expr.List(n.Rest, " AND "))
}

// Equalities returns the keys of a hash join as a condition.
func (n *Join) Equalities() string {
	keys := make([]string, len(n.Build))
	for i := range keys {
		keys[i] = n.Probe[i].String() + " = " + n.Build[i].String()
	}
	return strings.Join(keys, " AND ")
}

func (n *Aggregate) describe() string {
	calls := make([]string, len(n.Calls))
	for i, call := range n.Calls {
		calls[i] = call.Text
	}
	keys, verb := expr.List(Values(n.Keys), ", "), "aggregate "
	switch {
	case len(calls) == 0:
		return "distinct" + clause(" ", keys)
	case n.Repeat:
		verb = "repeat on each row "
	case n.GroupSlot != 0:
		verb = "partial "
	case n.Merges != nil:
		verb = "merge "
	}
	return verb + strings.Join(calls, ", ") + clause(" by ", keys)
}

func (n *Sort) describe() string {
	if n.Top != nil {
		return "keep the top rows by " + describeOrder(n.Keys)
	}
	return "sort by " + describeOrder(n.Keys)
}

func describeOrder(order []SortKey) string {
	keys := make([]string, len(order))
	for i, key := range order {
		keys[i] = key.Column.String()
		if key.Desc {
			keys[i] += " desc"
		}
	}
	return strings.Join(keys, ", ")
}

func (n *Limit) describe() string {
	return strings.TrimSpace(clause("limit ", expr.List(present(n.Count), "")) + clause(" offset ", expr.List(present(n.Offset), "")))
}

func (n *Combine) describe() string {
	if n.All {
		return strings.ToLower(n.Op.String()) + " all"
	}
	return strings.ToLower(n.Op.String())
}
