package connections

import (
	"encoding/binary"
	"errors"
	"iter"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// The table is read every second, so its entries are decoded in place, and so are reports, which
// have the same form. ti-mo/conntrack would make over 2 kB of garbage for each; tests hold the two equal.

// Message and attribute types of linux/netfilter/nfnetlink_conntrack.h.
const (
	getConnections = unix.NFNL_SUBSYS_CTNETLINK<<8 | 1

	attrOriginal, attrReply, attrStatus         = 1, 2, 3
	attrOriginalCounts, attrReplyCounts, attrID = 9, 10, 12
	attrIP, attrProto                           = 1, 2 // within attrOriginal and attrReply
	attrSourceIPv4, attrSourceIPv6              = 1, 3 // within attrIP
	attrProtoNumber, attrSourcePort             = 1, 2 // within attrProto
	attrPackets, attrBytes                      = 1, 2 // within the counts

	statusDying = 1 << 9

	netfilterHeaderSize = 4
)

var errDamaged = errors.New("the kernel sent a damaged message")

// dump passes the attributes of each entry in the table to visit.
func dump(socket int, buffer []byte, visit func(attributes []byte)) error {
	request := make([]byte, unix.NLMSG_HDRLEN+netfilterHeaderSize) // family 0 asks for IPv4 and IPv6
	binary.NativeEndian.PutUint32(request, uint32(len(request)))
	binary.NativeEndian.PutUint16(request[4:], getConnections)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	if _, err := unix.Write(socket, request); err != nil {
		return os.NewSyscallError("write", err)
	}
	for {
		n, err := unix.Read(socket, buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return os.NewSyscallError("read", err)
		}
		if done, err := readMessages(buffer[:n], visit); done || err != nil {
			return err
		}
	}
}

func readMessages(b []byte, visit func(attributes []byte)) (done bool, err error) {
	for len(b) >= unix.NLMSG_HDRLEN {
		length, kind := binary.NativeEndian.Uint32(b), binary.NativeEndian.Uint16(b[4:])
		if length < unix.NLMSG_HDRLEN+netfilterHeaderSize || length > uint32(len(b)) {
			return false, errDamaged
		}
		body := b[unix.NLMSG_HDRLEN:length]
		if kind == unix.NLMSG_DONE || kind == unix.NLMSG_ERROR {
			if status := int32(binary.NativeEndian.Uint32(body)); status < 0 {
				return true, unix.Errno(-status)
			}
			return true, nil
		}
		visit(body[netfilterHeaderSize:])
		b = b[min(aligned(int(length)), len(b)):]
	}
	return false, nil
}

func aligned(length int) int { return (length + 3) &^ 3 }

// attributes yields the type and value of each netlink attribute in b.
func attributes(b []byte) iter.Seq2[uint16, []byte] {
	return func(yield func(uint16, []byte) bool) {
		for len(b) >= unix.NLA_HDRLEN {
			length, kind := int(binary.NativeEndian.Uint16(b)), binary.NativeEndian.Uint16(b[2:])
			if length < unix.NLA_HDRLEN || length > len(b) || !yield(kind&^unix.NLA_F_NESTED, b[unix.NLA_HDRLEN:length]) {
				return
			}
			b = b[min(aligned(length), len(b)):]
		}
	}
}

// child returns the value of one attribute in b, or nil.
func child(b []byte, wanted uint16) []byte {
	for kind, value := range attributes(b) {
		if kind == wanted {
			return value
		}
	}
	return nil
}

func number(value []byte) uint64 {
	var padded [8]byte
	copy(padded[max(0, 8-len(value)):], value)
	return binary.BigEndian.Uint64(padded[:])
}

// decodeEntry takes each end's address from the packets that it sends, which are recorded before any translation.
func decodeEntry(entry []byte) (r reading, dying bool) {
	for kind, value := range attributes(entry) {
		switch kind {
		case attrOriginal:
			r.Proto, r.Src = decodeSender(value)
		case attrReply:
			_, r.Dst = decodeSender(value)
		case attrOriginalCounts, attrReplyCounts:
			r.hasCounters = true
			r.totals[kind-attrOriginalCounts] = Counts{int64(number(child(value, attrPackets))), int64(number(child(value, attrBytes)))}
		case attrID:
			r.id = uint32(number(value))
		case attrStatus:
			dying = number(value)&statusDying != 0
		}
	}
	return r, dying
}

func decodeSender(tuple []byte) (proto uint8, sender netip.AddrPort) {
	ip, transport := child(tuple, attrIP), child(tuple, attrProto)
	address, ok := netip.AddrFromSlice(child(ip, attrSourceIPv4))
	if !ok {
		address, _ = netip.AddrFromSlice(child(ip, attrSourceIPv6))
	}
	return uint8(number(child(transport, attrProtoNumber))), netip.AddrPortFrom(address, uint16(number(child(transport, attrSourcePort))))
}
