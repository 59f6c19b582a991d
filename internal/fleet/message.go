package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// formatVersion changes only if an older reader would misread a message. Adding elements at the
// end of a message or a part needs no new version, since readers skip them.
const formatVersion = 1

// compoundKeyVersion marks a message with rows of a table whose key has several columns. Such a part ends with
// their number. An older reader would take the first column for the key, and so merge rows, and must refuse it.
const compoundKeyVersion = 2

const messageFields, partFields = 8, 4

// A message is what members store in the broker: one MessagePack array,
//
//	[version, run, step, row, clock, lost, gaps, [[name, persistent, [column...], typed batch]...]]
type message struct {
	mark
	clock   tuple.Time // a partition's clock: its results for all windows that end by then are published; or an exporter's last row's time
	missing missing    // since its writer's last message
	parts   []part

	// removed has the keys of rows that have been deleted from persistent tables, or no keys if all of the
	// writer's have. They go before the parts are written. They are a ninth element, which is left out if it is empty.
	removed []part
}

// missing counts what a writer could not send.
type missing struct {
	Lost int64 `json:"lost"` // rows
	Gaps int64 `json:"gaps"` // runs of an unknown number of rows
}

func (m *missing) add(more missing) { m.Lost, m.Gaps = m.Lost+more.Lost, m.Gaps+more.Gaps }

// A mark is a writer's progress as of one message. It tells whether a retried message was already stored.
type mark struct {
	run  uint64 // an exporter's epoch; 0 for workers, whose marks are interchangeable
	step uint64 // an exporter's count of messages, or the sequence number of a worker's input
	row  int64  // how many of that step's result rows are published; or how many of an exporter's rows have had the clock's time
}

func (m mark) covers(other mark) bool {
	return m.run == other.run && cmp.Or(cmp.Compare(m.step, other.step), cmp.Compare(m.row, other.row)) >= 0
}

// A part is some rows of one table.
type part struct {
	name   string
	keyLen int // 0 for a stream
	rows   *tuple.Batch
}

func (p part) table() tuple.Table {
	table := tuple.Table{Name: p.name, Schema: p.rows.Schema(), Persistent: p.persistent()}
	if p.hasCompoundKey() {
		table.KeyColumns = p.keyLen
	}
	return table
}

func (p part) persistent() bool     { return p.keyLen > 0 }
func (p part) hasCompoundKey() bool { return p.keyLen > 1 }

func (m *message) rows() (n int64) {
	for _, p := range slices.Concat(m.removed, m.parts) {
		n += int64(p.rows.Len())
	}
	return n
}

func (m *message) encode() []byte {
	version := uint64(formatVersion)
	if slices.ContainsFunc(m.parts, part.hasCompoundKey) {
		version = compoundKeyVersion
	}
	lists := [][]part{m.parts}
	if len(m.removed) > 0 {
		lists = append(lists, m.removed)
	}
	b := wire.AppendArray(nil, messageFields-1+len(lists))
	for _, n := range []uint64{version, m.run, m.step, uint64(m.row), uint64(m.clock), uint64(m.missing.Lost), uint64(m.missing.Gaps)} {
		b = wire.AppendUint(b, n)
	}
	for _, parts := range lists {
		b = appendParts(b, parts)
	}
	return b
}

func appendParts(b []byte, parts []part) []byte {
	b = wire.AppendArray(b, len(parts))
	for _, p := range parts {
		fields := partFields
		if p.hasCompoundKey() {
			fields++
		}
		b = wire.AppendBool(wire.AppendText(wire.AppendArray(b, fields), p.name), p.persistent())
		b = wire.AppendArray(b, p.rows.Schema().Len())
		for _, column := range p.rows.Schema().Columns() {
			b = wire.AppendText(b, column.Name)
		}
		b = wire.AppendBatch(b, p.rows)
		if p.hasCompoundKey() {
			b = wire.AppendUint(b, uint64(p.keyLen))
		}
	}
	return b
}

func decodeMessage(data []byte) (m message, err error) {
	d := wire.NewDecoder(data)
	fields := d.Array()
	version := d.Uint()
	if d.Err() == nil && version != formatVersion && version != compoundKeyVersion {
		return m, fmt.Errorf("the message has format %d, and this release reads up to %d", version, compoundKeyVersion)
	}
	m.mark, m.clock, m.missing = mark{d.Uint(), d.Uint(), decodeCount(d)}, tuple.Time(d.Uint()), missing{decodeCount(d), decodeCount(d)}
	m.parts = decodeParts(d, version)
	known := messageFields
	if fields > known {
		m.removed, known = decodeParts(d, version), known+1
	}
	skipNewer(d, fields, known)
	if d.More() {
		d.Fail(errors.New("more follows its end"))
	}
	if d.Err() != nil {
		return message{}, fmt.Errorf("the message is malformed: %w", d.Err())
	}
	return m, nil
}

func decodeParts(d *wire.Decoder, version uint64) (parts []part) {
	for n, rows := d.Array(), 0; len(parts) < n && d.Err() == nil; {
		if p := decodePart(d, version); d.Err() == nil {
			parts, rows = append(parts, p), rows+p.rows.Len()
		}
		if rows > maxMessageRows {
			d.Fail(&wire.LimitError{What: "rows in a message", Seen: int64(rows), Allowed: maxMessageRows})
		}
	}
	return parts
}

func decodeCount(d *wire.Decoder) int64 {
	n := d.Int()
	if n < 0 {
		d.Fail(fmt.Errorf("it has a count of %d", n))
	}
	return n
}

func decodePart(d *wire.Decoder, version uint64) part {
	fields := d.Array()
	p := part{name: d.Text()}
	if persistent := d.Bool(); persistent {
		p.keyLen = 1
	}
	var names []string
	for n := d.Array(); len(names) < n && d.Err() == nil; {
		names = append(names, d.Text())
	}
	p.rows = d.Batch(nil, names)
	if d.Err() != nil {
		return p
	}
	if columns := p.rows.Schema().Len(); columns != len(names) {
		d.Fail(fmt.Errorf("%.255q has %d columns, and names for %d", p.name, columns, len(names)))
	}
	known := partFields
	if version == compoundKeyVersion && fields > known {
		keyLen := d.Uint()
		if keyLen == 0 || keyLen > uint64(len(names)) {
			d.Fail(fmt.Errorf("%.255q has %d columns, and a key of %d", p.name, len(names), keyLen))
		}
		p.keyLen, known = int(keyLen), known+1
	}
	skipNewer(d, fields, known)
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

// fit returns the end of the longest run of rows that is sure to encode in room bytes, and an upper bound on its size.
func fit(rows *tuple.Batch, from, room int) (to, size int) {
	const cellBytes = 11 // a varint, and a bit for NULL
	schema := rows.Schema()
	var texts []int
	size = 2 * maxNameBytes
	for i := range schema.Len() {
		size += len(schema.Column(i).Name) + 4
		if schema.Column(i).Type == tuple.String {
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
