package schedule

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/tuple"
)

// A Topic is the subscribers of one table. Its methods need the commit lock, except for Dropped and HasEventTime.
type Topic struct {
	d       *Dispatcher
	name    string
	dropped atomic.Bool

	inputs    []*input
	unguarded []*input              // the inputs that want every row
	indexes   []*guardIndex[*input] // the others, with one index for each column that a guard tests
	held      heldBatches

	laggards int    // counts the inputs whose workers lag
	sheds    bool   // Writers drop rows instead of waiting for laggards.
	room     Signal // fires when the last laggard has caught up, or the topic begins to shed

	sources   []Source
	sorter    Sorter   // nil unless it is a stream with a TIME column
	eventTime bool     // It has a sorter, or derives from a topic that has. This is set before anything subscribes.
	producer  *windows // of the query that writes a named stream
}

// A Source writes rows that keep their own times. Windows on its topics wait for it.
type Source interface {
	// Watermark returns the time before which it will commit no more rows. The commit lock is held.
	Watermark(now tuple.Time) tuple.Time
}

// A Guard says that a worker wants only the rows in which a column has one value.
type Guard struct {
	Column int
	Value  tuple.Value
}

// An input is one worker's subscription to one topic.
type input struct {
	worker *Worker
	topic  *Topic
	index  int32  // its place among the worker's inputs
	guard  *Guard // nil if it wants every row
	block  uint64 // the last block of the ring that the worker's backlog was charged for
}

// An Origin is what delivery needs to know about the writer of a commit.
type Origin struct {
	Overwrites bool       // The writer cannot wait, so a full inbox loses its oldest rows.
	Cause      uint64     // the order of the outside event behind the rows, or 0 if they come from outside
	Lineages   []*Lineage // one for each of the writer's rows, if it is part of a cycle
}

// NewTopic returns a topic with no subscribers. It needs no lock.
func (d *Dispatcher) NewTopic(name string) *Topic {
	t := &Topic{d: d, name: name}
	t.held.topic = t
	return t
}

// Drop marks the topic as gone.
func (t *Topic) Drop() {
	t.dropped.Store(true)
	if t.sorter != nil {
		Remove(&t.d.sorting, t)
	}
}

// Dropped reports whether Drop has been called.
func (t *Topic) Dropped() bool { return t.dropped.Load() }

// HasSubscribers reports whether a worker reads the topic.
func (t *Topic) HasSubscribers() bool { return len(t.inputs) > 0 }

// Deliver makes events of rows that were just added to the topic's ring, and puts them in
// the inboxes of the workers that want them. first is their place among the writer's rows.
// It reports whether one of them may keep the rows, as opposed to borrowing them.
func (t *Topic) Deliver(added *ring.Added, origin *Origin, first int) (kept bool) {
	order, n := t.d.order+1, added.To-added.From
	t.d.order += uint64(n)
	if !t.HasSubscribers() {
		return false
	}
	b := &Batch{
		rows: *added.Block.Slice(added.From, added.To), Seq: added.BlockSeq + uint64(added.From),
		Order: order, Cause: cmp.Or(origin.Cause, order),
	}
	if origin.Lineages != nil {
		b.Lineages = slices.Clone(origin.Lineages[first : first+n])
	}
	for _, in := range t.unguarded {
		in.receive(b, 0, n, added, origin.Overwrites)
		kept = kept || !in.worker.spec.Borrows
	}
	if len(t.indexes) == 0 || t.held.offer(b, added, origin.Overwrites) {
		return kept // Workers copy their own from the batches that are held.
	}
	for _, index := range t.indexes {
		for row := range n {
			for _, in := range index.find(&b.rows, row) {
				in.receive(b, row, row+1, added, origin.Overwrites)
				kept = kept || !in.worker.spec.Borrows
			}
		}
	}
	return kept
}

// Mark implements [ring.Borrowers]. It is the order of the latest event.
func (t *Topic) Mark() uint64 { return t.d.order }

// Finished implements [ring.Borrowers]. No event comes before its cause, so work with a later cause has only later events.
func (t *Topic) Finished(mark uint64) bool {
	return !isCausedBy(t.held.cause, mark) && !slices.ContainsFunc(t.inputs, func(in *input) bool { return in.worker.hasWorkCausedBy(mark) })
}

// isCausedBy reports whether work has a cause, and one that is no later than a mark.
func isCausedBy(cause, mark uint64) bool { return cause != 0 && cause <= mark }

func (w *Worker) hasWorkCausedBy(mark uint64) bool {
	return isCausedBy(w.inbox.cause, mark) || isCausedBy(w.cause, mark)
}

func (t *Topic) subscribe(in *input) {
	t.held.release()
	t.inputs = append(t.inputs, in)
	if in.guard == nil {
		t.unguarded = append(t.unguarded, in)
		return
	}
	i := t.indexOn(in.guard.Column)
	if i < 0 {
		i = len(t.indexes)
		t.indexes = append(t.indexes, newGuardIndex[*input](in.guard.Column, in.guard.Value.Type()))
	}
	t.indexes[i].add(in, in.guard.Value)
}

// unsubscribe does nothing for an input that never subscribed.
func (t *Topic) unsubscribe(in *input) {
	t.held.release()
	if !Remove(&t.inputs, in) {
		return
	}
	if in.guard == nil {
		Remove(&t.unguarded, in)
		return
	}
	i := t.indexOn(in.guard.Column)
	t.indexes[i].remove(in, in.guard.Value)
	if t.indexes[i].empty() {
		t.indexes = slices.Delete(t.indexes, i, i+1)
	}
}

func (t *Topic) indexOn(column int) int {
	return slices.IndexFunc(t.indexes, func(x *guardIndex[*input]) bool { return x.column == column })
}

// AwaitRoom holds up a writer until the subscribers have caught up, and releases the commit lock
// meanwhile. writer is nil for a client. A worker does not wait for those that may be waiting for it.
func (t *Topic) AwaitRoom(ctx context.Context, writer *Worker) error {
	if t.laggards == 0 {
		return nil
	}
	return t.d.runner.awaitRoom(ctx, t, writer)
}

// CheckBacklogs stands in for AwaitRoom where a worker cannot wait. It fails if too much has piled up.
func (t *Topic) CheckBacklogs() error {
	if t.laggards == 0 {
		return nil
	}
	for _, in := range t.inputs {
		if err := t.d.CheckUnawaited(in.worker.inbox.bytes); err != nil {
			return err
		}
	}
	return nil
}

// SetShedding says whether the topic's writers shed rows, instead of waiting, while it is overloaded.
func (t *Topic) SetShedding(sheds bool) {
	t.sheds = sheds
	t.room.Fire()
	t.d.progress.Fire()
}

// Overloaded reports whether rows that come now are to be shed.
func (t *Topic) Overloaded() bool { return t.sheds && t.laggards > 0 && t.d.policy.sheds }

// SetSources replaces the sources that windows on the topic wait for.
func (t *Topic) SetSources(sources []Source) { t.sources = sources }

// SourceAdvanced wakes the queries that were waiting for a source of the topic.
func (t *Topic) SourceAdvanced() { t.wakeDueReaders(t.d.order + 1) }

func (t *Topic) wakeDueReaders(cause uint64) {
	if !t.HasSubscribers() {
		return
	}
	now := t.d.clock.Read().Unused
	for _, in := range t.inputs {
		in.worker.wakeIfDue(now, cause)
	}
}

// Watermark returns the time before which the topic has all its rows. Under event time that does not
// depend on the clock, and is 0 until there has been a row.
func (t *Topic) Watermark(now tuple.Time) tuple.Time {
	switch p := t.producer; {
	case t.sorter != nil:
		return min(t.sorter.Watermark(now), t.sorter.Earliest())
	case p != nil && t.eventTime && p.complete != Never:
		return p.complete
	case p != nil:
		return min(now, p.complete)
	}
	watermark := now
	for _, source := range t.sources {
		watermark = min(watermark, source.Watermark(now))
	}
	return watermark
}
