package continuous

import (
	"cmp"

	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/exec"
	"github.com/hwcache/hwcache/internal/cql/expr"
)

// A result runs a whole plan, and emits what its stream operator asks for.
type result struct {
	op     ast.StreamOp
	output *exec.Output
	run    exec.Step

	previous, current *exec.Bag
	recording         bool // the run only fills current
}

func newResult(r *Running) *result {
	c, query := r.c, r.plan.query
	s := &result{op: r.plan.op, output: r.output, previous: c.NewBag(query.Columns), current: c.NewBag(query.Columns)}
	if s.op == ast.RStream {
		s.run = c.Build(query.Root, c.Result(), r.output.Add)
	} else {
		s.run = c.Build(query.Root, c.Result(), s.add)
	}
	return s
}

func (s *result) add() error {
	count, err := s.current.Add(1)
	if err != nil || s.recording || s.op != ast.IStream || count <= s.previous.Count() {
		return err
	}
	return s.output.Add()
}

func (s *result) evaluate() error {
	if err := s.run(); err != nil {
		return err
	}
	if s.op == ast.DStream {
		err := s.previous.Each(func(count int64) error { return repeat(count-s.current.Count(), s.output.Add) })
		if err != nil {
			return err
		}
	}
	s.swap()
	return nil
}

func (s *result) swap() {
	s.previous, s.current = s.current, s.previous
	s.current.Reset()
}

// record fills current with a result that no one sees. So an error in it, such as
// a division by the count of an empty window, only leaves rows out.
func (s *result) record() {
	s.recording = true
	_ = s.run()
	s.recording = false
}

// prime takes the result over empty windows as the one to compare the first with.
func (s *result) prime() {
	if s.op != ast.RStream {
		s.record()
		s.swap()
	}
}

// forgetLeavers drops from the previous result the rows that are no longer in it, so that they are new if they return.
func (s *result) forgetLeavers() error {
	if s.op != ast.IStream {
		return nil
	}
	s.record()
	defer s.current.Reset()
	return s.previous.Each(func(count int64) error {
		_, err := s.previous.Add(min(s.current.Count()-count, 0))
		return err
	})
}

func repeat(times int64, step exec.Step) error {
	for range times {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// changes finds how a result differs after a row by running only the groups that changed, before and after.
type changes struct {
	op     ast.StreamOp
	output *exec.Output
	slider *slider
	rest   exec.Step // takes a group's row through the rest of the plan, and adds it to into

	aged, arrived *exec.Bag // what the passing of time changed, and what the row did
	into          *exec.Bag
	sign          int64

	changed []int32
	marked  []bool // by group: it is in changed
}

func newChanges(r *Running) *changes {
	c, query := r.c, r.plan.query
	d := &changes{op: r.plan.op, output: r.output, slider: r.taps[0].slider, aged: c.NewBag(query.Columns), arrived: c.NewBag(query.Columns)}
	c.Sources = entrance{d.slider.node, func(expr.Slots) {}}
	d.rest = c.Build(query.Root, c.Result(), func() error {
		_, err := d.into.Add(d.sign)
		return err
	})
	d.into, d.slider.beforeChange = d.arrived, d.before
	return d
}

// before ignores errors for the reason that [result.record] does.
func (d *changes) before(group int32) {
	if more := int(group) + 1 - len(d.marked); more > 0 {
		d.marked = append(d.marked, make([]bool, more)...)
	}
	if !d.marked[group] {
		d.marked[group], d.changed, d.sign = true, append(d.changed, group), -1
		_ = d.slider.yield(group, d.rest)
	}
}

func (d *changes) after() (err error) {
	d.sign = 1
	for _, group := range d.changed {
		d.marked[group] = false
		err = cmp.Or(err, d.slider.yield(group, d.rest))
	}
	d.changed = d.changed[:0]
	return err
}

// age moves the window on, and notes the rows that this alone adds to the result.
func (d *changes) age(move exec.Step) error {
	d.into = d.aged
	err := move()
	_ = d.after()
	d.into = d.arrived
	defer d.aged.Reset()
	return cmp.Or(err, d.aged.Each(func(count int64) (err error) {
		if count > 0 {
			_, err = d.arrived.Add(count)
		}
		return err
	}))
}

func (d *changes) emit() error {
	if err := d.after(); err != nil {
		return err
	}
	defer d.arrived.Reset()
	return d.arrived.Each(func(count int64) error {
		if d.op == ast.DStream {
			count = -count
		}
		return repeat(count, d.output.Add)
	})
}
