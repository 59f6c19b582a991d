package testnet

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// Domain is the domain in which every name resolves to the server.
const Domain = "example.com"

// StartDnsmasq serves DNS and DHCP on the LAN, and returns the path of the lease
// file. Each client is offered the address that it already has.
func (n *Network) StartDnsmasq() (leaseFile string) {
	tb := n.Router.tb
	tb.Helper()
	leaseFile = filepath.Join(tb.TempDir(), "dnsmasq.leases")
	args := []string{
		"--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--no-ping", "--interface=" + LAN,
		"--dhcp-authoritative", "--dhcp-range=192.168.77.100,192.168.77.200,1h", "--dhcp-leasefile=" + leaseFile,
		fmt.Sprintf("--address=/%s/%s", Domain, n.Server.IPv4), fmt.Sprintf("--address=/%s/%s", Domain, n.Server.IPv6),
	}
	for _, client := range n.Clients {
		args = append(args, fmt.Sprintf("--dhcp-host=%s,%s", client.MAC, client.IPv4))
	}
	dnsmasq := n.Router.Start(exec.Command(testenv.Program(tb, "dnsmasq"), args...))
	Await(tb, "dnsmasq to start", func() bool { return strings.Contains(dnsmasq.Output(), "IP range") })
	return leaseFile
}

// Resolver returns a resolver that asks a DNS server from the host.
func (h *Host) Resolver(server netip.Addr) *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return h.DialContext(ctx, network, netip.AddrPortFrom(server, 53).String())
	}}
}

// RequestLease goes through DHCP under a host name, and returns the address granted.
func (h *Host) RequestLease(hostname string) netip.Addr {
	h.tb.Helper()
	conn := h.ListenUDP(68)
	defer conn.Close()
	name := layers.NewDHCPOption(layers.DHCPOptHostname, []byte(hostname))
	offer := h.exchangeDHCP(conn, layers.DHCPMsgTypeDiscover, name)
	ack := h.exchangeDHCP(conn, layers.DHCPMsgTypeRequest, name, layers.NewDHCPOption(layers.DHCPOptRequestIP, offer.YourClientIP))
	address, _ := netip.AddrFromSlice(ack.YourClientIP)
	return address
}

func (h *Host) exchangeDHCP(conn *net.UDPConn, kind layers.DHCPMsgType, options ...layers.DHCPOption) *layers.DHCPv4 {
	h.tb.Helper()
	const replyByBroadcast = 0x8000
	request := layers.DHCPv4{
		Operation: layers.DHCPOpRequest, HardwareType: layers.LinkTypeEthernet, Xid: 1, Flags: replyByBroadcast, ClientHWAddr: h.MAC,
		Options: append(options, layers.NewDHCPOption(layers.DHCPOptMessageType, []byte{byte(kind)})),
	}
	datagram := gopacket.NewSerializeBuffer()
	h.must(request.SerializeTo(datagram, gopacket.SerializeOptions{FixLengths: true}))
	_, err := conn.WriteToUDP(datagram.Bytes(), &net.UDPAddr{IP: net.IPv4bcast, Port: 67})
	h.must(err)

	h.must(conn.SetReadDeadline(time.Now().Add(timeout)))
	buffer := make([]byte, 1500)
	n, err := conn.Read(buffer)
	h.must(err)
	reply := new(layers.DHCPv4)
	h.must(reply.DecodeFromBytes(buffer[:n], gopacket.NilDecodeFeedback))
	return reply
}
