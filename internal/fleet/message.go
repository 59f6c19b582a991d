package fleet

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

// formatVersion changes only if an older reader would get a message wrong. It does not for
// more elements at the end of a message or of a part, which a reader skips.
const formatVersion = 1

const messageFields, partFields = 8, 4

// A message is what members store in the broker: one MessagePack array,
//
//	[version, run, step, row, clock, lost, gaps, [[name, persistent, [column...], typed batch]...]]
type message struct {
	mark
	clock   tuple.Time // of a partition: its results for all windows that end by then are out
	missing missing    // since its writer's last message
	parts   []part
}

// missing counts what a writer could not send.
type missing struct {
	Lost int64 `json:"lost"` // rows
	Gaps int64 `json:"gaps"` // runs of an unknown number of rows
}

func (m *missing) add(more missing) { m.Lost, m.Gaps = m.Lost+more.Lost, m.Gaps+more.Gaps }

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

func (m *message) encode() []byte {
	b := wire.AppendArray(nil, messageFields)
	for _, n := range []uint64{formatVersion, m.run, m.step, uint64(m.row), uint64(m.clock), uint64(m.missing.Lost), uint64(m.missing.Gaps)} {
		b = wire.AppendUint(b, n)
	}
	b = wire.AppendArray(b, len(m.parts))
	for _, p := range m.parts {
		b = wire.AppendBool(wire.AppendText(wire.AppendArray(b, partFields), p.name), p.persistent)
		b = wire.AppendArray(b, p.rows.Schema().Len())
		for _, column := range p.rows.Schema().Columns() {
			b = wire.AppendText(b, column.Name)
		}
		b = wire.AppendBatch(b, p.rows)
	}
	return b
}

func decodeMessage(data []byte) (m message, err error) {
	d := wire.NewDecoder(data)
	fields := d.Array()
	if version := d.Uint(); d.Err() == nil && version != formatVersion {
		return m, fmt.Errorf("the message has format %d, and this release reads %d", version, formatVersion)
	}
	m.mark, m.clock, m.missing = mark{d.Uint(), d.Uint(), decodeCount(d)}, tuple.Time(d.Uint()), missing{decodeCount(d), decodeCount(d)}
	for n, rows := d.Array(), 0; len(m.parts) < n && d.Err() == nil; {
		if p := decodePart(d); d.Err() == nil {
			m.parts, rows = append(m.parts, p), rows+p.rows.Len()
		}
		if rows > maxMessageRows {
			d.Fail(&wire.LimitError{What: "rows in a message", Seen: int64(rows), Allowed: maxMessageRows})
		}
	}
	if skipNewer(d, fields, messageFields); d.More() {
		d.Fail(errors.New("more follows its end"))
	}
	if d.Err() != nil {
		return message{}, fmt.Errorf("the message is malformed: %w", d.Err())
	}
	return m, nil
}

func decodeCount(d *wire.Decoder) int64 {
	n := d.Int()
	if n < 0 {
		d.Fail(fmt.Errorf("it has a count of %d", n))
	}
	return n
}

func decodePart(d *wire.Decoder) part {
	fields := d.Array()
	p := part{name: d.Text(), persistent: d.Bool()}
	var names []string
	for n := d.Array(); len(names) < n && d.Err() == nil; {
		names = append(names, d.Text())
	}
	if p.rows = d.Batch(nil, names); d.Err() != nil {
		return p
	}
	if columns := p.rows.Schema().Len(); columns != len(names) {
		d.Fail(fmt.Errorf("%.255q has %d columns, and names for %d", p.name, columns, len(names)))
	}
	skipNewer(d, fields, partFields)
	return p
}

// skipNewer passes over the elements of an array that come after the known ones.
func skipNewer(d *wire.Decoder, fields, known int) {
	if fields < known {
		d.Fail(fmt.Errorf("an array has %d elements, and needs %d", fields, known))
	}
	for ; fields > known && d.Err() == nil; fields-- {
		d.Raw()
	}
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
