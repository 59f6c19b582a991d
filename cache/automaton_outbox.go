package cache

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// An outbox collects the events that an automaton makes during one run, to commit them together in program order.
type outbox struct {
	worker  *worker
	targets []*target
	runs    []run
	bytes   int64
	echo    run // events published whole and in order, which follow runs and are not staged yet

	graphSeen uint64
	circular  bool // what the worker writes can come back to it
	flooded   bool // and more of that is waiting than an inbox may hold
}

// A target is a table that an outbox writes to.
type target struct {
	*table
	staged   *tuple.Batch
	lineages []*lineage // for each staged row, in a circle
	linked   bool       // the graph knows of it
	written  bool       // one of the outbox's runs is for it

	// For a persistent table, during a run.
	eventful bool
	puts     int64
	latest   tuple.Time
}

// A run is rows that follow each other in one target.
type run struct {
	target   *target
	rows     *tuple.Batch // the target's staged rows, or the events that they are a copy of
	from, to int
}

func (o *outbox) target(t *table) *target {
	i := slices.IndexFunc(o.targets, func(known *target) bool { return known.table == t })
	if i < 0 {
		i, o.targets = len(o.targets), append(o.targets, &target{table: t, staged: tuple.NewBatch(t.Schema)})
	}
	return o.targets[i]
}

// begin starts a run of events. The worker's persistent tables are locked.
func (o *outbox) begin() {
	c := o.worker.cache
	if len(o.targets) == 0 {
		return
	}
	for _, t := range o.targets {
		t.eventful = !t.Persistent || t.observed.Load()
	}
	if o.flooded || o.graphSeen != c.graphVersion.Load() {
		c.mu.Lock()
		o.survey()
		c.mu.Unlock()
	}
}

// survey finds out whether the worker is in a circle. It needs Cache.mu.
func (o *outbox) survey() {
	w := o.worker
	if version := w.cache.graphVersion.Load(); version != o.graphSeen {
		o.graphSeen, o.circular = version, w.reaches(w)
	}
	o.flooded = o.circular && slices.ContainsFunc(w.outputs, func(t *table) bool {
		return t.laggards > 0 && slices.ContainsFunc(t.subscribers.all, func(in *input) bool {
			return in.worker.backlog > maxBacklogBytes && in.worker.reaches(w)
		})
	})
}

// link tells the graph of a target, before the first event for it.
func (o *outbox) link(t *target) error {
	c := o.worker.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := t.writable(); err != nil {
		return err
	}
	t.linked = true
	o.worker.addOutput(t.table)
	o.survey()
	return nil
}

// descend counts one more event that an outside event has led to in a circle.
func (o *outbox) descend(origin *lineage) error {
	if origin.descendants.Add(1) > maxDescendants {
		return fmt.Errorf("one event has led to more than %d others in a circle of automata", maxDescendants)
	}
	if o.flooded {
		return fmt.Errorf("a circle of automata has more than %d bytes of its own events waiting", maxBacklogBytes)
	}
	return nil
}

// added records the row that was just appended to t.staged. origin is nil outside a circle.
func (o *outbox) added(t *target, origin *lineage, bytes int) {
	o.bytes += int64(bytes)
	row := t.staged.Len() - 1
	if origin != nil {
		t.lineages = append(append(t.lineages, make([]*lineage, row-len(t.lineages))...), origin)
	}
	o.addRun(run{t, t.staged, row, row + 1})
}

func (o *outbox) addRun(r run) {
	if last := len(o.runs) - 1; last >= 0 && o.runs[last].rows == r.rows && r.rows == r.target.staged {
		o.runs[last].to = r.to
		return
	}
	o.runs, r.target.written = append(o.runs, r), true
}

// endEcho must come before anything else is staged. A long echo is committed straight
// from its events; short ones are gathered, since each run costs the subscribers a delivery.
func (o *outbox) endEcho() {
	r := o.echo
	if r.target == nil {
		return
	}
	if o.echo = (run{}); r.to-r.from < minEchoRows {
		staged := r.target.staged
		first, size := staged.Len(), staged.Size()
		if err := staged.AppendRows(r.rows, r.from, r.to); err != nil {
			panic(err) // the types are the same
		}
		o.bytes += int64(staged.Size() - size)
		r = run{r.target, staged, first, staged.Len()}
	}
	o.addRun(r)
}

// commit makes the staged rows events. The worker's persistent tables are still locked.
func (o *outbox) commit() {
	c := o.worker.cache
	if o.endEcho(); len(o.runs) == 0 && !slices.ContainsFunc(o.targets, func(t *target) bool { return t.puts > 0 }) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	staged := 0
	for _, r := range o.runs {
		staged += r.to - r.from
	}
	for _, t := range o.targets {
		if t.lineages != nil {
			t.lineages = append(t.lineages, make([]*lineage, t.staged.Len()-len(t.lineages))...)
		}
	}
	// Under Replay a row has its event's time, and a persistent row's event has the row's.
	own, now := stamps{own: true, ceiling: never}, stamps{}
	if !c.options.Replay {
		now = c.clockStamps(staged)
		own.ceiling, own.next = now.next.Add(maxFeedLead), now.next
	}
	for _, r := range o.runs {
		w := write{stamps: own, cause: cmp.Or(o.worker.cause, o.worker.handling), lineages: r.target.lineages}
		if !c.options.Replay && !r.target.Persistent {
			w.stamps = now
			now.next += tuple.Time(r.to - r.from)
		}
		c.offer(r.target.table, r.rows, r.from, r.to, &w)
	}
	for _, t := range o.targets {
		if t.puts > 0 {
			t.table.puts, t.puts = t.table.puts+t.puts, 0
			t.last = max(t.last, min(t.latest, own.ceiling))
		}
	}
	if o.circular {
		o.survey()
	}
}

// end follows commit, once the locks are gone. It waits for the subscribers that lag, if wait is set.
func (o *outbox) end(wait bool) (err error) {
	c := o.worker.cache
	for _, t := range o.targets {
		if !t.written {
			continue
		}
		if t.staged.Reset(); o.bytes > 4*pauseBytes {
			t.staged = tuple.NewBatch(t.Schema)
		}
		t.lineages, t.written = nil, false
		c.mu.Lock()
		if wait && err == nil {
			err = c.waitForLaggards(o.worker.life, t.table, o.worker)
		}
		c.unlockAndPack(t.table)
	}
	clear(o.runs) // an echo pins its block
	o.runs, o.bytes = o.runs[:0], 0
	return err
}
