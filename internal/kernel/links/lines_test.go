package links

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
)

func TestWhichLinksAreLinesAndWhereTheyAreMetered(t *testing.T) {
	const ppp = 512
	link := func(index int, name, kind string, parent int, uplink bool) Link {
		l := Link{Interface: net.Interface{Index: index, Name: name}, Kind: kind, Parent: parent, Uplink: uplink, Received: Counters{Packets: 10, Bytes: 1000}}
		if kind == "ppp" {
			l.Hardware = ppp
		}
		return l
	}
	port, wan, session, vpn := link(1, "eth0", "", 0, false), link(1, "eth0", "", 0, true), link(5, "ppp0", "ppp", 0, true), link(6, "wg0", "wireguard", 0, true)
	vlan, lan := link(2, "eth0.7", VLAN, 1, false), link(3, "eth0.1", VLAN, 1, false)
	lan.Addresses = []netip.Prefix{netip.MustParsePrefix("192.168.1.1/24")}
	oneArm, modem, bridge := port, port, lan
	oneArm.Addresses, modem.Addresses, bridge.Parent = lan.Addresses, []netip.Prefix{netip.MustParsePrefix("192.168.100.2/24")}, 0
	for want, c := range map[string]struct {
		all, ports Links
		l2tp       bool
	}{
		"eth0 on eth0 1000":                      {all: Links{wan, vpn}},
		"one-armed: ppp0 on ppp0 1000":           {all: Links{oneArm, session}, ports: Links{oneArm}},
		"with a modem: ppp0 on eth0 920":         {all: Links{modem, bridge, session}, ports: Links{modem}},
		"wg0 on wg0 1000":                        {all: Links{port, vpn}},
		"eth0 on eth0 1000, wwan0 on wwan0 1000": {all: Links{wan, link(4, "wwan0", "", 0, true)}},
		"ppp0 on eth0 920":                       {all: Links{port, vlan, session, vpn}, ports: Links{vlan}},
		"ppp0 on eth0.7 920":                     {all: Links{port, vlan, lan, session}, ports: Links{vlan}},
		"ppp0 on ppp0 1000":                      {all: Links{port, lan, session}, ports: Links{port}},
		"ppp0 on ppp0 1000, ppp1 on ppp1 1000":   {all: Links{port, session, link(7, "ppp1", "ppp", 0, true)}, ports: Links{port, port}},
		"eth0.7 on eth0 1000":                    {all: Links{port, link(2, "eth0.7", VLAN, 1, true), session}, l2tp: true},
	} {
		var got []string
		for _, line := range c.all.lines(c.ports, c.l2tp) {
			got = append(got, fmt.Sprint(line.Name, " on ", line.Meter.Name, " ", line.Reading().Received))
		}
		if strings.Join(got, ", ") != strings.TrimSpace(want[strings.Index(want, ":")+1:]) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
