package continuous

import (
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
)

// A result emits what a query's stream operator asks for. Each method is called once the operators have settled.
type result interface {
	// prime takes the present result as the last one, and emits nothing.
	prime() error
	// forgetDeparted removes from the last result the rows that have since left it, so that they count as new if they return.
	forgetDeparted() error
	// emit ends an evaluation.
	emit() error
}

// emitTimes emits the row in the frame as often as a count says, if that is above zero.
func (r *Running) emitTimes(count int64) error {
	for ; count > 0; count-- {
		if err := r.output.Add(); err != nil {
			return err
		}
	}
	return nil
}

// changes is the result in mode byChange. It sums the weights of equal rows.
type changes struct {
	*Running
	sums *exec.Bag
}

func newChanges(r *Running) *changes { return &changes{Running: r, sums: r.c.NewBag(r.plan.columns())} }

func (d *changes) add() error {
	_, err := d.sums.Add(d.weight)
	return err
}

func (d *changes) prime() error {
	d.sums.Reset()
	return nil
}

func (d *changes) forgetDeparted() error {
	counts := d.sums.Counts()
	for row, count := range counts {
		counts[row] = max(count, 0)
	}
	return nil
}

func (d *changes) emit() (err error) {
	if d.plan.op != ast.IStream {
		d.setChange(-1)
		err = d.emitSums(-1)
	}
	if err == nil && d.plan.op != ast.DStream {
		d.setChange(1)
		err = d.emitSums(1)
	}
	d.sums.Reset()
	return err
}

func (d *changes) emitSums(sign int64) error {
	for row, count := range d.sums.Counts() {
		if count*sign > 0 {
			d.sums.Load(row)
			if err := d.emitTimes(count * sign); err != nil {
				return err
			}
		}
	}
	return nil
}

// A rerun is the result in mode byResult. It runs the top of the plan again, and compares that with its last result.
type rerun struct {
	*Running
	run               exec.Step
	previous, current *exec.Bag
	recording         bool // the run only fills current
}

func newRerun(r *Running) *rerun {
	c, columns := r.c, r.plan.columns()
	s := &rerun{Running: r, previous: c.NewBag(columns), current: c.NewBag(columns)}
	next := s.add
	if r.plan.op == ast.RStream {
		next = r.output.Add
	}
	s.run = c.Build(r.plan.query.Root, expr.SetOf(columns...), next)
	return s
}

func (s *rerun) add() error {
	count, err := s.current.Add(1)
	if err != nil || s.recording || s.plan.op != ast.IStream || count <= s.previous.Count() {
		return err
	}
	return s.output.Add()
}

func (s *rerun) emit() error {
	err := s.run()
	if op := s.plan.op; err == nil && (op == ast.DStream || op == ast.Changes) {
		s.setChange(-1)
		err = s.emitSurplus(s.previous, s.current)
	}
	if err == nil && s.plan.op == ast.Changes {
		s.setChange(1)
		err = s.emitSurplus(s.current, s.previous)
	}
	s.swap()
	return err
}

// emitSurplus emits the rows that one bag has more of than another.
func (s *rerun) emitSurplus(more, fewer *exec.Bag) error {
	for row, count := range more.Counts() {
		more.Load(row)
		if err := s.emitTimes(count - fewer.Count()); err != nil {
			return err
		}
	}
	return nil
}

func (s *rerun) swap() {
	s.previous, s.current = s.current, s.previous
	s.current.Reset()
}

// record fills current without emitting anything. It reports no bad row, since no user sees this result.
func (s *rerun) record() error {
	priming := s.priming
	s.recording, s.priming = true, true
	err := s.run()
	s.recording, s.priming = false, priming
	return err
}

func (s *rerun) prime() error {
	if s.plan.op == ast.RStream {
		return nil
	}
	defer s.swap()
	return s.record()
}

func (s *rerun) forgetDeparted() error {
	defer s.current.Reset()
	if err := s.record(); err != nil {
		return err
	}
	counts := s.previous.Counts()
	for row, count := range counts {
		s.previous.Load(row)
		counts[row] = min(count, s.current.Count())
	}
	return nil
}
