package peers

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/hwcache/hwcache/internal/testenv"
)

// buildHwcache returns the path of a fresh binary.
func buildHwcache(b testing.TB) string {
	binary := filepath.Join(b.TempDir(), "hwcache")
	build := exec.Command(testenv.Program(b, "go"), "build", "-o", binary, "./cmd/hwcache")
	build.Dir = testenv.Checkout(b)
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return binary
}
