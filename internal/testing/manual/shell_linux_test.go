package manual

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// commandLimit is long because a command may compile Go on a busy machine.
const commandLimit = 2 * time.Minute

// A shell is bash, running as the first process in new network, mount and process
// namespaces. Everything that it starts ends with it.
type shell struct {
	t       *testing.T
	scratch string
	process *os.Process
	input   io.Writer
	replies *bufio.Reader
}

func startShell(t *testing.T, binary string) *shell {
	s := &shell{t: t, scratch: t.TempDir()}
	goEnv, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	s.must(err)
	goCache, moduleCache, _ := strings.Cut(strings.TrimSpace(string(goEnv)), "\n")

	bash := exec.Command(testenv.Program(t, "bash"))
	bash.Env = []string{
		"PATH=" + os.Getenv("PATH"), "TZ=UTC", "LANG=C.UTF-8",
		"GOCACHE=" + goCache, "GOMODCACHE=" + moduleCache, "GOPROXY=off",
		"GOFLAGS=" + os.Getenv("GOFLAGS"), "CGO_CFLAGS=" + os.Getenv("CGO_CFLAGS"), // Without these, SQLite would be compiled again.
		"scratch=" + s.scratch, "checkout=" + testenv.Checkout(t), "binary=" + binary,
	}
	bash.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS}
	s.input, err = bash.StdinPipe()
	s.must(err)
	replies, err := bash.StdoutPipe()
	s.must(err)
	if err := bash.Start(); err != nil {
		testenv.Missing(t, "needs namespaces: %v", err)
	}
	s.process, s.replies = bash.Process, bufio.NewReader(replies)
	t.Cleanup(func() {
		_ = bash.Process.Kill()
		_ = bash.Wait()
	})
	s.source("shell.sh")
	return s
}

func (s *shell) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// run returns what a line of shell printed, and whether it succeeded.
func (s *shell) run(line string) (output string, ok bool) {
	s.t.Helper()
	defer time.AfterFunc(commandLimit, func() { _ = s.process.Kill() }).Stop()
	printed := filepath.Join(s.scratch, "printed")
	_, err := fmt.Fprintf(s.input, "rm -f %[1]s; { %[2]s; } </dev/null >%[1]s 2>&1; echo $?\n", quote(printed), line)
	s.must(err)
	status, ended := s.replies.ReadString('\n')
	text, err := os.ReadFile(printed)
	s.must(err)
	if ended != nil {
		s.t.Fatalf("the shell ended during %s\n%s", line, text)
	}
	return string(text), status == "0\n"
}

// require runs a line of shell that the rest of the page depends on.
func (s *shell) require(line string) {
	s.t.Helper()
	if output, ok := s.run(line); !ok {
		s.t.Fatalf("%s failed:\n%s", line, output)
	}
}

// source runs a file of testdata, and stops at its first failure.
func (s *shell) source(name string) {
	s.t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", name))
	s.must(err)
	s.require("set -e; . " + quote(path) + "; set +e")
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
