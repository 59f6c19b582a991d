package output

import (
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/hwcache/hwcache/tuple"
)

// AppendJSON appends v as JSON. Ints keep all 64 bits and reals every bit. Times
// are strings in RFC 3339, and so are "NaN", "Infinity" and "-Infinity".
func AppendJSON(buf []byte, v tuple.Value) []byte {
	switch typ := v.Type(); {
	case typ == tuple.String:
		return AppendJSONString(buf, v.Text())
	case typ == tuple.Null:
		return append(buf, "null"...)
	case typ == tuple.Tstamp, typ == tuple.Real && !isFinite(v.Real()):
		return append(v.AppendTo(append(buf, '"')), '"')
	default:
		return v.AppendTo(buf)
	}
}

// AppendJSONString appends text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendJSONString(buf []byte, text string) []byte {
	buf = append(buf, '"')
	copied := 0
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		buf = appendJSONRune(append(buf, text[copied:i]...), r)
		i += size
		copied = i
	}
	return append(append(buf, text[copied:]...), '"')
}

func appendJSONRune(buf []byte, r rune) []byte {
	switch {
	case r == '"' || r == '\\':
		return append(buf, '\\', byte(r))
	case r == '\n':
		return append(buf, `\n`...)
	case r == '\r':
		return append(buf, `\r`...)
	case r == '\t':
		return append(buf, `\t`...)
	case isTerminalControl(r):
		return append(buf, '\\', 'u', hexDigits[r>>12&15], hexDigits[r>>8&15], hexDigits[r>>4&15], hexDigits[r&15])
	default:
		return utf8.AppendRune(buf, r)
	}
}

// PrintableJSON returns a writer for JSON from an encoder that escapes only what JSON requires. It also escapes the
// other characters that could drive a terminal, which changes no value. A write must not end within a character.
func PrintableJSON(out io.Writer) io.Writer { return printableJSON{out} }

type printableJSON struct{ out io.Writer }

func (w printableJSON) Write(text []byte) (int, error) {
	buf := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r >= 0x7f {
			buf = appendJSONRune(buf, r)
		} else {
			buf = append(buf, byte(r))
		}
	}
	if _, err := w.out.Write(buf); err != nil {
		return 0, err
	}
	return len(text), nil
}

// AppendJSONSend appends a send as the object {"automaton":...,"time":...,"values":[...]}.
func AppendJSONSend(buf []byte, automaton string, t tuple.Time, values []tuple.Value) []byte {
	buf = AppendJSONString(append(buf, `{"automaton":`...), automaton)
	buf = AppendJSON(append(buf, `,"time":`...), tuple.TstampValue(t))
	buf = append(buf, `,"values":[`...)
	for i, v := range values {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = AppendJSON(buf, v)
	}
	return append(buf, "]}"...)
}

// JSONKeys holds the encoded object keys for rows of one schema.
type JSONKeys [][]byte

// NewJSONKeys returns the keys for a schema. A name that repeats gets the
// suffix _2, _3 and so on, because most readers of JSON would drop a column.
func NewJSONKeys(schema *tuple.Schema) JSONKeys {
	named, used := map[string]bool{}, map[string]bool{}
	for _, column := range schema.Columns() {
		named[column.Name] = true
	}
	keys := make(JSONKeys, schema.Len())
	for i, column := range schema.Columns() {
		name := column.Name
		for n := 2; used[name] || name != column.Name && named[name]; n++ {
			name = column.Name + "_" + strconv.Itoa(n)
		}
		used[name] = true
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i] = append(AppendJSONString(keys[i], name), ':')
	}
	return keys
}

// AppendRow appends a row as an object.
func (keys JSONKeys) AppendRow(buf []byte, rows *tuple.Batch, row int) []byte {
	buf = append(buf, '{')
	for column, key := range keys {
		buf = AppendJSON(append(buf, key...), rows.Value(row, column))
	}
	return append(buf, '}')
}

type jsonEncoder struct{ keys JSONKeys }

func (e *jsonEncoder) begin(buf []byte, schema *tuple.Schema) []byte {
	if schema != nil {
		e.keys = NewJSONKeys(schema)
	}
	return buf
}

func (e *jsonEncoder) row(buf []byte, rows *tuple.Batch, row int) []byte {
	return append(e.keys.AppendRow(buf, rows, row), '\n')
}

func (*jsonEncoder) send(buf []byte, automaton string, t tuple.Time, values []tuple.Value) []byte {
	return append(AppendJSONSend(buf, automaton, t, values), '\n')
}

func (*jsonEncoder) release(buf []byte) []byte { return buf }
