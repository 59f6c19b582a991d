// Package hwdb writes the texts of the original Homework Cache's service, HWDB:
// replies to statements, and the events of automata.
//
// A text is lines of fields, each ended by "<|>". It has no way to escape that, a
// line break or a NUL, and its readers have small buffers. Whatever the data, what
// this package writes is safe for them to read.
package hwdb

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/tuple"
)

const (
	separator = "<|>"
	ellipsis  = "..."
)

// clean returns text as a field of at most limit bytes.
func clean(text string, limit int) string {
	if strings.ContainsAny(text, "|\n\x00") {
		text = strings.ReplaceAll(text, separator, "<!>")
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\n", " "), "\x00", " ")
	}
	if len(text) <= limit {
		return text
	}
	end := max(limit-len(ellipsis), 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

func appendField(buf []byte, text string) []byte { return append(append(buf, text...), separator...) }

func appendHead(buf []byte, status Status, message string, columns, rows int) []byte {
	buf = appendField(appendField(buf, strconv.Itoa(int(status))), message)
	buf = appendField(appendField(buf, strconv.Itoa(columns)), strconv.Itoa(rows))
	return append(buf, '\n')
}

// TypeName returns the original's name for a type.
func TypeName(t tuple.Type) string {
	switch t {
	case tuple.Tstamp:
		return "timestamp"
	case tuple.Null:
		return "varchar"
	default:
		return t.String()
	}
}

// Timestamp returns a time as hex digits between @ signs.
func Timestamp(t tuple.Time) string { return string(builtin.AppendText(nil, tuple.TstampValue(t))) }

// format writes a value. A real has as many decimals as the original gave it, and more if it needs them.
func format(v tuple.Value, decimals int) string {
	switch v.Type() {
	case tuple.Null:
		return ""
	case tuple.Tstamp:
		return Timestamp(v.Tstamp())
	case tuple.Real:
		text := strconv.FormatFloat(v.Real(), 'f', -1, 64)
		if _, fraction, _ := strings.Cut(text, "."); len(fraction) < decimals {
			return strconv.FormatFloat(v.Real(), 'f', decimals, 64)
		}
		return text
	default:
		return v.String()
	}
}
