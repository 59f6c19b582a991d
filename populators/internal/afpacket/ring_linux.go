package afpacket

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/populators/internal/decode"
)

// CheckPermission fails with [os.ErrPermission] if the process may not capture.
func CheckPermission() error {
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	return unix.Close(fd)
}

// A Ring holds the packets that one interface receives and sends. It carries on
// when the interface goes down and up, but not once it has been deleted: see [Ring.Attached].
type Ring struct {
	LinkType int

	fd          int
	loopback    bool
	accumulator *Accumulator // nil if every packet is copied
	segmentSize bool         // the kernel puts the size of its segments before each packet
	memory      []byte
	blockSize   int
	block       int    // the block being read, or awaited
	held        bool   // whether the kernel has handed that block over
	left        uint32 // the packets in it that are still to be read
	offset      uint32 // of the next of them
}

// A Packet is valid until the next call of [Ring.Peek].
type Packet struct {
	Time     uint64 // nanoseconds since 1970
	Data     []byte
	Length   int // before it was cut short
	Outgoing bool

	// SegmentSize is the payload of each of the packets that were merged into this one.
	// It is 0 if it was not merged, and [UnknownSize] if the kernel does not say.
	SegmentSize int
}

// UnknownSize is a [Packet.SegmentSize].
const UnknownSize = -1

// A Selection says which packets the reader of a ring has a use for.
type Selection struct {
	Router  []decode.MAC // if not empty, frames between two other hosts are of no use
	Names   bool         // those that may hold the name of a site
	Headers bool         // the headers of every packet, and the start of its payload
}

// ErrGone is the error of [Open] when the interface has been deleted since it was found.
var ErrGone error = unix.ENODEV

// Open starts to capture on an interface, which it does not make promiscuous. The accumulator may be nil.
func Open(link links.Link, accumulator *Accumulator, selection Selection) (*Ring, error) {
	r := &Ring{LinkType: decode.LinkRaw, loopback: link.Hardware == unix.ARPHRD_LOOPBACK, accumulator: accumulator}
	kind := unix.SOCK_RAW
	switch link.Hardware {
	case unix.ARPHRD_ETHER, unix.ARPHRD_LOOPBACK:
		r.LinkType = decode.LinkEthernet
	case unix.ARPHRD_IEEE80211_RADIOTAP:
		r.LinkType, r.accumulator = decode.LinkRadioTap, nil
	case unix.ARPHRD_NONE, unix.ARPHRD_RAWIP: // WireGuard, tun and modems, which have no link header
	default: // PPP and tunnels: have the kernel take off whatever header there is
		kind = unix.SOCK_DGRAM
	}
	r.segmentSize, r.blockSize = kind == unix.SOCK_RAW && describesMergedUDP(), fullBlockSize
	if r.accumulator != nil {
		r.blockSize = smallBlockSize
	}
	// With protocol 0 nothing arrives before the socket is bound to its interface.
	var err error
	if r.fd, err = unix.Socket(unix.AF_PACKET, kind|unix.SOCK_CLOEXEC, 0); err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	if err = r.Select(selection); err == nil {
		err = r.start(link.Index)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// describesMergedUDP reports whether this is Linux 6.2 or later. An earlier one that
// is asked for the size of segments drops merged UDP, for which it has no description.
func describesMergedUDP() bool {
	var system unix.Utsname
	var major, minor int
	if unix.Uname(&system) == nil {
		_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	}
	return major > 6 || major == 6 && minor >= 2
}

// Select replaces the ring's filter, between one packet and the next.
func (r *Ring) Select(selection Selection) error {
	if r.accumulator != nil {
		program, err := r.accumulator.program(variant{r.LinkType == decode.LinkEthernet, r.loopback, selection.Names, selection.Headers})
		if err != nil {
			return err
		}
		return os.NewSyscallError("setsockopt", unix.SetsockoptInt(r.fd, unix.SOL_SOCKET, unix.SO_ATTACH_BPF, program.FD()))
	}
	first := notBridged(selection.Router)
	if r.loopback {
		first = incomingOnly()
	}
	return r.attach(append(first, filter(r.LinkType)...))
}

// Stop keeps further packets from the ring and from the accumulator. Those in the ring can still be read.
func (r *Ring) Stop() error { return r.attach([]bpf.Instruction{bpf.RetConstant{Val: 0}}) }

func (r *Ring) attach(filter []bpf.Instruction) error {
	program, err := bpf.Assemble(filter)
	if err != nil {
		return err
	}
	return os.NewSyscallError("setsockopt", unix.SetsockoptSockFprog(r.fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER,
		&unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}))
}

func (r *Ring) start(index int) (err error) {
	if r.segmentSize {
		err = unix.SetsockoptInt(r.fd, unix.SOL_PACKET, unix.PACKET_VNET_HDR, 1)
	}
	err = errors.Join(err,
		unix.SetsockoptInt(r.fd, unix.SOL_PACKET, unix.PACKET_VERSION, unix.TPACKET_V3),
		unix.SetsockoptTpacketReq3(r.fd, unix.SOL_PACKET, unix.PACKET_RX_RING, &unix.TpacketReq3{
			Block_size: uint32(r.blockSize), Block_nr: blockCount, Frame_size: uint32(r.blockSize), Frame_nr: blockCount,
			Retire_blk_tov: uint32(Latency.Milliseconds()),
		}))
	if err != nil {
		return os.NewSyscallError("setsockopt", err)
	}
	if r.memory, err = unix.Mmap(r.fd, 0, r.blockSize*blockCount, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
		return os.NewSyscallError("mmap", err)
	}
	everyProtocol := binary.NativeEndian.Uint16([]byte{0, unix.ETH_P_ALL})
	return os.NewSyscallError("bind", unix.Bind(r.fd, &unix.SockaddrLinklayer{Protocol: everyProtocol, Ifindex: index}))
}

// Close releases the ring and its packets.
func (r *Ring) Close() {
	if r.memory != nil {
		_ = unix.Munmap(r.memory) // fails only for memory that is not mapped
	}
	unix.Close(r.fd)
}

// Peek returns the oldest packet that has not been skipped, if there is one. It does not wait.
func (r *Ring) Peek() (Packet, bool) {
	if r.left == 0 && !r.nextBlock() {
		return Packet{}, false
	}
	frame := r.memory[r.block*r.blockSize:][:r.blockSize][r.offset:]
	header := (*unix.Tpacket3Hdr)(unsafe.Pointer(&frame[0]))
	address := (*unix.RawSockaddrLinklayer)(unsafe.Pointer(&frame[unix.SizeofTpacket3Hdr]))
	segmentSize := UnknownSize
	if r.segmentSize {
		const sizeFromEnd = 6 // in struct virtio_net_hdr, which ends where the packet starts
		segmentSize = int(binary.NativeEndian.Uint16(frame[header.Mac-sizeFromEnd:]))
	}
	return Packet{
		Time:        uint64(header.Sec)*uint64(time.Second) + uint64(header.Nsec),
		Data:        frame[header.Mac:][:header.Snaplen:header.Snaplen],
		Length:      int(header.Len),
		Outgoing:    address.Pkttype == outgoing,
		SegmentSize: segmentSize,
	}, true
}

// Skip moves past the packet that Peek returned.
func (r *Ring) Skip() {
	r.offset += (*unix.Tpacket3Hdr)(unsafe.Pointer(&r.memory[r.block*r.blockSize+int(r.offset)])).Next_offset
	r.left--
}

// nextBlock gives the current block back, and takes the next that has packets. The kernel
// writes a block's status last, so loading and storing that atomically orders all the rest.
func (r *Ring) nextBlock() bool {
	for r.left == 0 {
		if r.held {
			atomic.StoreUint32(&r.header().Block_status, unix.TP_STATUS_KERNEL)
			r.block, r.held = (r.block+1)%blockCount, false
		}
		header := r.header()
		if atomic.LoadUint32(&header.Block_status)&unix.TP_STATUS_USER == 0 {
			return false
		}
		r.held, r.left, r.offset = true, header.Num_pkts, header.Offset_to_first_pkt
	}
	return true
}

func (r *Ring) header() *unix.TpacketHdrV1 {
	return (*unix.TpacketHdrV1)(unsafe.Pointer(&r.memory[r.block*r.blockSize+int(unsafe.Offsetof(unix.TpacketBlockDesc{}.Hdr))]))
}

// Attached reports whether the ring still has its interface. One that is deleted, or moved to
// another network namespace, leaves the ring for good, though it may come back under the same index.
func (r *Ring) Attached() bool {
	name, _ := unix.Getsockname(r.fd)
	address, ok := name.(*unix.SockaddrLinklayer)
	return ok && address.Ifindex > 0
}

// Drops returns how many packets found the ring full since the last call.
func (r *Ring) Drops() (int64, error) {
	stats, err := unix.GetsockoptTpacketStatsV3(r.fd, unix.SOL_PACKET, unix.PACKET_STATISTICS)
	if err != nil {
		return 0, os.NewSyscallError("getsockopt", err)
	}
	return int64(stats.Drops), nil
}

// Wait returns when one of the rings may have packets, or after the timeout.
func Wait(rings []*Ring, timeout time.Duration) error {
	fds := make([]unix.PollFd, len(rings))
	for i, r := range rings {
		fds[i] = unix.PollFd{Fd: int32(r.fd), Events: unix.POLLIN}
	}
	if _, err := unix.Poll(fds, int(timeout.Milliseconds())); err != nil && !errors.Is(err, unix.EINTR) {
		return os.NewSyscallError("poll", err)
	}
	for _, fd := range fds {
		if fd.Revents&unix.POLLERR != 0 {
			// The interface went down. Reading the error clears it, or poll would never wait again.
			if _, err := unix.GetsockoptInt(int(fd.Fd), unix.SOL_SOCKET, unix.SO_ERROR); err != nil {
				return os.NewSyscallError("getsockopt", err)
			}
		}
	}
	return nil
}
