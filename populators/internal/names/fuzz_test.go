package names

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/populators/internal/decode"
)

// The behaviour of this package is tested with whole frames, in package populators.

type findings []string

func (f *findings) URL(_ decode.Key, host, uri []byte) { *f = append(*f, string(host)+" "+string(uri)) }

func (f *findings) Answer(_ decode.Key, name []byte, address netip.Addr, ttl uint32) {
	*f = append(*f, fmt.Sprint(string(name), address, ttl))
}

var (
	sampleHello       = craft.ClientHello("example.org", [32]byte{1}, 4)
	_, sampleResponse = craft.DNS(1, "example.org", 60, netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("2001:db8::1"))
)

// FuzzStream checks that a stream gives the same in reverse order as in order, and that no memory stays charged.
func FuzzStream(f *testing.F) {
	f.Add(append(craft.HTTPRequest("h", "/"), "PUT / HTTP/1.1\nContent-Length: 1\nTransfer-Encoding: chunked\n\n1\nx\n0\n\n"...), uint8(7), false)
	f.Add(craft.HandshakeRecord(sampleHello), uint8(2), false)
	f.Add(append([]byte{0, byte(len(sampleResponse))}, sampleResponse...), uint8(0), true)
	f.Fuzz(func(t *testing.T, data []byte, size uint8, dns bool) {
		frames := []decode.Frame{{Flags: decode.SYN}}
		for part := range slices.Chunk(data[:min(len(data), 2000)], int(size)+1) {
			frames = append(frames, decode.Frame{Seq: uint32(1 + (len(frames)-1)*(int(size)+1)), Payload: part, PayloadLength: len(part)})
		}
		var found [2]findings
		for i := range found {
			r := NewReader(&found[i])
			for _, frame := range frames {
				if dns {
					frame.Sport = dnsPort
				}
				r.Segment(&frame, 1)
			}
			if r.Close(); r.streamBytes != 0 || slices.Max(r.reading[:]) != 0 || slices.Min(r.reading[:]) != 0 {
				t.Errorf("%d bytes, or some attention, are still charged", r.streamBytes)
			}
			slices.Reverse(frames[1:])
		}
		if !slices.Equal(found[0], found[1]) {
			t.Errorf("in order %q, reversed %q", found[0], found[1])
		}
	})
}

func FuzzDatagram(f *testing.F) {
	f.Add(sampleResponse, uint16(dnsPort))
	f.Add(append([]byte{0xc0, 0, 0, 0, 1, 1, 'x', 0, 0, 30}, make([]byte, 40)...), uint16(1))
	f.Fuzz(func(t *testing.T, payload []byte, port uint16) {
		var whole, half findings
		before := slices.Clone(payload)
		NewReader(&whole).Datagram(&decode.Frame{Key: decode.Key{Sport: port}, Payload: payload}, 1)
		NewReader(&half).Datagram(&decode.Frame{Key: decode.Key{Sport: port}, Payload: payload[:len(payload)/2]}, 1)
		if len(half) > len(whole) || !slices.Equal(half, whole[:len(half)]) || !bytes.Equal(before, payload) {
			t.Errorf("half of %x gives %q, and all of it %q", before, half, whole)
		}
	})
}

// FuzzQUICFrames reaches what lies behind the packets' protection.
func FuzzQUICFrames(f *testing.F) {
	f.Add(slices.Concat([]byte{1, 2, 0, 0, 0, 0, 6, 0, 0x40, byte(len(sampleHello))}, sampleHello))
	f.Fuzz(func(t *testing.T, frames []byte) {
		var h handshake
		h.gather(frames)
		if name, found := serverName(h.message); len(h.message) > len(frames) || found && !bytes.Contains(h.message, name) {
			t.Errorf("%x gave %x and %q", frames, h.message, name)
		}
	})
}

func FuzzOwnName(f *testing.F) {
	sender := netip.MustParseAddr("192.168.1.2")
	_, response := craft.DNS(0, "laptop.local", 120, sender)
	f.Add(response)
	f.Add(slices.Concat([]byte{0, 0, 0x84, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 9, 0, 4}, sender.AsSlice())) // a pointer to itself
	f.Fuzz(func(t *testing.T, message []byte) {
		if name := OwnName(message, sender); len(name) > 63 || !bytes.Contains(message, name) {
			t.Errorf("%x gave %q", message, name)
		}
	})
}
