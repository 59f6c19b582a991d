package cells

import (
	"encoding/binary"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A Run encodes consecutive rows of a stream. It names their columns, so that it can
// be read after the stream's have changed.
//
// It is a list of records: an unsigned varint length, and that many bytes of values.
// The first holds the names. Each of the others is a row, and comes after its time,
// a signed varint that counts from the row before or from 0.
type Run struct {
	data   []byte
	last   tuple.Time
	record []byte
}

// NewRun returns a run with no rows.
func NewRun(schema *tuple.Schema) *Run {
	r := new(Run)
	names := make([]tuple.Value, schema.Len())
	for i := range names {
		names[i] = tuple.StringValue(schema.Column(i).Name)
	}
	r.addRecord(names)
	return r
}

// Add adds a row.
func (r *Run) Add(at tuple.Time, values []tuple.Value) {
	r.data, r.last = binary.AppendVarint(r.data, int64(at-r.last)), at
	r.addRecord(values)
}

func (r *Run) addRecord(values []tuple.Value) {
	r.record = Append(r.record[:0], values...)
	r.data = append(binary.AppendUvarint(r.data, uint64(len(r.record))), r.record...)
}

// Bytes returns the encoding so far. Later rows do not change it.
func (r *Run) Bytes() []byte { return r.data }

// ReadRun returns those of a run's first count rows whose times are from first to last.
//
// Columns match by name. Where the run has no cell of a column's type, the row gets
// the column's default, or else NULL if it can, or else zero.
func ReadRun(data []byte, schema *tuple.Schema, count int64, first, last tuple.Time) (*tuple.Batch, error) {
	r := runReader{data: data, text: string(data)}
	names, err := Decode(nil, r.record())
	if err != nil || r.damaged {
		return nil, errDamaged
	}
	columns := schema.Columns()
	sources := make([]int, len(columns))
	for i := range columns {
		sources[i] = i
		if i >= len(names) || names[i].Text() != columns[i].Name {
			sources[i] = slices.IndexFunc(names, func(name tuple.Value) bool {
				at, ok := schema.Index(name.Text())
				return ok && at == i
			})
		}
	}

	rows, row := tuple.NewBatch(schema), make([]tuple.Value, len(columns))
	var stored []tuple.Value
	for range count {
		at, record := r.time(), r.record()
		if r.damaged {
			return nil, errDamaged
		}
		if at < first || at > last {
			continue
		}
		if stored, err = Decode(stored[:0], record); err != nil || len(stored) != len(names) {
			return nil, errDamaged
		}
		for i, source := range sources {
			if source >= 0 && fits(stored[source], &columns[i]) {
				row[i] = stored[source]
			} else {
				row[i] = filler(&columns[i])
			}
		}
		if err := rows.Append(at, row...); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Rewrite returns a run in which edit has changed some values, or nil if it said of every row that it had not.
func Rewrite(data []byte, edit func(tuple.Time, []tuple.Value) bool) ([]byte, error) {
	r, rewritten, changed := runReader{data: data, text: string(data)}, new(Run), false
	values, err := Decode(nil, r.record())
	rewritten.addRecord(values)
	for err == nil && !r.damaged && r.offset < len(data) {
		at := r.time()
		values, err = Decode(values[:0], r.record())
		changed = edit(at, values) || changed
		rewritten.Add(at, values)
	}
	switch {
	case err != nil || r.damaged:
		return nil, errDamaged
	case changed:
		return rewritten.Bytes(), nil
	default:
		return nil, nil
	}
}

func fits(v tuple.Value, column *tuple.Column) bool {
	return v.Type() == column.Type || v.IsNull() && column.Nullable
}

func filler(column *tuple.Column) tuple.Value {
	switch {
	case !column.Default.IsNull() || column.Nullable:
		return column.Default
	case column.Type == tuple.String:
		return tuple.StringValue("")
	default:
		return tuple.BitsValue(column.Type, 0)
	}
}

type runReader struct {
	data    []byte
	text    string // the same, for strings to be parts of
	offset  int
	last    tuple.Time
	damaged bool
}

func (r *runReader) time() tuple.Time {
	delta, size := binary.Varint(r.data[r.offset:])
	if size <= 0 {
		r.damaged = true
		return 0
	}
	r.offset, r.last = r.offset+size, r.last+tuple.Time(delta)
	return r.last
}

func (r *runReader) record() string {
	length, size := binary.Uvarint(r.data[r.offset:])
	if size <= 0 || length > uint64(len(r.data)-r.offset-size) {
		r.damaged = true
		return ""
	}
	start := r.offset + size
	r.offset = start + int(length)
	return r.text[start:r.offset]
}
