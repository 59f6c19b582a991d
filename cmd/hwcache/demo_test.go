package main

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestDemoKeepsItsPromises(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	temporary := filepath.Join(shortTempDir(t), "it's here")
	must(os.Mkdir(temporary, 0o700))
	demo := exec.CommandContext(t.Context(), "hwcache", "demo", "--http", "0")
	demo.Dir, demo.Stderr = temporary, t.Output()
	demo.Env = []string{"TMPDIR=" + temporary, "HWCACHE_DATA=" + filepath.Join(temporary, "real"), "GORACE=atexit_sleep_ms=0"}
	stdout, err := demo.StdoutPipe()
	must(err)
	must(demo.Start())
	t.Cleanup(func() { _ = demo.Wait() })
	var indented []string
	for lines := bufio.NewScanner(stdout); lines.Scan() && !strings.HasPrefix(lines.Text(), "Press"); {
		if line, ok := strings.CutPrefix(lines.Text(), "  "); ok {
			indented = append(indented, line)
		}
	}
	if len(indented) < 3 {
		t.Fatalf("it printed only %q", indented)
	}

	address, token, _ := strings.Cut(indented[0], "#token=")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"api/status", nil)
	must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(err)
	response.Body.Close()
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(address, "http://127.0.0.1:") {
		t.Errorf("%s answered %s", address, response.Status)
	}

	request, err = http.NewRequestWithContext(t.Context(), http.MethodGet, indented[1], nil)
	must(err)
	response, err = http.DefaultClient.Do(request)
	must(err)
	response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("%s answered %s", indented[1], response.Status)
	}

	// The last command follows a stream, and traffic then shows that the simulation is playing.
	script := strings.Join(indented[2:], "\n") + " -n 1\nhwcache watch Traffic -n 1"
	printed, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil || !strings.Contains(string(printed), "Attic tablet") {
		t.Errorf("%v from:\n%s\n%s", err, script, printed)
	}

	must(demo.Process.Signal(syscall.SIGHUP))
	must(demo.Wait())
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("it left %v behind: %v", left, err)
	}
}

func TestDemoStaysOnLoopback(t *testing.T) {
	for _, address := range []string{"0.0.0.0:0", "off", "nonsense"} {
		if status := execute([]string{"demo", "--http", address}); status != 2 {
			t.Errorf("--http %s: exit status %d", address, status)
		}
	}
}
