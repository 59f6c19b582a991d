package household

import (
	"net"
	"net/netip"
	"testing"

	"github.com/hwcache/hwcache/internal/kernel/links"
)

func TestSubnetsOfARouter(t *testing.T) {
	h := newHome(t, noon)
	on := func(name string, uplink bool, addresses ...string) links.Link {
		l := links.Link{Interface: net.Interface{Name: name, Index: len(name)<<8 + int(name[0])}, Uplink: uplink}
		for _, address := range addresses {
			l.Addresses = append(l.Addresses, netip.MustParsePrefix(address))
		}
		return l
	}
	l := layout{names: []string{"lan"}, links: []links.Link{
		on("lo", false, "127.0.0.1/8"),
		on("lan", false, "192.168.1.1/24", "fe80::1/64", "2001:db8:1::1/64"),
		on("nas", false, "192.168.2.1/24"),
		on("wan", true, "10.0.0.2/24"),
	}}
	expect := func(want ...string) {
		t.Helper()
		h.must(l.write(t.Context(), h.Cache))
		h.expect("select prefix, kind from Networks order by 1", append([]string{"10.8.0.0/24 lan"}, want...)...)
	}
	h.exec("insert into Networks values ('10.8.0.0/24')")
	expect("192.168.1.0/24 lan", "192.168.2.0/24 local", "2001:db8:1::/64 lan")
	h.expect("select address from Router order by 1", "10.0.0.2", "192.168.1.1", "192.168.2.1", "2001:db8:1::1")

	l.links[3] = on("wan", false, "10.0.0.2/24") // with no default route, any link may lead to the Internet
	expect("192.168.1.0/24 lan", "2001:db8:1::/64 lan")

	port := on("port", false)
	l.links[3], l.links, l.names = on("wan", true), append(l.links, port), []string{"port"}
	expect() // as for a mirror port

	l.links[3], l.links[4].Master = on("wan", true), l.links[1].Index // a port stands for its bridge
	expect("192.168.1.0/24 lan", "192.168.2.0/24 local", "2001:db8:1::/64 lan")

	l.names = []string{links.Auto}
	l.links[2].HardwareAddr = net.HardwareAddr{2, 0, 0, 0, 0, 1} // With none, its public route would make it a VPN.
	l.links[2].Routes = []netip.Prefix{netip.MustParsePrefix("192.168.2.7/32"), netip.MustParsePrefix("192.168.9.0/24"), netip.MustParsePrefix("198.51.100.0/24")}
	expect("192.168.1.0/24 lan", "192.168.2.0/24 lan", "192.168.9.0/24 lan", "2001:db8:1::/64 lan")
}
