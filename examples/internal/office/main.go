// Command office writes the capture that the network-monitoring examples read:
// six minutes of a simulated office, with a few attacks among its ordinary work.
package main

//go:generate go run . ../../office.pcap.gz

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"
)

const (
	mailServer = "10.0.0.25"
	webServer  = "10.0.0.80"
	snapLength = 128
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: office FILE")
	}
	o := &office{random: rand.New(rand.NewPCG(2026, 1)), nextPort: 40000}
	o.work()
	o.attacks()
	if err := o.save(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func at(minutes, seconds int) time.Duration {
	return time.Duration(60*minutes+seconds) * time.Second
}

func (o *office) work() {
	sites := [][2]string{
		{"10.1.0.11", "198.51.100.10"}, {"10.1.0.12", "198.51.100.10"}, {"10.2.0.21", "203.0.113.7"},
		{"10.2.0.22", "203.0.113.7"}, {"2001:db8:3::31", "2001:db8:ffff::1"},
	}
	for n := range 18 {
		start, site, port := at(0, 20*n), sites[o.random.IntN(len(sites))], 443
		if n%3 == 0 {
			port = 80
		}
		o.add(start, "10.1.0.11", "198.51.100.99", &layers.UDP{SrcPort: 5300, DstPort: 9000}, make([]byte, 30))
		o.dial(start+time.Second, site[0], site[1], port).open().exchange("", 300, 8+o.random.IntN(30)).close()
	}
	for minute := range 6 {
		o.dial(at(minute, 7), "198.51.100.25", mailServer, 25).open().exchange("", 1200, 1).close()
	}
	o.dial(at(1, 44), "10.2.0.21", "203.0.113.21", 21).open().exchange("", 20, 1).close()

	// A session that outlasts every window, and then another between the same ports, which is reset.
	shell := o.dial(at(0, 12), "10.2.0.22", "203.0.113.22", 22).open()
	for range 4 {
		shell.now += time.Minute
		shell.exchange("", 48, 1)
	}
	shell.close()
	shell.now += 3 * time.Second
	shell.open().exchange("", 48, 1).send(client, layers.TCP{RST: true}, nil)

	// File sharing, on its usual port and disguised as the web.
	o.dial(at(2, 30), "10.1.0.12", "203.0.113.68", 6881).open().exchange("\x13BitTorrent protocol", 68, 20).close()
	o.dial(at(3, 30), "10.1.0.12", "203.0.113.69", 80).open().exchange("\x13BitTorrent protocol", 68, 60).close()
}

func (o *office) attacks() {
	// A scan that leaves the open ports half open.
	for port := 1; port <= 100; port++ {
		probe := o.dial(at(0, 30)+time.Duration(port)*50*time.Millisecond, "192.0.2.66", webServer, port)
		probe.send(client, layers.TCP{SYN: true}, nil)
		isOpen := port == 22 || port == 80
		probe.send(server, layers.TCP{SYN: isOpen, RST: !isOpen, ACK: true}, nil)
	}
	// A flood of SYNs from forged addresses, which the server has no room to answer.
	for n := range 150 {
		o.dial(at(3, 2)+time.Duration(n)*30*time.Millisecond, fmt.Sprint("192.0.2.", 100+n), webServer, 443).send(client, layers.TCP{SYN: true}, nil)
	}
	// A burst of mail.
	burst := o.dial(at(4, 20), "192.0.2.25", mailServer, 25).open()
	for range 120 {
		burst.exchange("", 1400, 0)
	}
	burst.close()
}

type office struct {
	random   *rand.Rand
	nextPort int
	packets  []packet
	err      error
}

type packet struct {
	at   time.Duration
	data []byte
}

type transport interface {
	gopacket.SerializableLayer
	SetNetworkLayerForChecksum(gopacket.NetworkLayer) error
}

func (o *office) add(at time.Duration, from, to string, header transport, payload []byte) {
	protocol := layers.IPProtocolTCP
	if header.LayerType() == layers.LayerTypeUDP {
		protocol = layers.IPProtocolUDP
	}
	source, destination := net.ParseIP(from), net.ParseIP(to)
	var ip interface {
		gopacket.SerializableLayer
		gopacket.NetworkLayer
	} = &layers.IPv4{Version: 4, TTL: 64, Protocol: protocol, SrcIP: source, DstIP: destination}
	if source.To4() == nil {
		ip = &layers.IPv6{Version: 6, HopLimit: 64, NextHeader: protocol, SrcIP: source, DstIP: destination}
	}
	buffer, options := gopacket.NewSerializeBuffer(), gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}
	o.err = errors.Join(o.err, header.SetNetworkLayerForChecksum(ip),
		gopacket.SerializeLayers(buffer, options, ip, header, gopacket.Payload(payload)))
	o.packets = append(o.packets, packet{at, buffer.Bytes()})
}

func (o *office) save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	packed := gzip.NewWriter(file)
	capture := pcapgo.NewWriter(packed)
	err = errors.Join(o.err, capture.WriteFileHeader(snapLength, layers.LinkTypeRaw))
	slices.SortStableFunc(o.packets, func(a, b packet) int { return cmp.Compare(a.at, b.at) })
	start := time.Date(2026, time.January, 5, 10, 0, 0, 0, time.UTC)
	for _, p := range o.packets {
		kept := p.data[:min(len(p.data), snapLength)]
		info := gopacket.CaptureInfo{Timestamp: start.Add(p.at), CaptureLength: len(kept), Length: len(p.data)}
		err = errors.Join(err, capture.WritePacket(info, kept))
	}
	return errors.Join(err, packed.Close(), file.Close())
}

// The ends of a connection.
const (
	client = iota
	server
)

type connection struct {
	office  *office
	now     time.Duration
	delay   time.Duration // between one packet and the next
	address [2]string
	port    [2]layers.TCPPort
	seq     [2]uint32
}

func (o *office) dial(at time.Duration, from, to string, port int) *connection {
	o.nextPort++
	return &connection{
		office: o, now: at, delay: time.Duration(5+o.random.IntN(40)) * time.Millisecond,
		address: [2]string{from, to},
		port:    [2]layers.TCPPort{layers.TCPPort(o.nextPort), layers.TCPPort(port)},
		seq:     [2]uint32{o.random.Uint32(), o.random.Uint32()},
	}
}

func (c *connection) send(from int, header layers.TCP, payload []byte) {
	to := 1 - from
	header.SrcPort, header.DstPort, header.Seq, header.Window = c.port[from], c.port[to], c.seq[from], 65535
	if header.ACK {
		header.Ack = c.seq[to]
	}
	c.office.add(c.now, c.address[from], c.address[to], &header, payload)
	c.now += c.delay
	c.seq[from] += uint32(len(payload))
	if header.SYN || header.FIN {
		c.seq[from]++
	}
}

func (c *connection) open() *connection {
	c.send(client, layers.TCP{SYN: true}, nil)
	c.send(server, layers.TCP{SYN: true, ACK: true}, nil)
	c.send(client, layers.TCP{ACK: true}, nil)
	return c
}

// exchange sends a request that starts with some text, and full segments in reply.
func (c *connection) exchange(text string, requestBytes, replies int) *connection {
	request := make([]byte, requestBytes)
	copy(request, text)
	c.send(client, layers.TCP{ACK: true, PSH: true}, request)
	for range replies {
		c.send(server, layers.TCP{ACK: true}, make([]byte, 1400))
		c.send(client, layers.TCP{ACK: true}, nil)
	}
	return c
}

func (c *connection) close() {
	c.send(client, layers.TCP{FIN: true, ACK: true}, nil)
	c.send(server, layers.TCP{FIN: true, ACK: true}, nil)
	c.send(client, layers.TCP{ACK: true}, nil)
}
