package afpacket

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/cilium/ebpf/asm"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

// This file is the accumulator's eBPF program. It is assembled at run time, so building needs
// no clang, and the one source serves processors of either byte order. In outline:
//
//	parse the link, IP and TCP or UDP headers into a key; copy any other kind of packet
//	if the packet may hold a lease or a name, copy it
//	work out how many packets of the wire it stands for
//	add those to the key's sums; if the map is full, copy it

// A variant is one form of the program. What does not vary from packet to packet is decided when it is assembled.
type variant struct {
	ethernet bool // or else raw IP
	loopback bool
	names    bool // copy the packets that may hold a site's name
	headers  bool // copy the headers of every packet, and sum none
}

// The registers that keep their values across calls.
const (
	packet  = asm.R6 // the kernel's struct __sk_buff
	offset  = asm.R7 // in the packet, of the next header, and in the end of the payload
	length  = asm.R8 // of the datagram
	payload = asm.R9 // bytes of the datagram after the headers that have been parsed
)

// Offsets in struct __sk_buff.
const skbPacketType, skbInterface, skbSegmentSize = 4, 40, 176

// The stack, as offsets from the frame pointer.
//
// Without CAP_PERFMON, the verifier of Linux 6.1 takes a write to the start of an 8-byte word for a saved
// register, and refuses any later write to a part of that word. So the start of each word is written last.
const (
	key       = -int16(unsafe.Sizeof(sumKey{}))
	header    = key - 40    // the IP header
	transport = header + 20 // the TCP or UDP header
	start     = header - 24 // the first bytes of the payload; between lies the Ethernet header
	counts    = start - 16  // a sumCounts
	mapSlot   = counts - 4  // an index into an array

	keySrc, keyDst       = key + int16(unsafe.Offsetof(sumKey{}.Src)), key + int16(unsafe.Offsetof(sumKey{}.Dst))
	keySport             = key + int16(unsafe.Offsetof(sumKey{}.Sport))
	keyLink, keyMACs     = key + int16(unsafe.Offsetof(sumKey{}.Link)), key + int16(unsafe.Offsetof(sumKey{}.To))
	keyVersion, keyProto = key + int16(unsafe.Offsetof(sumKey{}.Version)), key + int16(unsafe.Offsetof(sumKey{}.Proto))
	keyTTL, keyType      = key + int16(unsafe.Offsetof(sumKey{}.TTL)), key + int16(unsafe.Offsetof(sumKey{}.PacketType))
)

// The labels at which the program ends.
const (
	copyWhole   = "copy whole"
	copyHeaders = "copy headers"
	copyNothing = "copy nothing"
	summing     = "sum"
)

const dnsPort, dhcpServerPort, dhcpClientPort, httpsPort, mdnsPort = 53, 67, 68, 443, 5353

// Each call to read costs as much as all the parsing, so one takes these bytes of IPv4 and of TCP or UDP with the link header.
const ipv4Bytes, transportBytes = 20, 14

type code = asm.Instructions

func (v variant) assemble(currentSums, followed int) code {
	program := slices.Concat(v.parseLink(), parseIP(), parseTCP())
	if v.names {
		program = append(program, chooseTCP(followed)...)
	}
	program = slices.Concat(program, code{asm.Ja.Label(summing)}, parseUDP(), v.chooseUDP())
	if v.headers {
		program = append(program, at(summing, asm.Ja.Label(copyHeaders))...)
	} else {
		program = append(program, sum(currentSums)...)
	}
	if v.loopback || !v.headers { // the verifier refuses code that nothing reaches
		program = append(program, at(copyNothing, asm.Mov.Imm(asm.R0, 0), asm.Return())...)
	}
	return slices.Concat(program,
		at(copyHeaders, asm.Mov.Imm(asm.R0, headersAndHead), asm.Return()),
		at(copyWhole, asm.Mov.Imm(asm.R0, wholePacket), asm.Return()))
}

// parseLink goes on at "ipv4" or "ipv6", with offset at the IP header.
func (v variant) parseLink() code {
	const etherIPv4, etherIPv6, etherVLAN, ethernetBytes, tagBytes = 0x0800, 0x86dd, 0x8100, 14, 4
	// Without CAP_PERFMON, the verifier lets a packet be read only onto a part of the stack that has been written.
	program := slices.Concat(code{asm.Mov.Reg(packet, asm.R1), asm.Mov.Imm(offset, 0)}, zero(start, key-start))
	if v.loopback { // where each packet goes out and then comes in
		program = append(program, asm.LoadMem(asm.R0, packet, skbPacketType, asm.Word), asm.JEq.Imm(asm.R0, outgoing, copyNothing))
	}
	const bothHeaders = ipv4Bytes + transportBytes
	if !v.ethernet {
		return slices.Concat(program, zero(keyType, 16), read(header, bothHeaders), code{
			load(asm.R0, header, asm.Byte), asm.RSh.Imm(asm.R0, 4),
			asm.JEq.Imm(asm.R0, 6, "ipv6"), asm.JNE.Imm(asm.R0, 4, copyWhole),
		})
	}
	const etherType = header - 2
	program = append(program, read(header-ethernetBytes, ethernetBytes+bothHeaders)...)
	for i := int16(10); i >= 0; i -= 2 { // in halves, since the stack must be read at aligned places
		program = append(program, move(keyMACs+i, header-ethernetBytes+i, asm.Half)...)
	}
	return slices.Concat(program, code{
		load(asm.R0, etherType, asm.Half), asm.JNE.Imm(asm.R0, big16(etherVLAN), "ethertype"), asm.Add.Imm(offset, tagBytes),
	}, read(header-ethernetBytes, ethernetBytes+bothHeaders), at("ethertype",
		asm.Add.Imm(offset, ethernetBytes), load(asm.R0, etherType, asm.Half),
		asm.JEq.Imm(asm.R0, big16(etherIPv6), "ipv6"), asm.JNE.Imm(asm.R0, big16(etherIPv4), copyWhole)))
}

// parseIP takes the same datagrams as [decode.Direct]: whole, and with no options or extension
// headers. It goes on at "udp", or else with TCP, and offset is at that header.
func parseIP() code {
	const fragmentBits = 0x3fff
	ipv4 := slices.Concat(code{
		load(asm.R0, header, asm.Byte), asm.JNE.Imm(asm.R0, 0x45, copyWhole),
		load(asm.R0, header+6, asm.Half), asm.JSet.Imm(asm.R0, big16(fragmentBits), copyWhole),
		load(length, header+2, asm.Half), asm.HostTo(asm.BE, length, asm.Half),
		asm.Mov.Reg(payload, length), asm.Sub.Imm(payload, 20), asm.Add.Imm(offset, 20),
		asm.StoreImm(asm.RFP, keyVersion, 4, asm.Byte),
	}, zero(keySrc, 32), move(keySrc, header+12, asm.Word), move(keyDst, header+16, asm.Word),
		move(keyTTL, header+8, asm.Byte), move(keyProto, header+9, asm.Byte), code{asm.Ja.Label("transport")})

	// The destination has yet to be read, and is put where the next header lands in the same place as after IPv4.
	const destinationAt, destination = 24, transport - 16
	ipv6 := slices.Concat(code{
		load(asm.R0, header, asm.Byte), asm.RSh.Imm(asm.R0, 4), asm.JNE.Imm(asm.R0, 6, copyWhole),
		load(payload, header+4, asm.Half), asm.HostTo(asm.BE, payload, asm.Half),
		asm.Mov.Reg(length, payload), asm.Add.Imm(length, 40), asm.Add.Imm(offset, destinationAt),
		asm.StoreImm(asm.RFP, keyVersion, 6, asm.Byte),
	}, move(keySrc, header+8, asm.DWord), move(keySrc+8, header+16, asm.DWord),
		move(keyTTL, header+7, asm.Byte), move(keyProto, header+6, asm.Byte),
		read(destination, 16+transportBytes), code{asm.Add.Imm(offset, 16)})
	for i := int16(12); i >= 0; i -= 4 {
		ipv6 = append(ipv6, move(keyDst+i, destination+i, asm.Word)...)
	}

	return slices.Concat(at("ipv4", ipv4...), at("ipv6", ipv6...),
		at("transport", move(keySport, transport, asm.Word)...),
		code{load(asm.R0, keyProto, asm.Byte), asm.JEq.Imm(asm.R0, decode.UDP, "udp"), asm.JNE.Imm(asm.R0, decode.TCP, copyWhole)})
}

// parseTCP and parseUDP leave offset at the payload. A packet that was merged past 64 KiB has
// no length in its IP header, so like a damaged one it seems too short, and is copied.
func parseTCP() code {
	const fixedBytes = 20
	return code{
		load(asm.R0, transport+12, asm.Byte), asm.RSh.Imm(asm.R0, 4), asm.LSh.Imm(asm.R0, 2), asm.JLT.Imm(asm.R0, fixedBytes, copyWhole),
		asm.Add.Reg(offset, asm.R0), asm.Sub.Reg(payload, asm.R0), asm.JSLT.Imm(payload, 0, copyWhole),
	}
}

func parseUDP() code {
	const headerBytes = 8
	return at("udp", asm.Add.Imm(offset, headerBytes), asm.Sub.Imm(payload, headerBytes), asm.JSLT.Imm(payload, 0, copyWhole))
}

// chooseUDP copies DHCP, mDNS, DNS answers, and QUIC's long headers.
func (v variant) chooseUDP() code {
	program := code{
		load(asm.R0, keySport, asm.Half),
		asm.JEq.Imm(asm.R0, big16(dhcpServerPort), copyWhole), asm.JEq.Imm(asm.R0, big16(dhcpClientPort), copyWhole),
		asm.JEq.Imm(asm.R0, big16(mdnsPort), copyWhole),
	}
	if !v.names {
		return program
	}
	const longHeader, draftPrefix, facebookPrefix = 0x80, 0xff0000, 0xfaceb0
	const firstByte, version = transport + 8, transport + 9
	program = append(program, asm.JEq.Imm(asm.R0, big16(dnsPort), copyWhole),
		load(asm.R0, firstByte, asm.Byte), asm.JLT.Imm(asm.R0, longHeader, summing), asm.Mov.Imm(asm.R0, 0))
	for i := range int16(4) {
		program = append(program, load(asm.R1, version+i, asm.Byte), asm.LSh.Imm(asm.R0, 8), asm.Or.Reg(asm.R0, asm.R1))
	}
	return slices.Concat(program, code{
		asm.JEq.Imm(asm.R0, 1, copyWhole), asm.JEq.Imm(asm.R0, 0x6b3343cf, copyWhole), asm.JEq.Imm(asm.R0, 0x709a50c4, copyWhole),
		asm.RSh.Imm(asm.R0, 8), asm.JEq.Imm(asm.R0, draftPrefix, copyWhole), asm.JEq.Imm(asm.R0, facebookPrefix, copyWhole),
	})
}

// chooseTCP copies DNS answers, and the bytes that follow a client's SYN or the start of a request or a hello.
//
// The rest of a hello comes microseconds after its start, so the program cannot wait to be told that it
// is wanted. It notes the sequence number up to which a stream is copied, in a slot chosen by a hash. Slots
// have no keys, since another stream's numbers fall in that range by a chance of one in 65,536.
func chooseTCP(followed int) code {
	const golden, sequence, flags = -0x61c88647, transport + 4, transport + 13
	slotOf := slices.Concat(code{
		load(asm.R0, keySport, asm.Word),
		load(asm.R1, keySrc, asm.Word), asm.Add.Reg32(asm.R0, asm.R1),
		load(asm.R1, keySrc+12, asm.Word), asm.Add.Reg32(asm.R0, asm.R1),
		asm.Mul.Imm32(asm.R0, golden), asm.RSh.Imm32(asm.R0, 32-followedBits),
		asm.StoreMem(asm.RFP, mapSlot, asm.R0, asm.Word),
	}, lookUp(asm.LoadMapPtr(asm.R1, followed), mapSlot), code{
		asm.JEq.Imm(asm.R0, 0, copyWhole),
		load(asm.R1, sequence, asm.Word), asm.HostTo(asm.BE, asm.R1, asm.Word),
	})
	return slices.Concat(code{
		load(asm.R0, keySport, asm.Half), asm.JEq.Imm(asm.R0, big16(dnsPort), copyWhole),
		asm.JEq.Imm(asm.R0, big16(httpsPort), summing), // most of a home's bytes, and only the other direction has a name
		load(asm.R0, flags, asm.Byte), asm.And.Imm(asm.R0, decode.SYN|decode.ACK), asm.JEq.Imm(asm.R0, decode.SYN, "follow"),
		asm.JEq.Imm(payload, 0, summing),
	}, opensMessage("follow", "followed?"),
		at("follow", slotOf...), code{
			asm.Add.Imm32(asm.R1, followedBytes), asm.StoreMem(asm.R0, 0, asm.R1, asm.Word), asm.Ja.Label(copyWhole),
		},
		at("followed?", slotOf...), code{
			asm.LoadMem(asm.R0, asm.R0, 0, asm.Word), asm.Sub.Reg32(asm.R0, asm.R1), asm.JLE.Imm(asm.R0, followedBytes, copyWhole),
		})
}

// opensMessage goes to yes for every payload that names.Opens accepts, and to no for nearly all others.
func opensMessage(yes, no string) code {
	const examined, handshake, clientHello, shortestMethod = 8, 0x16, 1, 3
	// Only the first byte of a shorter payload is examined.
	program := slices.Concat(code{asm.JGE.Imm(payload, examined, "long")}, read(start, 1), code{
		load(asm.R0, start, asm.Byte), asm.JEq.Imm(asm.R0, handshake, yes),
		asm.Sub.Imm(asm.R0, 'A'), asm.JLE.Imm(asm.R0, 'Z'-'A', yes), asm.Ja.Label(no),
	}, at("long", read(start, examined)...), code{
		load(asm.R0, start, asm.Byte), asm.JNE.Imm(asm.R0, handshake, "method"),
		load(asm.R0, start+1, asm.Byte), asm.JNE.Imm(asm.R0, 3, no),
		load(asm.R0, start+5, asm.Byte), asm.JEq.Imm(asm.R0, clientHello, yes), asm.Ja.Label(no),
	})
	// A method is of capitals, dashes and underscores. The few characters between those pass too.
	var method code
	for i := range int16(examined) {
		method = append(method, load(asm.R0, start+i, asm.Byte))
		if i >= shortestMethod {
			method = append(method, asm.JEq.Imm(asm.R0, ' ', yes))
		}
		lowest := int32('-')
		if i == 0 {
			lowest = 'A'
		}
		method = append(method, asm.Sub.Imm(asm.R0, lowest), asm.JGT.Imm(asm.R0, '_'-lowest, no))
	}
	return slices.Concat(program, at("method", method...), code{asm.Ja.Label(yes)})
}

// sum adds the packet to its flow. Its arithmetic is that of offload.Segments: each segment of a merged packet had its own headers.
func sum(currentSums int) code {
	const noExist, packets, sums = 1, offset, payload // registers that the parser has done with
	add := code{
		asm.StoreXAdd(asm.R0, packets, asm.DWord),
		asm.Add.Imm(asm.R0, int32(unsafe.Offsetof(sumCounts{}.Bytes))), asm.StoreXAdd(asm.R0, length, asm.DWord),
		asm.Ja.Label(copyNothing),
	}
	return slices.Concat(
		at(summing, asm.Mov.Imm(packets, 1),
			asm.LoadMem(asm.R0, packet, skbSegmentSize, asm.Word), asm.JEq.Imm(asm.R0, 0, "key"), asm.JLE.Reg(payload, asm.R0, "key"),
			asm.Mov.Reg(packets, payload), asm.Add.Reg(packets, asm.R0), asm.Sub.Imm(packets, 1), asm.Div.Reg32(packets, asm.R0),
			asm.Sub.Reg(length, payload), asm.Mul.Reg(length, packets), asm.Add.Reg(length, payload)),
		at("key", asm.LoadMem(asm.R0, packet, skbInterface, asm.Word), asm.StoreMem(asm.RFP, keyLink, asm.R0, asm.Word),
			asm.LoadMem(asm.R0, packet, skbPacketType, asm.Word), asm.StoreMem(asm.RFP, keyType, asm.R0, asm.Byte),
			asm.StoreImm(asm.RFP, mapSlot, 0, asm.Word)),
		lookUp(asm.LoadMapPtr(asm.R1, currentSums), mapSlot), code{asm.JEq.Imm(asm.R0, 0, copyHeaders), asm.Mov.Reg(sums, asm.R0)},
		lookUp(asm.Mov.Reg(asm.R1, sums), key), code{asm.JNE.Imm(asm.R0, 0, "add")},

		// Another processor may add the same key at this moment, so it is added empty and looked up again.
		zero(counts, 16), code{asm.Mov.Reg(asm.R1, sums)}, pointTo(asm.R2, key), pointTo(asm.R3, counts),
		code{asm.Mov.Imm(asm.R4, noExist), asm.FnMapUpdateElem.Call()},
		lookUp(asm.Mov.Reg(asm.R1, sums), key), code{asm.JEq.Imm(asm.R0, 0, copyHeaders)},
		at("add", add...))
}

// at gives a label to the first of some instructions.
func at(label string, instructions ...asm.Instruction) code {
	labelled := slices.Clone(instructions)
	labelled[0] = labelled[0].WithSymbol(label)
	return labelled
}

// read puts bytes of the packet, from offset on, on the stack. A packet that is too short is copied.
func read(to int16, bytes int32) code {
	return slices.Concat(code{asm.Mov.Reg(asm.R1, packet), asm.Mov.Reg(asm.R2, offset)}, pointTo(asm.R3, to),
		code{asm.Mov.Imm(asm.R4, bytes), asm.FnSkbLoadBytes.Call(), asm.JNE.Imm(asm.R0, 0, copyWhole)})
}

// lookUp leaves in R0 a pointer to the value of a key on the stack, or 0.
func lookUp(mapIntoR1 asm.Instruction, key int16) code {
	return slices.Concat(code{mapIntoR1}, pointTo(asm.R2, key), code{asm.FnMapLookupElem.Call()})
}

func pointTo(register asm.Register, place int16) code {
	return code{asm.Mov.Reg(register, asm.RFP), asm.Add.Imm(register, int32(place))}
}

func load(register asm.Register, from int16, size asm.Size) asm.Instruction {
	return asm.LoadMem(register, asm.RFP, from, size)
}

func move(to, from int16, size asm.Size) code {
	return code{load(asm.R0, from, size), asm.StoreMem(asm.RFP, to, asm.R0, size)}
}

func zero(from, bytes int16) code {
	program := code{asm.Mov.Imm(asm.R0, 0)}
	for place := from; place < from+bytes; place += 8 {
		program = append(program, asm.StoreMem(asm.RFP, place, asm.R0, asm.DWord))
	}
	return program
}

// big16 returns what the processor loads from two bytes that hold n in the network's order.
func big16(n uint16) int32 {
	return int32(binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, n)))
}
