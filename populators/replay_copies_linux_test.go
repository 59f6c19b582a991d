package populators_test

import (
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testnet"
	"github.com/hwcache/hwcache/populators"
)

// TestTcpdumpOnAnyInterface holds a capture of all a router's interfaces to one of its bridge alone.
func TestTcpdumpOnAnyInterface(t *testing.T) {
	t.Parallel()
	n := testnet.New(t, testnet.Options{NAT: true})
	// The port cuts up merged packets, as a Wi-Fi interface does.
	n.Router.IP("link set port0 gso_max_segs 1")
	dir, dumps := t.TempDir(), map[string]*testnet.Process{}
	for name, flags := range map[string]string{"bridge": "-i " + testnet.LAN, "cooked2": "-i any -y LINUX_SLL2", "cooked1": "-i any -y LINUX_SLL"} {
		args := append(strings.Fields(flags+" -Z root -U -s 128 -B 16384 -w"), filepath.Join(dir, name))
		dump := n.Router.Start(exec.Command(testenv.Program(t, "tcpdump"), args...))
		testnet.Await(t, "tcpdump to start", func() bool { return strings.Contains(dump.Output(), "listening on") })
		dumps[name] = dump
	}
	client := n.Clients[0]
	near4, far4 := client.Connect(n.Server, n.Server.IPv4)
	near6, far6 := client.Connect(n.Server, n.Server.IPv6)
	for _, pair := range [][2]io.ReadWriter{{near4, far4}, {far4, near4}, {near6, far6}, {far6, near6}} {
		r, data := newRig(t), make([]byte, 10_000)
		for range 20 {
			_, err := pair[0].Write(data)
			r.must(err)
			_, err = io.ReadFull(pair[1], data)
			r.must(err)
		}
	}

	// Payloads are compared, since the last bare ACKs are delayed and may miss a capture.
	payloads := func(name string) []string {
		sink := newTape(t, "Packets")
		if file := readAll(t, filepath.Join(dir, name)); len(file) > 0 {
			if _, err := replayFiles(t, sink, populators.Options{}, file); err != nil {
				t.Fatal(err)
			}
		}
		var tcp []string
		for _, line := range sink.sums("Packets", "proto saddr daddr", "payload") {
			if strings.HasPrefix(line, "6 ") && !strings.HasSuffix(line, " 0") {
				tcp = append(tcp, line)
			}
		}
		return tcp
	}
	// A last packet, of another protocol, shows when a capture has all those before it.
	const marker = "the end of the test"
	conn, err := client.DialContext(t.Context(), "udp", n.Router.IPv4.String()+":9")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Write([]byte(marker)); err != nil {
		t.Fatal(err)
	}
	for name := range dumps {
		testnet.Await(t, "the last packet", func() bool { return strings.Contains(string(readAll(t, filepath.Join(dir, name))), marker) })
	}
	want := payloads("bridge")
	if len(want) != 4 {
		t.Fatalf("the bridge saw %q", want)
	}
	expectLines(t, "cooked v2", payloads("cooked2"), want...)
	expectLines(t, "cooked v1", payloads("cooked1"), want...)
}
