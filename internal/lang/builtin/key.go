package builtin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// KeySeparator stands between the parts of a key, as it does in an Identifier.
const KeySeparator = "|"

// Key returns the text by which a persistent table finds the row whose key has these parts.
//
// It is the parts' texts joined as by GAPL's Identifier, with two exceptions that keep different keys apart.
// A real gets more decimals if it needs them to be exact. And if one of several parts holds the separator, each
// part is quoted instead, with that escaped. Such a text has no separator, so it equals no joined one.
func Key(parts ...tuple.Value) string {
	if len(parts) == 1 && parts[0].Type() == tuple.String {
		return parts[0].Text()
	}
	var room [64]byte
	return string(AppendKey(room[:0], parts))
}

// AppendKey appends the [Key] of some parts to buf.
func AppendKey(buf []byte, parts []tuple.Value) []byte {
	if !isQuotedKey(parts) {
		return appendJoined(buf, parts)
	}
	for _, part := range parts {
		quoted := strconv.QuoteToASCII(string(appendKeyPart(nil, part)))
		buf = append(buf, strings.ReplaceAll(quoted, KeySeparator, `\x7c`)...)
	}
	return buf
}

// isQuotedKey reports whether joining the parts of a key would not tell where each ends.
func isQuotedKey(parts []tuple.Value) bool {
	return len(parts) > 1 && slices.ContainsFunc(parts, func(v tuple.Value) bool { return strings.Contains(v.Text(), KeySeparator) })
}

// appendJoined appends the parts of a key with separators between them, whatever they hold.
func appendJoined(buf []byte, parts []tuple.Value) []byte {
	for i, part := range parts {
		if i > 0 {
			buf = append(buf, KeySeparator...)
		}
		buf = appendKeyPart(buf, part)
	}
	return buf
}

func appendKeyPart(buf []byte, v tuple.Value) []byte {
	if v.Type() != tuple.Real {
		return AppendText(buf, v)
	}
	if v.Real() == 0 {
		v = tuple.RealValue(0) // -0.0 equals 0.0
	}
	text := AppendText(buf, v)
	if rounded, _ := strconv.ParseFloat(string(text[len(buf):]), 64); rounded == v.Real() {
		return text
	}
	return strconv.AppendFloat(buf, v.Real(), 'g', -1, 64)
}
