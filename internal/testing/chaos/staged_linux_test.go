package chaos

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

const (
	createP = "create persistent table P (k integer primary key)"
	copier  = "subscribe s to S; associate p with P; behavior { insert(p, Identifier(s.n), Sequence(s.n)); }"
)

// The power is cut after each step, so that a later sync cannot hide a missing one.
func TestWhatIsAcknowledgedSurvivesAPowerCut(t *testing.T) {
	d := newDisk(t, "16M")
	folder := filepath.Join(d.root, "new", "data")
	s := startServer(t, folder)
	cut := func() {
		s.kill()
		d.cutPower()
		s = startServer(t, folder)
		s.expect("select count(*) from Sys where message contains 'lost'", "0")
	}
	token := func() string {
		text, err := os.ReadFile(filepath.Join(folder, "admin.token"))
		must(t, err)
		return string(text)
	}
	first := token()
	cut()
	if token() != first {
		t.Error("the token has changed")
	}
	for _, statement := range []string{createP, "create table S (n integer) archived", "insert into P values (1)"} {
		s.exec(statement)
		cut()
	}
	_, err := s.Save(t.Context(), clients.AutomatonSpec{Name: "copier", Source: copier})
	s.check(err)
	cut()
	s.exec("insert into S values (2)")
	s.check(s.Backup(t.Context(), filepath.Join(d.root, "backup")))
	s.check(s.stop(syscall.SIGTERM))
	cut()
	s.expect("select k, n from P, S order by k", "1 2; 2 2")

	s.exec("delete from P")
	s.kill()
	must(t, run(hwcache(t), "restore", "--config", "off", "--data", folder, filepath.Join(d.root, "backup")))
	cut()
	s.expect("select n, count(*) > 0 from P, S group by n", "2 true")

	// JFFS2, which routers use, cannot map a file for writing.
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", s.command.Process.Pid))
	must(t, err)
	if strings.Contains(string(maps), folder) {
		t.Errorf("a file of the folder is mapped:\n%s", maps)
	}
}

func TestAServerStartsOnAFullDisk(t *testing.T) {
	d, script := newDisk(t, "16M"), t.TempDir()
	must(t, os.WriteFile(filepath.Join(script, "tables.cql"), []byte(createP+"; create table S (n integer) archived; insert into P values (1)"), 0o600))
	must(t, os.WriteFile(filepath.Join(script, "copier.gapl"), []byte(copier), 0o600))
	args := []string{"--household", "-c", filepath.Join(script, "tables.cql"), "-c", filepath.Join(script, "copier.gapl")}
	s := startServer(t, d.root, args...)
	s.check(s.stop(syscall.SIGTERM))
	d.fill()

	s = startServer(t, d.root, args...)
	if _, err := s.Exec(t.Context(), "insert into P values (2)"); !errors.Is(err, clients.ErrStorage) {
		t.Errorf("a write gave %v", err)
	}
	s.exec("insert into S values (3)")
	s.check(s.Drain(t.Context()))
	s.expect("select k, n from P, S order by k", "1 3; 3 3")
	d.makeRoom()
	s.check(s.stop(syscall.SIGTERM))
	startServer(t, d.root).expect("select k, n from P, S order by k", "1 3; 3 3")
}

// failCalls makes a server's system calls fail with an I/O error, until restore is called.
func (s *server) failCalls(calls string) (restore func()) {
	return s.trace("-e", "trace="+calls, "-e", "inject="+calls+":error=EIO")
}

// trace runs strace on the server, until restore is called.
func (s *server) trace(options ...string) (restore func()) {
	options = append(options, "-f", "-o", os.DevNull, "-p", fmt.Sprint(s.command.Process.Pid))
	strace := exec.Command(testenv.Program(s.t, "strace"), options...)
	stderr, err := strace.StderrPipe()
	must(s.t, err)
	must(s.t, strace.Start())
	restore = func() { _ = strace.Process.Signal(syscall.SIGTERM); _ = strace.Wait() }
	s.t.Cleanup(restore)
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(line, "attached") {
		testenv.Missing(s.t, "needs to trace a process: %s", line)
	}
	return restore
}

func TestAWriteThatTheDiskFailsIsRefusedForGood(t *testing.T) {
	testenv.Root(t)
	for _, calls := range []string{"fsync,fdatasync", "pwrite64"} {
		folder := t.TempDir()
		s := startServer(t, folder)
		s.exec(createP)
		refuse := func(statement string) {
			restore := s.failCalls(calls)
			defer restore()
			if _, err := s.Exec(t.Context(), statement); !errors.Is(err, clients.ErrStorage) || !strings.Contains(err.Error(), "input/output error") {
				t.Errorf("while %s fails, a write gave %v", calls, err)
			}
		}
		refuse("insert into P values (1)")
		s.exec("insert into P values (2)")
		refuse("insert into P values (3)")
		s.expect("select k from P", "2")
		s.kill()
		startServer(t, folder).expect("select k from P", "2")
	}
}
