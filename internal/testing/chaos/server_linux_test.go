package chaos

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

var (
	binary   = flag.String("binary", "", "the hwcache to test, such as one built with -race; by default one is built")
	building sync.Mutex
	builtIn  string // This folder is removed after the tests.
)

func TestMain(m *testing.M) {
	enterMountNamespace()
	status := m.Run()
	os.RemoveAll(builtIn)
	os.Exit(status)
}

// hwcache returns the binary, which is built once for all the tests.
func hwcache(t *testing.T) string {
	building.Lock()
	defer building.Unlock()
	if *binary == "" {
		var err error
		builtIn, err = os.MkdirTemp("", "chaos")
		must(t, err)
		must(t, os.Rename(testenv.Binary(t), filepath.Join(builtIn, "hwcache")))
		*binary = filepath.Join(builtIn, "hwcache")
	}
	return *binary
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A server is one run of hwcache serve, with a client.
type server struct {
	*clients.Client
	t       *testing.T
	command *exec.Cmd
	folder  string
	logFile string
}

func socketIn(folder string) string { return filepath.Join(folder, "hwcache.sock") }

// dial returns a client that does not redial, so its calls fail at once while the server is down.
func dial(ctx context.Context, folder string) (*clients.Client, error) {
	return clients.Dial(ctx, socketIn(folder), clients.Options{Patience: -1})
}

// startServer returns once the server is ready.
func startServer(t *testing.T, folder string, args ...string) *server {
	t.Helper()
	s := &server{t: t, folder: folder, logFile: filepath.Join(t.TempDir(), "log")}
	s.command = exec.Command(hwcache(t), append([]string{"serve", "--data", folder, "--config", "off", "--listen", "off", "--http", "off"}, args...)...)
	log, err := os.Create(s.logFile)
	must(t, err)
	defer log.Close()
	s.command.Env, s.command.Stderr = []string{"GORACE=halt_on_error=1"}, log
	s.command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	stdout, err := s.command.StdoutPipe()
	must(t, err)
	must(t, s.command.Start())
	t.Cleanup(s.kill)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if lines.Text() == "ready" {
			s.Client, err = dial(t.Context(), folder)
			s.check(err)
			return s
		}
	}
	s.check(fmt.Errorf("the server did not start: %w", s.command.Wait()))
	return nil
}

func (s *server) log() string {
	text, _ := os.ReadFile(s.logFile)
	return string(text)
}

func (s *server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v\n%s", err, s.log())
	}
}

func (s *server) kill() { _ = s.stop(syscall.SIGKILL) }

// stop signals the process and returns its exit error.
func (s *server) stop(signal syscall.Signal) error {
	_ = s.command.Process.Signal(signal)
	err := s.command.Wait()
	if s.Client != nil {
		s.Close()
	}
	return err
}

// exec returns the result of the last statement.
func (s *server) exec(statements ...string) (result clients.Result) {
	s.t.Helper()
	for _, statement := range statements {
		var err error
		if result, err = s.Exec(s.t.Context(), statement); err != nil {
			s.check(fmt.Errorf("%s: %w", statement, err))
		}
	}
	return result
}

// expect checks a select's rows, written as "a b; c d".
func (s *server) expect(query, want string) {
	s.t.Helper()
	rows := s.exec(query).Rows
	lines := make([]string, rows.Len())
	for row := range lines {
		lines[row] = strings.Trim(fmt.Sprint(rows.Values(row, []tuple.Value{})), "[]")
	}
	if got := strings.Join(lines, "; "); got != want {
		s.t.Errorf("%s\n got %s\nwant %s\n%s", query, got, want, s.log())
	}
}
