package postgres

import (
	"cmp"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/hwcache/hwcache/tuple"
)

// formats says which values are binary: it is empty if none is, or has one code for all, or one for each.
type formats []int16

func (f formats) check(values int) error {
	if len(f) > 1 && len(f) != values {
		return failf(protocolViolation, "there are %d format codes for %d values", len(f), values)
	}
	for _, code := range f {
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return failf(protocolViolation, "there is no format %d", code)
		}
	}
	return nil
}

func (f formats) isBinary(i int) bool {
	return len(f) > 0 && f[min(i, len(f)-1)] == pgproto3.BinaryFormat
}

// sendColumns describes a result, or the lack of one.
func (c *conn) sendColumns(columns *tuple.Schema, f formats) {
	if columns == nil {
		c.send(&pgproto3.NoData{})
		return
	}
	fields := make([]pgproto3.FieldDescription, columns.Len())
	for i := range fields {
		column := columns.Column(i)
		t := oidOf(column.Type)
		fields[i] = pgproto3.FieldDescription{
			Name: []byte(cleanText(column.Name)), DataTypeOID: uint32(t), DataTypeSize: int16(cmp.Or(binarySizes[t], -1)), TypeModifier: -1,
		}
		if f.isBinary(i) {
			fields[i].Format = pgproto3.BinaryFormat
		}
	}
	c.send(&pgproto3.RowDescription{Fields: fields})
}

// A rowWriter encodes the rows of one result, straight into the connection's output.
type rowWriter struct {
	conn      *conn
	columns   *tuple.Schema // those that the client expects; nil if it expects whichever come
	formats   formats
	describes bool         // The client has yet to be told the columns.
	discards  bool         // The rows are only counted.
	copy      *copyOptions // nil unless they are the data of a COPY

	count   int64
	types   []tuple.Type // nil until it has started
	times   timeWriter
	scratch []byte

	preamble string // of a binary COPY, which clients expect in one message with the first row
}

// start must be called before any row is written, and does nothing after that.
func (w *rowWriter) start(columns *tuple.Schema) {
	if w.types != nil {
		return
	}
	w.columns, w.times = cmp.Or(w.columns, columns), timeWriter{zone: w.conn.settings.zone}
	w.types = make([]tuple.Type, w.columns.Len())
	for i := range w.types {
		w.types[i] = w.columns.Column(i).Type
	}
	switch {
	case w.copy != nil:
		w.startCopy()
	case w.describes && !w.discards:
		w.conn.sendColumns(w.columns, nil)
	}
}

func (w *rowWriter) write(rows *tuple.Batch) error {
	w.start(rows.Schema())
	w.count += int64(rows.Len())
	if w.discards {
		return nil
	}
	rows, err := w.conform(rows)
	if err != nil {
		return err
	}
	c := w.conn
	for row := range rows.Len() {
		start := len(c.out)
		switch {
		case w.copy == nil:
			c.out = w.appendFields(append(c.out, 'D', 0, 0, 0, 0), rows, row)
		case w.copy.binary:
			c.out = w.appendFields(append(append(c.out, 'd', 0, 0, 0, 0), w.preamble...), rows, row)
			w.preamble = ""
		default:
			c.out = w.appendLine(append(c.out, 'd', 0, 0, 0, 0), rows, row)
		}
		binary.BigEndian.PutUint32(c.out[start+1:], uint32(len(c.out)-start-1))
		if err := c.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

// conform gives rows the types that the client was told. They differ when a parameter is NULL, or a table has changed.
func (w *rowWriter) conform(rows *tuple.Batch) (*tuple.Batch, error) {
	if rows.Schema().Len() != len(w.types) {
		return nil, errResultChanged
	}
	columns, same := rows.Schema().Columns(), true
	for i, t := range w.types {
		if w.columns != nil && !strings.EqualFold(columns[i].Name, w.columns.Column(i).Name) {
			return nil, errResultChanged
		}
		same, columns[i].Type = same && columns[i].Type == t, t
	}
	if same {
		return rows, nil
	}
	converted := tuple.NewBatch(tuple.NewSchema(columns...))
	if converted.AppendRows(rows, 0, rows.Len()) != nil {
		return nil, errResultChanged
	}
	return converted, nil
}

// appendFields appends the number of a row's values, and then each with its length.
func (w *rowWriter) appendFields(out []byte, rows *tuple.Batch, row int) []byte {
	out = binary.BigEndian.AppendUint16(out, uint16(len(w.types)))
	for column, t := range w.types {
		out = append(out, 0xff, 0xff, 0xff, 0xff)
		if rows.IsNull(row, column) {
			continue
		}
		start := len(out)
		if t != tuple.String && w.formats.isBinary(column) {
			out = appendBinary(out, t, rows.Bits(row, column))
		} else {
			out = w.appendText(out, rows, row, column)
		}
		binary.BigEndian.PutUint32(out[start-4:], uint32(len(out)-start))
	}
	return out
}

func appendBinary(out []byte, t tuple.Type, bits uint64) []byte {
	switch t {
	case tuple.Bool:
		return append(out, byte(bits))
	case tuple.Tstamp:
		bits = bits/1e3 - epochSeconds*1e6
	}
	return binary.BigEndian.AppendUint64(out, bits)
}

func (w *rowWriter) appendText(out []byte, rows *tuple.Batch, row, column int) []byte {
	switch w.types[column] {
	case tuple.Int:
		return strconv.AppendInt(out, rows.Int(row, column), 10)
	case tuple.Real:
		return appendReal(out, rows.Real(row, column))
	case tuple.Bool:
		return append(out, "ft"[rows.Bits(row, column)&1])
	case tuple.Tstamp:
		return w.times.append(out, rows.Tstamp(row, column))
	default:
		return append(out, cleanText(rows.Text(row, column))...)
	}
}

// cleanText replaces what PostgreSQL's text cannot hold, and its clients cannot read: NUL, and bytes that are not UTF-8.
func cleanText(text string) string {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return text
	}
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

func appendReal(out []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(out, "Infinity"...)
	case math.IsInf(f, -1):
		return append(out, "-Infinity"...)
	case size != 0 && size < 1e-4 || size >= 1e15:
		return strconv.AppendFloat(out, f, 'e', -1, 64)
	default:
		return strconv.AppendFloat(out, f, 'f', -1, 64)
	}
}

// A timeWriter spells times to the microsecond, since clients misread more digits.
// Neighbouring rows mostly share their second, so it keeps the text of the last one.
type timeWriter struct {
	zone          *time.Location
	second        tuple.Time
	clock, offset []byte
}

func (w *timeWriter) append(out []byte, t tuple.Time) []byte {
	if w.clock == nil || t/1e9 != w.second {
		local := t.UTC().In(w.zone)
		w.second, w.clock, w.offset = t/1e9, local.AppendFormat(w.clock[:0], time.DateTime), local.AppendFormat(w.offset[:0], "-07:00:00")
		for len(w.offset) > 3 && string(w.offset[len(w.offset)-3:]) == ":00" {
			w.offset = w.offset[:len(w.offset)-3]
		}
	}
	out = append(out, w.clock...)
	if micros := uint64(t % 1e9 / 1e3); micros > 0 {
		out = strconv.AppendUint(out, 1e6+micros, 10) // The leading 1 keeps the zeros after it, and gives way to the point.
		out[len(out)-7] = '.'
		for out[len(out)-1] == '0' {
			out = out[:len(out)-1]
		}
	}
	return append(out, w.offset...)
}
