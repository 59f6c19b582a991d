package cache

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/tuple"
)

// An outbox collects the events that an automaton makes during one run, to commit them together and in order.
type outbox struct {
	*program
	targets  []*target
	segments []segment
	bytes    int64 // of the rows that are staged
	cycle    schedule.CycleCheck

	// forwarded is consecutive events that the automaton is publishing whole. They come after the segments.
	forwarded segment
}

// A target is a table that an outbox writes to.
type target struct {
	*table
	staged         *tuple.Batch
	lineages       []*schedule.Lineage // one for each staged row, in a cycle
	copyableSchema *tuple.Schema       // Events with this schema have the table's column types.
	linked         bool                // The worker has it as an output.
	written        bool                // One of the outbox's segments is for it.

	// These are for a persistent table, during a run.
	makesEvents bool
	firstPut    uint64     // the number of the first row put among the table's writes, or 0
	latest      tuple.Time // the time of the last row put
}

// A segment is consecutive rows for one target.
type segment struct {
	target   *target
	rows     *tuple.Batch // the target's staged rows, or the events that are forwarded to it
	from, to int
}

func (o *outbox) target(t *table) *target {
	if i := slices.IndexFunc(o.targets, func(known *target) bool { return known.table == t }); i >= 0 {
		return o.targets[i]
	}
	added := &target{table: t, staged: tuple.NewBatch(t.Schema())}
	o.targets = append(o.targets, added)
	return added
}

// checkObserved decides, for the rest of a run, whether rows that are put must also be events.
func (t *target) checkObserved() { t.makesEvents = t.observed.Load() }

// begin starts a run. The automaton's tables are locked.
func (o *outbox) begin() {
	if len(o.targets) == 0 {
		return
	}
	for _, t := range o.targets {
		t.checkObserved()
		if schema := t.Schema(); schema != t.staged.Schema() {
			t.staged = tuple.NewBatch(schema)
		}
	}
	if o.cycle.Stale(o.worker) {
		o.mu.Lock()
		o.cycle.Refresh(o.worker)
		o.mu.Unlock()
	}
}

// link makes a target an output of the worker, before the first event for it.
func (o *outbox) link(t *target) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := t.checkWritable(); err != nil {
		return err
	}
	t.linked = true
	o.worker.AddOutput(t.topic)
	o.cycle.Refresh(o.worker)
	return nil
}

// stage adds a row for a target. lineage is nil outside a cycle.
func (o *outbox) stage(t *target, at tuple.Time, values []tuple.Value, lineage *schedule.Lineage) error {
	size := t.staged.Size()
	if err := t.staged.Append(at, values...); err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	o.addStaged(t, lineage, t.staged.Size()-size)
	return nil
}

// addStaged records the row that was just appended to t.staged.
func (o *outbox) addStaged(t *target, lineage *schedule.Lineage, bytes int) {
	o.bytes += int64(bytes)
	row := t.staged.Len() - 1
	if lineage != nil {
		t.padLineages(row)
		t.lineages = append(t.lineages, lineage)
	}
	o.addSegment(segment{t, t.staged, row, row + 1})
}

// padLineages makes room for rows that were staged while the automaton was in no cycle.
func (t *target) padLineages(rows int) {
	t.lineages = append(t.lineages, make([]*schedule.Lineage, rows-len(t.lineages))...)
}

func (o *outbox) addSegment(s segment) {
	if last := len(o.segments) - 1; last >= 0 && o.segments[last].rows == s.rows && s.rows == s.target.staged {
		o.segments[last].to = s.to
		return
	}
	o.segments = append(o.segments, s)
	s.target.written = true
}

// endForwarding must be called before anything else is staged. Many forwarded events are committed straight
// from their batch. A few are staged with other rows instead, since each segment costs every subscriber a delivery.
func (o *outbox) endForwarding() {
	s := o.forwarded
	if s.target == nil {
		return
	}
	o.forwarded = segment{}
	if s.to-s.from < minForwardedRows {
		staged := s.target.staged
		first, size := staged.Len(), staged.Size()
		if err := staged.AppendRows(s.rows, s.from, s.to); err != nil {
			panic(err) // The types are the same.
		}
		o.bytes += int64(staged.Size() - size)
		s = segment{s.target, staged, first, staged.Len()}
	}
	o.addSegment(s)
}

// commit makes events of the run's rows. The automaton's tables are still locked. A cause of 0 means that of the turn.
func (o *outbox) commit(cause uint64) {
	o.endForwarding()
	if len(o.segments) == 0 && !slices.ContainsFunc(o.targets, func(t *target) bool { return t.firstPut > 0 }) {
		return
	}
	rows := 0
	for _, s := range o.segments {
		rows += s.to - s.from
	}
	for _, t := range o.targets {
		if t.lineages != nil {
			t.padLineages(t.staged.Len())
		}
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	cause = cmp.Or(cause, o.worker.Cause())
	streamStamps, tableStamps := o.scheduler.PublishStamps(rows)
	for _, s := range o.segments {
		w := write{tableStamps, schedule.Origin{Cause: cause, Lineages: s.target.lineages}}
		if !s.target.Persistent {
			w.Stamps = streamStamps
			streamStamps.Next += tuple.Time(s.to - s.from)
		}
		s.target.offer(s.rows, s.from, s.to, &w)
	}
	for _, t := range o.targets {
		if t.firstPut > 0 {
			t.rows.EndOverwrites()
			t.puts, t.firstPut = t.puts+int64(t.rows.Paged().Writes-t.firstPut+1), 0
			t.last = max(t.last, min(t.latest, tableStamps.Ceiling))
		}
	}
	if o.cycle.InCycle() {
		o.cycle.Refresh(o.worker)
	}
}

// end follows commit, once the tables are unlocked. It packs the targets, and may first wait for their laggards.
func (o *outbox) end(awaitLaggards bool) (err error) {
	for _, t := range o.targets {
		if !t.written {
			continue
		}
		t.staged.Reset()
		if o.bytes > 4*maxRunOutputBytes { // One large run must not keep its memory for good.
			t.staged = tuple.NewBatch(t.Schema())
		}
		t.lineages, t.written = nil, false
		o.mu.Lock()
		if awaitLaggards && err == nil {
			err = t.topic.AwaitRoom(o.worker.Life(), o.worker)
		}
		t.unlockAndPack()
	}
	clear(o.segments) // A forwarded segment pins its block.
	o.segments, o.bytes = o.segments[:0], 0
	return err
}
