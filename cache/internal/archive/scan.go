package archive

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A scan is one query's pass over an archive.
type scan struct {
	Env
	span    cql.Span
	end     int64         // the number of the first row that the query reads from the ring instead
	unsaved []store.Chunk // the chunks that were not yet on disk when the scan began
	warn    func(string)
}

// Scan visits the rows in span that came before the ring's row numbered end. span.Last must be
// positive. It calls warn if some rows may be missing.
func (a *Archiver) Scan(span cql.Span, end uint64, warn func(string), visit func(*tuple.Batch) error) error {
	a.mu.Lock()
	span.From = max(span.From, a.horizon())
	s := scan{a.env, span, a.base + int64(end), slices.Clone(a.unsaved.chunks), warn}
	missing := *a.missing.Load()
	a.mu.Unlock()

	chunks, err := s.findChunks()
	if err != nil {
		return fmt.Errorf("read the archive of %s: %w", s.Table.Name, err)
	}
	skip := 0
	if span.Last < math.MaxInt64 {
		var from tuple.Time
		if chunks, skip, from, err = s.findLast(chunks); err != nil {
			return err
		}
		span.From = from
	}
	if missing != (timeSpan{}) && missing.from <= span.To && span.From <= missing.to {
		warn(fmt.Sprintf("the archive of %s has lost rows up to %s, so the result may lack some", s.Table.Name, missing.to))
	}
	for _, first := range chunks {
		rows, err := s.read(first)
		if err == nil && skip < rows.Len() {
			err = visit(rows.Slice(skip, rows.Len()))
		}
		if err != nil {
			return err
		}
		skip = 0
	}
	return nil
}

// Tail returns the time of the last row that the file held when it was opened, and how many rows have that time.
func (a *Archiver) Tail() (latest tuple.Time, rows int64, err error) {
	last, err := a.env.File.Latest(a.env.Key)
	if err != nil || last == 0 {
		return 0, 0, err
	}
	latest = tuple.Time(last)
	s := scan{Env: a.env, span: cql.Span{From: latest, To: latest}, end: a.base, warn: func(string) {}}
	chunks, err := s.findChunks()
	for i := 0; i < len(chunks) && err == nil; i++ {
		var batch *tuple.Batch
		if batch, err = s.read(chunks[i]); err == nil {
			rows += int64(batch.Len())
		}
	}
	return latest, rows, err
}

// findChunks returns the chunks to read, in order, each by the number of its first row.
func (s *scan) findChunks() ([]int64, error) {
	savedEnd := s.end
	if len(s.unsaved) > 0 {
		savedEnd = min(savedEnd, s.unsaved[0].First) // Those may be on disk by now, and must not be read twice.
	}
	chunks, err := s.File.Find(s.Key, savedEnd, uint64(s.span.From), uint64(s.span.To))
	for _, c := range s.unsaved {
		if c.First < s.end && c.Latest >= uint64(s.span.From) && c.Earliest <= uint64(s.span.To) {
			chunks = append(chunks, c.First)
		}
	}
	return chunks, err
}

// findLast counts back to where the span's last rows begin. It returns the chunks from there on, how
// many rows of the first to skip, and the earliest time that a row which is wanted can have.
func (s *scan) findLast(chunks []int64) (rest []int64, skip int, from tuple.Time, err error) {
	wanted := s.span.Last
	for i := len(chunks) - 1; i >= 0; i-- {
		rows, err := s.read(chunks[i])
		if err != nil {
			return nil, 0, 0, err
		}
		if skip := int64(rows.Len()) - wanted; skip >= 0 {
			return chunks[i:], int(skip), rows.Time(int(skip)), nil
		}
		wanted -= int64(rows.Len())
	}
	return chunks, 0, s.span.From, nil
}

// read returns the rows of a chunk that lie in the span. A damaged chunk costs only its own rows.
func (s *scan) read(first int64) (*tuple.Batch, error) {
	chunk, err := s.chunk(first)
	if errors.Is(err, store.ErrDamaged) {
		s.warn(fmt.Sprintf("the archive of %s is damaged, so the result lacks some rows", s.Table.Name))
		chunk, err = store.Chunk{}, nil
	}
	rows := tuple.NewBatch(s.Table.Schema)
	if err == nil && chunk.Count > 0 {
		rows, err = cells.ReadRun(chunk.Data, s.Table.Schema, min(chunk.Count, s.end-first), s.span.From, s.span.To)
	}
	if err != nil {
		return nil, fmt.Errorf("read the archive of %s: %w", s.Table.Name, err)
	}
	return rows, nil
}

func (s *scan) chunk(first int64) (store.Chunk, error) {
	byFirst := func(c store.Chunk, first int64) int { return cmp.Compare(c.First, first) }
	if i, ok := slices.BinarySearchFunc(s.unsaved, first, byFirst); ok {
		return s.unsaved[i], nil
	}
	return s.File.Read(s.Key, first)
}
