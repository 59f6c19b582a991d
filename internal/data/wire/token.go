package wire

import (
	"encoding/binary"
	"errors"
	"io"
)

// MessagePack's format codes. Those that differ only in width follow each other.
const (
	fixMap    = 0x80
	fixArray  = 0x90
	fixStr    = 0xa0
	codeNil   = 0xc0
	codeFalse = 0xc2
	codeTrue  = 0xc3
	bin8      = 0xc4
	ext8      = 0xc7
	real32    = 0xca
	real64    = 0xcb
	unsigned8 = 0xcc
	signed8   = 0xd0
	fixExt1   = 0xd4
	str8      = 0xd9
	array16   = 0xdc
	map16     = 0xde
	fixNeg    = 0xe0

	extTime = 0xff // the standard timestamp, -1
)

type family uint8

const (
	nilFamily family = iota
	boolFamily
	unsignedFamily
	signedFamily
	real32Family
	real64Family
	strFamily
	binFamily
	extFamily
	arrayFamily
	mapFamily
)

func (f family) String() string {
	return [...]string{"nil", "a boolean", "an integer", "an integer", "a float", "a float",
		"a string", "binary data", "an extension", "an array", "a map"}[f]
}

// A token is the head of one MessagePack value.
type token struct {
	family family
	size   int    // of the head
	n      uint64 // a scalar's bits, the elements of an array or map, or the bytes that follow the head
}

var errUnusedCode = errors.New("the byte 0xc1 is not MessagePack")

// readToken returns io.ErrUnexpectedEOF if data ends within the head.
func readToken(data []byte) (token, error) {
	if len(data) == 0 {
		return token{}, io.ErrUnexpectedEOF
	}
	switch code := data[0]; {
	case code < fixMap:
		return token{unsignedFamily, 1, uint64(code)}, nil
	case code < fixArray:
		return token{mapFamily, 1, uint64(code - fixMap)}, nil
	case code < fixStr:
		return token{arrayFamily, 1, uint64(code - fixArray)}, nil
	case code < codeNil:
		return token{strFamily, 1, uint64(code - fixStr)}, nil
	case code == codeNil:
		return token{nilFamily, 1, 0}, nil
	case code < codeFalse:
		return token{}, errUnusedCode
	case code < bin8:
		return token{boolFamily, 1, uint64(code - codeFalse)}, nil
	case code < ext8:
		return wideToken(data, binFamily, 1<<(code-bin8))
	case code < real32:
		t, err := wideToken(data, extFamily, 1<<(code-ext8))
		t.n++ // the extension's type
		return t, err
	case code == real32:
		return wideToken(data, real32Family, 4)
	case code == real64:
		return wideToken(data, real64Family, 8)
	case code < signed8:
		return wideToken(data, unsignedFamily, 1<<(code-unsigned8))
	case code < fixExt1:
		width := 1 << (code - signed8)
		t, err := wideToken(data, signedFamily, width)
		t.n = uint64(int64(t.n) << (64 - 8*width) >> (64 - 8*width))
		return t, err
	case code < str8:
		return token{extFamily, 1, 1 + 1<<(code-fixExt1)}, nil
	case code < array16:
		return wideToken(data, strFamily, 1<<(code-str8))
	case code < map16:
		return wideToken(data, arrayFamily, 2<<(code-array16))
	case code < fixNeg:
		return wideToken(data, mapFamily, 2<<(code-map16))
	default:
		return token{signedFamily, 1, uint64(int8(code))}, nil
	}
}

func wideToken(data []byte, f family, width int) (token, error) {
	t := token{family: f, size: 1 + width}
	switch {
	case len(data) < t.size:
		return token{}, io.ErrUnexpectedEOF
	case width == 1:
		t.n = uint64(data[1])
	case width == 2:
		t.n = uint64(binary.BigEndian.Uint16(data[1:]))
	case width == 4:
		t.n = uint64(binary.BigEndian.Uint32(data[1:]))
	default:
		t.n = binary.BigEndian.Uint64(data[1:])
	}
	return t, nil
}

// extent returns how many bytes the token and its payload take, and how many values it contains.
func (t token) extent() (bytes, values int64) {
	switch t.family {
	case strFamily, binFamily, extFamily:
		return int64(t.size) + int64(t.n), 0
	case arrayFamily:
		return int64(t.size), int64(t.n)
	case mapFamily:
		return int64(t.size), 2 * int64(t.n)
	default:
		return int64(t.size), 0
	}
}
