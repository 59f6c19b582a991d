package peers

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// BenchmarkFiles times a grouped sum straight from a file of flows, with no table declared, in "hwcache run"
// and in DuckDB's command line with its defaults. Both are timed from start to exit.
func BenchmarkFiles(b *testing.B) {
	hwcache := testenv.Binary(b)
	for _, format := range []struct {
		name, header, line string
		rows               int
	}{
		{"csv", "tstamp,proto,saddr,sport,daddr,dport,npkts,nbytes\n", "%d,6,198.51.100.%d,%d,192.168.1.%d,%d,%d,%d\n", 2_000_000},
		{"jsonl", "", `{"tstamp":%d,"proto":6,"saddr":"198.51.100.%d","sport":%d,"daddr":"192.168.1.%d","dport":%d,"npkts":%d,"nbytes":%d}` + "\n", 1_000_000},
	} {
		b.Run(format.name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "flows."+format.name)
			file, err := os.Create(path)
			must(b, err)
			w, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
			fmt.Fprint(w, format.header)
			for i := range int64(format.rows) {
				fmt.Fprintf(w, format.line, 1767607200000+i/10, random.IntN(200), []int{80, 443}[random.IntN(2)], random.IntN(256),
					30000+random.IntN(20000), 1+random.IntN(9), 64+random.IntN(1400))
			}
			must(b, errors.Join(w.Flush(), file.Close()))

			const query = "select daddr, sum(nbytes) as total from %s group by daddr order by daddr"
			var ours []byte
			alternate(b, format.rows, "row", "duckdb", func() {
				ours, err = exec.CommandContext(b.Context(), hwcache, "run", "--format", "csv", "T="+path, "-e", fmt.Sprintf(query, "T")).CombinedOutput()
				must(b, err)
			}, func() {
				if theirs := "daddr,total\n" + runDuckDB(b, fmt.Sprintf(query, "'"+path+"'")); string(ours) != theirs {
					b.Fatalf("hwcache gave\n%.300s\nand DuckDB\n%.300s", ours, theirs)
				}
			})
		})
	}
}
