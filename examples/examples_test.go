package examples

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

var update = flag.Bool("update", false, "rewrite each expected.txt")

// TestExamples runs each folder's run.sh with a fresh hwcache. It must print expected.txt, and no warning.
func TestExamples(t *testing.T) {
	scripts, err := filepath.Glob("*/run.sh")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	bin := filepath.Dir(testenv.Binary(t))
	for _, script := range scripts {
		folder := filepath.Dir(script)
		t.Run(folder, func(t *testing.T) {
			var got, warnings strings.Builder
			command := exec.CommandContext(t.Context(), "sh", "-e", "run.sh")
			command.Dir, command.Stdout, command.Stderr = folder, &got, &warnings
			command.Env = append(os.Environ(), "TZ=UTC", "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			if err := command.Run(); err != nil || warnings.Len() > 0 {
				t.Fatalf("%v\n%s", err, &warnings)
			}
			expected := filepath.Join(folder, "expected.txt")
			if *update {
				if err := os.WriteFile(expected, []byte(got.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(expected); err != nil || got.String() != string(want) {
				t.Errorf("got:\n%s\nwant:\n%s\n%v", &got, want, err)
			}
		})
	}
}
