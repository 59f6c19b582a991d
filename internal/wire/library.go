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

// Append appends a message, or a plain Go value, through the library. Its strings go as [AppendText] has them.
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
			return appendMended(b, bytes.Clone(buf.Bytes()[len(b):]))
		}
	}
	return buf.Bytes()
}

// appendMended appends what the library wrote, which calls any Go string a str.
func appendMended(b, data []byte) []byte {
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

// Strictness is how a message is read.
type Strictness bool

const (
	// Lenient skips unknown keys, since a later server may add them.
	Lenient Strictness = false
	// Strict refuses them, since a client's are mistakes.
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
		if limit = maxOptionValues; !d.at(mapFamily) { // the library would also fill a struct from an array
			d.Map()
		}
	}
	// This bounds the library's recursion, and the lengths that it allocates for.
	raw, values := d.Raw(), 0
	for range tokens(raw) {
		values++
	}
	if d.bounded(values, limit, "values in a message"); d.err != nil {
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
