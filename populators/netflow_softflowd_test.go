package populators_test

import (
	"context"
	"fmt"
	"log/slog"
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
	"github.com/hwcache/hwcache/populators"
)

// softflowdInput returns a capture with enough flows to fill many exports. Its packets come in runs of four equal ones,
// so that sampling one in four loses nothing. Some flows get no reply, so that the exports differ in their numbers of records.
func softflowdInput(flows int, ipv6 bool) []byte {
	file, now := craft.PcapHeader(craft.LinkEthernet, 1<<16), noon
	send := func(frame []byte) {
		for range 4 {
			now = now.Add(time.Millisecond)
			file = craft.AppendRecord(file, now, frame, len(frame))
		}
	}
	for i := range flows {
		ends := toWeb
		if ipv6 && i%5 == 0 {
			ends = toWeb6
		}
		ends.Src = netip.AddrPortFrom(ends.Src.Addr(), uint16(40000+i))
		if i%3 == 0 {
			send(ends.UDP(make([]byte, i), 0))
			continue
		}
		send(ends.TCP(craft.Segment{Flags: craft.ACK, Payload: make([]byte, i)}))
		send(ends.Reverse().TCP(craft.Segment{Flags: craft.ACK, Payload: make([]byte, 1000+i)}))
	}
	return file
}

// TestSoftflowd holds what a real exporter says of a capture to what the packet populators count in it.
func TestSoftflowd(t *testing.T) {
	softflowd := testenv.Program(t, "softflowd")
	modes := []string{"-v 1", "-v 5", "-v 5 -s 4", "-v 5 -T ip", "-v 10 -b", "-v 10 -b -s 4", "-v 10 -b -T ether -A nano", "-v psamp"}
	for _, version := range []string{"-v 9", "-v 10"} {
		for _, flags := range []string{"", "-6", "-s 4", "-x 2", "-T ip", "-T proto", "-T vlan", "-T ether", "-A sec", "-A milli", "-A micro", "-A nano"} {
			modes = append(modes, version+" "+flags)
		}
	}
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			flags, flows, columns := strings.Fields(mode), 200, "proto saddr sport daddr dport"
			switch {
			case slices.Contains(flags, "psamp"):
				flows = 8 // each packet is a datagram, and all must fit in a small socket buffer
			case slices.Contains(flags, "ip"):
				columns = "saddr daddr"
			case slices.Contains(flags, "proto"):
				columns = "proto saddr daddr"
			}
			capture, want := softflowdInput(flows, flags[1] != "1" && flags[1] != "5"), newTape(t)
			if _, err := replayFiles(t, want, populators.Options{}, capture); err != nil {
				t.Fatal(err)
			}
			got, log := collectFrom(t, softflowd, flags, capture)
			expectLines(t, "Flows", got.sums("Flows", columns, "npkts nbytes"), want.sums("Flows", columns, "npkts nbytes")...)
			if log != "" {
				t.Errorf("warned:\n%s", log)
			}
		})
	}
}

// collectFrom has softflowd export a capture over loopback, and returns the collector's rows and log.
func collectFrom(t *testing.T, softflowd string, flags []string, capture []byte) (*tape, string) {
	t.Helper()
	r, dir := newRig(t), t.TempDir()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	r.must(err)
	defer conn.Close()
	r.must(os.WriteFile(filepath.Join(dir, "in.pcap"), capture, 0o600))
	export := exec.CommandContext(t.Context(), softflowd, append(flags, "-d", "-r", "in.pcap", "-c", "none", "-p", "pid", "-n", fmt.Sprint(conn.LocalAddr()))...)
	export.Dir = dir
	if output, err := export.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel() // the collector still takes what has arrived
	var log strings.Builder
	r.must(populators.WatchNetFlow(ctx, r.tape, conn, populators.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}))
	return r.tape, log.String()
}
