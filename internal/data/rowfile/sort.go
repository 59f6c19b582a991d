package rowfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"unsafe"

	"github.com/hwcache/hwcache/tuple"
)

// Sort calls next until it fails, and then passes all the rows to emit in order of time, ties in their order of coming.
// They must share a schema. It returns emit's error, or else next's unless that is io.EOF.
//
// It holds about maxBytes of rows. Beyond that it writes sorted runs to a temporary file, and merges those.
func Sort(next func() (Rows, error), maxBytes int, emit func(Rows) error) error {
	s := &sorter{emit: emit}
	defer s.spill.close()
	rows, readErr := next()
	for ; readErr == nil; rows, readErr = next() {
		s.adoptSchema(rows)
		for row := range rows.Len() {
			s.add(rows, row)
			if len(s.records)+len(s.keys)*int(unsafe.Sizeof(sortKey{})) < maxBytes {
				continue
			}
			if err := s.spill.writeRun(s.drain); err != nil {
				return err
			}
		}
	}
	if err := s.emitAll(); err != nil || errors.Is(readErr, io.EOF) {
		return err
	}
	return readErr
}

// A sorter keeps rows as records, which are the same in memory and on disk. A record is the row's time
// in 8 bytes, the length of the rest in 4, and then varints: its line, and for each column whether it is NULL
// if it can be, and its bits or the length of its text, which follows.
type sorter struct {
	schema   *tuple.Schema
	columns  []tuple.Column
	file     string
	hasLines bool

	records []byte
	keys    []sortKey
	spill   spill

	emit func(Rows) error
	out  Rows
}

type sortKey struct {
	time   tuple.Time
	offset int // of the record
}

const recordHeadBytes = 12

func recordTime(record []byte) tuple.Time { return tuple.Time(binary.LittleEndian.Uint64(record)) }

func recordSize(record []byte) int {
	return recordHeadBytes + int(binary.LittleEndian.Uint32(record[8:]))
}

// adoptSchema takes from the first rows what all of them share.
func (s *sorter) adoptSchema(rows Rows) {
	if s.schema == nil {
		s.schema, s.columns, s.file, s.hasLines = rows.Schema(), rows.Schema().Columns(), rows.file, rows.lines != nil
	}
}

func (s *sorter) add(rows Rows, row int) {
	start := len(s.records)
	b := binary.LittleEndian.AppendUint64(s.records, uint64(rows.Time(row)))
	b = append(b, 0, 0, 0, 0)
	if s.hasLines {
		b = binary.AppendUvarint(b, uint64(rows.lines[row]))
	}
	for i := range s.columns {
		column := &s.columns[i]
		if column.Nullable {
			if rows.IsNull(row, i) {
				b = append(b, 1)
				continue
			}
			b = append(b, 0)
		}
		if column.Type == tuple.String {
			text := rows.Text(row, i)
			b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
		} else {
			b = binary.AppendUvarint(b, rows.Bits(row, i))
		}
	}
	binary.LittleEndian.PutUint32(b[start+8:], uint32(len(b)-start-recordHeadBytes))
	s.records, s.keys = b, append(s.keys, sortKey{rows.Time(row), start})
}

// drain passes on the records in memory, in order, and forgets them.
func (s *sorter) drain(take func(record []byte) error) error {
	slices.SortFunc(s.keys, func(a, b sortKey) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return a.offset - b.offset
	})
	for _, key := range s.keys {
		record := s.records[key.offset:]
		if err := take(record[:recordSize(record)]); err != nil {
			return err
		}
	}
	s.records, s.keys = s.records[:0], s.keys[:0]
	return nil
}

func (s *sorter) emitAll() (err error) {
	if len(s.spill.runs) == 0 {
		err = s.drain(s.decode)
	} else if err = s.spill.writeRun(s.drain); err == nil {
		s.records, s.keys = nil, nil
		err = s.spill.merge(s.decode)
	}
	if err != nil || s.out.Batch == nil || s.out.Len() == 0 {
		return err
	}
	return s.emit(s.out)
}

// decode adds a record to the next batch, and emits that when it is full.
func (s *sorter) decode(record []byte) error {
	if s.out.Batch == nil {
		s.out = Rows{Batch: tuple.NewBatch(s.schema), file: s.file}
	}
	rows, rest := s.out.Batch, record[recordHeadBytes:]
	varint := func() uint64 {
		n, size := binary.Uvarint(rest)
		rest = rest[size:]
		return n
	}
	row := rows.Extend(1)
	rows.SetTime(row, recordTime(record))
	if s.hasLines {
		s.out.lines = append(s.out.lines, int(varint()))
	}
	for i := range s.columns {
		switch column := &s.columns[i]; {
		case column.Nullable && varint() == 1:
			rows.Set(row, i, tuple.Value{})
		case column.Type == tuple.String:
			length := varint()
			rows.SetText(row, i, unsafe.String(unsafe.SliceData(rest), length))
			rest = rest[length:]
		default:
			rows.SetBits(row, i, varint())
		}
	}
	if rows.Len() < batchRows && rows.Size() < batchBytes {
		return nil
	}
	full := s.out
	s.out = Rows{Batch: tuple.NewBatch(s.schema), file: s.file}
	growLike(s.out.Batch, rows)
	return s.emit(full)
}
