package craft

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// A Workload is a capture to measure replay with.
type Workload struct {
	File           []byte // pcap, cut to 128 bytes
	Packets, Bytes int64  // as Flows counts them
}

// NewWorkload spreads packets at random over some flows, and evenly over a minute.
//
// A tenth of the flows are IPv6, and a fifth UDP. Each TCP flow opens with a SYN and
// a TLS hello or an HTTP request. The rest is random bytes, in packets of any size.
func NewWorkload(packets, flows int) Workload {
	file := bytes.NewBuffer(make([]byte, 0, (packets+1)*(16+workloadSnapLength)))
	buffered := bufio.NewWriter(file)
	w := WriteWorkload(buffered, packets, flows)
	_ = buffered.Flush() // writing to a bytes.Buffer cannot fail
	w.File = file.Bytes()
	return w
}

const workloadSnapLength = 128

// WriteWorkload is [NewWorkload] for a capture that is not kept in memory. The caller flushes out, which keeps any error.
func WriteWorkload(out *bufio.Writer, packets, flows int) (w Workload) {
	const snapLength = workloadSnapLength
	type flow struct {
		Ends
		sent int
		seq  uint32
	}
	table := make([]flow, flows)
	for i := range table {
		high, low := byte(i>>8), byte(i)
		local, remote := netip.AddrFrom4([4]byte{192, 168, 1, low}), netip.AddrFrom4([4]byte{198, 18, high, low})
		if i%10 == 1 {
			local = netip.AddrFrom16([16]byte{0x20, 1, 0x0d, 0xb8, 15: low})
			remote = netip.AddrFrom16([16]byte{0x20, 1, 0x0d, 0xb8, 0xff, 14: high, low})
		}
		table[i].Ends = Ends{SrcMAC: MAC{2, 5: low}, DstMAC: MAC{2, 1}, Src: netip.AddrPortFrom(local, uint16(20000+i)), Dst: netip.AddrPortFrom(remote, 443)}
	}

	source := rand.NewChaCha8([32]byte{})
	random, noise := rand.New(source), make([]byte, snapLength)
	start := tuple.TimeOf(time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC))
	_, _ = out.Write(PcapHeader(LinkEthernet, snapLength))
	for n := range packets {
		i := random.IntN(flows)
		f, size := &table[i], random.IntN(1440)
		_, _ = source.Read(noise) // it cannot fail
		s := Segment{Seq: f.seq, Flags: ACK, Payload: noise[:min(size, snapLength)], Omitted: max(size-snapLength, 0)}
		var frame []byte
		if i%5 == 0 {
			frame = f.UDP(s.Payload, s.Omitted)
		} else {
			switch f.sent {
			case 0:
				s = Segment{Flags: SYN}
				f.seq++
			case 1:
				s.Payload, s.Omitted = opening(i), 0
			}
			frame = f.TCP(s)
		}
		f.sent, f.seq = f.sent+1, f.seq+uint32(len(s.Payload)+s.Omitted)

		length := len(frame) + s.Omitted
		at := start.Add(time.Minute / time.Duration(packets) * time.Duration(n))
		_, _ = out.Write(AppendRecord(out.AvailableBuffer(), at, frame[:min(len(frame), snapLength)], length))
		w.Packets, w.Bytes = w.Packets+1, w.Bytes+int64(length-14)
	}
	return w
}

func opening(flow int) []byte {
	host := fmt.Sprintf("h%d.example.org", flow)
	if flow%4 == 0 {
		return HTTPRequest(host, "/")
	}
	return HandshakeRecord(ClientHello(host, [32]byte{}, 400))
}
