package testnet

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// The names of the interfaces.
const (
	LAN    = "lan0"   // the router's bridge
	WAN    = "wan0"   // the router's link to the server
	Guests = "guest0" // the router's second bridge, if it has one
	Edge   = "eth0"   // the one interface of a client or the server
)

// Options says what kind of network to build.
type Options struct {
	Clients int  // at least one is built
	NAT     bool // masquerade IPv4 on WAN, which also turns on connection tracking and its accounting for both IP versions
}

// A Network is a LAN, a router, and a server that stands for the Internet.
type Network struct {
	Clients []*Host // with addresses that end in .10 and ::10, .11 and ::11, and so on
	Router  *Host   // whose addresses are those on the LAN, ending in 1
	Server  *Host
}

// New builds a network that lasts until the test ends. It needs root.
func New(tb testing.TB, options Options) *Network {
	tb.Helper()
	n := &Network{Router: NewHost(tb), Server: NewHost(tb)}
	n.Router.Sysctl("net.ipv4.ip_forward", "1")
	n.Router.Sysctl("net.ipv6.conf.all.forwarding", "1")
	n.Router.FilterBridged(false)
	n.Router.IP("link add "+LAN+" type bridge mcast_snooping 0",
		fmt.Sprintf("link add %s up type veth peer name %s netns %s", WAN, Edge, n.Server.path()),
		"address add 203.0.113.1/24 dev "+WAN, "address add 2001:db8:2::1/64 nodad dev "+WAN)
	n.Router.configure(LAN, "192.168.77", "2001:db8:1", 1)
	n.Server.configure(Edge, "203.0.113", "2001:db8:2", 2)
	for i := range max(options.Clients, 1) {
		client := NewHost(tb)
		n.Router.IP(fmt.Sprintf("link add port%d up master %s type veth peer name %s netns %s", i, LAN, Edge, client.path()))
		client.configure(Edge, "192.168.77", "2001:db8:1", 10+i)
		n.Clients = append(n.Clients, client)
	}
	if options.NAT {
		n.Router.Run("nft", `table inet nat {
			chain postrouting {
				type nat hook postrouting priority srcnat
				meta nfproto ipv4 oifname `+WAN+` masquerade
			}
		}`)
		n.Router.Sysctl("net.netfilter.nf_conntrack_acct", "1") // now that the tracker is loaded
	}
	// The kernel brings links up in the background.
	for _, client := range n.Clients {
		client.awaitPath(n.Server, n.Server.IPv4)
		client.awaitPath(n.Server, n.Server.IPv6)
	}
	return n
}

// AddGuest gives the router a second bridge, with a client on 192.168.88.0/24 and 2001:db8:8::/64.
func (n *Network) AddGuest() *Host {
	n.Router.tb.Helper()
	guest := NewHost(n.Router.tb)
	n.Router.IP("link add "+Guests+" up address 02:00:00:00:08:01 type bridge mcast_snooping 0",
		fmt.Sprintf("link add guestport up master %s type veth peer name %s netns %s", Guests, Edge, guest.path()),
		"address add 192.168.88.1/24 dev "+Guests, "address add 2001:db8:8::1/64 nodad dev "+Guests)
	guest.configure(Edge, "192.168.88", "2001:db8:8", 80)
	guest.awaitPath(n.Router, netip.MustParseAddr("192.168.88.1"))
	return guest
}

// RouteToServer gives the router its default routes, by which the WAN is known.
func (n *Network) RouteToServer() {
	n.Router.IP("route add default via "+n.Server.IPv4.String(), "route add default via "+n.Server.IPv6.String())
}

// UseRealPacketSizes makes the WAN like a real line: it carries packets of at most 1500 bytes, which
// the router merges as they arrive (GRO). The function that it returns counts what the line has carried since.
func (n *Network) UseRealPacketSizes() (line func() Counters) {
	n.Server.Run("ethtool", "-K", Edge, "tso", "off", "tx-udp-segmentation", "off")
	n.Router.Run("ethtool", "-K", WAN, "gro", "on", "tso", "off", "tx-udp-segmentation", "off")
	before := n.Router.counters(WAN, 0) // a veth that merges counts what it receives without the header
	return func() Counters {
		now := n.Router.counters(WAN, 0)
		return Counters{now.Packets - before.Packets, now.Bytes - before.Bytes}
	}
}

// Plug joins an interface of the host to a new one of a peer, and brings up the first.
func (h *Host) Plug(device string, peer *Host, peerDevice string) {
	h.tb.Helper()
	h.IP(fmt.Sprintf("link add %s up type veth peer name %s netns %s", device, peerDevice, peer.path()))
}

// configure gives the host a number on two subnets, whose router has the number 1.
func (h *Host) configure(device, subnet4, subnet6 string, number int) {
	h.tb.Helper()
	h.IPv4 = netip.MustParseAddr(fmt.Sprintf("%s.%d", subnet4, number))
	h.IPv6 = netip.MustParseAddr(fmt.Sprintf("%s::%d", subnet6, number))
	h.MAC = net.HardwareAddr{2, 0, 0, 0, 0, byte(number)}
	commands := []string{
		fmt.Sprintf("link set %s address %s up", device, h.MAC),
		fmt.Sprintf("address add %s/24 broadcast + dev %s", h.IPv4, device),
		fmt.Sprintf("address add %s/64 nodad dev %s", h.IPv6, device),
	}
	if number != 1 {
		commands = append(commands, "route add default via "+subnet4+".1", "route add default via "+subnet6+"::1")
	}
	h.IP(commands...)
}

// FilterBridged sets whether frames that the host bridges pass through its IP
// firewall too, as they do where Docker runs. A kernel without that feature ignores it.
func (h *Host) FilterBridged(on bool) {
	h.tb.Helper()
	if _, err := os.Stat("/proc/sys/net/bridge"); errors.Is(err, fs.ErrNotExist) {
		return
	}
	value := map[bool]string{false: "0", true: "1"}[on]
	h.Sysctl("net.bridge.bridge-nf-call-iptables", value)
	h.Sysctl("net.bridge.bridge-nf-call-ip6tables", value)
}

// IP runs commands of the ip program, each given without the word "ip".
func (h *Host) IP(commands ...string) {
	h.tb.Helper()
	cmd := h.command(testenv.Program(h.tb, "ip"), "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	h.output(cmd)
}

// Counters is what an interface has received and sent, together. Bytes leave out Ethernet headers.
type Counters struct{ Packets, Bytes int64 }

// Counters reads the kernel's counters of an interface.
func (h *Host) Counters(device string) Counters {
	h.tb.Helper()
	if device == LAN { // a bridge counts what it receives without the header
		return h.counters(device, 0)
	}
	return h.counters(device, ethernetHeader)
}

const ethernetHeader = 14

func (h *Host) counters(device string, receivedHeader int64) Counters {
	h.tb.Helper()
	var table []byte
	var err error
	h.Do(func() { table, err = os.ReadFile("/proc/thread-self/net/dev") })
	h.must(err)
	for line := range strings.Lines(string(table)) {
		if numbers, ok := strings.CutPrefix(strings.TrimSpace(line), device+":"); ok {
			var in, out Counters
			var other int64
			_, err := fmt.Sscan(numbers, &in.Bytes, &in.Packets, &other, &other, &other, &other, &other, &other, &out.Bytes, &out.Packets)
			h.must(err)
			in.Bytes -= receivedHeader * in.Packets
			return Counters{in.Packets + out.Packets, in.Bytes + out.Bytes - ethernetHeader*out.Packets}
		}
	}
	h.tb.Fatalf("no interface %s in:\n%s", device, table)
	return Counters{}
}
