package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Binary builds the hwcache command as a user would, and returns its path.
// In the guest of [Kernel], where compiling would take many minutes, it returns the host's build.
func Binary(tb testing.TB) string {
	tb.Helper()
	if built := os.Getenv("KERNEL_HWCACHE"); built != "" {
		return built
	}
	path := filepath.Join(tb.TempDir(), "hwcache")
	// Unlike go build, go run caches the program, so that all the tests share one linking. Here it runs cp on it.
	build := exec.Command("go", "run", "-exec", "cp", "./cmd/hwcache", path)
	build.Dir = Checkout(tb)
	if output, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("building hwcache: %v\n%s", err, output)
	}
	return path
}
