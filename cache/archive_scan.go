package cache

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/tuple"
)

// An archiveScan is one query's way through an archive. It writes nothing, so it works on a full disk.
type archiveScan struct {
	*archiver
	span    cql.Span
	before  int64         // the number of the first row that the query finds in the ring
	waiting []store.Chunk // those that were not yet on disk
	warn    func(string)
}

// scan visits the archived rows in span that came before the ring's row numbered end.
func (a *archiver) scan(span cql.Span, end uint64, warn func(string), visit func(*tuple.Batch) error) error {
	a.worker.catchUp()
	a.mu.Lock()
	span.From = max(span.From, a.horizon())
	s := archiveScan{a, span, a.base + int64(end), slices.Clone(a.unsaved), warn}
	missing := a.missing
	a.mu.Unlock()

	firsts, err := s.find()
	if err != nil {
		return fmt.Errorf("read the archive of %s: %w", a.table.Name, err)
	}
	// For the last n rows, count back to the chunk where they start.
	skip := int64(0)
	if span.Last < math.MaxInt64 {
		i, found := len(firsts), int64(0)
		for ; i > 0 && found < span.Last; i-- {
			rows, err := s.read(firsts[i-1])
			if err != nil {
				return err
			}
			if found += int64(rows.Len()); found >= span.Last {
				span.From = rows.Time(int(found - span.Last))
			}
		}
		firsts, skip = firsts[i:], max(found-span.Last, 0)
	}
	if missing != (timeSpan{}) && missing.from <= span.To && span.From <= missing.to {
		warn(fmt.Sprintf("the archive of %s has lost rows up to %s, so the result may lack some", a.table.Name, missing.to))
	}
	for _, first := range firsts {
		rows, err := s.read(first)
		if err == nil && skip < int64(rows.Len()) {
			err = visit(rows.Slice(int(skip), rows.Len()))
		}
		if err != nil {
			return err
		}
		skip = 0
	}
	return nil
}

// find returns the number of the first row of each chunk to read, in order.
func (s *archiveScan) find() ([]int64, error) {
	onDisk := s.before
	if len(s.waiting) > 0 {
		onDisk = min(onDisk, s.waiting[0].First) // those may have got there by now
	}
	firsts, err := s.disk.Find(s.name, onDisk, uint64(s.span.From), uint64(s.span.To))
	for _, c := range s.waiting {
		if c.First < s.before && c.Latest >= uint64(s.span.From) && c.Earliest <= uint64(s.span.To) {
			firsts = append(firsts, c.First)
		}
	}
	return firsts, err
}

// read returns the rows of a chunk that the query wants. A damaged one costs only its own rows.
func (s *archiveScan) read(first int64) (*tuple.Batch, error) {
	chunk, err := s.chunk(first)
	if errors.Is(err, store.ErrDamaged) {
		s.warn(fmt.Sprintf("the archive of %s is damaged, so the result lacks some rows", s.table.Name))
		chunk, err = store.Chunk{}, nil
	}
	rows := tuple.NewBatch(s.table.Schema)
	if err == nil && chunk.Count > 0 {
		rows, err = cells.ReadRun(chunk.Data, s.table.Schema, min(chunk.Count, s.before-first), s.span.From, s.span.To)
	}
	if err != nil {
		return nil, fmt.Errorf("read the archive of %s: %w", s.table.Name, err)
	}
	return rows, nil
}

func (s *archiveScan) chunk(first int64) (store.Chunk, error) {
	if i, ok := slices.BinarySearchFunc(s.waiting, first, func(c store.Chunk, first int64) int { return cmp.Compare(c.First, first) }); ok {
		return s.waiting[i], nil
	}
	return s.disk.Read(s.name, first)
}
