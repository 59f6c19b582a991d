package textfile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Only the end of the file is read, because reading it all takes seconds under the race detector.
func TestTheLargestScript(t *testing.T) {
	const end = "select 1"
	file, err := os.Create(filepath.Join(t.TempDir(), "big.cql"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	read := func(size int64) (string, error) {
		if _, err := file.WriteAt([]byte(end), size-int64(len(end))); err != nil {
			t.Fatal(err)
		}
		if _, err := file.Seek(-int64(len(end)), io.SeekEnd); err != nil {
			t.Fatal(err)
		}
		return ReadScriptFrom("big.cql", file)
	}
	if text, err := read(256 << 20); text != end || err != nil {
		t.Errorf("at the limit: %q, %v", text, err)
	}
	if _, err := read(256<<20 + 1); !strings.HasSuffix(fmt.Sprint(err), "268435457 bytes, and the limit is 268435456") {
		t.Errorf("past the limit: %v", err)
	}
}
