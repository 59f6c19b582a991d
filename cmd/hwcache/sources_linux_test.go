package main

import (
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// startInHost runs hwcache in a host, and returns when it is ready.
func startInHost(t *testing.T, host *testnet.Host, args ...string) *testnet.Process {
	t.Helper()
	p := host.Start(exec.Command("hwcache", args...))
	awaitOutput(t, p, "\nready\n")
	return p
}

func awaitOutput(t *testing.T, p *testnet.Process, text string) {
	t.Helper()
	testnet.Await(t, fmt.Sprintf("%q", text), func() bool { return strings.Contains(p.Output(), text) })
}

// awaitAnswer waits until a query, to the server with a data folder, gives these rows.
func awaitAnswer(t *testing.T, data, query string, want ...string) {
	t.Helper()
	client, err := clients.Dial(t.Context(), filepath.Join(data, socketName), clients.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	var got []string
	defer func() { t.Logf("%s: %q", query, got) }()
	testnet.Await(t, fmt.Sprintf("%q", want), func() bool {
		result, err := client.Exec(t.Context(), query)
		if err != nil {
			t.Fatal(err)
		}
		got = nil
		for row := range result.Rows.Len() {
			got = append(got, strings.Trim(fmt.Sprint(result.Rows.Values(row, nil)), "[]"))
		}
		return slices.Equal(got, want)
	})
}

// sendDiscards sends the server datagrams of 100 bytes, headers included.
func sendDiscards(t *testing.T, n *testnet.Network, count int) {
	t.Helper()
	conn := n.Clients[0].ListenUDP(0)
	for range count {
		if _, err := conn.WriteToUDPAddrPort(make([]byte, 72), netip.AddrPortFrom(n.Server.IPv4, 9)); err != nil {
			t.Fatal(err)
		}
	}
}

const discards = "select saddr, sum(npkts), sum(nbytes) from Flows where dport = 9 group by saddr order by saddr"

func requestPage(t *testing.T, n *testnet.Network) {
	t.Helper()
	near, _ := n.Clients[0].Connect(n.Server, n.Server.IPv4)
	if _, err := io.WriteString(near, "GET /news HTTP/1.1\r\nHost: example.com\r\n\r\n"); err != nil {
		t.Fatal(err)
	}
}

func TestServeWithEverySource(t *testing.T) {
	t.Parallel()
	n, data := testnet.New(t, testnet.Options{NAT: true}), t.TempDir()
	server := startInHost(t, n.Router, "serve", "--data", data, "--interface", testnet.LAN, "--interface", "guest0",
		"--conntrack", "--leases", n.StartDnsmasq(), "--netflow", "0.0.0.0:2055")

	n.Clients[0].RequestLease("laptop")
	sendDiscards(t, n, 3)
	requestPage(t, n)
	export := make([]byte, 24+48) // NetFlow v5 with one record: a packet of 50 bytes from 10.0.0.1 to UDP port 9
	export[1], export[3], export[24], export[27], export[43], export[47], export[59], export[62] = 5, 1, 10, 1, 1, 50, 9, 17
	if _, err := n.Clients[0].ListenUDP(0).WriteToUDPAddrPort(export, netip.AddrPortFrom(n.Router.IPv4, 2055)); err != nil {
		t.Fatal(err)
	}

	// By the time that capture has written the URL it would have counted the datagrams a second time.
	awaitAnswer(t, data, "select saddr, host, uri from Urls", "192.168.77.10 example.com /news")
	awaitAnswer(t, data, discards, "10.0.0.1 1 50", "192.168.77.10 3 300")
	awaitAnswer(t, data, "select ipaddr, hostname from Leases", "192.168.77.10 laptop")
	awaitOutput(t, server, `waiting for it" interface=guest0`)
	if err := server.Stop(); err != nil {
		t.Error(err)
	}
}

func TestServeFailsWhenASourceCannotStart(t *testing.T) {
	t.Parallel()
	host := testnet.NewHost(t)
	withoutCapture := []string{testenv.Program(t, "setpriv"), "--bounding-set=-net_raw"}
	for want, command := range map[string][]string{
		"AmbientCapabilities=CAP_NET_ADMIN": {withoutCapture[0], "--bounding-set=-net_admin", "hwcache", "serve", "--conntrack"},
		"sudo setcap cap_net_raw+ep":        append(withoutCapture, "hwcache", "serve", "--interface", "lo"),
	} {
		p := host.Start(exec.Command(command[0], append(command[1:], "--data", t.TempDir())...))
		if err := p.Wait(); fmt.Sprint(err) != "exit status 1" || !strings.Contains(p.Output(), want) || strings.Contains(p.Output(), "ready") {
			t.Errorf("%v: %v, want %q in:\n%s", command, err, want, p.Output())
		}
	}
}

func TestPopulateOutlastsItsServer(t *testing.T) {
	t.Parallel()
	n, data := testnet.New(t, testnet.Options{}), t.TempDir()
	address := netip.AddrPortFrom(n.Server.IPv4, 7987).String()
	serve := func() *testnet.Process { return startInHost(t, n.Server, "serve", "--data", data, "--listen", address) }
	server := serve()
	populate := startInHost(t, n.Router, "populate", "--server", address, "--token-file", filepath.Join(data, "admin.token"),
		"--interface", testnet.LAN, "--no-browsing")

	requestPage(t, n)
	sendDiscards(t, n, 3)
	awaitAnswer(t, data, discards, "192.168.77.10 3 300")
	awaitAnswer(t, data, "select count(*) from Urls", "0")
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}

	sendDiscards(t, n, 5)
	awaitOutput(t, populate, "the server is away")
	serve()
	awaitAnswer(t, data, discards, "192.168.77.10 5 500") // a restart empties the streams

	sendDiscards(t, n, 1)
	if err := populate.Stop(); err != nil && !strings.Contains(populate.Output(), "0 rows did not reach") {
		t.Error(err)
	}
	awaitAnswer(t, data, discards, "192.168.77.10 6 600")
}

func TestPopulateFromACapture(t *testing.T) {
	t.Parallel()
	host, data := testnet.NewHost(t), t.TempDir()
	startInHost(t, host, "serve", "--data", data)
	capture := testenv.Shared(t, "captures", "http-pipelined.pcap")
	host.Run("hwcache", "populate", "--server", data, capture)
	awaitAnswer(t, data, "select sum(cnt) from Urls", "5")

	config := filepath.Join(t.TempDir(), "hwcache.toml")
	if err := os.WriteFile(config, []byte("no-browsing = true"), 0o600); err != nil {
		t.Fatal(err)
	}
	host.Run("hwcache", "populate", "--server", data, "--config", config, capture)
	host.Run("env", "HWCACHE_NO_BROWSING=true", "hwcache", "populate", "--server", data, capture)
	host.Run("hwcache", "populate", "--server", data, "--config", config, "--no-browsing=false", capture)
	awaitAnswer(t, data, "select sum(cnt) from Urls", "10")
}
