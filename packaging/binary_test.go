package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

func TestABinaryMayHave28MB(t *testing.T) {
	testenv.Program(t, "bash")
	file := filepath.Join(t.TempDir(), "hwcache")
	fakeGo := script(t, `dd if=/dev/null of="$FILE" bs=1 seek="$BYTES" 2>/dev/null`)
	build := func(bytes string) *exec.Cmd {
		cmd := exec.Command("./binary", "darwin-arm64", file)
		cmd.Env = append(os.Environ(), "GO="+fakeGo, "FILE="+file, "BYTES="+bytes)
		return cmd
	}
	output(t, build("28000000"))

	out, err := build("28000001").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "has 28000001 bytes, and the limit is 28000000") {
		t.Errorf("got %v: %s", err, out)
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("the binary was left where it might be released")
	}
}
