package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/fleet/fleetlab"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// A reader is an importer or a collector. It gets the numbers that a site exports in its archived table Numbers, where an automaton
// adds them up and a named stream copies them to a second archive. Every one of those must have each number once.
type reader struct {
	*server
	disk  *disk
	flags []string
	sent  atomic.Int64 // The site has exported the numbers from 1 to this.
	site  *server
}

const adder = `subscribe e to Numbers; associate sums with Sums; sequence had;
	behavior { had = lookup(sums, 'all'); insert(sums, 'all', Sequence('all', seqElement(had, 1) + 1, seqElement(had, 2) + e.n)); }`

func startReader(t *testing.T, collects bool) *reader {
	broker := (&fleetlab.Lab{Host: t}).StartBroker(testenv.Program(t, "nats-server"), "")
	script := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		must(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	const createOut = "create table Out (n integer);"
	r := &reader{disk: newDisk(t, "128M"), flags: []string{"--nats", broker.URL}}
	r.site = startServer(t, t.TempDir(), "--nats", broker.URL, "--site", "a", "--export", "Out", "-c", script("out.cql", createOut))
	tables := `create stream Copy archived as select istream(n) from Numbers;
		create persistent table Sums (k varchar primary key, rows integer, total integer); insert into Sums values ('all', 0, 0);` + createP
	if collects {
		job := script("job.cql", createOut+"create stream Numbers as select istream(n) from Out")
		startServer(t, t.TempDir(), "--nats", broker.URL, "--job", job, "--work", "all")
		r.flags = append(r.flags, "--job", job, "--collect")
	} else {
		tables = "create table Numbers (n integer, source_site varchar, source_time tstamp);" + tables
		r.flags = append(r.flags, "--import", "Out=Numbers")
	}
	r.server = startServer(t, filepath.Join(r.disk.root, "data"), r.flags...)
	r.exec(strings.Split(tables, ";")...)
	r.exec("alter table Numbers archived")
	r.save("adder", adder)
	return r
}

func (r *reader) export(ctx context.Context, rows int64) error {
	values := make([]string, rows)
	for i := range values {
		values[i] = fmt.Sprintf("(%d)", r.sent.Load()+int64(i)+1)
	}
	_, err := r.site.Exec(ctx, "insert into Out values "+strings.Join(values, ", "))
	r.sent.Add(rows)
	return err
}

// receive exports some rows, and waits until they have come.
func (r *reader) receive(rows int64) {
	r.check(r.export(r.t.Context(), rows))
	r.awaitAll()
}

func (r *reader) awaitAll() {
	r.eventually("the rows", func() bool {
		return r.exec("select coalesce(max(n), 0) from Numbers [rows 1]").Rows.Int(0, 0) == r.sent.Load()
	})
}

func (r *reader) restart(after ending) {
	if after == cleanStop {
		r.check(r.stop(syscall.SIGTERM))
	}
	r.kill()
	if after == powerCut {
		r.disk.cutPower()
	}
	r.server = startServer(r.t, r.folder, r.flags...)
	if log := r.log(); strings.Contains(log, "lost") || strings.Contains(log, "again") {
		r.t.Errorf("after one of the %s:\n%s", after, log)
	}
}

func (r *reader) audit() {
	r.t.Helper()
	r.receive(1)
	r.check(r.Drain(r.t.Context()))
	n := r.sent.Load()
	for _, query := range []string{"select count(*), sum(n) from Numbers", "select count(*), sum(n) from Copy", "select rows, total from Sums"} {
		r.expect(query, fmt.Sprint(n, n*(n+1)/2))
	}
}

func forBothReaders(t *testing.T, test func(*testing.T, *reader)) {
	for name, collects := range map[string]bool{"importer": false, "collector": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, startReader(t, collects))
		})
	}
}

func TestAReaderThatIsKilledHasEachRowOnce(t *testing.T) {
	t.Parallel()
	forBothReaders(t, func(t *testing.T, r *reader) {
		// A client's write saves the position, which must not pass the archives.
		r.receive(5000)
		r.receive(250)
		r.exec("insert into P values (1)")
		r.receive(250)
		r.restart(killed)
		r.audit()

		// An archive saves itself when it has 2 MiB, and must not stay ahead of the position.
		archived := func() int64 {
			return r.exec("select archived from hwcache.tables where name = 'Numbers'").Rows.Int(0, 0)
		}
		for before := archived(); archived() == before; {
			r.receive(40_000)
		}
		r.restart(powerCut)
		r.audit()

		backup := filepath.Join(t.TempDir(), "backup")
		r.check(r.export(t.Context(), 40_000))
		r.check(r.Backup(t.Context(), backup))
		r.receive(250)
		r.kill()
		must(t, run(hwcache(t), "restore", "--config", "off", "--data", r.folder, backup))
		r.restart(killed)
		r.audit()

		// The good copy must know how far the archives were to be believed.
		r.check(r.stop(syscall.SIGTERM))
		must(t, os.Remove(filepath.Join(r.folder, "hwcache.db")))
		r.server = startServer(t, r.folder, r.flags...)
		r.audit()
	})
}

// Rows flow and a client writes all the time, also to the automaton's table, while the reader ends at random moments.
func TestChaosOfReaders(t *testing.T) {
	t.Parallel()
	forBothReaders(t, func(t *testing.T, r *reader) {
		random, rounds := rand.New(rand.NewPCG(*seed, 2000)), 0
		for deadline := time.Now().Add(*length / 4); !t.Failed() && (rounds < 3 || time.Now().Before(deadline)); rounds++ {
			round, client := randomRound(random), r.connect()
			if rounds < 3 {
				round.work, round.end = 500*time.Millisecond, []ending{killed, powerCut, cleanStop}[rounds]
			}
			ctx, cancel := context.WithCancel(t.Context())
			every := func(interval time.Duration, act func()) {
				for ticks := time.Tick(interval); ctx.Err() == nil; <-ticks {
					act()
				}
			}
			var running sync.WaitGroup
			running.Go(func() {
				every(10*time.Millisecond, func() {
					if err := r.export(t.Context(), 50); err != nil {
						t.Error(err)
					}
				})
			})
			if statement := []string{"update Sums set total = total + 0", "insert into P values (1) on duplicate key update", ""}[rounds%3]; statement != "" {
				running.Go(func() { every(30*time.Millisecond, func() { _, _ = client.Exec(ctx, statement) }) }) // It fails once the reader has gone.
			}
			time.Sleep(round.work)
			r.restart(round.end)
			cancel()
			running.Wait()
			r.audit()
		}
		t.Logf("%d rows, %d restarts", r.sent.Load(), rounds)
	})
}
