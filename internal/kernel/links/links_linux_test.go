package links

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testnet"
)

func TestWhichInterfacesHaveDevices(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		routes []string
		want   string
	}{
		"one line":                      {[]string{"default via 198.51.100.2"}, "lan public backup vpn"},
		"no default route yet":          {nil, "lan backup vpn"},
		"two lines, balanced":           {[]string{"default nexthop via 198.51.100.2 nexthop via 192.168.8.2"}, "lan public vpn"},
		"a line in a table of its own":  {[]string{"default via 198.51.100.2", "default via 192.168.8.2 table 2"}, "lan public vpn"},
		"a VPN client's two halves":     {[]string{"default via 198.51.100.2", "0.0.0.0/1 dev vpn", "128.0.0.0/1 dev vpn"}, "lan public backup"},
		"a VPN to some sites":           {[]string{"default via 198.51.100.2", "192.0.2.0/24 dev vpn"}, "lan public backup"},
		"a VPN to another home":         {[]string{"default via 198.51.100.2", "192.168.9.0/24 dev vpn"}, "lan public backup vpn"},
		"a gateway on the LAN for some": {[]string{"default via 198.51.100.2", "default via 192.168.1.2 table 2"}, "lan public backup vpn"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			host := testnet.NewHost(t)
			commands := []string{"link add lan up type bridge", "address add 192.168.1.1/24 dev lan", "link add port up master lan type veth peer name far", "link set far up"}
			for _, link := range [][2]string{{"wan", "198.51.100.1/24"}, {"public", "203.0.113.1/24"}, {"backup", "192.168.8.1/24"}} {
				commands = append(commands, fmt.Sprintf("link add %s up type veth peer name %[1]s-far", link[0]), "link set "+link[0]+"-far up", "address add "+link[1]+" dev "+link[0])
			}
			commands = append(commands, "tuntap add vpn mode tun", "link set vpn up", "address add 100.64.0.1/32 dev vpn")
			for _, route := range c.routes {
				commands = append(commands, "route add "+route)
			}
			host.IP(append(commands, "link property add dev port altname socket1")...)
			var all Links
			var err error
			host.Do(func() { all, err = Read() })
			if got := strings.Join(all.WithDevices().Names(), " "); got != c.want || err != nil {
				t.Errorf("got %q, want %q (%v)", got, c.want, err)
			}
			if got := strings.Join(all.LANs([]string{"socket1"}).Names(), " "); got != "lan" {
				t.Errorf("the port's LANs are %q", got)
			}
		})
	}
}
