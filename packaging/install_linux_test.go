package packaging

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

func TestTheDebianPackageComesAndGoes(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "dpkg")
	testenv.Program(t, "deb-systemd-helper")
	testenv.Program(t, "systemd-analyze")
	runIsolated(t, "testdata/debian.sh")
}

func TestTheOpenWrtPackageComesAndGoes(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"busybox", "ip", "nft", "curl", "libdeflate-gzip"} {
		testenv.Program(t, program)
	}
	runIsolated(t, "testdata/openwrt.sh")
}

// runIsolated runs a script with its own mounts, network and processes, none of which outlast it.
func runIsolated(t *testing.T, path string) {
	testenv.Root(t)
	binary := native(t)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	bash := exec.CommandContext(ctx, testenv.Program(t, "bash"), "-euxo", "pipefail", path)
	bash.Env = append(os.Environ(), "scratch="+t.TempDir(), "binary="+binary)
	bash.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS}
	out, err := bash.CombinedOutput()
	if bash.Process == nil {
		testenv.Missing(t, "needs namespaces: %v", err)
	} else if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
