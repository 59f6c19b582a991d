package output

import (
	"strings"
	"unicode/utf8"

	"github.com/hwcache/hwcache/tuple"
)

// IsFormula reports whether a spreadsheet might run text as a formula, ignoring leading spaces and apostrophes.
// The CSV writer puts one more apostrophe before such text to disarm it, and our reader removes that again.
func IsFormula(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case '\'', ' ':
		case '=', '+', '-', '@', '\t', '\r':
			return true
		default:
			return false
		}
	}
	return false
}

// AppendCSV appends v as a cell. NULL is an empty cell and the empty string is
// a pair of quotes. Invalid UTF-8 becomes U+FFFD, and a character that could drive a terminal an escape.
func AppendCSV(buf []byte, v tuple.Value) []byte {
	switch v.Type() {
	case tuple.Null:
		return buf
	case tuple.String:
		return appendCSVText(buf, v.Text())
	default:
		return v.AppendTo(buf)
	}
}

func appendCSVText(buf []byte, text string) []byte {
	formula := IsFormula(text)
	if !formula && isPlainCell(text) {
		return append(buf, text...)
	}
	buf = append(buf, '"')
	if formula {
		buf = append(buf, '\'')
	}
	for i, r := range text {
		switch {
		case r == '"':
			buf = append(buf, `""`...)
		case isEscapedInCSV(r) && r != '\t' && r != '\n' && !strings.HasPrefix(text[i:], "\r\n"):
			buf = appendEscape(buf, string(r))
		default:
			buf = utf8.AppendRune(buf, r)
		}
	}
	return append(buf, '"')
}

// isEscapedInCSV is narrower than [isTerminalControl]. CSV is also data, and right-to-left text needs
// its marks of direction, so of those it takes only the two that override the order of letters.
func isEscapedInCSV(r rune) bool {
	return r < ' ' || r >= 0x7f && (r < 0xa0 || r == '\u202d' || r == '\u202e')
}

// isPlainCell reports whether text needs no quotes, whichever separator a reader assumes and whatever it trims.
func isPlainCell(text string) bool {
	for _, r := range text {
		if r == '"' || r == ',' || r == ';' || r == '|' || isEscapedInCSV(r) {
			return false
		}
	}
	return text != "" && text[0] != '#' && strings.TrimSpace(text) == text && utf8.ValidString(text)
}

// A csvEncoder puts a header above each result and a blank line between results. Sends have no header.
type csvEncoder struct{ started bool }

func (e *csvEncoder) begin(buf []byte, schema *tuple.Schema) []byte {
	if e.started {
		buf = append(buf, '\n')
	}
	e.started = true
	if schema == nil {
		return buf
	}
	for i := range schema.Len() {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = appendCSVText(buf, schema.Column(i).Name)
	}
	return append(buf, '\n')
}

func (*csvEncoder) row(buf []byte, rows *tuple.Batch, row int) []byte {
	start := len(buf)
	for column := range rows.Schema().Len() {
		if column > 0 {
			buf = append(buf, ',')
		}
		buf = AppendCSV(buf, rows.Value(row, column))
	}
	if len(buf) == start {
		buf = append(buf, `""`...) // readers skip a blank line
	}
	return append(buf, '\n')
}

func (*csvEncoder) send(buf []byte, automaton string, t tuple.Time, values []tuple.Value) []byte {
	buf = tuple.TstampValue(t).AppendTo(append(appendCSVText(buf, automaton), ','))
	for _, v := range values {
		buf = AppendCSV(append(buf, ','), v)
	}
	return append(buf, '\n')
}

func (*csvEncoder) release(buf []byte) []byte { return buf }
