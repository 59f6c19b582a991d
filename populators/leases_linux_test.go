package populators_test

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testnet"
	"github.com/hwcache/hwcache/populators"
)

// TestLeasesOfRealServers follows a lease from its grant, through Kea's cleanups, until it expires.
func TestLeasesOfRealServers(t *testing.T) {
	t.Parallel()
	for _, server := range []struct{ program, args, config, ready string }{
		{
			"dhcpd", "-4 -d --no-pid -cf config -lf leases " + testnet.LAN,
			`authoritative; ping-check false; min-lease-time 5; default-lease-time 5;
			subnet 192.168.77.0 netmask 255.255.255.0 { range 192.168.77.100 192.168.77.100; }`,
			"Server starting service",
		},
		{
			"kea-dhcp4", "-c config",
			`{"Dhcp4": {"interfaces-config": {"interfaces": ["` + testnet.LAN + `"]}, "valid-lifetime": 5,
			"lease-database": {"type": "memfile", "name": "DIR/leases", "lfc-interval": 1},
			"subnet4": [{"id": 1, "subnet": "192.168.77.0/24", "pools": [{"pool": "192.168.77.100/32"}]}]}}`,
			"DHCP4_STARTED",
		},
	} {
		t.Run(server.program, func(t *testing.T) {
			t.Parallel()
			n, dir, r := testnet.New(t, testnet.Options{}), t.TempDir(), newRig(t)
			path := filepath.Join(dir, "leases")
			r.must(os.WriteFile(path, nil, 0o600))
			r.must(os.WriteFile(filepath.Join(dir, "config"), []byte(strings.ReplaceAll(server.config, "DIR", dir)), 0o600))
			cmd := exec.Command(testenv.Program(t, server.program), strings.Fields(server.args)...)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "KEA_PIDFILE_DIR="+dir, "KEA_LOCKFILE_DIR="+dir, "KEA_DHCP_DATA_DIR="+dir)
			process := n.Router.Start(cmd)
			testnet.Await(t, "the server to start", func() bool { return strings.Contains(process.Output(), server.ready) })
			s := startSource(t, n.Router, func(ctx context.Context, sink populators.Sink, options populators.Options) error {
				return populators.WatchLeases(ctx, sink, path, options)
			})

			client, asked := n.Clients[0], time.Now()
			conn, offered := client.ListenUDP(68), netip.MustParseAddr("192.168.77.100")
			defer conn.Close()
			for _, kind := range []byte{craft.Discover, craft.Request} {
				const requestedAddress, serverID, end = 50, 54, 255
				message := craft.DHCP(kind, craft.MAC(client.MAC), offered, "tablet")
				message = append(append(message[:len(message)-1], requestedAddress, 4), offered.AsSlice()...)
				if kind == craft.Request {
					message = append(append(message, serverID, 4), n.Router.IPv4.AsSlice()...)
				}
				_, err := conn.WriteToUDP(append(message, end), &net.UDPAddr{IP: net.IPv4bcast, Port: 67})
				r.must(err)
			}
			lease := fmt.Sprint(client.MAC, " ", offered, " tablet")
			s.await("the lease to end", func() bool { return slices.Contains(s.rows("Leases", "action"), "del") })
			if held := time.Since(asked); held < 4*time.Second {
				t.Errorf("a lease of 5 seconds ended after %v", held)
			}
			s.stop()
			expectLines(t, "Leases", s.rows("Leases", "macaddr ipaddr hostname action"), lease+" add", lease+" del")
		})
	}
}
