package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// Binary builds the hwcache command as a user would, and returns its path.
func Binary(tb testing.TB) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "hwcache")
	build := exec.Command("go", "build", "-o", path, "./cmd/hwcache")
	build.Dir = Checkout(tb)
	if output, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("building hwcache: %v\n%s", err, output)
	}
	return path
}
