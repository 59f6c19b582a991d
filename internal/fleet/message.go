package fleet

import (
	"cmp"
	"fmt"

	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

const formatVersion = 1

// A message is what members store in the broker: a run of MessagePack values,
//
//	version, run, step, row, clock, lost, then for each part: name, persistent, [column...], typed batch
type message struct {
	mark
	clock tuple.Time // of a partition: its results for all windows that end by then are out
	lost  int64      // rows that its writer has lost since its last message
	parts []part
}

// A mark says how far its writer had come with a message.
type mark struct {
	run  uint64 // an exporter's epoch; 0 for workers, who all count alike
	step uint64 // an exporter's count of messages, or the place in the stream of a worker's input
	row  int64  // how many of that step's results are out
}

func (m mark) covers(other mark) bool {
	return m.run == other.run && cmp.Or(cmp.Compare(m.step, other.step), cmp.Compare(m.row, other.row)) >= 0
}

// A part is some rows of one table.
type part struct {
	name       string
	persistent bool
	rows       *tuple.Batch
}

func (p part) table() tuple.Table {
	return tuple.Table{Name: p.name, Schema: p.rows.Schema(), Persistent: p.persistent}
}

func (m *message) rows() (n int64) {
	for _, p := range m.parts {
		n += int64(p.rows.Len())
	}
	return n
}

func (m *message) encode() (b []byte) {
	for _, n := range []uint64{formatVersion, m.run, m.step, uint64(m.row), uint64(m.clock), uint64(m.lost)} {
		b = wire.AppendUint(b, n)
	}
	for _, p := range m.parts {
		b = wire.AppendArray(wire.AppendBool(wire.AppendText(b, p.name), p.persistent), p.rows.Schema().Len())
		for _, column := range p.rows.Schema().Columns() {
			b = wire.AppendText(b, column.Name)
		}
		b = wire.AppendBatch(b, p.rows)
	}
	return b
}

func decodeMessage(data []byte) (m message, err error) {
	d := wire.NewDecoder(data)
	if version := d.Uint(); d.Err() == nil && version != formatVersion {
		return m, fmt.Errorf("the message has format %d, and this release reads %d", version, formatVersion)
	}
	m.mark, m.clock, m.lost = mark{d.Uint(), d.Uint(), d.Int()}, tuple.Time(d.Uint()), max(d.Int(), 0)
	for d.Err() == nil && d.More() {
		p := part{name: d.Text(), persistent: d.Bool()}
		var names []string
		for n := d.Array(); len(names) < n && d.Err() == nil; {
			names = append(names, d.Text())
		}
		p.rows = d.Batch(nil, names)
		m.parts = append(m.parts, p)
	}
	if d.Err() != nil {
		return message{}, fmt.Errorf("the message is malformed: %w", d.Err())
	}
	return m, nil
}

// fit returns the end of the longest run of rows that is sure to take no more than room when encoded, and what it may take.
func fit(rows *tuple.Batch, from, room int) (to, size int) {
	const cellBytes = 11 // a varint, and a bit for NULL
	schema := rows.Schema()
	var texts []int
	size = 2 * maxNameBytes
	for i := range schema.Len() {
		if size += len(schema.Column(i).Name) + 4; schema.Column(i).Type == tuple.String {
			texts = append(texts, i)
		}
	}
	for to = from; to < rows.Len(); to++ {
		more := cellBytes * (1 + schema.Len())
		for _, column := range texts {
			more += len(rows.Text(to, column))
		}
		if size+more > room {
			break
		}
		size += more
	}
	return to, size
}
