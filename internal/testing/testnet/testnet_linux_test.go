package testnet

import (
	"net/netip"
	"os"
	"testing"
)

func TestServerSeesTheClientThroughNAT(t *testing.T) {
	for nat, want := range map[bool]string{false: "192.168.77.11", true: "203.0.113.1"} {
		n := New(t, Options{Clients: 2, NAT: nat})
		for server, want := range map[netip.Addr]string{n.Server.IPv4: want, n.Server.IPv6: "2001:db8:1::11"} {
			_, far := n.Clients[1].Connect(n.Server, server)
			if got := netip.MustParseAddrPort(far.RemoteAddr().String()).Addr().String(); got != want {
				t.Errorf("with NAT %v the server sees %s, want %s", nat, got, want)
			}
		}
	}
}

func TestDnsmasq(t *testing.T) {
	n := New(t, Options{})
	n.StartDnsmasq()
	client := n.Clients[0]
	if got := client.RequestLease("laptop"); got != client.IPv4 {
		t.Errorf("leased %v, want %v", got, client.IPv4)
	}
	got, err := client.Resolver(n.Router.IPv4).LookupNetIP(t.Context(), "ip6", "www."+Domain+".")
	if err != nil || len(got) != 1 || got[0] != n.Server.IPv6 {
		t.Errorf("resolved %v, %v", got, err)
	}
}

func TestDoReturnsToItsNamespace(t *testing.T) {
	current := func() string {
		name, err := os.Readlink(threadNamespace)
		if err != nil {
			t.Fatal(err)
		}
		return name
	}
	outer, inner, machine := NewHost(t), NewHost(t), current()
	outer.Do(func() {
		before := current()
		inner.Do(func() {
			if name := current(); name == before || name == machine {
				t.Errorf("the inner host is in %s", name)
			}
		})
		if after := current(); after != before || after == machine {
			t.Errorf("in %s before and %s after", before, after)
		}
	})
}
