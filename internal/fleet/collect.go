package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hwcache/hwcache/internal/data/smallsort"
	"github.com/hwcache/hwcache/tuple"
)

var errCombined = errors.New("their windows have been combined already: the partition was taken to be quiet, and then got rows older than the lateness")

// collected is a collector's saved position.
type collected struct {
	Read    []cursor   `json:"read"`    // for each partition, the last message taken
	Held    []cursor   `json:"held"`    // for each partition, the last message before any partial result that is still needed
	Through tuple.Time `json:"through"` // windows that end by this time have been combined
}

// A collector reads the results of every partition, each on a link of its own, and puts them in tables.
type collector struct {
	*link
	job *job
	inlet

	mu        sync.Mutex
	done      collected
	taken     []cursor     // lags done.Read after a restart, while held results are read again
	clocks    []tuple.Time // by partition
	combiners []*combiner
	progress  chan struct{} // closed when a clock moves
}

func (m *Member) addCollector() error {
	if !m.options.Collect {
		return nil
	}
	n := m.options.Partitions
	c := &collector{job: m.job, clocks: make([]tuple.Time, n), progress: make(chan struct{})}
	c.link = m.addLink("combine "+m.job.name, nil)
	_, err := loadPosition(m.cache, c.name, &c.done)
	if err != nil {
		return err
	}
	if c.inlet, err = m.openInlet(); err != nil {
		return err
	}
	if len(c.done.Read) != n || len(c.done.Held) != n {
		c.done = collected{Read: make([]cursor, n), Held: make([]cursor, n)}
	}
	c.taken = slices.Clone(c.done.Held)
	for _, q := range m.job.splits {
		c.combiners = append(c.combiners, newCombiner(q, n, c.done.Through, func(rows *tuple.Batch) error {
			return c.insert(m.alive, c.inlet, q.stream.Name, rows, m.job.name)
		}))
	}
	for partition := range n {
		m.addLink(fmt.Sprint("collect ", partition), func(s *session) error { return c.read(s, partition) })
	}
	c.runLocally = func() error { return c.watch(m.running) }
	c.position = func() string { return encodePosition(c.resumable()) }
	return nil
}

func (c *collector) read(s *session, partition int) error {
	if err := s.checkLayouts(c.job.inputs...); err != nil {
		return err
	}
	after, err := c.resumePoint(s, partition)
	if err != nil {
		return err
	}
	deliveries, err := s.read(resultsSubject(partition, c.job.name), after)
	if err != nil {
		return err
	}
	s.link.setProblem(nil)
	for {
		ready, progress := deliveries, c.backpressure(partition)
		if progress != nil {
			ready = nil
		}
		select {
		case <-s.running.Done():
			return s.stopped()
		case <-progress:
		case d := <-ready:
			if d.err != nil {
				return d.err
			}
			if err := c.Step(s.ctx, func() error { return c.handle(s, partition, &d) }); err != nil {
				return err
			}
		}
	}
}

// resumePoint returns the sequence number after which to read a partition.
func (c *collector) resumePoint(s *session, partition int) (uint64, error) {
	c.mu.Lock()
	read := c.done.Read[partition]
	c.mu.Unlock()
	moved, err := s.relocate(&read)
	c.mu.Lock()
	defer c.mu.Unlock()
	if moved {
		c.done.Read[partition], c.taken[partition].Seq = read, min(read.Seq, c.taken[partition].Seq)
	}
	return c.taken[partition].Seq, err
}

// backpressure returns a channel to wait on if a partition is too far ahead of the slowest, and otherwise nil.
func (c *collector) backpressure(partition int) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	var held int64
	for _, combiner := range c.combiners {
		held += combiner.bytes[partition]
	}
	if held > maxHeldBytes/int64(len(c.clocks)) && c.clocks[partition] > slices.Min(c.clocks) {
		return c.progress
	}
	return nil
}

func (c *collector) handle(s *session, partition int, d *delivery) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	fresh := d.at.Seq > c.done.Read[partition].Seq
	for i := 0; fresh && i < len(d.removed); i++ {
		if err := s.link.remove(context.WithoutCancel(s.ctx), c.inlet, d.removed[i].name, d.removed[i].rows, c.job.name); err != nil {
			return err
		}
	}
	// Persistent tables go first, because only they can fail and writing one twice is harmless.
	smallsort.Sort(d.parts, func(a, b part) int { return rank(a) - rank(b) })
	for _, p := range d.parts {
		combiner := slices.IndexFunc(c.combiners, func(other *combiner) bool { return other.label == p.name })
		switch {
		case combiner >= 0:
			late := c.combiners[combiner].hold(partition, c.taken[partition], p.rows)
			if late > 0 && fresh {
				s.link.lose(late, errCombined)
			}
			s.link.moved.Add(int64(p.rows.Len()) - late)
		case !fresh:
		case !slices.ContainsFunc(c.job.results, func(t tuple.Table) bool { return t.Name == p.name }):
			s.link.lose(int64(p.rows.Len()), fmt.Errorf("%.255q is no result of the job as this member has it", p.name))
		default:
			if err := s.link.insert(context.WithoutCancel(s.ctx), c.inlet, p.name, p.rows, c.job.name); err != nil {
				return err
			}
		}
	}
	c.taken[partition] = d.at
	if fresh {
		c.done.Read[partition] = d.at
		s.link.account(d)
	}
	c.clocks[partition] = max(c.clocks[partition], d.clock)
	watermark := slices.Min(c.clocks)
	for _, combiner := range c.combiners {
		combiner.release(watermark)
	}
	c.done.Through = max(c.done.Through, watermark)
	close(c.progress)
	c.progress = make(chan struct{})
	return nil
}

func rank(p part) int {
	if p.persistent() {
		return 0
	}
	return 1
}

// watch keeps the link's problem up to date with whatever stops windows from being combined.
func (c *collector) watch(ctx context.Context) error {
	for pause(ctx, statusInterval) {
		c.setProblem(c.findProblem())
	}
	return nil
}

func (c *collector) findProblem() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var waiting int64
	for _, combiner := range c.combiners {
		if combiner.err != nil {
			return fmt.Errorf("%s has stopped: %w", combiner.stream.Name, combiner.err)
		}
		waiting += combiner.waiting
	}
	c.lag.Store(waiting)
	// An idle partition publishes its clock only at the end of each window, so it can be a whole slide behind.
	slowest, overdue := slices.Min(c.clocks), slices.Max(c.clocks).Add(-maxSkew)
	if slices.ContainsFunc(c.combiners, func(q *combiner) bool { return overdue.Truncate(q.Slide) > slowest }) {
		return fmt.Errorf("windows wait for partition %d; is a worker running it?", slices.Index(c.clocks, slowest))
	}
	return nil
}

// resumable returns the position from which a restart would continue.
func (c *collector) resumable() collected {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := collected{slices.Clone(c.done.Read), slices.Clone(c.taken), c.done.Through}
	for _, combiner := range c.combiners {
		combiner.holdBack(now.Held)
	}
	return now
}
