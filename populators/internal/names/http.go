package names

import (
	"bytes"
	"strconv"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

// A request reads HTTP/1 requests line by line, so it never holds a whole header, nor any of a body.
type request struct {
	line      []byte // the start of a line whose end has not come
	uri, host []byte
	body      int64 // bytes to pass over before the state applies
	state     requestState
	hasHost   bool
	chunked   bool
	length    int64 // from Content-Length
}

type requestState uint8

const (
	atEnd requestState = iota
	atRequestLine
	atHeader
	atChunkSize
	atTrailer
)

func (q *request) size() int      { return cap(q.line) + cap(q.uri) + cap(q.host) }
func (q *request) finished() bool { return q.state == atEnd && q.body == 0 }

func (q *request) isInChunks() bool { return q.state == atChunkSize || q.state == atTrailer }

// opensWholeRequest is a stricter [opensRequest], which needs all of the request line.
func opensWholeRequest(data []byte) bool {
	line, _, _ := bytes.Cut(data, []byte("\r\n"))
	return opensRequest(line) && bytes.HasSuffix(line, []byte(" HTTP/1.1"))
}

// skip passes over n bytes if they are all known to be body, and reports whether they were.
func (q *request) skip(n int) bool {
	if int64(n) > q.body {
		return false
	}
	q.body -= int64(n)
	return true
}

func isCapital(c byte) bool { return c-'A' <= 'Z'-'A' }

// opensRequest reports whether data is a method and a space, or the start of them.
func opensRequest(data []byte) bool {
	for i, c := range data {
		if c == ' ' {
			return i >= len("GET")
		}
		if i == maxMethodBytes || !isCapital(c) && (i == 0 || c != '-' && c != '_') {
			return false
		}
	}
	return true
}

// readRequest takes one line, or a run of body, from the start of data.
func (r *Reader) readRequest(flow decode.Key, s *stream, data []byte) (rest []byte) {
	q := &s.request
	if q.body > 0 {
		n := min(q.body, int64(len(data)))
		q.body -= n
		return data[n:]
	}
	line, rest, ended := bytes.Cut(data, []byte("\n"))
	line = line[:min(len(line), maxLineBytes-len(q.line))]
	if len(q.line) > 0 || !ended {
		q.line = append(q.line, line...)
		line = q.line
	}
	if q.state == atRequestLine && !opensRequest(line) {
		s.switchTo(outOfSync)
		return nil
	}
	if !ended {
		return nil
	}
	q.line = q.line[:0]
	cut := len(line) == maxLineBytes
	line = bytes.TrimSpace(line)

	switch {
	case q.state == atRequestLine:
		q.requestLine(line, cut)
	case q.state == atChunkSize:
		if !q.chunkSize(line) {
			s.switchTo(outOfSync)
		}
	case q.state == atHeader && len(line) > 0:
		q.header(line)
	case q.state == atHeader && q.chunked:
		r.out.URL(flow, q.host, q.uri)
		q.state = atChunkSize
	case q.state == atHeader:
		r.out.URL(flow, q.host, q.uri)
		q.state, q.body = atEnd, q.length
	case len(line) == 0:
		q.state = atEnd
	}
	return rest
}

// requestLine starts a request. A line that was cut has lost its version. Any other
// line without one is passed over: a load balancer's PROXY line may lead a message.
func (q *request) requestLine(line []byte, cut bool) {
	_, rest, _ := bytes.Cut(line, []byte(" "))
	uri, rest, _ := bytes.Cut(bytes.TrimLeft(rest, " "), []byte(" "))
	if len(uri) == 0 || !cut && !bytes.HasSuffix(rest, []byte("HTTP/1.1")) && !bytes.HasSuffix(rest, []byte("HTTP/1.0")) {
		q.state = atEnd
		return
	}
	*q = request{state: atHeader, line: q.line, uri: append(q.uri[:0], uri...), host: q.host[:0]}
}

func (q *request) header(line []byte) {
	name, value, _ := bytes.Cut(line, []byte(":"))
	is := func(known string) bool { return len(name) == len(known) && bytes.EqualFold(name, []byte(known)) }
	value = bytes.TrimSpace(value)
	switch {
	case is("Host") && !q.hasHost:
		q.host, q.hasHost = append(q.host, value[:min(len(value), maxHostBytes)]...), true
	case is("Content-Length"):
		q.length, _ = parseSize(value, 10)
	case is("Transfer-Encoding"):
		q.chunked = bytes.EqualFold(value[max(len(value)-len("chunked"), 0):], []byte("chunked"))
	}
}

func (q *request) chunkSize(line []byte) bool {
	if len(line) == 0 { // the end of the chunk before
		return true
	}
	digits, _, _ := bytes.Cut(line, []byte(";"))
	size, ok := parseSize(bytes.TrimSpace(digits), 16)
	q.body = size
	if size == 0 {
		q.state = atTrailer
	}
	return ok
}

func parseSize(digits []byte, base int) (size int64, ok bool) {
	n, err := strconv.ParseUint(string(digits), base, 63)
	if err != nil {
		return 0, false
	}
	return int64(n), true
}
