package cache

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/cache/internal/view"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// lateSuffix ends the name of the stream that gets the rows which a stream with a TIME column turns away.
	lateSuffix = "_late"
	// ownTimeColumn has a late row's own time, where no other column has. The row's tstamp is when it came.
	ownTimeColumn = "own_time"
)

// lateRows is the part of a sorter that deals with the rows which it turns away. The commit lock guards it.
type lateRows struct {
	late             *table // nil until the stream has been configured
	lateCount        int64
	lateFrom, lateTo tuple.Time // the least and the greatest of their times

	packed, logged int64 // what lateCount was when the late stream was last packed, and when the log last told of it
	crowded        int64 // the limit that the held rows have passed since then, or 0
	throttle       schedule.Throttle
}

// lateDefinition returns what the late stream must be for its stream to have some columns.
func (s *sorter) lateDefinition(schema *tuple.Schema) tuple.Table {
	if s.column < 0 {
		schema = tuple.NewSchema(slices.Insert(schema.Columns(), 0, tuple.Column{Name: ownTimeColumn, Type: tuple.Tstamp})...)
	}
	return tuple.Table{Name: s.table.Name + lateSuffix, Schema: schema}
}

// configureLate makes the late stream of a stream that has a TIME column. It is archived
// along with that one, so that a late row is kept as long as any other. The caller holds the control lock.
func (c *Cache) configureLate(t *table, changes ast.Options) error {
	s := t.sorter
	if s == nil {
		return nil
	}
	if s.late == nil {
		definition := s.lateDefinition(t.Schema())
		if err := checkDefinition(definition); err != nil {
			return err
		}
		late, _, err := c.findOrAdd(definition, nil, ast.Options{})
		if err == nil && late.sorter != nil {
			err = fmt.Errorf("%s has a TIME column", late.Name)
		}
		if err != nil {
			return fmt.Errorf("%s needs a stream for its late rows, but %w", t.Name, err)
		}
		c.mu.Lock()
		s.late = late
		c.mu.Unlock()
	}
	if c.storage.loading() { // It has stored settings of its own.
		return nil
	}
	return c.configure(s.late, ast.Options{Archive: changes.Archive, Retention: changes.Retention})
}

// dropLate follows the dropping of a table. It drops that one's late stream too, unless something reads it.
func (c *Cache) dropLate(t *table) error {
	if t.sorter == nil || c.userOf(t.sorter.late) != "" {
		return nil
	}
	return c.drop(t.sorter.late)
}

// noteLate counts a row of src, whose time is at, and adds it to some rows for the late stream.
func (s *sorter) noteLate(late, src *tuple.Batch, row int, at tuple.Time) {
	s.lateCount++
	s.lateFrom, s.lateTo = min(cmp.Or(s.lateFrom, at), at), max(s.lateTo, at)
	var room [16]tuple.Value
	values := room[:0]
	if s.column < 0 {
		values = append(values, tuple.TstampValue(at))
	}
	if err := late.Append(0, src.Values(row, values)...); err != nil {
		panic(err) // The late stream gains columns before its stream does.
	}
}

// takeLateToPack reports whether the late stream has had rows since the last call.
func (l *lateRows) takeLateToPack() bool {
	fresh := l.lateCount > l.packed
	l.packed = l.lateCount
	return fresh
}

// warnings tells a select of the rows that it would have seen, had they come in time.
func (s *sorter) warnings() []view.Warning {
	if s.lateCount == 0 {
		return nil
	}
	text := fmt.Sprintf("%s lacks %s that came too late or too early: see %s", s.table.Name, diag.Count(s.lateCount, "row"), s.late.Name)
	return []view.Warning{{From: s.lateFrom, To: s.lateTo, Text: text}}
}

// tendSorters packs the rows that the clock has released, and logs now and then what has gone wrong. The caller holds no lock.
func (c *catalog) tendSorters() {
	c.mu.Lock()
	timed := c.timed
	c.mu.Unlock()
	for _, t := range timed {
		s := t.sorter
		c.mu.Lock()
		var late, crowded int64
		if (s.lateCount > s.logged || s.crowded > 0) && !c.scheduler.Simulated() && s.throttle.Allow(c.scheduler.Read().Now) {
			late, crowded = s.lateCount-s.logged, s.crowded
			s.logged, s.crowded = s.lateCount, 0
		}
		t.unlockAndPack()
		if late > 0 {
			c.log.Warn("rows came too late or too early", "table", t.Name, "rows", late, "see", t.Name+lateSuffix)
		}
		if crowded > 0 {
			c.log.Warn("a stream waits less than its lateness, since it cannot hold more rows; a larger CAPACITY lets it", "table", t.Name, "bytes", crowded)
		}
	}
}
