package decode

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
)

// Bits of a RadioTap presence word, and of its flags field.
const (
	fieldFlags   = 1
	fieldSignal  = 5
	nextStandard = 1 << 29
	nextVendor   = 1 << 30
	moreWords    = 1 << 31

	flagChecksum    = 0x10
	flagPadded      = 0x20
	flagBadChecksum = 0x40
)

// radioFields gives the alignment and size of each RadioTap field, by its bit.
var radioFields = [...]struct{ align, size uint8 }{
	{8, 8}, {1, 1}, {1, 1}, {2, 4}, {2, 2}, {1, 1}, {1, 1}, {2, 2}, {2, 2}, {2, 2}, {1, 1}, {1, 1}, {1, 1}, {1, 1},
	{2, 2}, {2, 2}, {1, 1}, {1, 1}, {4, 8}, {1, 3}, {4, 8}, {2, 12}, {8, 12}, {2, 12}, {2, 12}, {2, 6}, {1, 1}, {2, 4},
}

// 802.11 frame types, and the flags that follow the type.
const (
	typeManagement = 0
	typeControl    = 1
	typeData       = 2

	bothDirections = 0x03
	flagRetry      = 0x08
	flagProtected  = 0x40
	flagOrder      = 0x80
)

func (d *Decoder) radioTap(data []byte) Kind {
	if len(data) < 8 || data[0] != 0 {
		return Malformed
	}
	size := int(binary.LittleEndian.Uint16(data[2:]))
	if size < 8 || size > len(data) {
		return Malformed
	}
	radio, frame := &d.frame.Radio, data[size:]
	flags := radio.readFields(data[:size])
	length := len(frame) + d.missing
	switch {
	case length == 0:
		return Other // a sounding, which has no 802.11 frame
	case flags&flagBadChecksum != 0:
		return BadChecksum
	case len(frame) < 10:
		return Malformed
	case flags&flagChecksum != 0:
		if d.missing == 0 && !checksumMatches(frame, flags&flagPadded != 0) {
			return BadChecksum
		}
		length -= 4
		frame = frame[:min(len(frame), length)]
		d.missing = length - len(frame)
	}
	radio.Length = int32(length)
	if len(frame) >= 10 && frame[0]&3 == 0 {
		radio.Transmitter, radio.HasTransmitter = transmitter(frame)
		radio.Retry = frame[1]&flagRetry != 0
	}
	return d.wifi(frame, flags&flagPadded != 0)
}

// readFields walks a RadioTap header as far as its first signal, the combined one, and returns its flags.
func (r *Radio) readFields(header []byte) (flags byte) {
	at := 8
	for header[at-1]&(moreWords>>24) != 0 && at+4 <= len(header) {
		at += 4
	}
	standard, first := true, true // whose word this is, and whether it starts their numbering
	for words := header[4:at]; len(words) > 0; words = words[4:] {
		word := binary.LittleEndian.Uint32(words)
		for present := word & (nextStandard - 1); standard && present != 0; present &= present - 1 {
			bit := bits.TrailingZeros32(present)
			if !first || bit >= len(radioFields) {
				return flags // a field of unknown size hides the rest
			}
			at = align(at, int(radioFields[bit].align))
			if at >= len(header) {
				return flags
			}
			switch bit {
			case fieldFlags:
				flags |= header[at]
			case fieldSignal:
				r.Signal, r.HasSignal = int8(header[at]), true
				return flags
			}
			at += int(radioFields[bit].size)
		}
		first = word&nextStandard != 0
		standard = first || standard && word&nextVendor == 0
		if word&nextVendor != 0 {
			at = align(at, 2)
			if at+6 > len(header) {
				return flags
			}
			at += 6 + int(binary.LittleEndian.Uint16(header[at+4:]))
		}
	}
	return flags
}

func align(n, to int) int { return (n + to - 1) &^ (to - 1) }

// checksumMatches checks the last four bytes of a frame. Padding that a driver put after the header is not covered.
func checksumMatches(frame []byte, padded bool) bool {
	end := len(frame) - 4
	header, body := frame[:end], []byte(nil)
	if size := headerSize(frame); padded && align(size, 4) <= end {
		header, body = frame[:size], frame[align(size, 4):end]
	}
	return crc32.Update(crc32.ChecksumIEEE(header), crc32.IEEETable, body) == binary.LittleEndian.Uint32(frame[end:])
}

func frameType(frame []byte) byte { return frame[0] >> 2 & 3 }

func hasQoS(frame []byte) bool { return frameType(frame) == typeData && frame[0]&0x80 != 0 }

// addressesEnd returns where the addresses of a data or management frame end.
func addressesEnd(frame []byte) int {
	if frameType(frame) == typeData && frame[1]&bothDirections == bothDirections {
		return 30
	}
	return 24
}

func headerSize(frame []byte) int {
	if frameType(frame) == typeControl {
		if !controlHasTransmitter(frame[0]) {
			return 10
		}
		return 16
	}
	size := addressesEnd(frame)
	if hasQoS(frame) {
		size += 2
	}
	if frame[1]&flagOrder != 0 && (hasQoS(frame) || frameType(frame) == typeManagement) {
		size += 4
	}
	return size
}

func controlHasTransmitter(control byte) bool {
	const clearToSend, acknowledgement = 12, 13
	subtype := control >> 4
	return subtype >= 2 && subtype != clearToSend && subtype != acknowledgement
}

func transmitter(frame []byte) (mac MAC, ok bool) {
	const controlWrapper = 0x74
	control, at := frame[0], 10
	if control == controlWrapper && len(frame) > 10 {
		control, at = frame[10], 16
	}
	if kind := frameType(frame); kind > typeData || kind == typeControl && !controlHasTransmitter(control) || len(frame) < at+6 {
		return mac, false
	}
	return MAC(frame[at:]), true
}

// wifi looks for a datagram in an 802.11 frame.
func (d *Decoder) wifi(frame []byte, padded bool) Kind {
	if len(frame) < 10 || frame[0]&3 != 0 {
		return Malformed
	}
	const noBody = 0x40
	if frameType(frame) != typeData || frame[0]&noBody != 0 || frame[1]&flagProtected != 0 {
		return Other
	}
	size := headerSize(frame)
	if padded {
		size = align(size, 4)
	}
	if len(frame) < size {
		return Malformed
	}
	// The sender is address 2, 3 or 4, as the frame goes to an access point, from one, or between two.
	sender, body := frame[[...]int{10, 10, 16, 24}[frame[1]&bothDirections]:], frame[size:]
	if aggregated := hasQoS(frame) && frame[addressesEnd(frame)]&0x80 != 0; aggregated && len(body) >= 14 {
		sender, body = body[6:], body[14:]
	}
	if laterFragment := frame[22]&0x0f != 0; laterFragment || !isSNAP(body) {
		return Other
	}
	d.frame.Sender = MAC(sender)
	return d.etherType(binary.BigEndian.Uint16(body[snapBytes:]), body[snapBytes+2:])
}
