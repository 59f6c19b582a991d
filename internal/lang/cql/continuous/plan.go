// Package continuous keeps a query running over streams.
//
// A change is a row in the frame with a weight: 1 if it joins a result, and -1 if it leaves. Changes
// begin at taps, one for each scan of a stream, which hold their windows. They pass through regions
// of filters, projections, inner joins and UNION ALL, which need no state but the rows of their
// sources. Every other node is an operator, which takes the changes of the regions beneath it and is
// a source of the region above. Start at [New], which plans that, and at flow.go, which runs it.
//
// A node that cannot be kept up to date in this way, and all that is above it, runs again at each
// evaluation as in package exec. It reads the sources beneath it in place of tables. With
// [exec.Settings.Plain] that goes for every node that can: it is the reference for tests.
package continuous

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A mode says how a query finds the rows to emit.
type mode uint8

const (
	byMatch  mode = iota // every row that is added is emitted at once
	byChange             // the changes of an evaluation are summed, and those that remain are emitted
	byResult             // the top of the plan runs again
)

// A Plan is a query that is ready to start. It does not change.
type Plan struct {
	query  *plan.Query
	whole  *plan.Query // which has the frame: query itself, or the one that it is an inner query of
	op     ast.StreamOp
	mode   mode
	slide  time.Duration
	reach  time.Duration
	starts []*expr.Expr  // START AT
	inputs []tuple.Table // those of the inner queries too
	inner  []innerPlan
	plain  bool

	top *region
	err error // the first refusal while the regions are planned
}

// An innerPlan is the query of a [plan.Derived] stream. Its rows are one more input, after the tables.
type innerPlan struct {
	*Plan
	scan *plan.Scan
}

// Wanted reports whether a query is written as a continuous one.
func Wanted(query *plan.Query) bool {
	return query.Stream != ast.NoStream || slices.ContainsFunc(plan.Scans(query.Root), func(s *plan.Scan) bool {
		return s.Window.Slide > 0 || s.Window.Gathers()
	})
}

// New rewrites a query's plan to run continuously, or says why that cannot be done.
func New(query *plan.Query, plain bool) (*Plan, error) {
	if !plain {
		decorrelate(query, &query.Root)
	}
	if err := plan.MarkTiming(query); err != nil {
		return nil, err
	}
	return newPlan(query, query, plain)
}

func newPlan(query, whole *plan.Query, plain bool) (*Plan, error) {
	p := &Plan{query: query, whole: whole, op: query.Stream, reach: plan.Reach(query.Root), plain: plain}
	for _, step := range []func() error{p.planInner, p.readWindows, p.findInputs, p.chooseMode} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if p.mode == byResult {
		p.top = &region{}
		p.planViews(&query.Root, true)
	} else {
		p.top = p.planRegion(&query.Root, reader{removals: p.mode == byChange, onArrival: p.mode == byMatch})
	}
	return p, p.err
}

// planInner cuts off the query of each derived stream, and plans it as a named stream's would be.
func (p *Plan) planInner() error {
	for scans := plan.Scans(p.query.Root); ; scans = plan.Scans(p.query.Root) {
		i := slices.IndexFunc(scans, func(s *plan.Scan) bool { return s.Derived != nil })
		if i < 0 {
			return nil
		}
		scan := scans[i]
		if len(plan.Free(scan.Derived.Root)) > 0 {
			return p.query.Source.Errorf(scan.Window.Pos, "with a window, %s is a stream of its own, so it cannot use the columns of an outer query", scan.Table.Name)
		}
		query := &plan.Query{Source: p.query.Source, Pos: scan.Pos, Root: scan.Derived.Root, Schema: scan.Table.Schema, Columns: scan.Derived.Columns}
		inner, err := newPlan(query, p.whole, p.plain)
		if err != nil {
			return err
		}
		scan.Derived, p.inner = nil, append(p.inner, innerPlan{inner, scan})
	}
}

func (p *Plan) readWindows() error {
	for _, scan := range plan.Scans(p.query.Root) {
		switch w := scan.Window; {
		case !scan.Table.Persistent && (w.Kind == ast.SinceWindow || w.Kind == ast.IntervalWindow):
			return p.query.Source.Errorf(w.Pos, "a window between fixed times is for snapshots; a continuous query takes RANGE, ROWS or NOW")
		case w.Slide > 0 && w.Slide < minSlide:
			return p.query.Source.Errorf(w.Pos, "a slide of %s is too short, and the limit is %s", w.Slide, minSlide)
		case w.Slide > 0 && p.slide > 0 && w.Slide != p.slide:
			return p.query.Source.Errorf(w.Pos, "this window slides by %s and an earlier one by %s; a query has one slide, so name one part with CREATE STREAM", w.Slide, p.slide)
		default:
			p.slide = max(p.slide, w.Slide)
			if w.StartAt != nil {
				p.starts = append(p.starts, w.StartAt)
			}
		}
	}
	return nil
}

func (p *Plan) findInputs() error {
	read := slices.DeleteFunc(streams(p.query.Root), func(s *plan.Scan) bool { return p.innerOf(s) >= 0 })
	for _, inner := range p.inner {
		for _, table := range inner.inputs {
			read = append(read, &plan.Scan{Table: table})
		}
	}
	if p.inputs = plan.Tables(read); len(p.inputs) > 0 || len(p.inner) > 0 || p.slide > 0 {
		return nil
	}
	// A persistent table on its own is read as the stream of its inserts.
	if scans := plan.Scans(p.query.Root); len(scans) == 1 && scans[0].Window.Kind == ast.UnboundedWindow {
		p.inputs = plan.Tables(scans)
		scans[0].Table.Persistent = false
		if monotonic(p.query.Root) && p.op != ast.Changes && !followsTime(p.query.Root) {
			return nil
		}
	}
	return p.query.Source.Errorf(p.query.Pos, "nothing would make this query run: it reads no stream, and no window has a SLIDE")
}

func (p *Plan) innerOf(scan *plan.Scan) int {
	return slices.IndexFunc(p.inner, func(inner innerPlan) bool { return inner.scan == scan })
}

// inputOf returns the number of the input that a scan reads.
func (p *Plan) inputOf(scan *plan.Scan) int {
	if i := p.innerOf(scan); i >= 0 {
		return len(p.inputs) + i
	}
	return p.inputNamed(scan.Table.Name)
}

func (p *Plan) inputNamed(name string) int {
	return slices.IndexFunc(p.inputs, func(table tuple.Table) bool { return strings.EqualFold(table.Name, name) })
}

func streams(root plan.Node) []*plan.Scan {
	return slices.DeleteFunc(plan.Scans(root), func(s *plan.Scan) bool { return s.Table.Persistent })
}

// followsTime reports whether [plan.FollowsTime] is true of any node of a plan.
func followsTime(root plan.Node) bool {
	return slices.ContainsFunc(slices.Collect(plan.All(root)), plan.FollowsTime)
}

func (p *Plan) chooseMode() error {
	hoistClockTests(&p.query.Root)
	root := p.query.Root
	scans := streams(root)
	all := func(test func(plan.Window) bool) bool {
		return monotonic(root) && !slices.ContainsFunc(scans, func(s *plan.Scan) bool { return !test(s.Window) })
	}
	onlyGrows := all(plan.Window.KeepsAll)
	switch {
	case p.slide > 0 && p.op == ast.NoStream:
		p.op = ast.RStream
	case p.slide > 0:
		// The rows that an unbounded window gains in a slide are that slide's own, so none need be kept for longer.
		if p.op == ast.IStream && onlyGrows && !p.plain && len(plan.Scans(root)) == 1 && len(scans) == 1 && !plan.ReadsClock(root) {
			p.op, scans[0].Window.Kind, scans[0].Window.Range = ast.RStream, ast.RangeWindow, p.slide
		}
	case p.op == ast.DStream && onlyGrows:
		return p.query.Source.Errorf(p.query.StreamPos, "rows stay in this result for ever, so DSTREAM would emit nothing; give the stream a window")
	case p.op == ast.NoStream,
		p.op == ast.RStream && (onlyGrows && followsTime(root) || all(func(w plan.Window) bool { return w.Kind == ast.NowWindow })):
		p.op = ast.IStream
	}
	switch {
	case p.slide == 0 && (p.op == ast.IStream && monotonic(root) || p.op == ast.Changes && onlyGrows):
		p.mode = byMatch
	case p.op != ast.RStream && p.maintains(root):
		p.mode = byChange
	default:
		p.mode = byResult
	}
	return nil
}

// columns returns the slots of the result that the plan writes.
func (p *Plan) columns() []int {
	if p.op == ast.Changes {
		return p.query.Columns[1:]
	}
	return p.query.Columns
}

// Explain returns the plan as lines of text.
func (p *Plan) Explain() []string {
	notes := map[plan.Node]string{}
	p.top.annotate(notes)
	when := [...]string{
		byMatch:  "of each row's matches as it arrives",
		byChange: "of the changes that each row makes",
		byResult: "of the whole result after each row",
	}[p.mode]
	switch {
	case p.slide > 0 && p.mode == byChange:
		when = fmt.Sprintf("of the changes every %s", p.slide)
	case p.slide > 0:
		when = fmt.Sprintf("every %s", p.slide)
	case p.mode == byMatch && followsTime(p.query.Root):
		when = "of each row as it becomes final"
	}
	lines := []string{strings.ToLower(p.op.String()) + " " + when}
	for _, line := range plan.Explain(p.query.Root, notes) {
		lines = append(lines, "  "+line)
	}
	for _, inner := range p.inner {
		own := inner.Explain()
		lines = append(append(lines, inner.scan.Table.Name+" is the "+own[0]), own[1:]...)
	}
	return lines
}
