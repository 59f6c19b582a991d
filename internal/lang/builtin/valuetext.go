package builtin

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"unicode/utf8"

	"github.com/hwcache/hwcache/tuple"
)

// AppendText appends the text of v to buf, as GAPL's String and Identifier write it. NULL has none.
// A persistent table's key is looked up by the same text.
func AppendText(buf []byte, v tuple.Value) []byte {
	switch v.Type() {
	case tuple.Int:
		return strconv.AppendInt(buf, v.Int(), 10)
	case tuple.Real:
		return strconv.AppendFloat(buf, v.Real(), 'f', 8, 64)
	case tuple.Bool:
		if v.Bool() {
			return append(buf, 'T')
		}
		return append(buf, 'F')
	case tuple.Tstamp:
		var raw [8]byte
		binary.BigEndian.PutUint64(raw[:], v.Bits())
		return append(hex.AppendEncode(append(buf, '@'), raw[:]), '@')
	default:
		return append(buf, v.Text()...)
	}
}

// AppendMapped appends text with each character mapped. Unlike strings.Map, it keeps bytes that are not UTF-8.
func AppendMapped(buf []byte, text string, mapping func(rune) rune) []byte {
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError {
			buf = append(buf, text[:size]...)
		} else {
			buf = utf8.AppendRune(buf, mapping(r))
		}
		text = text[size:]
	}
	return buf
}
