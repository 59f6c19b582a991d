package peers

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// BenchmarkReversedFile replays ten million rows, saved newest first, into a window. It fails if that takes over 100 MiB.
// Beside it, sort(1) only sorts the same lines, in as much memory.
func BenchmarkReversedFile(b *testing.B) {
	const rows, perWindow, maxMiB = 10_000_000, 10_000, 100
	hwcache, sort, dir := testenv.Binary(b), testenv.Program(b, "sort"), b.TempDir()
	file, err := os.Create(filepath.Join(dir, "rows.csv"))
	must(b, err)
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, "tstamp,host,n")
	for i := int64(rows); i > 0; i-- {
		fmt.Fprintf(w, "%d,192.168.1.%d,%d\n", 1767607200000+i-1, i%250, i%1500)
	}
	must(b, errors.Join(w.Flush(), file.Close(), os.WriteFile(filepath.Join(dir, "count.cql"),
		[]byte("select count(*) as n from T [range 10 seconds slide 10 seconds]"), 0o600)))

	// GNU time reads the peak. Linux would give a child of this process a peak of at least this process's own.
	meter := testenv.Program(b, "time")
	run := func(elapsed *time.Duration, words ...string) (output string, peakMiB float64) {
		command, start := exec.CommandContext(b.Context(), meter, append([]string{"--format=%M", "--output=peak"}, words...)...), time.Now()
		command.Dir, command.Env = dir, append(os.Environ(), "LC_ALL=C")
		out, err := command.CombinedOutput()
		if *elapsed += time.Since(start); err != nil {
			b.Fatalf("%s: %v\n%.1000s", words[0], err, out)
		}
		peak, err := os.ReadFile(filepath.Join(dir, "peak"))
		must(b, err)
		kib, err := strconv.ParseFloat(strings.TrimSpace(string(peak)), 64)
		must(b, err)
		return string(out), kib / 1024
	}
	var ours, theirs time.Duration
	var peak float64
	for b.Loop() {
		counts, resident := run(&ours, hwcache, "run", "--format", "csv", "count.cql", "T=rows.csv")
		if full := strings.Count(counts, fmt.Sprintln(perWindow)); full < rows/perWindow-1 || resident > maxMiB {
			b.Fatalf("%d full windows of %d, in %.0f MiB", full, rows/perWindow, resident)
		}
		peak = max(peak, resident)
		run(&theirs, sort, "--stable", "-t,", "-k1,1n", "-S", fmt.Sprint(maxMiB, "M"), "-o", "sorted.csv", "rows.csv")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rows*float64(b.N)/ours.Seconds(), "rows/s")
	b.ReportMetric(peak, "peak-MiB")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "x-sort")
}
