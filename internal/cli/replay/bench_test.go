package replay

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/hwcache/hwcache/internal/data/output"
)

// BenchmarkWindowedSum times a complete replay of a row file into a continuous query.
func BenchmarkWindowedSum(b *testing.B) {
	const rows = 500_000
	csv, lines := []byte("tstamp,host,n,price\n"), []byte(nil)
	for i := range int64(rows) {
		csv = fmt.Appendf(csv, "%d,192.168.1.%d,%d,%d.25\n", 1767607200000+i/10, i%250, i%1500, i%100)
		lines = fmt.Appendf(lines, `{"tstamp":%d,"host":"192.168.1.%d","n":%d,"price":%d.25}`+"\n", 1767607200000+i/10, i%250, i%1500, i%100)
	}
	b.Chdir(b.TempDir())
	for name, text := range map[string][]byte{"csv": csv, "jsonl": lines, "sum.cql": []byte(`
		create table T (host varchar(20), n integer, price real);
		select host, sum(n) from T [range 10 seconds slide 10 seconds] group by host`)} {
		if err := os.WriteFile(name, text, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	for _, file := range []string{"csv", "jsonl"} {
		b.Run(file, func(b *testing.B) {
			for b.Loop() {
				r, err := Open(b.Context(), []string{"sum.cql", "T=" + file})
				if err == nil {
					err = r.Run(b.Context(), Options{Results: io.Discard, Format: output.JSONL, Messages: os.Stderr})
					r.Close()
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
