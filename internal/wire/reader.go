package wire

import (
	"errors"
	"io"
)

// A scanner finds where a frame ends. It resumes where it stopped, so a frame
// that trickles in is scanned once.
type scanner struct {
	offset int64               // of the next token; past the data while a payload is arriving
	owed   int64               // values promised by the open containers, each at least a byte
	depth  int                 // containers that are open
	left   [MaxDepth + 1]int64 // values yet to come in each
}

// scan returns the size of the frame that data starts with, or 0 if more is needed.
func (s *scanner) scan(data []byte, limit int) (int, error) {
	for s.depth > 0 || s.offset == 0 {
		if s.offset >= int64(len(data)) {
			return 0, nil
		}
		t, err := readToken(data[s.offset:])
		if err != nil {
			if errors.Is(err, io.ErrUnexpectedEOF) {
				return 0, nil
			}
			return 0, err
		}
		bytes, values := t.extent()
		if s.depth > 0 {
			s.left[s.depth]--
			s.owed--
		}
		s.offset += bytes
		s.owed += values
		if s.offset+s.owed > int64(limit) {
			return 0, &LimitError{"bytes in a frame", s.offset + s.owed, int64(limit)}
		}
		if values > 0 {
			if s.depth == MaxDepth {
				return 0, &LimitError{"levels of nesting in a frame", MaxDepth + 1, MaxDepth}
			}
			s.depth++
			s.left[s.depth] = values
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

// smallFrameBytes bounds the work that smallFrame may waste.
const smallFrameBytes = 512

// smallFrame is scan for a frame that has all arrived, with only the commonest codes and too
// few containers to nest too deep. For any other it returns 0.
func smallFrame(data []byte) (size int) {
	for owed, containers := 1, 0; owed > 0; owed-- {
		if size >= len(data) {
			return 0
		}
		switch code := data[size]; {
		case fixedSizes[code] != 0:
			size += int(fixedSizes[code])
		case code < fixStr && containers < MaxDepth:
			size, containers, owed = size+1, containers+1, owed+int(code&0x0f)
			if code < fixArray {
				owed += int(code & 0x0f)
			}
		case code == str8 && size+1 < len(data):
			size += 2 + int(data[size+1])
		default:
			return 0
		}
	}
	if size > len(data) {
		return 0
	}
	return size
}

// fixedSizes gives the size of each scalar whose code alone tells it, and else 0.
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

// A Reader cuts a stream into frames. Its buffer grows with the bytes that
// arrive, never with a length that they declare.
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
// is valid until the next Fill. An error means that the stream cannot go on, and stays.
func (r *Reader) Buffered() ([]byte, error) {
	size := 0
	if r.scanner.offset == 0 {
		size = smallFrame(r.buf[r.start:min(len(r.buf), r.start+min(r.Limit, smallFrameBytes))])
	}
	if size == 0 {
		if r.broken == nil {
			size, r.broken = r.scanner.scan(r.buf[r.start:], r.Limit)
		}
		if size == 0 {
			return nil, r.broken
		}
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
