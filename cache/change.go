package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/tuple"
)

// A decision gives a client's change to a persistent table. It is called with the table's rows locked, and only reads them.
type decision func(held *keyed.Table) (keyed.Change, error)

// errOvertaken is how a decision says that the table has changed since it was prepared.
var errOvertaken = errors.New("the table has changed meanwhile")

// change makes a client's change to a persistent table, all or none, and returns once it is on disk.
// The rows that are put become events if isInsert is set. It returns the time that the last of them got.
//
// prepare, unless it is nil, does the slow part of the work for decide. It runs with the table reserved
// and nothing locked, so it holds up only those who write to this table.
func (w *writer) change(ctx context.Context, isInsert bool, prepare func() error, decide decision) (tuple.Time, error) {
	t := w.table
	t.mu.Lock()
	err := w.awaitRoom(ctx)
	t.mu.Unlock()
	if err != nil {
		return 0, err
	}
	defer t.pack()

	// A save needs a cut, which pauses the intakes and so should come late. But if they feed this table it must come
	// before the turn, since it waits for automata that would be waiting for the turn.
	cutter := t.storage.cutter
	cutsLate := w.saves()
	if cutsLate && cutter.feeds(t) && cutter.holdForClient() {
		defer cutter.leave()
		cutsLate = false
	}
	apply := func(decide decision) (tuple.Time, error) {
		if cutsLate && cutter.holdForClient() {
			defer cutter.leave()
		}
		return w.apply(ctx, isInsert, decide)
	}

	if err := t.takeTurn(ctx); err != nil {
		return 0, err
	}
	defer t.endTurn()
	if prepare == nil {
		return apply(decide)
	}

	defer t.setReserved(false)
	for {
		version := t.setReserved(true)
		if err := prepare(); err != nil {
			return 0, err
		}
		last, err := apply(func(held *keyed.Table) (keyed.Change, error) {
			if held.Version() != version { // A writer that cannot wait has passed the reservation by.
				return keyed.Change{}, errOvertaken
			}
			return decide(held)
		})
		if !errors.Is(err, errOvertaken) {
			return last, err
		}
	}
}

// apply is the part of change that locks the table's rows.
func (w *writer) apply(ctx context.Context, isInsert bool, decide decision) (_ tuple.Time, err error) {
	t := w.table
	var toSave checkpoint // nil unless the change goes to disk now
	if w.saves() {
		t.storage.mu.Lock()
		defer t.storage.mu.Unlock()
		if toSave, err = t.lockAndCheckpointOthers(); err != nil {
			return 0, err
		}
	} else {
		t.rowsMu.Lock()
	}
	defer t.rowsMu.Unlock()
	if err := t.interrupted(ctx); err != nil { // Getting the locks may have taken long.
		return 0, err
	}

	change, err := decide(t.rows)
	if err != nil {
		return 0, err
	}
	t.mu.Lock()
	step := t.scheduler.Read().Step // This comes before the stamps, so that no step after them goes unnoticed.
	write := w.newWrite(change.Put.Len())
	last := t.last
	t.mu.Unlock()
	w.noteTimes(write.Stamps, last)
	if last, err = t.applyAndSave(change, write.Stamps, last, toSave); err != nil {
		return 0, fmt.Errorf("%s: %w", t.Name, err)
	}

	defer t.commitChanges()
	t.mu.Lock()
	defer t.mu.Unlock()
	stepped := t.scheduler.Read().Step != step
	if stepped { // The clock has stepped back meanwhile, so the times in hand are in the future.
		write = w.newWrite(change.Put.Len())
	}
	if isInsert && t.observed.Load() {
		t.commitAll(change.Put, &write)
	}
	t.puts += int64(change.Put.Len())
	if !stepped {
		t.last = max(t.last, last)
	}
	return last, nil
}

// lockAndCheckpointOthers locks the table's rows, and returns those of the other tables that have changed, at that moment.
// What automata have changed there goes to disk with a client's write, because the write may depend on it.
func (t *table) lockAndCheckpointOthers() (checkpoint, error) {
	catalog := t.storage.catalog
	t.rowsMu.Lock()
	catalog.noteChange(t) // so that it is locked in its order among the others
	t.rowsMu.Unlock()
	all := catalog.lockChanged()
	if !slices.Contains(all, t) {
		all.unlock()
		return nil, t.errDropped()
	}
	others := lockSet(without(all, t))
	defer others.unlock()
	return catalog.checkpointChanged(others), nil
}

// applyAndSave makes a change in memory, and saves it together with toSave unless that is nil. If
// either fails, it undoes the change. It stamps the rows as a commit with the same stamps will.
func (t *table) applyAndSave(change keyed.Change, stamps schedule.Stamps, last tuple.Time, toSave checkpoint) (_ tuple.Time, err error) {
	// A single row in memory fails without leaving anything to undo.
	if toSave != nil || len(change.Remove)+change.Put.Len() > 1 {
		before := t.rows.Freeze()
		defer func() {
			if err != nil {
				t.rows.Revert(before)
			}
		}()
	}
	for _, key := range change.Remove {
		t.rows.Remove(key)
	}
	var values []tuple.Value
	for row := range change.Put.Len() {
		last = stamps.Take(change.Put.Time(row), last)
		values = change.Put.Values(row, values[:0])
		if err := t.rows.Put(values, last); err != nil {
			return 0, err
		}
	}
	if toSave == nil {
		return last, nil
	}
	toSave[t] = t.rows.Freeze()
	return last, t.storage.saveCheckpoint(toSave)
}
