package rowfile

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

// A field is a column of the file, and says where its cells go.
type field struct {
	column       int // of the table, or one of the constants below
	typ          tuple.Type
	mark         mark
	pointIsUsual bool // with nothing to show otherwise, 1.234 is a little over one
}

const (
	rowTime = -1 - iota
	ignored
	surplus // may only be empty
)

// convert fills a row from the current record.
func (r *Reader) convert(rows *tuple.Batch, row int) error {
	fields := r.fields
	if s, isJSON := r.scanner.(*jsonScanner); isJSON {
		fields = r.jsonFields(s)
	}
	r.records++
	set := 0
	for i := range r.cells {
		c := &r.cells[i]
		if int(c.field) >= len(fields) || fields[c.field].column == surplus {
			if c.start < c.end || c.kind == jsonString {
				return r.surplusError(c, fields)
			}
			continue
		}
		switch f := &fields[c.field]; {
		case f.column == ignored:
		case f.column == rowTime:
			t, err := r.rowTime(c)
			if err != nil {
				return r.in.errorAt(c.offset(), "the row's time: %v", err)
			}
			r.doubtSerial(t)
			rows.SetTime(row, t)
		case r.filled[f.column] == r.records:
			return r.in.errorAt(c.offset(), "column %s is given twice", output.Printable(r.columns[f.column].Name))
		default:
			if err := r.setCell(rows, row, f, c); err != nil {
				return r.in.errorAt(c.offset(), "column %s: %v%s", output.Printable(r.columns[f.column].Name), err, r.advice())
			}
			r.filled[f.column] = r.records
			set++
		}
	}
	if set < len(r.columns) {
		return r.setMissing(rows, row)
	}
	return nil
}

func (r *Reader) setCell(rows *tuple.Batch, row int, f *field, c *cell) error {
	text := r.in.text(c.start, c.end)
	switch f.typ {
	case tuple.Int:
		if n, ok := plainInt(text); ok {
			rows.SetInt(row, f.column, n)
			return nil
		}
	case tuple.Real:
		if x, ok := plainReal(text, f.mark); ok {
			rows.SetBits(row, f.column, math.Float64bits(x))
			return nil
		}
	case tuple.Bool:
		if text == "true" || text == "false" {
			rows.Set(row, f.column, tuple.BoolValue(text == "true"))
			return nil
		}
	case tuple.String:
		if text != "" && text[0] != '\'' && !c.escaped && c.kind != jsonNull && isASCII(text) {
			rows.SetText(row, f.column, text)
			return nil
		}
	}
	v, err := r.value(f, c)
	if err == nil {
		rows.Set(row, f.column, v)
	}
	return err
}

// value converts any cell. The fast paths of setCell are short cuts through it.
func (r *Reader) value(f *field, c *cell) (tuple.Value, error) {
	text, err := r.in.cellText(c)
	if err != nil {
		return tuple.Value{}, err
	}
	column := &r.columns[f.column]
	if f.typ != tuple.String {
		text = strings.TrimSpace(text)
	}
	switch {
	case c.kind == jsonNull:
		return absent(column, "null is not allowed")
	case text == "" && (f.typ != tuple.String || c.kind == csvBare && column.Nullable):
		return absent(column, "the cell is empty")
	case f.typ == tuple.String:
		return tuple.StringValue(text), nil
	}
	v, err := r.parse(f, text)
	if errors.Is(err, errNotNumber) || err == nil && r.inferred && isCode(text, f.typ) {
		return v, fmt.Errorf("%.60q is not a valid %s", text, f.typ)
	}
	return v, err
}

func absent(column *tuple.Column, problem string) (tuple.Value, error) {
	switch {
	case column.Nullable:
		return tuple.Value{}, nil
	case column.Default.IsNull():
		return tuple.Value{}, errors.New(problem + ", and the column has no default")
	default:
		return column.Default, nil
	}
}

func (r *Reader) parse(f *field, text string) (tuple.Value, error) {
	switch f.typ {
	case tuple.Int:
		plain, err := f.number(text, true)
		if err != nil {
			return tuple.Value{}, err
		}
		n, err := exactInt(plain)
		return tuple.IntValue(n), err
	case tuple.Real:
		return parseReal(f, text)
	case tuple.Tstamp:
		t, err := r.times.parse(text)
		r.doubtSerial(t)
		return tuple.TstampValue(t), explainTime(text, err)
	default:
		return tuple.StringValue(text).Convert(f.typ)
	}
}

func parseReal(f *field, text string) (_ tuple.Value, err error) {
	if !isNonFinite(text) {
		if text, err = f.number(text, false); err != nil {
			return tuple.Value{}, err
		}
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return tuple.Value{}, fmt.Errorf("%.60s is too large for a real", text)
	}
	return tuple.RealValue(x), nil
}

// rowTime returns 0 for a time that is missing or impossible.
func (r *Reader) rowTime(c *cell) (tuple.Time, error) {
	text := r.in.text(c.start, c.end)
	t, err := r.times.parse(text)
	if err != nil {
		if text, err = r.in.cellText(c); err != nil {
			return 0, err
		}
		text = strings.TrimSpace(text)
		t, err = r.times.parse(text)
	}
	switch {
	case err == nil:
		return max(t, 1), nil // the first instant of 1970 is a time too
	case text == "" || c.kind == jsonNull || errors.Is(err, errImpossibleTime):
		return 0, nil
	default:
		return 0, explainTime(text, err)
	}
}

// doubtSerial warns if a time in the first row could be a spreadsheet's count of days, from 1970 to 2100.
// Later rows are not doubted, since times that count from zero pass through the same numbers.
func (r *Reader) doubtSerial(t tuple.Time) {
	const from, to = 25569e9, 73051e9
	if r.records == 1 && t >= from && t < to {
		r.warnf("a time in the first row was read as %s; if it is a spreadsheet's count of days, format its column as 2026-01-31", t)
	}
}

func explainTime(text string, err error) error {
	if errors.Is(err, errNotTime) {
		return fmt.Errorf("%.60q is not a valid time; write 2026-01-31T09:30:00Z, 2026-01-31 09:30:00 or the seconds since 1970", text)
	}
	return err
}

// cellText returns the text that a cell stands for. It may be part of the window.
func (in *input) cellText(c *cell) (string, error) {
	text, err := in.toUTF8(in.text(c.start, c.end))
	if err != nil {
		return "", err
	}
	return unescape(text, c)
}

func unescape(text string, c *cell) (string, error) {
	switch {
	case c.kind == jsonString && c.escaped:
		return unescapeJSON(text)
	case c.kind >= jsonString:
		return text, nil
	case c.escaped:
		text = strings.ReplaceAll(text, `""`, `"`)
	}
	if strings.HasPrefix(text, "'") && output.IsFormula(text) {
		return text[1:], nil
	}
	return text, nil
}

// fieldName returns a copy of a cell as the name of a field.
func (in *input) fieldName(c *cell) string {
	name := in.text(c.start, c.end)
	if !utf8.ValidString(name) {
		name = fromWindows1252(name)
	}
	if text, err := unescape(name, c); err == nil {
		name = text
	}
	if strings.ContainsAny(name, "\r\n\t") { // a heading that was wrapped in its cell
		name = strings.Join(strings.Fields(name), " ")
	}
	return strings.Clone(strings.TrimSpace(strings.TrimPrefix(name, "\ufeff")))
}

// setMissing completes a row that ended early or lacks a key.
func (r *Reader) setMissing(rows *tuple.Batch, row int) error {
	for i := range r.columns {
		column := &r.columns[i]
		if r.filled[i] == r.records {
			continue
		}
		if column.Default.IsNull() && !column.Nullable {
			return r.missingError(column.Name)
		}
		rows.Set(row, i, column.Default)
	}
	return nil
}

func (r *Reader) missingError(column string) error {
	s, isJSON := r.scanner.(*jsonScanner)
	switch {
	case !isJSON:
		return r.in.errorAt(int(r.cells[len(r.cells)-1].end), "the row ends after %s, with no value for column %s%s",
			diag.Count(len(r.cells), "cell"), output.Printable(column), r.advice())
	case s.positional:
		return r.in.errorAt(s.start, "the row has %s, and none for column %s", diag.Count(len(r.cells), "value"), output.Printable(column))
	default:
		return r.in.errorAt(s.start, "the row has no key %q%s%s", column, r.nearName(column, s.keys.names), r.advice())
	}
}

func (r *Reader) surplusError(c *cell, fields []field) error {
	switch s, isJSON := r.scanner.(*jsonScanner); {
	case isJSON && !s.positional:
		return r.in.errorAt(c.offset(), "the key %q is new%s", s.keys.names[c.field], r.advice())
	case isJSON || r.names == nil:
		return r.in.errorAt(c.offset(), "the row has %s, but the table has %s%s",
			diag.Count(len(r.cells), "value"), diag.Count(len(r.columns), "column"), r.advice())
	default:
		return r.in.errorAt(c.offset(), "cell %d has no name in the header of %s; a cell that holds a separator needs quotes",
			c.field+1, diag.Count(len(fields), "cell"))
	}
}

// advice explains an error that may follow from what the reader had to assume.
func (r *Reader) advice() string {
	switch _, isCSV := r.scanner.(*csvScanner); {
	case r.inferred:
		return " (the table was made from this file's first rows; create it beforehand to choose its columns)"
	case isCSV && r.names == nil && r.records == 1:
		return fmt.Sprintf(" (no line names the columns %s, so cells are taken in that order)", output.Printable(r.schema.String()))
	default:
		return ""
	}
}
