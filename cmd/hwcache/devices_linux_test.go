package main

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// announceName has a host say its name by multicast DNS.
func announceName(host *testnet.Host, name string) {
	_, response := craft.DNS(0, name+".local", 120, host.IPv4)
	group := craft.Ends{
		SrcMAC: craft.MAC(host.MAC), DstMAC: craft.MAC{1, 0, 0x5e, 0, 0, 0xfb},
		Src: netip.AddrPortFrom(host.IPv4, 5353), Dst: netip.MustParseAddrPort("224.0.0.251:5353"),
	}
	host.SendFrames("eth0", group.UDP(response, 0))
}

func TestAPhoneIsKnownByMdnsAndStaysDeniedUnderItsNewMAC(t *testing.T) {
	r := newEnforcingRouter(t, "--no-browsing")
	r.Server.Listen(81)
	announceName(r.child, "Alices-iPhone")
	r.await("select message from Alerts where who = '"+r.mac+"'", "A new device has joined: Alices-iPhone.")
	r.hwcache("device", "name", "Alices-iPhone", "phone")
	r.hwcache("device", "deny", "phone")

	old := r.mac
	r.mac = "6a:1f:00:9c:22:e4"
	r.child.MAC, _ = net.ParseMAC(r.mac)
	r.child.IP("link set eth0 address " + r.mac)
	r.Router.IP("neighbour flush dev " + testnet.LAN)
	announceName(r.child, "Alices-iPhone")
	r.await("select name from Devices where macaddr = '"+r.mac+"'", "Alices-iPhone")
	r.expectReach(r.child, r.Server.IPv4, 81, true)
	if list := r.hwcache("device", "list", "--format", "csv"); !strings.Contains(list, `,true,true,"",`+old) {
		t.Errorf("no new device with a random MAC is suggested to be %s:\n%s", old, list)
	}

	r.hwcache("device", "merge", r.mac, "phone")
	r.awaitBlocked(true)
	r.expectReach(r.child, r.Server.IPv4, 81, false)
	r.hwcache("device", "permit", r.mac)
	r.awaitBlocked(false)
	r.child.Fetch(r.Server, r.Server.IPv4, 1_000_000)
	r.await("select macaddr from Traffic group by macaddr having sum(down) > 1000000", old)
}
