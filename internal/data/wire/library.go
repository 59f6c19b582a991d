package wire

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
)

// structTag names fields for the library, so that a message has the same keys in JSON.
const structTag = "json"

// Append encodes a message, or a plain Go value, with the msgpack library. Strings are encoded as by [AppendText].
func Append(b []byte, message any) []byte {
	buf := bytes.NewBuffer(b)
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(buf)
	encoder.SetCustomStructTag(structTag)
	encoder.UseCompactInts(true)
	if err := encoder.Encode(message); err != nil {
		panic(fmt.Sprintf("wire: %T is not a message: %v", message, err))
	}
	for t, encoded := range tokens(buf.Bytes()[len(b):]) {
		if t.family == strFamily && !utf8.Valid(encoded[t.size:]) {
			return appendWithBinary(b, bytes.Clone(buf.Bytes()[len(b):]))
		}
	}
	return buf.Bytes()
}

// appendWithBinary copies the library's output, and re-encodes as binary data each string that is not UTF-8.
func appendWithBinary(b, data []byte) []byte {
	for t, encoded := range tokens(data) {
		if t.family == strFamily {
			b = AppendText(b, borrow(encoded[t.size:]))
		} else {
			b = append(b, encoded...)
		}
	}
	return b
}

// tokens yields each token of well-formed data, with its bytes and those of its payload.
func tokens(data []byte) iter.Seq2[token, []byte] {
	return func(yield func(token, []byte) bool) {
		for len(data) > 0 {
			t, _ := readToken(data)
			size, _ := t.extent()
			if !yield(t, data[:size]) {
				return
			}
			data = data[size:]
		}
	}
}

// Strictness says whether a message may have unknown keys.
type Strictness bool

const (
	// Lenient skips unknown keys, since a later server may add them.
	Lenient Strictness = false
	// Strict refuses unknown keys, since from a client they are mistakes.
	Strict Strictness = true
)

// Struct reads a server's message through the library.
func (d *Decoder) Struct(message any) { d.decode(message, Lenient) }

// Options reads a client's optional map through the library.
func (d *Decoder) Options(options any) {
	if !d.Omitted() {
		d.decode(options, Strict)
	}
}

func (d *Decoder) decode(message any, strictness Strictness) {
	limit := maxReplyValues
	if strictness == Strict {
		limit = maxOptionValues
		if !d.at(mapFamily) { // the library would also fill a struct from an array
			d.Map()
		}
	}
	// Raw and the count below bound the library's recursion, and the lengths that it allocates for.
	raw, values := d.Raw(), 0
	for range tokens(raw) {
		values++
	}
	d.bounded(values, limit, "values in a message")
	if d.err != nil {
		return
	}
	decoder := msgpack.GetDecoder()
	defer msgpack.PutDecoder(decoder)
	decoder.Reset(bytes.NewReader(raw))
	decoder.SetCustomStructTag(structTag)
	decoder.DisallowUnknownFields(bool(strictness))
	if err := decoder.Decode(message); err != nil {
		d.Fail(errors.New(strings.TrimPrefix(err.Error(), "msgpack: ")))
	}
}
