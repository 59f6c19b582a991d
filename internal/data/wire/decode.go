package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"
	"unsafe"

	"github.com/hwcache/hwcache/tuple"
)

// A Decoder reads the values of a frame in order. After its first error every
// method returns a zero value, so a caller checks Err once.
type Decoder struct {
	data []byte
	err  error
}

// NewDecoder returns a decoder that borrows data.
func NewDecoder(data []byte) *Decoder { return &Decoder{data: data} }

// Err returns the first error.
func (d *Decoder) Err() error { return d.err }

// More reports whether anything is left to read.
func (d *Decoder) More() bool { return len(d.data) > 0 }

// Fail records an error, unless there is one already.
func (d *Decoder) Fail(err error) {
	if d.err == nil {
		d.data, d.err = nil, err
	}
}

// next consumes a token and its payload. It rejects a container that claims more elements than there are bytes left.
func (d *Decoder) next() (token, []byte) {
	t, err := readToken(d.data)
	size, values := t.extent()
	if err == nil && size+values > int64(len(d.data)) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		d.Fail(err)
		return token{}, nil
	}
	payload := d.data[t.size:size]
	d.data = d.data[size:]
	return t, payload
}

func (d *Decoder) unexpected(t token, want string) {
	d.Fail(fmt.Errorf("expected %s, but got %s", want, t.family))
}

func (d *Decoder) expect(want family) uint64 {
	t, _ := d.next()
	if t.family != want {
		d.unexpected(t, want.String())
		return 0
	}
	return t.n
}

func (d *Decoder) at(f family) bool {
	t, err := readToken(d.data)
	return err == nil && t.family == f
}

// Omitted reports whether an optional value is nil or missing, and if so consumes it.
func (d *Decoder) Omitted() bool {
	if len(d.data) > 0 && d.data[0] == codeNil {
		d.data = d.data[1:]
		return true
	}
	return len(d.data) == 0
}

// AtUint reports whether the next value is an integer, as handles are.
func (d *Decoder) AtUint() bool {
	return len(d.data) > 0 && (d.data[0] < fixMap || d.data[0] >= fixNeg || unsigned8 <= d.data[0] && d.data[0] < fixExt1)
}

// Array starts an array and returns its length.
func (d *Decoder) Array() int {
	if len(d.data) > 0 && d.data[0]&0xf0 == fixArray {
		n := int(d.data[0] - fixArray)
		d.data = d.data[1:]
		return n
	}
	return int(d.expect(arrayFamily))
}

// Map starts a map and returns how many pairs it has.
func (d *Decoder) Map() int { return int(d.expect(mapFamily)) }

// Bool reads a boolean.
func (d *Decoder) Bool() bool { return d.expect(boolFamily) != 0 }

// Uint reads an integer that is not negative.
func (d *Decoder) Uint() uint64 {
	if data := d.data; len(data) > 4 && data[0] == unsigned8+2 { // the usual id of a request
		d.data = data[5:]
		return uint64(binary.BigEndian.Uint32(data[1:]))
	}
	t, _ := d.next()
	if t.family != unsignedFamily && (t.family != signedFamily || int64(t.n) < 0) {
		d.unexpected(t, "an integer of 0 or more")
		return 0
	}
	return t.n
}

// Int reads an integer.
func (d *Decoder) Int() int64 {
	if len(d.data) > 0 && d.data[0] < fixMap {
		n := int64(d.data[0])
		d.data = d.data[1:]
		return n
	}
	t, _ := d.next()
	return d.integer(t)
}

func (d *Decoder) integer(t token) int64 {
	switch {
	case t.family != signedFamily && t.family != unsignedFamily:
		d.unexpected(t, "an integer")
	case t.family == unsignedFamily && t.n > math.MaxInt64:
		d.Fail(fmt.Errorf("%d does not fit a signed 64-bit integer", t.n))
	default:
		return int64(t.n)
	}
	return 0
}

// Bytes reads a string or binary data, which it borrows from the frame.
func (d *Decoder) Bytes() []byte {
	if data := d.data; len(data) > 0 && data[0]&0xe0 == fixStr && int(data[0]-fixStr) < len(data) {
		end := 1 + int(data[0]-fixStr)
		d.data = data[end:]
		return data[1:end]
	} else if len(data) > 1 && data[0] == str8 && int(data[1])+2 <= len(data) {
		end := 2 + int(data[1])
		d.data = data[end:]
		return data[2:end]
	}
	t, payload := d.next()
	if t.family != strFamily && t.family != binFamily {
		d.unexpected(t, "a string")
		return nil
	}
	return payload
}

// Text reads a copy of a string or of binary data.
func (d *Decoder) Text() string { return string(d.Bytes()) }

// Time reads a timestamp, or a value that converts to one.
func (d *Decoder) Time() tuple.Time {
	v, err := d.borrowValue().Convert(tuple.Tstamp)
	if err != nil {
		d.Fail(err)
	}
	return v.Tstamp()
}

// borrowValue reads a plain value. Its text points into the frame, so the caller must copy it to keep it.
func (d *Decoder) borrowValue() tuple.Value {
	switch t, payload := d.next(); t.family {
	case nilFamily:
	case boolFamily:
		return tuple.BoolValue(t.n != 0)
	case unsignedFamily, signedFamily:
		return tuple.IntValue(d.integer(t))
	case real32Family:
		return tuple.RealValue(float64(math.Float32frombits(uint32(t.n))))
	case real64Family:
		return tuple.BitsValue(tuple.Real, t.n)
	case strFamily, binFamily:
		return tuple.StringValue(borrow(payload))
	case extFamily:
		return tuple.TstampValue(d.timestamp(payload[0], payload[1:]))
	default:
		d.unexpected(t, "a plain value")
	}
	return tuple.Value{}
}

func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func (d *Decoder) timestamp(extension byte, data []byte) tuple.Time {
	var seconds, nanos uint64
	switch {
	case extension != extTime:
		d.Fail(fmt.Errorf("the extension type %d is not a value; only the timestamp, -1, is", int8(extension)))
	case len(data) == 4:
		seconds = uint64(binary.BigEndian.Uint32(data))
	case len(data) == 8:
		both := binary.BigEndian.Uint64(data)
		seconds, nanos = both&(1<<34-1), both>>34
	case len(data) == 12:
		seconds, nanos = binary.BigEndian.Uint64(data[4:]), uint64(binary.BigEndian.Uint32(data))
	default:
		d.Fail(fmt.Errorf("a timestamp has 4, 8 or 12 bytes, not %d", len(data)))
	}
	const second = uint64(time.Second)
	if nanos >= second || seconds > (math.MaxUint64-nanos)/second {
		d.Fail(errors.New("a timestamp must be a valid time from 1970 to 2554"))
		return 0
	}
	return tuple.Time(seconds*second + nanos)
}

// Values reads an array of plain values.
func (d *Decoder) Values() []tuple.Value {
	if len(d.data) > 0 && d.data[0] == fixArray {
		d.data = d.data[1:]
		return []tuple.Value{}
	}
	values := make([]tuple.Value, d.bounded(d.Array(), MaxValues, "values in a list"))
	for i := range values {
		values[i] = d.borrowValue()
		if values[i].Type() == tuple.String {
			values[i] = tuple.StringValue(strings.Clone(values[i].Text()))
		}
	}
	return values
}

func (d *Decoder) bounded(n, limit int, what string) int {
	if n > limit {
		d.Fail(&LimitError{what, int64(n), int64(limit)})
		return 0
	}
	return n
}

// Raw returns the next value still encoded, borrowed from the frame.
func (d *Decoder) Raw() []byte {
	var s scanner
	size, err := s.scan(d.data, len(d.data))
	if size == 0 {
		if err == nil {
			err = io.ErrUnexpectedEOF
		}
		d.Fail(err)
		return nil
	}
	raw := d.data[:size]
	d.data = d.data[size:]
	return raw
}
