package continuous

import (
	"cmp"
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// A region is a part of a plan in which a change to one source changes the result by a query
// over that one row: the source's delta. The region of a plan that runs again has no deltas.
type region struct {
	reader
	sources []*source
}

// A reader says what the node above a region needs of it.
type reader struct {
	removals bool // it wants those too, and not only the additions
	// onArrival means that a row is joined with the persistent tables once, as it comes. That
	// is for a reader that wants no removals. Otherwise a change to a table changes the result.
	onArrival bool
}

// A source is a node whose changes come from something that has state.
type source struct {
	node   plan.Node
	kind   sourceKind
	tap    *tapPlan  // for fromTap
	inputs []*region // for fromRegion and fromOperator
	delta  plan.Node
	keeps  bool // its rows are held in a buffer, for the other sources' deltas or the plan that runs again

	removes bool       // its rows may be removed
	grows   *plan.Scan // the stream for whose every row it may gain one for ever, if there is one
}

type sourceKind uint8

const (
	fromTap      sourceKind = iota
	fromTables              // it reads no stream, and is compared with its last result when a table changes
	fromRegion              // its rows are those of another region
	fromOperator            // the node's own type says which
)

// A tapPlan is the part of a plan that works on a stream's rows as they arrive.
type tapPlan struct {
	scan      *plan.Scan
	rows      plan.Node       // the scan, and the filters and projections straight above it
	aggregate *plan.Aggregate // the aggregate over those rows, if they leave its groups in the order in which they came
	keeps     bool            // without an aggregate: whether the rows must be buffered
}

func (r *region) removes() bool {
	return slices.ContainsFunc(r.sources, func(s *source) bool { return s.removes })
}

func (r *region) grows() (scan *plan.Scan) {
	for _, s := range r.sources {
		scan = cmp.Or(scan, s.grows)
	}
	return scan
}

func (r *region) has(n plan.Node) bool {
	return slices.ContainsFunc(r.sources, func(s *source) bool { return s.node == n })
}

// planRegion plans the changes of a node, which must be one that [Plan.maintains] or be [monotonic].
func (p *Plan) planRegion(place *plan.Node, by reader) *region {
	r := &region{reader: by}
	p.collect(r, place, false)
	for _, s := range r.sources {
		s.delta = r.delta(*place, s.node)
	}
	return r
}

// collect adds the sources at or beneath a place. If joined is set, other sources' changes are joined with those rows.
func (p *Plan) collect(r *region, place *plan.Node, joined bool) {
	n := *place
	switch {
	case !plan.ReadsStream(n):
		if !r.onArrival {
			p.add(r, &source{node: n, kind: fromTables, removes: true}, true)
		}
	case streamUnder(n) != nil || !r.passesChanges(n):
		p.add(r, p.planSource(place), joined)
	case joined && !p.plain && (!r.onArrival || !readsTables(n) && p.maintains(n)):
		// The join needs an index of these rows.
		p.add(r, p.planCopy(place), true)
	default:
		inputs := n.Inputs()
		if join, ok := n.(*plan.Join); ok {
			inputs, _ = flatten(join, r.passesChanges)
			changing := slices.DeleteFunc(slices.Clone(inputs), func(input *plan.Node) bool { return r.onArrival && !plan.ReadsStream(*input) })
			joined = joined || len(changing) > 1
		}
		for _, input := range inputs {
			p.collect(r, input, joined)
		}
	}
}

// passesChanges reports whether a node that reads a stream belongs to the region itself.
func (r *region) passesChanges(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter, *plan.Project:
		return true
	case *plan.Combine:
		return n.Op == ast.Union
	case *plan.Join:
		return n.Band == nil && (n.Kind == ast.Inner || n.Kind == ast.LeftOuter && r.onArrival && !plan.ReadsStream(n.Right))
	default:
		return false
	}
}

func (p *Plan) add(r *region, s *source, keeps bool) {
	s.keeps = keeps
	if t := s.tap; t != nil && t.aggregate == nil {
		t.keeps = keeps || r.removals && s.removes
	}
	if keeps && r != p.top {
		p.refuseToKeep(s.grows, boundTimes)
	} else if keeps {
		p.refuseToKeep(s.grows, "")
	}
	r.sources = append(r.sources, s)
}

const boundTimes = "; or join it with another such stream on a condition that bounds both times, as in b.tstamp BETWEEN a.tstamp AND a.tstamp + INTERVAL 1 MINUTE"

// refuseToKeep refuses a query whose memory is sure to grow for as long as a stream has rows. scan may be
// nil. The advice is for a window, and goes on with another way if there is one.
func (p *Plan) refuseToKeep(scan *plan.Scan, otherwise string) {
	if scan != nil && p.err == nil && !p.plain {
		p.err = p.query.Source.Errorf(scan.Window.Pos,
			"this query would have to keep every row of %s for ever; give it a window, such as [RANGE 5 MINUTES], [ROWS 100] or [NOW]%s", scan.Table.Name, otherwise)
	}
}

// planCopy returns a source with the rows of a node that passes changes on.
func (p *Plan) planCopy(place *plan.Node) *source {
	input := p.planRegion(place, reader{removals: true})
	return &source{node: *place, kind: fromRegion, inputs: []*region{input}, removes: input.removes(), grows: input.grows()}
}

// planSource returns the tap or the operator for a node that reads a stream.
func (p *Plan) planSource(place *plan.Node) *source {
	if scan := streamUnder(*place); scan != nil {
		return p.planTap(&tapPlan{scan: scan, rows: *place})
	}
	if limit, ok := (*place).(*plan.Limit); ok {
		*place = rankedLimit(limit)
	}
	n := *place
	a, aggregates := n.(*plan.Aggregate)
	switch {
	case aggregates && a.Closing != nil:
		a.Closing.Slot = p.whole.NewSlot()
	case aggregates && canSlide(a):
		p.refuseTimeKeys(a)
		return p.planTap(&tapPlan{scan: streamUnder(a.Input), rows: a.Input, aggregate: a})
	case aggregates:
		p.refuseTimeKeys(a)
	}
	// A join cannot keep all the rows of a stream with no window, but may be able to keep their groups.
	if readsEndless(n) && hasJoin(n) && !plan.FollowsTime(n) && !p.plain {
		if aggregates {
			p.split(a, &a.Input, true)
		}
		p.deduplicate(n)
	}
	s := &source{node: n, kind: fromOperator, removes: true}
	by := reader{removals: true}
	if over, ok := n.(*plan.Over); plan.FollowsTime(n) || ok && over.InputAppends {
		by = reader{onArrival: true}
	}
	for _, input := range n.Inputs() {
		s.inputs = append(s.inputs, p.planRegion(input, by))
	}
	p.checkGrowth(s)
	return s
}

func (p *Plan) planTap(t *tapPlan) *source {
	s := &source{node: t.rows, tap: t, removes: true}
	if t.aggregate != nil {
		s.node = t.aggregate
	} else if t.scan.Window.KeepsAll() {
		s.removes, s.grows = false, t.scan
	}
	return s
}

// checkGrowth finds whether an operator's result grows for ever, and refuses it if its own state would.
func (p *Plan) checkGrowth(s *source) {
	var grows *plan.Scan
	for _, input := range s.inputs {
		grows = cmp.Or(grows, input.grows())
	}
	if _, sorts := s.node.(*plan.Sort); plan.FollowsTime(s.node) || sorts {
		s.grows, s.removes = grows, s.inputs[0].removes()
		return
	}
	switch n := s.node.(type) {
	case *plan.Aggregate:
		if keepsMembers(n, s.inputs[0].removes()) {
			p.refuseToKeep(grows, "")
		}
	case *plan.Over:
		if n.Top == nil && n.Limit == nil || s.inputs[0].removes() {
			p.refuseToKeep(grows, "; or let the window function look only back in time, partition by a time bucket, or be a rank that is tested with <= n")
		}
	case *plan.Join:
		p.refuseToKeep(grows, boundTimes)
	}
}

// keepsMembers reports whether an aggregate needs a partial result for each row, so as to take that row out again.
func keepsMembers(a *plan.Aggregate, removals bool) bool {
	return removals && (a.Merges != nil || !invertible(a.Calls))
}

func invertible(calls []plan.Call) bool {
	return !slices.ContainsFunc(calls, func(call plan.Call) bool {
		_, ok := call.New().(aggregate.Invertible)
		return !ok
	})
}

// refuseTimeKeys refuses an aggregate that would gain groups for as long as time goes on.
func (p *Plan) refuseTimeKeys(a *plan.Aggregate) {
	for _, scan := range streams(a.Input) {
		for _, key := range a.Keys {
			if scan.Window.KeepsAll() && p.err == nil && !p.plain && changesWithTime(key.Expr, a.Input, scan) {
				p.err = p.query.Source.Errorf(key.Expr.Pos,
					"grouping by time in this way would add groups for ever; give %s a window that slides, such as [RANGE 1 MINUTE SLIDE 1 MINUTE], "+
						"or have no slide and group on time / 60, time_bucket or date_trunc", scan.Table.Name)
			}
		}
	}
}

// changesWithTime reports whether an expression of some rows is sure to take new values as a scan's time goes on.
func changesWithTime(e *expr.Expr, rows plan.Node, scan *plan.Scan) bool {
	switch e.Op {
	case expr.Column:
		for n := range plan.All(rows) {
			if project, ok := n.(*plan.Project); ok {
				if i := slices.Index(plan.Targets(project.Columns), e.Slot); i >= 0 {
					return changesWithTime(project.Columns[i].Expr, rows, scan)
				}
			}
		}
		return scan.IsTime(e)
	case expr.Add, expr.Sub, expr.Mul, expr.Div:
	case expr.Call:
		if !slices.Contains([]string{"epoch", "time_bucket", "date_trunc", "date"}, e.Func.Name) {
			return false
		}
	default:
		return false
	}
	varying := slices.DeleteFunc(slices.Clone(e.Args), (*expr.Expr).Fixed)
	return len(varying) == 1 && changesWithTime(varying[0], rows, scan)
}

// annotate says what each source of a region keeps.
func (r *region) annotate(notes map[plan.Node]string) {
	for _, s := range r.sources {
		for _, input := range s.inputs {
			input.annotate(notes)
		}
		switch {
		case s.tap != nil && s.tap.aggregate != nil:
			notes[s.node] = "keeps partial results, not rows"
		case s.kind == fromOperator:
			notes[s.node] = describeOperator(s.node)
		case s.keeps || s.tap != nil && s.tap.keeps:
			notes[s.node] = "keeps its rows"
		}
	}
}

func describeOperator(n plan.Node) string {
	switch n := n.(type) {
	case *plan.Aggregate:
		if n.Closing != nil {
			return "emits each group as it closes"
		}
	case *plan.Over:
		if n.Closing != nil {
			return "emits each partition as it closes"
		} else if n.Lookback != nil {
			return "looks back from each row"
		}
	case *plan.Join:
		if n.Band != nil {
			return "keeps each row while it can match"
		}
	case *plan.Sort:
		return "orders the rows that are emitted together"
	case *plan.Ordered:
		return ""
	}
	return "follows each change"
}
