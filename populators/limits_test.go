package populators_test

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/populators"
)

// heldPiece is a payload that costs 8 KiB while it waits for what comes before it.
var heldPiece = make([]byte, 8<<10-64)

// client returns the ends of a flow from the nth of many hosts.
func client(n int) craft.Ends {
	ends := toWeb
	ends.Src = netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 1, byte(n >> 8), byte(n)}), 40000)
	binary.BigEndian.PutUint16(ends.SrcMAC[3:], uint16(n))
	return ends
}

// fromEach sends frames from each of n hosts.
func (r *rig) fromEach(n int, frames func(craft.Ends) [][]byte) *rig {
	for i := range n {
		r.send(frames(client(i))...)
	}
	return r
}

func (r *rig) after(seconds int) *rig {
	r.must(r.traffic.Tick(noon.Add(time.Duration(seconds) * time.Second)))
	return r
}

func (r *rig) wrote(table string) bool { return r.tables[table] != nil }
func (r *rig) gaveUp() bool            { return r.traffic.Stats().Unfinished > 0 }

func emptyDatagram(e craft.Ends) [][]byte { return [][]byte{e.UDP(nil, 0)} }
func halfARequest(e craft.Ends) [][]byte  { return segments(e, "GET / HTTP/1.1\r\n")[1:] }

// behindAHole returns a SYN and a segment for each part, but none for the byte between them.
func behindAHole(e craft.Ends, parts ...string) [][]byte {
	return slices.Delete(segments(e, append([]string{"G"}, parts...)...), 1, 2)
}

// lastFragment returns a fragment of a datagram whose start never comes.
func lastFragment(size int) func(craft.Ends) [][]byte {
	return func(e craft.Ends) [][]byte { return e.Fragments(e.UDP(make([]byte, 2*size-8), 0), 1, size)[1:] }
}

// quicPieces returns an Initial packet with pieces of a hello whose start never comes.
func quicPieces(count, size int) func(craft.Ends) [][]byte {
	var frames [][]byte
	for i := range count {
		frames = append(frames, cryptoFrame(make([]byte, 1+count*size), 1+i*size, 1+(i+1)*size))
	}
	c := quicOne
	packet := c.initial(c.firstID, frames...)
	return func(e craft.Ends) [][]byte { return [][]byte{e.UDP(packet, 0)} }
}

// Each case reports whether it saw what docs/reference/limits.md says happens beyond the limit.
func TestLimitsOnBothSides(t *testing.T) {
	for _, c := range []struct {
		name   string
		limit  int
		wanted string
		beyond func(r *rig, n int) bool
	}{
		{"flows in a second", 32_768, "", func(r *rig, n int) bool { return r.fromEach(n, emptyDatagram).wrote("Flows") }},
		{"other rows in a second", 8192, "Packets", func(r *rig, n int) bool { return r.fromEach(n, emptyDatagram).wrote("Packets") }},
		{"2 MiB of rows in a second, by 16 KiB", 128, "", func(r *rig, n int) bool {
			return r.fromEach(n, func(e craft.Ends) [][]byte { return segments(e, get("/"+strings.Repeat("a", 16<<10-50))) }).wrote("Urls")
		}},
		{"Wi-Fi transmitters in a second", 8192, "", func(r *rig, n int) bool {
			r.link = craft.LinkRadioTap
			return r.fromEach(n, func(e craft.Ends) [][]byte {
				return [][]byte{craft.RadioTap(-50, craft.WiFi(e.SrcMAC, gatewayMAC, false), false)}
			}).wrote("Links")
		}},

		{"TCP directions", 16_384, "", func(r *rig, n int) bool { return r.fromEach(n, halfARequest).gaveUp() }},
		{"8 MiB in TCP directions, by 8 KiB", 1024, "", func(r *rig, n int) bool {
			return r.fromEach(n, func(e craft.Ends) [][]byte { return behindAHole(e, string(heldPiece)) }).gaveUp()
		}},
		{"seconds of an idle TCP direction", 300, "", func(r *rig, n int) bool { return r.fromEach(1, halfARequest).after(n).gaveUp() }},
		{"256 KiB behind a lost segment, by 8 KiB", 32, "", func(r *rig, n int) bool {
			return r.send(behindAHole(toWeb, slices.Repeat([]string{string(heldPiece)}, n)...)...).gaveUp()
		}},
		{"seconds behind a lost segment", 10, "", func(r *rig, n int) bool { return r.send(behindAHole(toWeb, "ET")...).after(n).gaveUp() }},

		{"QUIC handshakes", 2048, "", func(r *rig, n int) bool { return r.fromEach(n, quicPieces(1, 10)).gaveUp() }},
		{"4 MiB in QUIC handshakes, by 8 KiB", 512, "", func(r *rig, n int) bool { return r.fromEach(n, quicPieces(1, len(heldPiece))).gaveUp() }},
		{"seconds of an idle QUIC handshake", 300, "", func(r *rig, n int) bool { return r.fromEach(1, quicPieces(1, 10)).after(n).gaveUp() }},
		{"pieces of a QUIC hello", 256, "", func(r *rig, n int) bool { return r.fromEach(1, quicPieces(n, 1)).gaveUp() }},

		{"fragmented datagrams", 1024, "", func(r *rig, n int) bool { return r.fromEach(n, lastFragment(8)).gaveUp() }},
		{"2 MiB of fragments, by 8 KiB", 256, "", func(r *rig, n int) bool { return r.fromEach(n, lastFragment(len(heldPiece))).gaveUp() }},
		{"seconds of an idle fragment", 30, "", func(r *rig, n int) bool { return r.fromEach(1, lastFragment(8)).after(n).gaveUp() }},

		{"bytes of a TLS hello", 64 << 10, "", func(r *rig, n int) bool {
			message := craft.ClientHello("a.example", [32]byte{1}, 0)
			message = append(message, make([]byte, 4+n-len(message))...)
			binary.BigEndian.PutUint32(message, 1<<24|uint32(n))
			var records []string
			for part := range slices.Chunk(message, 1<<14) {
				records = append(records, string(craft.HandshakeRecord(part)))
			}
			return !r.send(segments(toWeb, records...)...).flush().wrote("Urls")
		}},
		{"bytes of a request line up to the end of its URI", 32 << 10, "", func(r *rig, n int) bool {
			uri := "/" + strings.Repeat("a", n-len("GET /"))
			return r.send(segments(toWeb, get(uri))...).flush().rows("Urls", "uri")[0] != uri
		}},
		{"bytes of a host", 1024, "", func(r *rig, n int) bool {
			host := strings.Repeat("h", n)
			r.send(segments(toWeb, string(craft.HTTPRequest(host, "/")))...).send(segments(toWeb6, hello(host))...)
			return !slices.Contains(r.flush().rows("Urls", "host"), host)
		}},
		{"bytes of a packet's head", 64, "Packets", func(r *rig, n int) bool {
			payload := strings.Repeat("a", n)
			head := r.send(toWeb.UDP([]byte(payload), 0)).flush().rows("Packets", "head")[0]
			return head == payload[:n-1]
		}},

		{"DHCP clients", 4096, "", func(r *rig, n int) bool {
			ask := between("0.0.0.0:68", "255.255.255.255:67")
			r.fromEach(n, func(e craft.Ends) [][]byte {
				return [][]byte{ask.UDP(craft.DHCP(craft.Request, e.SrcMAC, netip.Addr{}, "name"), 0)}
			})
			r.send(ask.Reverse().UDP(craft.DHCP(craft.Ack, client(0).SrcMAC, toWeb.Src.Addr(), ""), 0))
			return r.flush().rows("Leases", "hostname")[0] == ""
		}},
		{"addresses for Neighbours", 8192, "Neighbours", func(r *rig, n int) bool {
			return len(r.fromEach(n, emptyDatagram).at(time.Second).fromEach(1, emptyDatagram).flush().rows("Neighbours", "ipaddr")) > n
		}},
		{"flows for FlowStarts", 32_768, "FlowStarts", func(r *rig, n int) bool { return r.fromEach(n, emptyDatagram).after(1).wrote("FlowStarts") }},
		{"seconds of a flow idle for FlowStarts", 30, "FlowStarts", func(r *rig, n int) bool {
			r.fromEach(1, emptyDatagram).after(n).at(time.Duration(n)*time.Second).fromEach(1, emptyDatagram)
			return len(r.flush().rows("FlowStarts", "npkts")) == 2
		}},

		{"bytes of a packet in a file", 16 << 20, "", func(r *rig, n int) bool {
			_, err := replayFiles(r.tb, r.tape, populators.Options{}, craft.AppendRecord(captureAt(toWeb, 0), noon, make([]byte, n), n))
			return err != nil && strings.Contains(err.Error(), "a packet of 16777217 bytes, and the limit is 16777216")
		}},
		{"seconds that a packet lies beyond its neighbours", 60, "", func(r *rig, n int) bool {
			return sure(replayFiles(r.tb, r.tape, populators.Options{}, captureAt(toWeb, 0, int64(n), 0))).Untimed > 0
		}},
		{"seconds that a tick lies before the clock", 10, "", func(r *rig, n int) bool { return r.after(0).after(-n).watermark < noon }},
	} {
		t.Run(c.name, func(t *testing.T) {
			at, past := c.beyond(newRig(t, c.wanted), c.limit), c.beyond(newRig(t, c.wanted), c.limit+1)
			if at || !past {
				t.Errorf("%d is beyond the limit: %v; one more is: %v", c.limit, at, past)
			}
		})
	}
}
