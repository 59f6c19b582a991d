package peers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// BenchmarkReplay times "hwcache run" and nfpcapd, from start to exit, on 2 million packets in 5,000 flows.
// nfpcapd gets a cache of flows that just holds them, since setting up its default of half a million slows it.
func BenchmarkReplay(b *testing.B) {
	nfpcapd, nfdump, hwcache := testenv.Program(b, "nfpcapd"), testenv.Program(b, "nfdump"), testenv.Binary(b)
	workload, capture := craft.NewWorkload(2_000_000, 5000), filepath.Join(b.TempDir(), "workload.pcap")
	if err := os.WriteFile(capture, workload.File, 0o600); err != nil {
		b.Fatal(err)
	}
	workload.File = nil
	run := func(elapsed *time.Duration, program string, args ...string) string {
		start := time.Now()
		output, err := exec.CommandContext(b.Context(), program, args...).CombinedOutput()
		*elapsed += time.Since(start)
		if err != nil {
			b.Fatalf("%s: %v\n%s", program, err, output)
		}
		return string(output)
	}
	expect := func(output, format string, args ...any) {
		if want := fmt.Sprintf(format, args...); !strings.Contains(output, want) {
			b.Fatalf("%q is not in\n%s", want, output)
		}
	}

	var ours, theirs, untimed time.Duration
	for b.Loop() {
		totals := run(&ours, hwcache, "run", "--format", "csv", capture, "-e", "select sum(npkts), sum(nbytes) from Flows")
		expect(totals, "\n%d,%d", workload.Packets, workload.Bytes)

		flows := b.TempDir()
		run(&theirs, nfpcapd, "-r", capture, "-w", flows, "-B", "8192")
		totals = run(&untimed, nfdump, "-R", flows, "-I")
		expect(totals, "Packets: %d\n", workload.Packets)
		expect(totals, "Bytes: %d\n", workload.Bytes)
	}
	packets := float64(b.N) * float64(workload.Packets)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(packets/ours.Seconds(), "packets/s")
	b.ReportMetric(packets/theirs.Seconds(), "nfpcapd-packets/s")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "x-nfpcapd")
}
