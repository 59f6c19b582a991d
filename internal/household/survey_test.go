package household

import (
	"net"
	"net/netip"
	"testing"

	"github.com/hwcache/hwcache/internal/links"
)

func TestSubnetsOfARouter(t *testing.T) {
	h := newHome(t, noon)
	on := func(name string, uplink bool, addresses ...string) links.Link {
		l := links.Link{Interface: net.Interface{Name: name}, Uplink: uplink}
		for _, address := range addresses {
			l.Addresses = append(l.Addresses, netip.MustParsePrefix(address))
		}
		return l
	}
	l := layout{lan: []string{"lan"}, links: []links.Link{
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

	l.links[3], l.lan = on("wan", true), []string{"port"} // a port of a bridge has no address
	expect()
}
