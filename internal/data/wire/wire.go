// Package wire is the MessagePack-RPC protocol that the server and the Go client
// share. docs/reference/protocol.md defines it.
//
// A [Reader] cuts a byte stream into frames, and checks each one's size and depth
// without recursion before anything decodes it. A [Writer] gathers frames into few
// writes and never blocks its caller. Rare messages are structs that go through the
// msgpack library ([Append], [Decoder.Struct]). Rows, events and acknowledgements
// are written and read by hand, and tests hold that code equal to the library.
package wire

import (
	"errors"
	"math"
)

// Version is the protocol's version, which ping reports.
const Version = 1

// A Kind is the first element of a frame.
type Kind int64

// The kinds of frame.
const (
	Request      Kind = 0
	Response     Kind = 1
	Notification Kind = 2
)

// A Header is what a frame starts with.
type Header struct {
	Kind Kind
	ID   uint32 // of a request or a response
}

// A Frame is a message whose body is still encoded.
type Frame struct {
	Header
	Method []byte  // of a request or a notification
	Body   Decoder // the params, or a response's error and then its result
}

var errEnvelope = errors.New("a frame must be [0, id, method, params], [1, id, error, result] or [2, method, params]")

// Parse reads the head of a frame. The result borrows data.
func Parse(data []byte) (f Frame, err error) {
	err = f.Parse(data)
	return f, err
}

// Parse is like the function, but fills f. That spares a loop over small frames the copy, which costs as much as the parsing.
func (f *Frame) Parse(data []byte) error {
	f.ID, f.Method = 0, nil
	d := &f.Body
	d.data, d.err = data, nil
	length := d.Array()
	f.Kind = Kind(d.Int())
	switch {
	case f.Kind == Notification && length == 3:
		f.Method = d.Bytes()
	case (f.Kind == Request || f.Kind == Response) && length == 4:
		id := d.Uint()
		f.ID = uint32(id)
		if id > math.MaxUint32 || d.Err() != nil {
			return errors.New("a frame's id must be an unsigned integer of 32 bits")
		}
		if f.Kind == Request {
			f.Method = d.Bytes()
		}
	default:
		return errEnvelope
	}
	if d.Err() != nil {
		return errEnvelope
	}
	return nil
}

// RequestID returns the id of a request, given only the start of its frame.
func RequestID(head []byte) (uint32, bool) {
	d := Decoder{data: head}
	isRequest := d.Array() == 4 && Kind(d.Int()) == Request
	id := d.Uint()
	return uint32(id), isRequest && d.Err() == nil && id <= math.MaxUint32
}

// AppendRequest starts a request. The caller appends that many params.
func AppendRequest(b []byte, id uint32, method string, params int) []byte {
	b = AppendUint(append(b, fixArray|4, byte(Request)), uint64(id))
	return AppendArray(appendStr(b, method), params)
}

// AppendNotification starts a notification. The caller appends that many params.
func AppendNotification(b []byte, method string, params int) []byte {
	return AppendArray(appendStr(append(b, fixArray|3, byte(Notification)), method), params)
}

// AppendSuccess starts a response without an error. The caller appends the result.
func AppendSuccess(b []byte, id uint32) []byte {
	return AppendNil(AppendUint(append(b, fixArray|4, byte(Response)), uint64(id)))
}

// AppendFailure appends a whole response with an error.
func AppendFailure(b []byte, id uint32, failure *Error) []byte {
	b = AppendUint(append(b, fixArray|4, byte(Response)), uint64(id))
	return AppendNil(Append(b, failure))
}
