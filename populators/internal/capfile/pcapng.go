package capfile

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/hwcache/hwcache/tuple"
)

// Block types.
const (
	blockInterface = 1
	blockObsolete  = 2
	blockSimple    = 3
	blockEnhanced  = 6
)

// Options of an interface.
const (
	optionEnd        = 0
	optionResolution = 9
	optionOffset     = 14
)

const (
	byteOrderMagic = 0x1a2b3c4d
	framingBytes   = 12 // a block's type, and its length before and after the body
)

type ngInterface struct {
	link       int
	snapLength uint32
	resolution byte  // a tick is 10^-n seconds, or 2^-n if the top bit is set
	offset     int64 // seconds to add
}

func (r *Reader) nextBlock(p *Packet) error {
	for {
		head, err := r.peek(framingBytes)
		if err != nil {
			return err
		}
		switch kind, size := r.uint32(head), r.uint32(head[4:]); kind {
		case blockEnhanced, blockObsolete:
			return r.readPacket(p, kind, size)
		case blockSimple:
			return r.readSimplePacket(p, size)
		case magicSection:
			err = r.readSection()
		case blockInterface:
			err = r.readInterface(size)
		default:
			if size < framingBytes {
				return r.damaged("a block of %d bytes", size)
			}
			err = r.skip(padded(size))
		}
		if err != nil {
			return err
		}
	}
}

// padded rounds a length up to whole words, which some writers leave to the reader.
func padded(size uint32) int64 { return (int64(size) + 3) &^ 3 }

// body returns the inside of the next block, which must have at least the given length.
func (r *Reader) body(size uint32, least int) ([]byte, error) {
	if size > maxRecordBytes {
		return nil, r.damaged("a block of %d bytes, and the limit is %d", size, maxRecordBytes)
	}
	if int(size) < framingBytes+least {
		return nil, r.damaged("a block of %d bytes, and its type needs %d", size, framingBytes+least)
	}
	block, err := r.peek(int(padded(size)))
	if err != nil {
		return nil, err
	}
	end := len(block) - 4
	if closing := r.uint32(block[end:]); padded(closing) != padded(size) {
		return nil, r.damaged("a block starts with the length %d and ends with %d", size, closing)
	}
	return block[8:end], nil
}

func (r *Reader) readSection() error {
	head, err := r.peek(framingBytes)
	if err != nil {
		return err
	}
	r.swapped = binary.BigEndian.Uint32(head[8:]) == byteOrderMagic
	if r.uint32(head[8:]) != byteOrderMagic {
		return r.damaged("a pcapng section has no byte order mark")
	}
	body, err := r.body(r.uint32(head[4:]), 16)
	if err != nil {
		return err
	}
	if major := r.uint16(body[4:]); major != 1 {
		return r.damaged("pcapng version %d is not known", major)
	}
	r.links = r.links[:0]
	r.start += framingBytes + len(body)
	return nil
}

func (r *Reader) readInterface(size uint32) error {
	body, err := r.body(size, 8)
	if err != nil {
		return err
	}
	if len(r.links) == maxInterfaces {
		return r.damaged("a section has more than %d interfaces", maxInterfaces)
	}
	link := ngInterface{link: int(r.uint16(body)), snapLength: r.uint32(body[4:]), resolution: 6}
	for options := body[8:]; len(options) >= 4; {
		code, length := r.uint16(options), r.uint16(options[2:])
		value := options[4:]
		if code == optionEnd || int(length) > len(value) {
			break
		}
		switch {
		case code == optionResolution && length == 1:
			link.resolution = value[0]
		case code == optionOffset && length == 8 && r.swapped:
			link.offset = int64(binary.BigEndian.Uint64(value))
		case code == optionOffset && length == 8:
			link.offset = int64(binary.LittleEndian.Uint64(value))
		}
		options = value[padded(uint32(length)):]
	}
	r.links = append(r.links, link)
	r.SeveralInterfaces = r.SeveralInterfaces || len(r.links) > 1 || isCooked(link.link)
	r.start += framingBytes + len(body)
	return nil
}

func (r *Reader) readPacket(p *Packet, kind, size uint32) error {
	body, err := r.body(size, 20)
	if err != nil {
		return err
	}
	id, captured := r.uint32(body), r.uint32(body[12:])
	if kind == blockObsolete {
		id = uint32(r.uint16(body))
	}
	if id >= uint32(len(r.links)) {
		return r.damaged("a packet is from interface %d, and the section describes %d", id, len(r.links))
	}
	if captured > uint32(len(body)-20) {
		return r.damaged("a packet of %d bytes is in a block of %d", captured, size)
	}
	r.Interface = id
	link := &r.links[id]
	p.Time = link.time(uint64(r.uint32(body[4:]))<<32 | uint64(r.uint32(body[8:])))
	p.LinkType, p.Data = link.link, body[20:20+captured:20+captured]
	p.Length = wireLength(r.uint32(body[16:]), p.Data)
	r.start += framingBytes + len(body)
	return nil
}

// readSimplePacket reads the kind of block that has neither a time nor a captured length.
func (r *Reader) readSimplePacket(p *Packet, size uint32) error {
	body, err := r.body(size, 4)
	if err != nil {
		return err
	}
	if len(r.links) == 0 {
		return r.damaged("a packet comes before any interface")
	}
	length := r.uint32(body)
	captured := min(length, uint32(len(body)-4))
	if snap := r.links[0].snapLength; snap != 0 {
		captured = min(captured, snap)
	}
	r.Interface = 0
	data := body[4 : 4+captured : 4+captured]
	*p = Packet{LinkType: r.links[0].link, Data: data, Length: wireLength(length, data)}
	r.start += framingBytes + len(body)
	return nil
}

// time converts a count of ticks, and returns 0 if the result is impossible.
func (link *ngInterface) time(ticks uint64) tuple.Time {
	var overflow, nanos uint64
	switch n := link.resolution & 0x7f; {
	case link.resolution == 6:
		overflow, nanos = bits.Mul64(ticks, 1000)
	case link.resolution&0x80 != 0:
		high, low := bits.Mul64(ticks, 1e9)
		if n < 64 {
			overflow, nanos = high>>n, high<<(64-n)|low>>n
		} else {
			nanos = high >> (n - 64)
		}
	case n <= 9:
		overflow, nanos = bits.Mul64(ticks, uint64(math.Pow10(int(9-n))))
	case n <= 9+19:
		nanos = ticks / uint64(math.Pow10(int(n-9)))
	}
	if overflow != 0 || link.offset > maxSeconds {
		return 0
	}
	seconds := int64(nanos/1e9) + link.offset
	if seconds < 0 || seconds > maxSeconds {
		return 0
	}
	return tuple.Time(uint64(seconds)*1e9 + nanos%1e9)
}
