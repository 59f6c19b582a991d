package output

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hwcache/hwcache/tuple"
)

const hexDigits = "0123456789abcdef"

// appendValue appends what [tuple.Value.String] returns, without allocating.
func appendValue(buf []byte, v tuple.Value) []byte {
	switch v.Type() {
	case tuple.Int:
		return strconv.AppendInt(buf, v.Int(), 10)
	case tuple.Tstamp:
		return v.Tstamp().UTC().AppendFormat(buf, time.RFC3339Nano)
	case tuple.Real:
		return appendReal(buf, v.Real())
	default:
		return append(buf, v.String()...)
	}
}

func appendReal(buf []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case !isFinite(f):
		return append(buf, tuple.RealValue(f).String()...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(buf, f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.AppendFloat(buf, f, 'f', 1, 64)
	default:
		return strconv.AppendFloat(buf, f, 'f', -1, 64)
	}
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

// AppendPrintable appends text in a form that is safe to show on a terminal:
// control characters and invalid UTF-8 become escapes such as \n and \x1b.
func AppendPrintable(buf []byte, text string) []byte { return AppendPrintableExcept(buf, text, "") }

// AppendPrintableExcept is [AppendPrintable] for text that keeps some control characters, such as tabs, as layout.
func AppendPrintableExcept(buf []byte, text, kept string) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || isTerminalControl(r) && !strings.ContainsRune(kept, r) {
			buf = appendEscape(buf, text[:size])
		} else {
			buf = append(buf, text[:size]...)
		}
		text = text[size:]
	}
	return buf
}

// appendEscape appends one character as it would appear in a Go string literal.
func appendEscape(buf []byte, char string) []byte {
	start := len(buf)
	buf = strconv.AppendQuoteToASCII(buf, char)
	return append(buf[:start], buf[start+1:len(buf)-1]...)
}

// isTerminalControl reports whether r can move the cursor, start a command or reorder a line.
func isTerminalControl(r rune) bool {
	if r < 0xa0 {
		return r < ' ' || r >= 0x7f
	}
	return r == '\u2028' || r == '\u2029' || unicode.Is(unicode.Bidi_Control, r)
}
