package continuous

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
)

// A summary is the partial results of one slice, for each group and each level. A row's level is how many
// of the family's bounds it passes, and the cell of a level covers the rows of that level or a higher one.
// So a row is tested once for all the bounds, and a member takes one cell for each group. It does not change.
type summary struct {
	bounds []int64 // ascending
	keys   *exec.Rows
	cells  exec.States
	firsts []firstRow // in order of arrival
	bytes  int64
}

// A firstRow stands for a row that was the first of its group at the levels in [from, to).
type firstRow struct{ group, from, to int32 }

var errNotWorthSharing = errors.New("nearly every row has a group of its own")

func (s *summary) cell(group, level int32) int32 { return group*int32(len(s.bounds)+1) + level }

// summarise sums up the rows that a member holds. It works in a context of its own, and returns nil at
// any error, so that each member meets a bad row for itself.
func (m *member) summarise(bounds []int64) *summary {
	settings := m.settings
	settings.MaxBytes = m.maxSharedBytes() / 2
	c := exec.NewContext(m.start.Context, m.plan.whole, settings, m.start.Params)
	defer c.Close()
	scan, grouper, account := *m.tap.scan, c.NewGrouper(m.tap.aggregate), c.NewAccount()
	scan.Filter, grouper.Keys.Own = m.seat.filter, true
	s := &summary{bounds: bounds, keys: grouper.Keys, cells: grouper.NewStates()}

	var p piece
	var reached []int32 // by group: one more than the highest level so far
	grouper.Vectorise(c.NewSelector(&scan), func(groups, rows []int32) {
		if n := int32(grouper.Keys.Len()); int(n) > len(reached) {
			lists.Reach(&reached, n-1, 0)
			s.cells.Grow(int(s.cell(n, 0)))
		}
		for k, group := range groups {
			var level int32
			if b := m.seat.bound; b != nil {
				level = countUpTo(bounds, b.rank(p.rows.Bits(int(rows[k]), b.column)))
			}
			if level >= reached[group] {
				s.firsts, reached[group] = append(s.firsts, firstRow{group, reached[group], level + 1}), level+1
			}
			groups[k] = s.cell(group, level)
		}
	})
	check := func() error {
		if grouper.Keys.Len()*minRowsPerGroup > int(m.id.end-m.id.first) {
			return errNotWorthSharing
		}
		s.bytes = grouper.Bytes() + s.cells.Bytes() + 12*int64(cap(s.firsts))
		return account.Set(s.bytes)
	}
	c.Watch(check)
	for _, p = range m.held {
		if grouper.AddBatch(s.cells, p.rows, p.from, p.to, check) != nil {
			return nil
		}
	}
	for group, top := range reached {
		s.accumulate(int32(group), top)
		if check() != nil {
			return nil
		}
	}
	return s
}

// accumulate adds each cell of a group, below the level top, to the one beneath it.
func (s *summary) accumulate(group, top int32) {
	for _, states := range s.cells {
		for cell := s.cell(group, top-2); cell > s.cell(group, 0); cell-- { // No member with a bound reads level 0.
			states.Merge(int(cell), states, int(cell+1))
		}
	}
}

// countUpTo returns how many of some sorted numbers are n or less. It bisects with no branch to mispredict.
func countUpTo(sorted []int64, n int64) int32 {
	const sign = 1 << 63
	count := 0
	for size := len(sorted); size > 0; size /= 2 {
		_, beyond := bits.Sub64(uint64(n)^sign, uint64(sorted[count+size/2])^sign, 0)
		count += (size - size/2) & (int(beyond) - 1)
	}
	return int32(count)
}

// mergeInto adds the rows that pass a bound, which may be nil, to the open cells of an aggregate. It reports whether it has that bound.
func (s *summary) mergeInto(to *slidingAggregate, b *bound) bool {
	var level int32
	if b != nil {
		i, found := slices.BinarySearch(s.bounds, b.least)
		if !found {
			return false
		}
		level = int32(i + 1)
	}
	for _, first := range s.firsts {
		if uint32(level-first.from) < uint32(first.to-first.from) {
			cell := to.openCell(to.Number(s.keys.Row(int(first.group))))
			for call, states := range to.queues.Cells {
				states.Merge(int(cell), s.cells[call], int(s.cell(first.group, level)))
			}
		}
	}
	return true
}
