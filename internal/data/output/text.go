package output

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const hexDigits = "0123456789abcdef"

// QuoteName returns the name of a table or a column as a statement can hold it, whatever its characters.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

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
