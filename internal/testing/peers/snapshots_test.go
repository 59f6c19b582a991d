package peers

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/tuple"
)

var snapshotQueries = []struct{ name, text string }{
	{"group", "select daddr, sum(nbytes) from Flows group by daddr"},
	{"filter", "select count(*) from Flows where nbytes > 1000 and sport = 443"},
	{"pairs", "select saddr, daddr, sum(nbytes) b from Flows group by saddr, daddr order by b desc limit 10"},
	{"distinct", "select count(distinct dport) from Flows"},
	{"top", "select daddr, nbytes from Flows order by nbytes desc, dport limit 10"},
	{"like", "select count(*) from Flows where saddr like '%.11%'"},
}

// BenchmarkSnapshotsBesideDuckDB runs six queries over 2 million rows in memory. Both engines get one thread, and then
// hwcache alone gets every core. DuckDB holds the rows both compressed and not, and its time is that of the faster table.
func BenchmarkSnapshotsBesideDuckDB(b *testing.B) {
	c, duck := newRig(b, cache.Options{StreamBytes: 256 << 20}), startDuckDB(b)
	duck.query(fmt.Sprintf(`create table Flows as from read_csv('%s', names = [proto, saddr, sport, daddr, dport, npkts, nbytes],
			types = [integer, varchar, integer, varchar, integer, integer, integer], header = false);
		attach ':memory:' as compressed (compress); create table compressed.Flows as from Flows; checkpoint compressed; set threads = 1`,
		loadSnapshotRows(c, 2_000_000)))

	type times struct{ oneCore, allCores, plain, compressed time.Duration }
	spent, cores := make([]times, len(snapshotQueries)), runtime.GOMAXPROCS(0)
	defer runtime.GOMAXPROCS(cores)
	timed := func(total *time.Duration, query func(string) string, text string) []string {
		start := time.Now()
		rows := query(text)
		*total += time.Since(start)
		return slices.Sorted(strings.Lines(rows))
	}
	for b.Loop() {
		for i, q := range snapshotQueries {
			t := &spent[i]
			runtime.GOMAXPROCS(1)
			results := [][]string{
				timed(&t.oneCore, c.queryAsCSV, q.text),
				timed(&t.plain, duck.query, q.text),
				timed(&t.compressed, duck.query, strings.Replace(q.text, "Flows", "compressed.Flows", 1)),
			}
			runtime.GOMAXPROCS(cores)
			results = append(results, timed(&t.allCores, c.queryAsCSV, q.text))
			if len(results[0]) == 0 || len(slices.CompactFunc(slices.Clone(results), slices.Equal)) > 1 {
				b.Fatalf("%s: the results differ: %.300q", q.text, results)
			}
		}
	}

	b.ReportMetric(0, "ns/op")
	var logRatios, worst float64
	for i, q := range snapshotQueries {
		t := spent[i]
		theirs, milliseconds := min(t.plain, t.compressed), func(d time.Duration) float64 { return 1000 * d.Seconds() / float64(b.N) }
		ratio := float64(t.oneCore) / float64(theirs)
		logRatios, worst = logRatios+math.Log(ratio), max(worst, ratio)
		b.Logf("%-8s %6.2f ms, DuckDB %6.2f ms: %.2f times the time; on %d cores %6.2f ms",
			q.name, milliseconds(t.oneCore), milliseconds(theirs), ratio, cores, milliseconds(t.allCores))
	}
	b.ReportMetric(math.Exp(logRatios/float64(len(snapshotQueries))), "geomean-x-duckdb-time")
	b.ReportMetric(worst, "worst-x-duckdb-time")
}

// loadSnapshotRows inserts random flows, and returns a CSV file of the same. They have 200 sources, 256
// destinations, 20,000 ports, and sizes of 64 to 1,463 bytes. No column is sorted, so no block can be skipped.
func loadSnapshotRows(c rig, count int) (path string) {
	file, err := os.Create(filepath.Join(c.TempDir(), "flows.csv"))
	must(c, err)
	csv, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	rows, whole, text := tuple.NewBatch(standard.Flows.Schema), tuple.IntValue, tuple.StringValue
	for range count / workload.BatchRows {
		rows.Reset()
		for range workload.BatchRows {
			must(c, rows.Append(0, whole(6), text(fmt.Sprint("203.0.113.", random.IntN(200))), whole([]int64{443, 443, 80, 53}[random.IntN(4)]),
				text(fmt.Sprint("192.168.1.", random.IntN(workload.Addresses))), whole(32768+random.Int64N(20_000)), whole(1), whole(64+random.Int64N(1400))))
		}
		_, err = c.Insert(c.Context(), "Flows", rows)
		must(c, err)
		_, err = csv.WriteString(asCSV(rows))
		must(c, err)
	}
	must(c, csv.Flush())
	must(c, file.Close())
	return file.Name()
}

func (r rig) queryAsCSV(text string) string {
	result, err := r.Exec(r.Context(), text)
	must(r, err)
	return asCSV(result.Rows)
}

// asCSV formats rows that need no quotes.
func asCSV(rows *tuple.Batch) string {
	var text []byte
	for row := range rows.Len() {
		for column := range rows.Schema().Len() {
			text = append(append(text, rows.Value(row, column).String()...), ',')
		}
		text[len(text)-1] = '\n'
	}
	return string(text)
}
