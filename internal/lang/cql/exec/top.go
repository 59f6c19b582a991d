package exec

import (
	"math"
	"slices"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A topScan feeds a sorter that wants only its top rows straight from a scan. It looks at the
// column of the first key alone, and loads just the rows that this leaves with a chance.
type topScan struct {
	*sorter
	column scanColumn // of the first key
	cutoff predicate  // passes the rows that may sort before the sorter's threshold
	add    func(columnar.Chunk, []int32) error

	ranks, best []uint64
	kept        []int32
}

// scanTop returns the scanner that feeds s, whose first key is a column of the scan.
func (s *sorter) scanTop(scan *plan.Scan, column scanColumn, need expr.Slots) *scanner {
	t := &topScan{sorter: s, column: column, add: s.c.NewLoader(scan, need).each(s.add)}
	op, key := expr.Le, s.keys[0]
	if len(s.keys) == 1 { // A later row loses a tie.
		op = expr.Lt
	}
	if key.Desc {
		op = op.Mirror()
	}
	t.cutoff = predicate{op: op, column: column, operand: func() (tuple.Value, error) { return s.threshold[0], nil }}
	if column.nullable && key.NullsFirst {
		t.cutoff = predicate{op: expr.Or, parts: []predicate{t.cutoff, {op: expr.IsNull, column: column}}}
	}
	feed := s.c.newScanner(scan, t.take)
	feed.selector.cutoff, feed.buffers = t.cutOff, feed.buffers+2
	feed.fork = func(helper *Context) (*scanner, Step) {
		part := helper.newSorter(s.keys, s.rows.slots)
		part.top = s.top
		return part.scanTop(scan, column, need), func() error { return s.merge(part) }
	}
	return feed
}

func (t *topScan) cutOff(chunk columnar.Chunk, mask columnar.Mask) {
	if t.threshold != nil && !t.threshold[0].IsNull() && t.cutoff.bind() == nil {
		t.cutoff.keep(&chunk, mask)
	}
}

func (t *topScan) take(chunk columnar.Chunk, selected []int32) error {
	if t.top > 0 && t.top < int64(len(selected)/4) && t.column.typ != tuple.String && !chunk.MayBeNull(t.column.number) {
		selected = t.topOfChunk(&chunk, selected)
	}
	return t.add(chunk, selected)
}

// topOfChunk drops the rows that enough others of the same chunk sort before. It matters when later rows
// sort earlier, as in ORDER BY tstamp DESC, since they then all pass the cutoff.
func (t *topScan) topOfChunk(chunk *columnar.Chunk, selected []int32) []int32 {
	t.ranks = chunk.Gather(t.column.number, selected, t.ranks)
	ranks, typ, flip := t.ranks, t.column.typ, uint64(0)
	if t.keys[0].Desc {
		flip = math.MaxUint64
	}
	for k, bits := range ranks {
		ranks[k] = rankOfBits(typ, bits) ^ flip
	}
	// Starting from the better end finds the top at once if the rows are in order.
	k, step := 0, 1
	if last := len(ranks) - 1; ranks[last] < ranks[0] {
		k, step = last, -1
	}
	best, top, worst := t.best[:0], int(t.top), uint64(math.MaxUint64)
	for ; uint(k) < uint(len(ranks)); k += step {
		if ranks[k] >= worst {
			continue
		}
		if best = append(best, ranks[k]); len(best) == 2*top {
			slices.Sort(best)
			best, worst = best[:top], best[top-1]
		}
	}
	t.best, t.kept = best, t.kept[:0]
	for k, rank := range ranks {
		if rank <= worst {
			t.kept = append(t.kept, selected[k])
		}
	}
	return t.kept
}

// merge adds the rows of a helper's sorter, which come after those added so far.
func (s *sorter) merge(part *sorter) error {
	if err := part.sort(); err != nil {
		return err
	}
	for _, item := range part.order {
		for i, v := range part.rows.Row(int(item.row)) {
			s.c.Frame[s.rows.slots[i]] = v
		}
		if err := s.add(); err != nil {
			return err
		}
	}
	return nil
}
