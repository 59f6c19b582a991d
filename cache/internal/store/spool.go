package store

import "encoding/binary"

// spoolChunkBytes is the size of the pieces in which a spool takes its memory, and frees it.
const spoolChunkBytes = 256 << 10

// A spool keeps the rows that Open has checked until they are loaded, since
// reading them from SQLite takes most of the time of a start.
type spool struct{ chunks [][]byte }

func (s *spool) add(r Row) {
	size := len(r.Table) + len(r.Key) + len(r.Cells) + 5*binary.MaxVarintLen64
	if last := len(s.chunks) - 1; last < 0 || cap(s.chunks[last])-len(s.chunks[last]) < size {
		s.chunks = append(s.chunks, make([]byte, 0, max(size, spoolChunkBytes)))
	}
	chunk := &s.chunks[len(s.chunks)-1]
	for _, n := range [...]uint64{r.Written, r.Time, uint64(len(r.Table)), uint64(len(r.Key)), uint64(len(r.Cells))} {
		*chunk = binary.AppendUvarint(*chunk, n)
	}
	*chunk = append(append(append(*chunk, r.Table...), r.Key...), r.Cells...)
}

// drain visits the rows in order, and frees them as it goes.
func (s *spool) drain(visit func(Row) error) error {
	var r Row
	var rest []byte
	number := func() uint64 {
		n, size := binary.Uvarint(rest)
		rest = rest[size:]
		return n
	}
	for i := range s.chunks {
		for rest, s.chunks[i] = s.chunks[i], nil; len(rest) > 0; {
			r.Written, r.Time = number(), number()
			table, key, cells := number(), number(), number()
			if r.Table != string(rest[:table]) {
				r.Table = string(rest[:table])
			}
			r.Key, r.Cells, rest = rest[table:][:key], rest[table+key:][:cells], rest[table+key+cells:]
			if err := visit(r); err != nil {
				return err
			}
		}
	}
	return nil
}
