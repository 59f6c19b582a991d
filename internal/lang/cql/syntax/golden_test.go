package syntax

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// An oldCatalog has one table, with names in the original Cache's style.
type oldCatalog struct{}

func (oldCatalog) TableNames() []string { return []string{"old-log"} }

func (oldCatalog) Table(name string) (tuple.Table, bool) {
	schema := tuple.NewSchema(tuple.Column{Name: "in-bytes", Type: tuple.Int}, tuple.Column{Name: "src.ip", Type: tuple.String})
	return tuple.Table{Name: name, Schema: schema}, name == "old-log"
}

var testOptions = Options{Location: time.FixedZone("", 3600), Catalog: oldCatalog{}}

// goldenCases splits a file into scripts at blank lines, and drops the "=> " lines of expected output.
func goldenCases(t testing.TB, path string) (content string, scripts []string) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for block := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
		script, _, _ := strings.Cut(block, "\n=> ")
		scripts = append(scripts, script)
	}
	return string(data), scripts
}

func goldenFiles(t testing.TB) []string {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no test files: %v", err)
	}
	return paths
}

// results returns, for each statement, its tree or the first line of its error.
func results(script string) (lines []string) {
	for statement, err := range Parse(diag.Source{Name: "x", Text: script}, testOptions) {
		if err != nil {
			message, _, _ := strings.Cut(err.Error(), "\n")
			lines = append(lines, message)
		} else {
			lines = append(lines, dump(statement.Tree))
		}
	}
	return lines
}

func TestGolden(t *testing.T) {
	for _, path := range goldenFiles(t) {
		want, scripts := goldenCases(t, path)
		var blocks []string
		for _, script := range scripts {
			block := script + "\n=> " + strings.Join(results(script), "\n=> ") + "\n"
			blocks = append(blocks, block)
			if !*update && !strings.Contains("\n"+want+"\n", "\n"+block+"\n") {
				t.Errorf("%s expects something other than:\n%s", path, block)
			}
		}
		if *update {
			if err := os.WriteFile(path, []byte(strings.Join(blocks, "\n")), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}
