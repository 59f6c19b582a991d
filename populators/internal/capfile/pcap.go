package capfile

import "github.com/hwcache/hwcache/tuple"

// pcapFormat is what the header of a pcap file says of its records.
type pcapFormat struct {
	link        int
	headerBytes int
	tick        uint64 // nanoseconds in a unit of a time's fraction
}

func (r *Reader) readPcapHeader() error {
	header, err := r.peek(24)
	if err != nil {
		return err
	}
	// The upper half of the link type describes frame checksums.
	r.pcap = pcapFormat{link: int(r.uint32(header[20:]) & 0xffff), headerBytes: 16, tick: 1000}
	r.SeveralInterfaces = isCooked(r.pcap.link)
	switch r.uint32(header) {
	case magicNano:
		r.pcap.tick = 1
	case magicModified:
		r.pcap.headerBytes = 24
	}
	r.start += len(header)
	return nil
}

// Next reads a packet, whose Data is valid until the next call. The error is
// [io.EOF] at a clean end, and a [*CutError] if the file ends too soon.
func (r *Reader) Next(p *Packet) (err error) {
	if r.ng {
		return r.nextBlock(p)
	}
	// Nearly every record is in the buffer already, and a call to peek would cost a tenth of the time.
	record := r.buffer[r.start:r.end]
	if len(record) < 16 {
		if record, err = r.peek(16); err != nil {
			return err
		}
	}
	captured := r.uint32(record[8:])
	if captured > maxRecordBytes {
		return r.damaged("a packet of %d bytes, and the limit is %d", captured, maxRecordBytes)
	}
	size := r.pcap.headerBytes + int(captured)
	if len(record) < size {
		if record, err = r.peek(size); err != nil {
			return err
		}
	}
	r.start += size

	p.LinkType, p.Data = r.pcap.link, record[r.pcap.headerBytes:size:size]
	p.Length = wireLength(r.uint32(record[12:]), p.Data)
	p.Time = 0
	if fraction := uint64(r.uint32(record[4:])) * r.pcap.tick; fraction <= 1e9 {
		p.Time = tuple.Time(uint64(r.uint32(record))*1e9 + fraction)
	}
	return nil
}
