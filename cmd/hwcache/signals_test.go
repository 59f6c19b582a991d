package main

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

func TestAHangUpStopsTheServerInOrder(t *testing.T) {
	t.Parallel()
	p := startServe(t, nil)
	p.check(p.command.Process.Signal(syscall.SIGHUP))
	p.check(p.command.Wait())
	if !strings.Contains(p.log(), "stopping") {
		t.Errorf("the log does not tell of the stop:\n%s", p.log())
	}
}

func TestUnderNohupAHangUpStopsNothing(t *testing.T) {
	t.Parallel()
	// If the hang-up were heeded, it would be the reason for the stop.
	const script = `nohup hwcache serve 2>&1 >ready & until grep -qs ready ready; do sleep 0.02; done; kill -HUP $!; hwcache status >/dev/null; kill $!; wait $!`
	shell := exec.CommandContext(t.Context(), testenv.Program(t, "bash"), "-ec", script)
	shell.Dir, shell.Env = t.TempDir(), serveCommand(t, []string{"PATH=" + os.Getenv("PATH")}).Env
	if log, err := shell.CombinedOutput(); err != nil || !strings.Contains(string(log), "terminated") {
		t.Errorf("%v\n%s", err, log)
	}
}
