package wire

import (
	"errors"
	"io"
)

// A scanner finds where a frame ends. It resumes where it stopped, so a frame
// that trickles in is scanned once.
type scanner struct {
	offset  int64               // of the next token; past the data while a payload is arriving
	pending int64               // values still expected in the open containers, each at least a byte
	depth   int                 // containers that are open
	left    [MaxDepth + 1]int64 // values yet to come in each, after the frame itself

	tokenByToken bool // It takes no fast path. Only tests set this.
}

// scan returns the size of the frame that data starts with, or 0 if more is needed.
func (s *scanner) scan(data []byte, limit int) (int, error) {
	if s.offset == 0 {
		s.left[0], s.pending = 1, 1
	}
	for s.pending > 0 {
		if s.offset >= int64(len(data)) {
			return 0, nil
		}
		if !s.passSmall(data) {
			if err := s.passToken(data); errors.Is(err, io.ErrUnexpectedEOF) {
				return 0, nil
			} else if err != nil {
				return 0, err
			}
		}
		if s.offset+s.pending > int64(limit) {
			return 0, &LimitError{"bytes in a frame", s.offset + s.pending, int64(limit)}
		}
		for s.depth > 0 && s.left[s.depth] == 0 {
			s.depth--
		}
	}
	if s.offset > int64(len(data)) {
		return 0, nil
	}
	size := int(s.offset)
	s.offset = 0
	return size, nil
}

// passSmall moves past the small values that come next in the innermost container, and reports whether there were any.
func (s *scanner) passSmall(data []byte) bool {
	if s.tokenByToken {
		return false
	}
	size, count := smallValues(data[s.offset:], int(s.left[s.depth]), MaxDepth-s.depth)
	s.pass(int64(size), int64(count))
	return count > 0
}

// passToken moves past one token, and into its container if it has one.
func (s *scanner) passToken(data []byte) error {
	t, err := readToken(data[s.offset:])
	if err != nil {
		return err
	}
	bytes, values := t.extent()
	s.pass(bytes, 1)
	if values > 0 {
		if s.depth == MaxDepth {
			return &LimitError{"levels of nesting in a frame", MaxDepth + 1, MaxDepth}
		}
		s.depth++
		s.left[s.depth] = values
		s.pending += values
	}
	return nil
}

func (s *scanner) pass(bytes, values int64) {
	s.offset += bytes
	s.left[s.depth] -= values
	s.pending -= values
}

// smallValues is a fast path for requests and rows. It passes up to most values that are complete,
// have only the commonest codes, and each hold at most some containers.
//
// The commonest sizes have branches of their own, though the table has them too. A processor
// predicts a branch and goes on to the next value, where it would have to wait for a load.
func smallValues(data []byte, most, containers int) (size, count int) {
	for ; count < most; count++ {
		at := size
		for pending, room := 1, containers; pending > 0; pending-- {
			if uint(at) >= uint(len(data)) {
				return size, count
			}
			switch code := int(data[at]); {
			case code < fixMap:
				at++
			case code == unsigned8+1:
				at += 3
			case code&0xe0 == fixStr:
				at += 1 + code - fixStr
			case code < fixStr && room > 0:
				at, room, pending = at+1, room-1, pending+code&0x0f
				if code < fixArray {
					pending += code & 0x0f
				}
			case fixedSizes[code] != 0:
				at += int(fixedSizes[code])
			case code == str8 && at+1 < len(data):
				at += 2 + int(data[at+1])
			default:
				return size, count
			}
		}
		if at > len(data) {
			break
		}
		size = at
	}
	return size, count
}

// fixedSizes maps a code to the size of its value if the code alone determines that, and otherwise to 0.
var fixedSizes = func() (sizes [256]uint8) {
	for code := range sizes {
		t, err := readToken([]byte{0: byte(code), 8: 0})
		hasLength := t.size > 1 && t.family >= strFamily
		if size, _ := t.extent(); err == nil && !hasLength && t.family < arrayFamily {
			sizes[code] = uint8(size)
		}
	}
	return sizes
}()

// A Reader splits a stream into frames. Its buffer grows only as bytes arrive, so
// a frame cannot exhaust memory by declaring a large size.
type Reader struct {
	Limit int // bytes in a frame

	source  io.Reader
	buf     []byte
	start   int // of the first frame not yet returned
	scanner scanner
	broken  error // why no further frame can be found
}

// NewReader returns a reader of frames of at most limit bytes.
func NewReader(source io.Reader, limit int) *Reader {
	return &Reader{Limit: limit, source: source}
}

// Buffered returns the next frame if all of it has arrived, or else nil. The frame
// is valid until the next Fill. An error is permanent.
func (r *Reader) Buffered() ([]byte, error) {
	size := 0
	if r.broken == nil {
		size, r.broken = r.scanner.scan(r.buf[r.start:], r.Limit)
	}
	if size == 0 {
		return nil, r.broken
	}
	r.start += size
	return r.buf[r.start-size : r.start : r.start], nil
}

// Partial returns the bytes that have arrived after the last frame returned.
func (r *Reader) Partial() []byte { return r.buf[r.start:] }

// Fill waits for more bytes, once Buffered has returned nil. The end of the stream
// within a frame is io.ErrUnexpectedEOF. It may be called again after a timeout.
func (r *Reader) Fill() error {
	rest := r.buf[r.start:]
	switch full := len(r.buf) == cap(r.buf); {
	case len(rest) == 0 && cap(r.buf) > keptBuffer:
		r.move(readBuffer)
	case full && (cap(r.buf) < readBuffer || len(rest) > cap(r.buf)/2):
		r.move(max(idleBuffer, min(2*cap(r.buf), r.Limit+readBuffer)))
	case r.start > 0:
		r.buf, r.start = r.buf[:copy(r.buf, rest)], 0
	}
	err := r.read()
	if errors.Is(err, io.EOF) && len(r.Partial()) > 0 {
		return io.ErrUnexpectedEOF
	}
	return err
}

// move puts the unread bytes in a new buffer, and leaves the old one as it is.
func (r *Reader) move(capacity int) {
	r.buf, r.start = append(make([]byte, 0, capacity), r.Partial()...), 0
}

func (r *Reader) read() error {
	n, err := r.source.Read(r.buf[len(r.buf):cap(r.buf)])
	r.buf = r.buf[:len(r.buf)+n]
	if n > 0 {
		return nil
	}
	return err
}

// Next waits for a frame, which is valid until the next call.
func (r *Reader) Next() ([]byte, error) {
	for {
		if frame, err := r.Buffered(); frame != nil || err != nil {
			return frame, err
		}
		if err := r.Fill(); err != nil {
			return nil, err
		}
	}
}

// Search looks through the frames that Buffered has yet to return, and reports
// whether one matches. It consumes none, and leaves the last one returned valid.
// It gives up at any error, or when it has read a buffer's worth ahead.
func (r *Reader) Search(match func(frame []byte) bool) bool {
	var ahead scanner
	for offset := 0; ; {
		unseen := r.Partial()[offset:]
		size, err := ahead.scan(unseen, r.Limit)
		switch {
		case size > 0 && match(unseen[:size]):
			return true
		case size > 0:
			offset += size
			continue
		case err != nil || len(r.Partial()) >= keptBuffer:
			return false
		case len(r.buf) == cap(r.buf):
			r.move(len(r.Partial()) + readBuffer)
		}
		if r.read() != nil {
			return false
		}
	}
}
