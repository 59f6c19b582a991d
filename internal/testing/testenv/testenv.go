// Package testenv finds what a test needs beyond Go. When that is missing the
// test is skipped with the reason, or fails if CI=true.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Missing ends a test that cannot run on this machine.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	reason := fmt.Sprintf(format, args...)
	if os.Getenv("CI") == "true" {
		tb.Fatal(reason)
	}
	tb.Skip(reason)
}

// Program returns the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, "needs %s on PATH", name)
	}
	return path
}

// Root requires the test to run as root.
func Root(tb testing.TB) {
	tb.Helper()
	if os.Geteuid() != 0 {
		Missing(tb, "needs root")
	}
}

// Kernel skips a test unless it runs in the emulated machine of `make test-kernel`, where it
// is root and may load modules. It skips under CI=true too, since CI runs that target as well.
func Kernel(tb testing.TB) {
	tb.Helper()
	if !strings.HasPrefix(tb.Name(), "TestKernel") {
		tb.Fatal("make test-kernel would never run this test, because its name does not begin with TestKernel")
	}
	if os.Getenv("KERNEL_GUEST") != "true" {
		tb.Skip("needs Debian's kernel: run make test-kernel")
	}
}

// Shared returns a path in the folder of acceptance material, which lies beside the checkout.
func Shared(tb testing.TB, elements ...string) string {
	tb.Helper()
	path := filepath.Join(Checkout(tb), "..", "shared", filepath.Join(elements...))
	if _, err := os.Stat(path); err != nil {
		Missing(tb, "needs %s", path)
	}
	return path
}

// Checkout returns the folder that holds go.mod.
func Checkout(tb testing.TB) string {
	tb.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatalf("no go.mod above %s", startDir)
	return ""
}

// startDir is read before any test can change folder.
var startDir, _ = os.Getwd()
