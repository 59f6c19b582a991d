package chaos

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// eventually polls until done returns true, for what another process does without a signal.
func (s *server) eventually(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.check(fmt.Errorf("gave up waiting for %s", what))
		}
	}
}

func (s *server) save(name, source string) {
	s.t.Helper()
	_, err := s.Save(s.t.Context(), clients.AutomatonSpec{Name: name, Source: source})
	s.check(err)
}

// connect returns another client, whose calls do not queue behind those of the first.
func (s *server) connect() *clients.Client {
	client, err := dial(s.t.Context(), s.folder)
	s.check(err)
	s.t.Cleanup(func() { client.Close() })
	return client
}

// fill doubles the rows of a table (k, v) that has the key 0, until there are at least n.
func (s *server) fill(table string, n int) {
	for have := 1; have < n; have *= 2 {
		s.exec(fmt.Sprintf("insert into %s select k + %d, v from %[1]s", table, have))
	}
}

func TestStatementsThatReadAndWriteATableAreIsolated(t *testing.T) {
	t.Parallel()
	s := startServer(t, t.TempDir())
	s.exec("create persistent table C (k varchar primary key, n integer)", "create table S (n integer)", "insert into C values ('b', 0)")
	s.save("adder", "subscribe s to S; associate c with C; behavior { insert(c, 'b', Sequence('b', seqElement(lookup(c, 'b'), 1) + 1)); }")
	statements := []string{
		"insert into C select k, n + 1 from C where k = 'b' on duplicate key update",
		"insert into c values ('b', (select max(n) + 1 from C)) on duplicate key update",
		"update C set n = (select max(n) from C) + 1",
		"insert into S values (1)",
	}
	var running sync.WaitGroup
	for i := range 8 {
		client := s.connect()
		running.Go(func() {
			for range 100 {
				if _, err := client.Exec(t.Context(), statements[i%len(statements)]); err != nil {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
	s.check(s.Drain(t.Context()))
	s.expect("select n from C", "800")
}

func TestASlowUpdateHoldsUpOnlyTheWritersOfItsTable(t *testing.T) {
	t.Parallel()
	s := startServer(t, t.TempDir())
	s.exec(createP, "create table S (n integer)", "create table Both (n integer)",
		"create persistent table T (k integer primary key, v integer)", "insert into T values (0, 0)")
	s.fill("T", 1<<15)
	s.save("copier", copier)
	s.save("both", "subscribe b to Both; associate p with P; associate t with T; behavior { remove(p, '9'); insert(t, '0', Sequence(0, 0)); }")

	slow, ended := s.connect(), make(chan error, 1)
	go func() {
		_, err := slow.Exec(context.WithoutCancel(t.Context()), "update T set v = (select count(*) from T u where u.k % 7 + u.v < T.k)")
		ended <- err
	}()
	s.eventually("an automaton to wait for the update", func() bool {
		s.exec("insert into Both values (1)")
		return s.exec("select lag from hwcache.automata where name = 'both'").Rows.Int(0, 0) > 20
	})
	s.exec("insert into P values (1)", "select count(*) from T")
	s.awaitSaveOf("insert into S values (2)")
	select {
	case err := <-ended:
		t.Fatalf("the others have waited for the update, which gave %v", err)
	default:
	}
	s.kill()
	startServer(t, s.folder).expect("select k from P order by k", "1; 2")
}

// awaitSaveOf runs a statement that makes an automaton write to a table, and waits until the clock has saved that.
func (s *server) awaitSaveOf(statement string) {
	commits := s.file("hwcache.db-commits")
	s.exec(statement)
	s.eventually("the saver", func() bool { return s.file("hwcache.db-commits") != commits })
}

// file returns the content of a file in the server's folder, or "" if there is none.
func (s *server) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.folder, name))
	return string(data)
}

func TestWritersGoOnWhileTheDatabaseIsCopied(t *testing.T) {
	testenv.Root(t)
	t.Parallel()
	s := startServer(t, t.TempDir())
	// The copy is held at its first write, as if the database were huge.
	resume := s.trace("-P", filepath.Join(s.folder, "hwcache.db.good.partial"), "-e", "trace=pwrite64", "-e", "inject=pwrite64:delay_enter=600s:when=1")
	s.exec(createP, "create table S (n integer)", "insert into P values (1)")
	s.save("copier", copier)
	exists := func(name string) bool { _, err := os.Stat(filepath.Join(s.folder, name)); return err == nil }
	s.eventually("the copy to begin", func() bool { return exists("hwcache.db.good.partial") })
	for k := 2; k <= 200; k++ { // These would fill the log, if it were still moved into the file that is being copied.
		s.exec(fmt.Sprintf("insert into P values (%d)", k))
	}
	s.awaitSaveOf("insert into S values (0)")
	if exists("hwcache.db.good") {
		t.Error("the writes have waited for the copy")
	}
	resume()
	s.eventually("the copy to end", func() bool { return exists("hwcache.db.good") })

	// Closing a file drops a process's locks on it, and the copy has opened this one a second time.
	database, err := os.Open(filepath.Join(s.folder, "hwcache.db"))
	must(t, err)
	defer database.Close()
	lock := unix.Flock_t{Type: syscall.F_RDLCK}
	must(t, unix.FcntlFlock(database.Fd(), unix.F_GETLK, &lock))
	if lock.Type != syscall.F_WRLCK {
		t.Error("the server no longer keeps other programs out of its database")
	}
	s.kill()
	s = startServer(t, s.folder)
	s.expect("select count(*) from P", "201")
	s.kill()
	must(t, os.Remove(filepath.Join(s.folder, "hwcache.db")))
	startServer(t, s.folder).expect("select count(*) between 1 and 10, count(*) = max(k) from P", "true true")
}
