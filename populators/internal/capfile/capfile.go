// Package capfile reads pcap and pcapng files, plain or gzipped, from any stream.
//
// It stands in for gopacket's pcapgo, which cuts link types to 8 bits and copies
// every packet. A [Reader] hands out packets in place, from the memory that they were read into.
package capfile

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/tuple"
)

// A Packet is one record of a file.
type Packet struct {
	Time     tuple.Time // 0 if the record has none, or an impossible one
	LinkType int
	Data     []byte
	Length   int
}

// A CutError says that a file ends in the middle of a record.
type CutError struct {
	Offset int64 // where that record starts, after decompression
}

func (e *CutError) Error() string {
	return fmt.Sprintf("the capture is cut off in the record that starts at byte %d", e.Offset)
}

const (
	magicMicro    = 0xa1b2c3d4
	magicNano     = 0xa1b23c4d
	magicModified = 0xa1b2cd34 // a patched tcpdump with longer record headers, still found on routers
	magicSection  = 0x0a0d0d0a
	magicGzip     = "\x1f\x8b"
)

// A Reader yields the packets of one file.
type Reader struct {
	// Interface is the number that the file gives to the interface of the last packet.
	Interface uint32

	// SeveralInterfaces says that the file, as far as it has been read, may have packets from more than one.
	SeveralInterfaces bool

	window
	swapped bool // big-endian
	ng      bool
	pcap    pcapFormat
	links   []ngInterface // of the current pcapng section
}

// isCooked reports whether a link type is one that Linux gives to a capture on all interfaces.
func isCooked(link int) bool { return link == decode.LinkCooked || link == decode.LinkCooked2 }

func isPcap(magic uint32) bool {
	return magic == magicMicro || magic == magicNano || magic == magicModified
}

// Open reads the header of a file.
func Open(source io.Reader) (*Reader, error) {
	r := &Reader{}
	r.open(source)
	head, err := r.peek(4)
	if err == nil && bytes.HasPrefix(head, []byte(magicGzip)) {
		read := bytes.NewReader(r.buffer[r.start:r.end])
		if source, err = gzip.NewReader(io.MultiReader(read, source)); err != nil {
			return nil, fmt.Errorf("reading the gzip header: %w", err)
		}
		r.open(source)
		head, err = r.peek(4)
	}
	if err == nil {
		switch magic := binary.LittleEndian.Uint32(head); {
		case magic == magicSection:
			r.ng = true
			err = r.readSection()
		case isPcap(magic) || isPcap(bits.ReverseBytes32(magic)):
			r.swapped = !isPcap(magic)
			err = r.readPcapHeader()
		default:
			err = fmt.Errorf("not a pcap or pcapng capture, plain or gzipped: it starts with %q", head)
		}
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the capture is empty: it has no header")
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) uint16(b []byte) uint16 {
	if r.swapped {
		return binary.BigEndian.Uint16(b)
	}
	return binary.LittleEndian.Uint16(b)
}

func (r *Reader) uint32(b []byte) uint32 {
	n := binary.LittleEndian.Uint32(b)
	if r.swapped {
		return bits.ReverseBytes32(n)
	}
	return n
}

// wireLength returns the length that a frame had, given what its record claims.
func wireLength(claimed uint32, data []byte) int {
	if claimed > maxRecordBytes {
		return len(data)
	}
	return max(int(claimed), len(data))
}

func (r *Reader) damaged(format string, args ...any) error {
	return fmt.Errorf("the capture is damaged at byte %d: %s", r.offset(), fmt.Sprintf(format, args...))
}
