// Package valuetext writes values as GAPL's String and Identifier do. That text
// is also what a persistent table's key is looked up by.
package valuetext

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"

	"github.com/hwcache/hwcache/tuple"
)

// Append appends the text of v to buf. NULL has none.
func Append(buf []byte, v tuple.Value) []byte {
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
