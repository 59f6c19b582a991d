package afpacket

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"unsafe"

	"github.com/cilium/ebpf"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

// An Accumulator sums flows in the kernel, for any number of rings. One goroutine at a time may use it.
//
// It has two maps of sums. The program adds to one while the reader empties the other, so
// no count is ever changed by both.
type Accumulator struct {
	sums     [2]*ebpf.Map
	active   int       // which of those the program adds to
	current  *ebpf.Map // holds the active one, for the program
	followed *ebpf.Map // a hash of a TCP stream -> the sequence number up to which it is copied
	programs map[variant]*ebpf.Program

	keys   []sumKey // room for a harvest
	counts []sumCounts
}

// A sumKey is laid out as the program writes it. Addresses and ports are in the network's byte order.
type sumKey struct {
	Src, Dst       [16]byte // an IPv4 address is in the first four bytes
	Link           uint32
	Sport, Dport   [2]byte
	PacketType     uint8
	Version, Proto uint8
	TTL            uint8
	To, From       decode.MAC
}

type sumCounts struct{ Packets, Bytes int64 }

// A Sum is what one interface carried of one flow since the last harvest, as the wire had it.
type Sum struct {
	decode.Key
	Link           int // the index of the interface
	Outgoing       bool
	From, To       decode.MAC
	TTL            uint8
	Packets, Bytes int64
}

// NewAccumulator fails where the kernel refuses. It needs Linux 5.7 or later, and CAP_BPF.
func NewAccumulator() (*Accumulator, error) {
	a := &Accumulator{programs: map[variant]*ebpf.Program{}}
	if err := a.start(); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Accumulator) start() (err error) {
	sums := &ebpf.MapSpec{
		Name: "hwcache_sums", Type: ebpf.Hash, MaxEntries: MaxSums,
		KeySize: uint32(unsafe.Sizeof(sumKey{})), ValueSize: uint32(unsafe.Sizeof(sumCounts{})),
	}
	for place, spec := range map[**ebpf.Map]*ebpf.MapSpec{
		&a.sums[0]:  sums,
		&a.sums[1]:  sums,
		&a.current:  {Name: "hwcache_current", Type: ebpf.ArrayOfMaps, KeySize: 4, ValueSize: 4, MaxEntries: 1, InnerMap: sums},
		&a.followed: {Name: "hwcache_follow", Type: ebpf.Array, KeySize: 4, ValueSize: 4, MaxEntries: 1 << followedBits},
	} {
		if *place, err = ebpf.NewMap(spec); err != nil {
			return err
		}
	}
	if _, err := a.program(variant{ethernet: true, names: true}); err != nil {
		return err
	}
	_, err = a.Harvest(nil) // which gives the program its first map
	return err
}

// program returns a variant of the program, which it loads at its first use.
func (a *Accumulator) program(v variant) (*ebpf.Program, error) {
	if a.programs[v] == nil {
		program, err := ebpf.NewProgram(&ebpf.ProgramSpec{
			Name: "hwcache", Type: ebpf.SocketFilter, Instructions: v.assemble(a.current.FD(), a.followed.FD()),
		})
		if err != nil {
			return nil, err
		}
		a.programs[v] = program
	}
	return a.programs[v], nil
}

// Harvest appends the sums since the last call, and starts new ones.
func (a *Accumulator) Harvest(sums []Sum) ([]Sum, error) {
	full := a.sums[a.active]
	a.active = 1 - a.active
	// The kernel returns from this only when no run of the program still has the old map.
	if err := a.current.Put(uint32(0), a.sums[a.active]); err != nil {
		return sums, fmt.Errorf("switch the kernel's map of flows: %w", err)
	}
	if a.keys == nil {
		const batch = 256
		a.keys, a.counts = make([]sumKey, batch), make([]sumCounts, batch)
	}
	for cursor := new(ebpf.MapBatchCursor); ; {
		n, err := full.BatchLookupAndDelete(cursor, a.keys, a.counts, nil)
		for i := range n {
			sums = append(sums, a.keys[i].sum(a.counts[i]))
		}
		if errors.Is(err, ebpf.ErrKeyNotExist) {
			return sums, nil
		} else if err != nil {
			return sums, fmt.Errorf("read the kernel's map of flows: %w", err)
		}
	}
}

func (k *sumKey) sum(counts sumCounts) Sum {
	end := func(address [16]byte, port [2]byte) netip.AddrPort {
		ip := netip.AddrFrom16(address)
		if k.Version == 4 {
			ip = netip.AddrFrom4([4]byte(address[:]))
		}
		return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(port[:]))
	}
	return Sum{
		Key:  decode.KeyOf(k.Proto, end(k.Src, k.Sport), end(k.Dst, k.Dport)),
		Link: int(k.Link), Outgoing: k.PacketType == outgoing, From: k.From, To: k.To, TTL: k.TTL,
		Packets: counts.Packets, Bytes: counts.Bytes,
	}
}

// Close releases the accumulator. The kernel frees it when its rings are closed too.
func (a *Accumulator) Close() {
	for _, program := range a.programs {
		program.Close()
	}
	for _, m := range []*ebpf.Map{a.sums[0], a.sums[1], a.current, a.followed} {
		m.Close() // harmless on one that was never made
	}
}
