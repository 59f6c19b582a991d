package afpacket

import (
	"encoding/binary"
	"slices"

	"golang.org/x/net/bpf"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

// filter returns the classic BPF program that tells the kernel how much of a packet to copy, where there is no accumulator.
//
// Most bytes on a home line come from port 443. They are encrypted, and only
// the other direction names a server, so their headers are enough. A load past
// the end would drop the packet, hence the test of its length.
func filter(link int) []bpf.Instruction {
	const tcp, udp, https, fragmentBits, quicHandshake = 6, 17, 443, 0x3fff, 0x80
	type program = []bpf.Instruction
	whole, headers := bpf.RetConstant{Val: wholePacket}, bpf.RetConstant{Val: headersOnly}
	var loadVersion program
	var ip, is4, is6 uint32
	switch link {
	case decode.LinkEthernet:
		ip, is4, is6 = 14, 0x0800, 0x86dd
		loadVersion = program{bpf.LoadAbsolute{Off: 12, Size: 2}}
	case decode.LinkRaw:
		ip, is4, is6 = 0, 4, 6
		loadVersion = program{bpf.LoadAbsolute{Off: 0, Size: 1}, bpf.ALUOpConstant{Op: bpf.ALUOpShiftRight, Val: 4}}
	default:
		return program{whole}
	}
	// This part expects the protocol in A and the length of the IP header in X.
	fromHTTPS := program{
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: tcp, SkipTrue: 5},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: udp, SkipTrue: 1}, whole,
		bpf.LoadIndirect{Off: ip + 8, Size: 1},
		bpf.JumpIf{Cond: bpf.JumpBitsNotSet, Val: quicHandshake, SkipTrue: 1}, whole,
		bpf.LoadIndirect{Off: ip, Size: 2},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: https, SkipTrue: 1}, whole,
		headers,
	}
	ipv4 := append(program{
		bpf.LoadAbsolute{Off: ip + 6, Size: 2},
		bpf.JumpIf{Cond: bpf.JumpBitsNotSet, Val: fragmentBits, SkipTrue: 1}, whole,
		bpf.LoadMemShift{Off: ip},
		bpf.LoadAbsolute{Off: ip + 9, Size: 1},
	}, fromHTTPS...)
	ipv6 := append(program{
		bpf.LoadConstant{Dst: bpf.RegX, Val: 40},
		bpf.LoadAbsolute{Off: ip + 6, Size: 1},
	}, fromHTTPS...)
	return slices.Concat(
		program{bpf.LoadExtension{Num: bpf.ExtLen}, bpf.JumpIf{Cond: bpf.JumpGreaterThan, Val: headersOnly, SkipTrue: 1}, whole},
		loadVersion,
		program{bpf.JumpIf{Cond: bpf.JumpEqual, Val: is4, SkipFalse: uint8(len(ipv4))}}, ipv4,
		program{bpf.JumpIf{Cond: bpf.JumpEqual, Val: is6, SkipTrue: 1}, whole}, ipv6)
}

// outgoing is the packet type of a frame that this machine sends.
const outgoing = 4

// incomingOnly goes before a filter on loopback, where each packet goes out and then comes in.
func incomingOnly() []bpf.Instruction {
	return []bpf.Instruction{
		bpf.LoadExtension{Num: bpf.ExtType},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: outgoing, SkipFalse: 1},
		bpf.RetConstant{Val: 0},
	}
}

// notBridged goes before a filter on a bridge's port. It keeps the frames that only cross
// the bridge out of the ring, by the last four bytes of the router's MACs.
func notBridged(router []decode.MAC) []bpf.Instruction {
	const destination, source, groupBit, mostMACs = 0, 6, 1, 64
	if len(router) == 0 || len(router) > mostMACs {
		return nil
	}
	program := []bpf.Instruction{bpf.LoadAbsolute{Off: destination, Size: 1}, bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: groupBit}}
	for _, offset := range []uint32{destination, source} {
		program = append(program, bpf.LoadAbsolute{Off: offset + 2, Size: 4})
		for _, mac := range router {
			program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: binary.BigEndian.Uint32(mac[2:])})
		}
	}
	for i, instruction := range program {
		if jump, ok := instruction.(bpf.JumpIf); ok {
			jump.SkipTrue = uint8(len(program) - i) // past the drop at the end
			program[i] = jump
		}
	}
	return append(program, bpf.RetConstant{Val: 0})
}
