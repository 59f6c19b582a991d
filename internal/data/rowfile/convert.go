package rowfile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A field is a column of the file, and says where its cells go.
type field struct {
	column       int // of the table, or one of the constants below
	typ          tuple.Type
	mark         decimalMark
	pointIsUsual bool // read 1.234 as a decimal unless other cells show otherwise
}

const (
	ignored = -1 - iota
	surplus // a field that must be empty
)

// convert fills a row from the current record.
func (r *Reader) convert(rows *tuple.Batch, row int) error {
	if r.json != nil && len(r.fields) < len(r.json.keys.names) || len(r.fields) < len(r.layout.names) {
		r.bindNewFields()
	}
	r.records++
	fields, set := r.fields, 0
	for i := range r.cells {
		c := &r.cells[i]
		if int(c.field) >= len(fields) || fields[c.field].column == surplus {
			if c.start < c.end || c.kind == jsonString {
				return r.surplusError(i)
			}
			continue
		}
		switch f := &fields[c.field]; {
		case f.column == ignored:
		case r.filled[f.column] == r.records:
			return r.in.errorAt(c.offset(), "column %s is given twice", output.Printable(r.columns[f.column].Name))
		default:
			if err := r.setCell(rows, row, f, c); err != nil {
				return r.cellError(f.column, c, err)
			}
			r.filled[f.column] = r.records
			set++
		}
	}
	if set < len(r.columns) {
		if err := r.setMissing(rows, row); err != nil {
			return err
		}
	}
	if r.keepsTimes {
		return r.setTime(rows, row)
	}
	return nil
}

func (r *Reader) cellError(column int, c *cell, cause error) error {
	return r.in.errorAt(c.offset(), "column %s: %v%s", output.Printable(r.columns[column].Name), cause, r.advice())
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
	case tuple.Tstamp:
		if t, err := r.times.parse(text); err == nil && r.records > 1 && c.kind != nullCell {
			rows.SetBits(row, f.column, uint64(t))
			return nil
		}
	case tuple.Bool:
		if text == "true" || text == "false" {
			rows.Set(row, f.column, tuple.BoolValue(text == "true"))
			return nil
		}
	case tuple.String:
		if text != "" && text[0] != '\'' && !c.escaped && c.kind != nullCell && utf8.ValidString(text) {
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

// value converts any cell. The fast paths in setCell must give the same results.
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
	case c.kind == nullCell:
		return absent(column, "null is not allowed")
	case text == "" && (f.typ != tuple.String || c.kind == csvBare && column.Nullable):
		return absent(column, "the cell is empty")
	case f.typ == tuple.String:
		return tuple.StringValue(text), nil
	}
	if meansNoValue(text) {
		v, err := absent(column, fmt.Sprintf("%q stands for no value", text))
		if err == nil {
			r.count(wordsForNoValue, c.offset())
		}
		return v, err
	}
	v, err := r.parse(f, text)
	if errors.Is(err, errNotNumber) || err == nil && r.sampledTypes && f.typ != tuple.Tstamp && isCode(text) {
		return v, fmt.Errorf("%.60q is not a valid %s", text, f.typ)
	}
	return v, err
}

// meansNoValue reports whether a cell is one of the words that programs and people write for a missing value. In a column
// of text they stay as they are, since NA is also a country.
func meansNoValue(text string) bool {
	if text == "" || len(text) > len("not available") || isDigit(text[len(text)-1]) {
		return false
	}
	return slices.ContainsFunc(noValueWords, func(word string) bool { return strings.EqualFold(word, text) })
}

var noValueWords = []string{
	"null", "(null)", "nil", "none", "na", "<na>", "n/a", "#n/a", "n.a.", "nat", `\N`, "-", "--", "\u2013", "\u2014", "?",
	"missing", "unknown", "undefined", "unavailable", "not available", "no data",
}

func absent(column *tuple.Column, problem string) (tuple.Value, error) {
	switch {
	case column.Nullable:
		return tuple.Value{}, nil
	case column.Default.IsNull():
		return tuple.Value{}, errors.New(problem + ", and the column has no default and is not declared NULL")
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
		r.warnIfSerialDate(t)
		return tuple.TstampValue(t), explainTime(text, err)
	default:
		if r.layout.zeek != nil && (text == "T" || text == "F") {
			return tuple.BoolValue(text == "T"), nil
		}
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

// warnIfSerialDate warns if a time in the first row could be a spreadsheet's count of days, from 1970 to 2100.
// It checks only the first row, since times that count from zero pass through the same numbers.
func (r *Reader) warnIfSerialDate(t tuple.Time) {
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

// cellText returns a cell's decoded text, which may share memory with the window.
func (in *input) cellText(c *cell) (string, error) {
	text := in.text(c.start, c.end)
	if !utf8.ValidString(text) {
		return "", in.notUTF8()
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
	if text, err := unescape(name, c); err == nil {
		name = text
	}
	if strings.ContainsAny(name, "\r\n\t") { // a heading that was wrapped in its cell
		name = strings.Join(strings.Fields(name), " ")
	}
	name = strings.TrimFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	if c.kind == csvBare && len(name) > 1 && name[0] == '"' && name[len(name)-1] == '"' {
		name = name[1 : len(name)-1] // an invisible character hid the quotes from the scanner
	}
	return strings.Clone(name)
}

// setMissing completes a row that ended early or lacks a key.
func (r *Reader) setMissing(rows *tuple.Batch, row int) error {
	for i := range r.columns {
		column := &r.columns[i]
		if r.filled[i] == r.records {
			continue
		}
		if column.Required() {
			return r.missingError(column.Name)
		}
		rows.Set(row, i, column.Default)
	}
	if r.inferred && len(r.cells) < r.layout.width {
		r.count(shortRows, r.recordStart())
	}
	return nil
}

func (r *Reader) missingError(column string) error {
	switch s := r.json; {
	case s == nil && r.layout.changed && len(r.cells) >= r.layout.width:
		return r.in.errorAt(r.recordStart(), "the header above this row lacks the column %s", output.Printable(column))
	case s == nil:
		return r.in.errorAt(int(r.cells[len(r.cells)-1].end), "the row ends after %s, with no value for column %s%s",
			diag.Count(len(r.cells), "cell"), output.Printable(column), r.advice())
	case s.positional:
		return r.in.errorAt(s.start, "the row has %s, and none for column %s", diag.Count(len(r.cells), "value"), output.Printable(column))
	default:
		return r.in.errorAt(s.start, "the row has no key %q%s%s", column, r.nearName(column, s.keys.names), r.advice())
	}
}

// surplusError is for cell i of the current record.
func (r *Reader) surplusError(i int) error {
	switch c, names := &r.cells[i], r.fieldNames(); {
	case r.json != nil && r.json.positional || r.layout.headerless:
		return r.in.errorAt(c.offset(), "the row has %s, but the table has %s%s",
			diag.Count(len(r.cells), "value"), diag.Count(len(r.columns), "column"), r.advice())
	case r.json != nil:
		return r.in.errorAt(c.offset(), "the key %q is new%s", names[c.field], r.advice())
	case int(c.field) < len(names) && names[c.field] != "":
		return r.in.errorAt(c.offset(), "the column %q is new%s", names[c.field], r.advice())
	default:
		return r.in.errorAt(c.offset(), "cell %d has no name in the header of %s on line %d; a cell that holds a separator needs quotes%s",
			i+1, diag.Count(r.layout.width, "cell"), r.layout.headerLine, r.headerAdvice())
	}
}

// advice returns a hint for an error that may result from the reader's assumptions.
func (r *Reader) advice() string {
	switch {
	case r.sampledTypes:
		return " (the table was made from this file's first rows; create it beforehand to choose its columns)"
	case r.layout.headerless && r.records == 1:
		return fmt.Sprintf(" (no line names the columns %s, so cells are taken in that order)", output.Printable(r.table.Schema.String()))
	default:
		return ""
	}
}
