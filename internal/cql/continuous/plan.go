// Package continuous keeps a query running over streams.
//
// Each scan of a stream becomes a tap, which takes rows as they arrive and holds what its
// window needs: the rows themselves in a buffer or, under an aggregate, partial results in a
// slider. The rest of the plan runs as in package exec, reading the taps in place of tables.
// When and how much of it runs is the [Plan]'s mode.
//
// With [exec.Settings.Plain], every tap is a buffer and the whole plan runs every time. That
// is the definition which the other ways are tested against.
package continuous

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

type mode uint8

const (
	bySlide  mode = iota // the whole plan runs at each slide
	byMatch              // only the row that arrived runs, joined with what the other taps hold
	byGroup              // only the groups that the row changed run
	byResult             // the whole plan runs after each row
)

// A Plan is a query that is ready to start. It does not change.
type Plan struct {
	query  *plan.Query
	op     ast.StreamOp
	mode   mode
	slide  time.Duration
	starts []*expr.Expr // START AT
	inputs []tuple.Table
	taps   []*tapPlan
	plain  bool
}

// A tapPlan is the part of a plan that works on a stream's rows as they arrive.
type tapPlan struct {
	scan      *plan.Scan
	rows      plan.Node       // the scan, and the filters and projections straight above it
	aggregate *plan.Aggregate // of those rows, if it slides
	keeps     bool            // otherwise, whether the rows are needed later
	delta     plan.Node       // byMatch: the plan of the results that a new row adds
}

func (t *tapPlan) top() plan.Node {
	if t.aggregate != nil {
		return t.aggregate
	}
	return t.rows
}

// Wanted reports whether a query asks to be continuous.
func Wanted(query *plan.Query) bool {
	return query.Stream != ast.NoStream || slices.ContainsFunc(plan.Scans(query.Root), func(s *plan.Scan) bool { return s.Window.Slide > 0 })
}

// New makes a query continuous, changing its plan, or says why that cannot be done.
func New(query *plan.Query, plain bool) (*Plan, error) {
	p := &Plan{query: query, op: query.Stream, plain: plain}
	if err := p.readWindows(); err != nil {
		return nil, err
	}
	if err := p.findInputs(); err != nil {
		return nil, err
	}
	hoistClockTests(&query.Root)
	if err := p.chooseMode(); err != nil {
		return nil, err
	}
	p.placeTaps(&query.Root)
	switch {
	case p.mode == byMatch:
		p.planDeltas()
	case p.mode == byResult && p.op != ast.RStream && len(p.taps) == 1 && overAggregate(query.Root, p.taps[0].aggregate):
		p.mode = byGroup
	}
	return p, p.checkGrowth()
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
	scans := plan.Scans(p.query.Root)
	p.inputs = plan.Tables(streams(p.query.Root))
	if len(p.inputs) > 0 || p.slide > 0 {
		return nil
	}
	// A persistent table on its own is read as the stream of its inserts.
	if len(scans) == 1 && scans[0].Window.Kind == ast.UnboundedWindow {
		p.inputs = plan.Tables(scans)
		if scans[0].Table.Persistent = false; monotonic(p.query.Root) {
			return nil
		}
	}
	return p.query.Source.Errorf(p.query.Pos, "nothing would make this query run: it reads no stream, and no window has a SLIDE")
}

func streams(root plan.Node) []*plan.Scan {
	return slices.DeleteFunc(plan.Scans(root), func(s *plan.Scan) bool { return s.Table.Persistent })
}

func (p *Plan) chooseMode() error {
	root := p.query.Root
	scans := streams(root)
	if p.slide > 0 {
		if p.op == ast.NoStream {
			p.op = ast.RStream
		}
		// What an endless window gains in a slide is that slide's rows, so none need be kept for longer.
		if p.op == ast.IStream && !p.plain && len(plan.Scans(root)) == 1 && len(scans) == 1 &&
			scans[0].Window.Kind == ast.UnboundedWindow && monotonic(root) && !plan.ReadsClock(root) {
			p.op, scans[0].Window.Kind, scans[0].Window.Range = ast.RStream, ast.RangeWindow, p.slide
		}
		return nil
	}
	timed := slices.IndexFunc(scans, func(s *plan.Scan) bool { return s.Window.Timed() })
	if p.op == ast.DStream && timed >= 0 {
		return p.query.Source.Errorf(scans[timed].Window.Pos, "rows leave this window when nothing arrives, so DSTREAM needs it to have a SLIDE")
	}
	onlyNow := !slices.ContainsFunc(scans, func(s *plan.Scan) bool { return s.Window.Kind != ast.NowWindow })
	if p.op == ast.NoStream || p.op == ast.RStream && onlyNow && monotonic(root) {
		p.op = ast.IStream
	}
	if p.mode = byResult; p.op == ast.IStream && monotonic(root) {
		p.mode = byMatch
	}
	return nil
}

// checkGrowth refuses a query whose memory is sure to grow for as long as rows come.
func (p *Plan) checkGrowth() error {
	for _, t := range p.taps {
		if t.scan.Window.Kind != ast.UnboundedWindow || p.plain {
			continue
		}
		if t.keeps {
			return p.query.Source.Errorf(t.scan.Window.Pos,
				"this query would have to keep every row of %s for ever; give it a window, such as [RANGE 5 MINUTES], [ROWS 100] or [NOW]", t.scan.Table.Name)
		}
		if t.aggregate == nil {
			continue
		}
		for _, key := range t.aggregate.Keys {
			if t.followsTime(key.Expr) {
				return p.query.Source.Errorf(key.Expr.Pos,
					"grouping by time would add groups for ever; give %s a window that slides, such as [RANGE 1 MINUTE SLIDE 1 MINUTE]", t.scan.Table.Name)
			}
		}
	}
	return nil
}

// followsTime reports whether e is sure to take new values as time goes on.
func (t *tapPlan) followsTime(e *expr.Expr) bool {
	switch e.Op {
	case expr.Column:
		for n := range plan.All(t.rows) {
			if project, ok := n.(*plan.Project); ok {
				if i := slices.Index(plan.Targets(project.Columns), e.Slot); i >= 0 {
					return t.followsTime(project.Columns[i].Expr)
				}
			}
		}
		return e.Slot == t.scan.Slot
	case expr.Add, expr.Sub, expr.Mul, expr.Div:
	case expr.Call:
		if !slices.Contains([]string{"epoch", "time_bucket", "date_trunc"}, e.Func.Name) {
			return false
		}
	default:
		return false
	}
	varying := slices.DeleteFunc(slices.Clone(e.Args), (*expr.Expr).Fixed)
	return len(varying) == 1 && t.followsTime(varying[0])
}

// Explain returns the plan as lines of text.
func (p *Plan) Explain() []string {
	notes := map[plan.Node]string{}
	for _, t := range p.taps {
		if t.aggregate != nil {
			notes[t.aggregate] = "keeps partial results, not rows"
		} else if t.keeps {
			notes[t.rows] = "keeps its rows"
		}
	}
	when := [...]string{
		bySlide:  fmt.Sprintf("every %s", p.slide),
		byMatch:  "of each row's matches as it arrives",
		byGroup:  "of the groups that each row changes",
		byResult: "of the whole result after each row",
	}[p.mode]
	lines := []string{strings.ToLower(p.op.String()) + " " + when}
	for _, line := range plan.Explain(p.query.Root, notes) {
		lines = append(lines, "  "+line)
	}
	return lines
}
