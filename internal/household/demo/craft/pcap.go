package craft

import (
	"encoding/binary"

	"github.com/hwcache/hwcache/tuple"
)

var le = binary.LittleEndian

// PcapHeader returns the start of a pcap file with times in microseconds.
func PcapHeader(link, snapLength int) []byte {
	header := append(le.AppendUint32(nil, 0xa1b2c3d4), 2, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0)
	return le.AppendUint32(le.AppendUint32(header, uint32(snapLength)), uint32(link))
}

// AppendRecord appends a packet record to a pcap file. Length is the frame's size before capture truncated it.
func AppendRecord(file []byte, t tuple.Time, captured []byte, length int) []byte {
	file = le.AppendUint32(le.AppendUint32(file, uint32(t/1e9)), uint32(t%1e9/1e3))
	return append(le.AppendUint32(le.AppendUint32(file, uint32(len(captured))), uint32(length)), captured...)
}
