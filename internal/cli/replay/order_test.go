package replay

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/rowfile"
)

// TestDisorderFarIntoAFile has a run start again, whether a row shows the disorder or too much output prompts a check.
func TestDisorderFarIntoAFile(t *testing.T) {
	const rows = 20_000
	t.Chdir(t.TempDir())
	for _, padding := range []string{"", strings.Repeat("x", 2*maxHeldBytes/rows)} {
		for _, last := range []int{1, 2 * rows} {
			file := []byte("tstamp,n\noops,0\n")
			for n := 2; n <= rows; n++ {
				file = fmt.Appendf(file, "%d,%[1]d\n", n)
			}
			for name, text := range map[string]string{
				"t.csv":     fmt.Sprintf("%s%d,%[2]d\n", file, last),
				"t.cql":     "create table T (n integer); select 'start' as s",
				"echo.gapl": "subscribe t to T; behavior { send(t.n, '" + padding + "'); }",
			} {
				if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			r, err := Open(t.Context(), []string{"t.cql", "echo.gapl", "T=t.csv"})
			if err != nil {
				t.Fatal(err)
			}
			var results, messages, aside strings.Builder
			err = r.Run(t.Context(), Options{Results: &results, Format: output.CSV, Messages: &messages, Rows: rowfile.Options{BadRows: &aside}})
			r.Close()
			first := fmt.Sprintf("echo,1970-01-01T00:00:0%dZ,%[1]d,", min(last, 2))
			_, sends, _ := strings.Cut(results.String(), "start\n")
			if err != nil || !strings.HasPrefix(strings.TrimSpace(sends), first) || strings.Count(sends, "echo,") != rows || strings.Contains(sends, "start") {
				t.Errorf("a last time of %d gave %v and %.100q", last, err, &results)
			}
			if strings.Count(aside.String(), "\n") != 1 || strings.Count(messages.String(), "\n") != 1 {
				t.Errorf("a last time of %d set aside %q and said %q", last, &aside, &messages)
			}
		}
	}
}

func TestALargeFileIsKeptOnlyForLaterSelects(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("t.csv", []byte("n\n1\n"+strings.Repeat("# "+strings.Repeat("x", 1022)+"\n2\n", unselectedBytes>>10)), 0o600); err != nil {
		t.Fatal(err)
	}
	const capacity = "select capacity from hwcache.tables where name = 'T'"
	for _, c := range []struct {
		script, queries string
		want            int
	}{
		{"select n from T", capacity, unselectedBytes},
		{"", capacity + "; select max(n) from T", 48 << 20},
		{"create view V as select n from T", capacity + "; select max(n) from V", 48 << 20},
	} {
		queries, want := c.queries, c.want
		if err := os.WriteFile("t.cql", []byte(c.script), 0o600); err != nil {
			t.Fatal(err)
		}
		r, err := Open(t.Context(), []string{"t.cql", "T=t.csv"})
		if err != nil {
			t.Fatal(err)
		}
		var results, messages strings.Builder
		err = r.Run(t.Context(), Options{Queries: []string{queries}, Results: &results, Format: output.CSV, Messages: &messages})
		r.Close()
		if err != nil || !strings.Contains(results.String(), fmt.Sprintf("capacity\n%d\n", want)) {
			t.Errorf("%s: %v, %q, %s", queries, err, &results, &messages)
		}
	}
}
