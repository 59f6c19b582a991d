// Package packaging has the scripts that make a release, and their tests. Most tests use
// a binary for this machine. Those named TestDist look at what `make dist` built, and
// `make test-dist` runs them.
package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

const command = "github.com/hwcache/hwcache/cmd/hwcache"

// public is a folder that lasts for all the tests, and that every user can read.
var public string

func TestMain(m *testing.M) {
	var err error
	if public, err = os.MkdirTemp("", "hwcache-packaging-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(public)
	if err := os.Chmod(public, 0o755); err != nil {
		panic(err)
	}
	m.Run()
}

var buildNative = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-ldflags=-s -w", "-o", public, command).CombinedOutput()
})

// native returns the path of a binary for this machine.
func native(t *testing.T) string {
	t.Helper()
	testenv.Program(t, "go")
	if out, err := buildNative(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(public, "hwcache")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output returns all that a command printed, and ends the test if it fails.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// script writes a shell script and returns its path.
func script(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "script")
	// A separate process writes the file. If this one did, a child that another test forks meanwhile
	// would inherit the open file, and running the script would fail with ETXTBSY.
	output(t, exec.Command("sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0"`, path, text))
	return path
}
