package cache

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/reorder"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/tuple"
)

// This file saves what a stream needs, besides its archive, to go on after a restart. Only
// an archived stream saves any rows. A named stream over archived ones saves how far it has got.

// The names in a stream's stash.
const (
	stateName = "state" // a storedState
	heldName  = "held"  // a [cells.Run] of the rows that waited for the watermark
)

// A storedState is kept as JSON, under the rules of definitions.go.
type storedState struct {
	// Of an archived stream: the span of the rows that its archive has lost.
	LostFrom uint64 `json:"lost_from,omitempty"`
	LostTo   uint64 `json:"lost_to,omitempty"`

	// Of an archived stream with a TIME column.
	Watermark uint64 `json:"watermark,omitempty"`
	Greatest  uint64 `json:"greatest,omitempty"`
	Held      int64  `json:"held,omitempty"`
	Late      int64  `json:"late,omitempty"`
	LateFrom  uint64 `json:"late_from,omitempty"`
	LateTo    uint64 `json:"late_to,omitempty"`

	// Of a named stream: the checksum of its statement, and its progress.
	Statement   uint32 `json:"statement,omitempty"`
	Since       uint64 `json:"since,omitempty"`
	Emitted     uint64 `json:"emitted,omitempty"`
	EmittedRows int64  `json:"emitted_rows,omitempty"`
}

// A frozenState is the state of a stream at one moment.
type frozenState struct {
	storedState
	table    *table
	archiver *archiver // may be nil
	held     reorder.View
	version  stateVersion
}

// A stateVersion differs when a stream's state is worth a write to the disk. The mere passing of time is not.
type stateVersion struct {
	rows, held, late int64
	lostTo           uint64
	resumes          bool
	statement        uint32
}

// freezeState returns false if the stream has no state. The caller holds the commit lock.
func (t *table) freezeState(now tuple.Time) (f frozenState, ok bool) {
	if t.progress != nil && !t.progress.stored {
		return f, false
	}
	f.table, f.archiver = t, t.archiver
	if s := t.sorter; s != nil && t.archiver != nil {
		f.Watermark, f.Greatest, f.Held = uint64(s.watermark.At(now)), uint64(s.watermark.Greatest()), int64(s.held.Len())
		f.Late, f.LateFrom, f.LateTo = s.lateCount, uint64(s.lateFrom), uint64(s.lateTo)
		f.held, f.version = s.held.View(), stateVersion{rows: t.inserted(), held: f.Held, late: f.Late}
	}
	if p := t.progress; p.resumes() {
		f.Statement, f.Since = crc32.ChecksumIEEE([]byte(t.producer.source)), uint64(p.since)
		f.Emitted, f.EmittedRows = uint64(p.emitted.time), p.emitted.rows
		f.version = stateVersion{rows: t.inserted(), resumes: true, statement: f.Statement}
	}
	return f, t.archiver != nil || f.version.resumes || t.stashedVersion != (stateVersion{})
}

// stashStreams brings the streams' stashes up to date, for the next save. Unless the cache is closing, it does so
// only if rows have come. The caller holds s.mu, and no other lock.
func (s *storage) stashStreams(closing bool) {
	if !s.durable() {
		return
	}
	c := s.catalog
	var states []frozenState
	c.mu.Lock()
	now := c.scheduler.Read().Now
	for _, t := range c.tables {
		if f, ok := t.freezeState(now); ok {
			states = append(states, f)
		}
	}
	c.mu.Unlock()

	changed := closing
	for i := range states {
		f := &states[i]
		if a := f.archiver; a != nil {
			// What the state takes for done must be on disk before the state is.
			if f.version != f.table.stashedVersion {
				a.worker.CatchUp()
				a.Save()
			}
			from, to := a.Missing(closing)
			f.LostFrom, f.LostTo, f.version.lostTo = uint64(from), uint64(to), uint64(to)
		}
		changed = changed || f.version != f.table.stashedVersion
	}
	if !changed {
		return
	}
	for i := range states {
		c.stashState(&states[i])
	}
}

func (c *catalog) stashState(f *frozenState) {
	t := f.table
	owner, rowsChanged := streamStash+storedName(t.Name), f.version != t.stashedVersion
	t.stashedVersion = f.version
	var state, held []byte
	if f.storedState != (storedState{}) {
		state, _ = json.Marshal(f.storedState) // It holds only integers.
	} else if _, ok := c.findStash(owner); !ok {
		return
	}
	if f.Held > 0 && rowsChanged {
		held = encodeHeld(f.held, t.Schema())
	}
	s := c.stash(owner)
	s.rowsMu.Lock()
	defer s.rowsMu.Unlock()
	s.put(stateName, state)
	if rowsChanged || f.Held == 0 {
		s.put(heldName, held)
	}
}

func encodeHeld(held reorder.View, schema *tuple.Schema) []byte {
	run := cells.NewRun(schema)
	var values []tuple.Value
	_ = held.Sorted(0, schedule.Never).Scan(0, func(rows *tuple.Batch) error { // Only this function could fail it.
		rows = withColumns(rows, schema)
		for row := range rows.Len() {
			values = rows.Values(row, values[:0])
			run.Add(rows.Time(row), values)
		}
		return nil
	})
	return run.Bytes()
}

// readState returns what a stream has stashed, which may be nothing.
func (c *catalog) readState(t *table) (state storedState, held []byte, err error) {
	s, ok := c.findStash(streamStash + storedName(t.Name))
	if !ok {
		return state, nil, nil
	}
	s.rowsMu.Lock()
	defer s.rowsMu.Unlock()
	if encoded := s.get(stateName); encoded != nil {
		if err := json.Unmarshal(encoded, &state); err != nil {
			return state, nil, fmt.Errorf("%w: %w", errLaterRelease, err)
		}
	}
	return state, s.get(heldName), nil
}

// restoreState follows the configuring of a stream that was on disk. The caller holds the control lock.
func (c *catalog) restoreState(t *table) error {
	state, held, err := c.readState(t)
	if err != nil {
		return err
	}
	var archived position // of the end of the archive, which after a crash may be beyond the state
	if a := t.archiver; a != nil {
		a.NoteMissing(tuple.Time(state.LostFrom), tuple.Time(state.LostTo))
		if t.sorter != nil || t.progress != nil {
			if archived.time, archived.rows, err = a.Tail(); err != nil {
				return err
			}
		}
	}
	rows := tuple.NewBatch(t.Schema())
	if t.sorter != nil && t.archiver != nil && state.Held > 0 {
		if rows, err = cells.ReadRun(held, t.Schema(), state.Held, archived.time+1, math.MaxUint64); err != nil {
			return err
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if t.topic.HasEventTime() {
		t.last = archived.time
	}
	if t.sorter != nil && t.archiver != nil {
		t.sorter.restore(state, rows)
	}
	if p := t.progress; p.resumes() && state.Statement == crc32.ChecksumIEEE([]byte(t.producer.source)) {
		p.since, p.emitted, p.resumed = tuple.Time(state.Since), position{tuple.Time(state.Emitted), state.EmittedRows}, true
		if p.emitted.before(archived) {
			p.emitted = archived
		}
	}
	return nil
}

// restore needs the commit lock. The watermark does not count the time for which
// the cache was down, so that the rows which sources have kept meanwhile are not late.
func (s *sorter) restore(state storedState, rows *tuple.Batch) {
	t := s.table
	if greatest := max(tuple.Time(state.Greatest), t.last); greatest != 0 {
		s.watermark.Arrive(greatest, t.scheduler.Read().Now)
		s.watermark.Raise(max(tuple.Time(state.Watermark), t.last))
	}
	s.lateCount, s.lateFrom, s.lateTo = state.Late, tuple.Time(state.LateFrom), tuple.Time(state.LateTo)
	s.packed, s.logged = s.lateCount, s.lateCount
	times := make([]tuple.Time, rows.Len())
	for row := range times {
		times[row] = rows.Time(row)
	}
	s.held.Add(rows, 0, times)
	s.fit()
}

// releaseUnsaved comes before Close. It makes events of the held rows that no restart
// would bring back, and gives the automata a moment to handle them.
func (c *Cache) releaseUnsaved() {
	var topics []*schedule.Topic
	c.mu.Lock()
	for _, t := range c.catalog.timed {
		if s := t.sorter; s.held.Len() > 0 && t.archiver == nil && c.storage.durable() && !c.scheduler.Simulated() {
			s.watermark.Raise(s.watermark.Greatest())
			s.Release(s.watermark.Greatest())
			topics = append(topics, t.topic)
		}
	}
	c.mu.Unlock()
	if len(topics) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		_ = c.scheduler.DrainFrom(ctx, topics) // Close drops what is left, as it does for any other events.
	}
}
