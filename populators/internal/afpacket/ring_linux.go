package afpacket

import (
	"encoding/binary"
	"errors"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

// A Prober looks up interfaces in the network namespace where it was made.
type Prober struct{ fd int }

// NewProber fails with [os.ErrPermission] if the process may not capture.
func NewProber() (*Prober, error) {
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	return &Prober{fd}, nil
}

// Close releases the prober.
func (p *Prober) Close() error { return unix.Close(p.fd) }

// An Interface is the state of a network interface. It is zero if there is none.
type Interface struct {
	Index    int
	Hardware uint16 // an ARPHRD constant
	Up       bool
}

// Find looks up an interface by its name.
func (p *Prober) Find(name string) (Interface, error) {
	var answers [3]*unix.Ifreq
	for i, question := range []uint{unix.SIOCGIFINDEX, unix.SIOCGIFHWADDR, unix.SIOCGIFFLAGS} {
		var err error
		if answers[i], err = unix.NewIfreq(name); err != nil {
			return Interface{}, errors.New("the name of an interface has at most 15 bytes")
		}
		if err := unix.IoctlIfreq(p.fd, question, answers[i]); errors.Is(err, unix.ENODEV) {
			return Interface{}, nil
		} else if err != nil {
			return Interface{}, os.NewSyscallError("ioctl", err)
		}
	}
	return Interface{Index: int(answers[0].Uint32()), Hardware: answers[1].Uint16(), Up: answers[2].Uint16()&unix.IFF_UP != 0}, nil
}

// A Ring holds the packets that one interface receives and sends. It carries on
// when the interface goes down and up, but not once it has been deleted: see [Ring.Attached].
type Ring struct {
	LinkType int

	fd     int
	memory []byte
	block  int    // the block being read, or awaited
	held   bool   // whether the kernel has handed that block over
	left   uint32 // the packets in it that are still to be read
	offset uint32 // of the next of them
}

// A Packet is valid until the next call of [Ring.Peek].
type Packet struct {
	Time   uint64 // nanoseconds since 1970
	Data   []byte
	Length int // before it was cut short
}

// ErrGone is the error of [Open] when the interface has been deleted since it was found.
var ErrGone error = unix.ENODEV

// Open starts to capture on an interface. It does not make it promiscuous.
func Open(device Interface) (*Ring, error) {
	r, kind := new(Ring), unix.SOCK_RAW
	switch device.Hardware {
	case unix.ARPHRD_ETHER, unix.ARPHRD_LOOPBACK:
		r.LinkType = decode.LinkEthernet
	case unix.ARPHRD_IEEE80211_RADIOTAP:
		r.LinkType = decode.LinkRadioTap
	default: // PPP, tunnels and modems: have the kernel take off whatever header there is
		r.LinkType, kind = decode.LinkRaw, unix.SOCK_DGRAM
	}
	// With protocol 0 nothing arrives before the socket is bound to its interface.
	var err error
	if r.fd, err = unix.Socket(unix.AF_PACKET, kind|unix.SOCK_CLOEXEC, 0); err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	if err := r.start(device); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Ring) start(device Interface) error {
	var incomingOnly []bpf.Instruction
	if device.Hardware == unix.ARPHRD_LOOPBACK { // where each packet goes out and then comes in
		incomingOnly = []bpf.Instruction{
			bpf.LoadExtension{Num: bpf.ExtType},
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.PACKET_OUTGOING, SkipFalse: 1},
			bpf.RetConstant{Val: 0},
		}
	}
	program, err := bpf.Assemble(append(incomingOnly, filter(r.LinkType)...))
	if err != nil {
		return err
	}
	err = errors.Join(
		unix.SetsockoptSockFprog(r.fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER,
			&unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}),
		unix.SetsockoptInt(r.fd, unix.SOL_PACKET, unix.PACKET_VERSION, unix.TPACKET_V3),
		unix.SetsockoptTpacketReq3(r.fd, unix.SOL_PACKET, unix.PACKET_RX_RING, &unix.TpacketReq3{
			Block_size: blockSize, Block_nr: blockCount, Frame_size: blockSize, Frame_nr: blockCount,
			Retire_blk_tov: uint32(Latency.Milliseconds()),
		}))
	if err != nil {
		return os.NewSyscallError("setsockopt", err)
	}
	if r.memory, err = unix.Mmap(r.fd, 0, blockSize*blockCount, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
		return os.NewSyscallError("mmap", err)
	}
	everyProtocol := binary.NativeEndian.Uint16([]byte{0, unix.ETH_P_ALL})
	return os.NewSyscallError("bind", unix.Bind(r.fd, &unix.SockaddrLinklayer{Protocol: everyProtocol, Ifindex: device.Index}))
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
	frame := r.memory[r.block*blockSize:][:blockSize][r.offset:]
	header := (*unix.Tpacket3Hdr)(unsafe.Pointer(&frame[0]))
	return Packet{
		Time:   uint64(header.Sec)*uint64(time.Second) + uint64(header.Nsec),
		Data:   frame[header.Mac:][:header.Snaplen:header.Snaplen],
		Length: int(header.Len),
	}, true
}

// Skip moves past the packet that Peek returned.
func (r *Ring) Skip() {
	r.offset += (*unix.Tpacket3Hdr)(unsafe.Pointer(&r.memory[r.block*blockSize+int(r.offset)])).Next_offset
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
	return (*unix.TpacketHdrV1)(unsafe.Pointer(&r.memory[r.block*blockSize+int(unsafe.Offsetof(unix.TpacketBlockDesc{}.Hdr))]))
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
