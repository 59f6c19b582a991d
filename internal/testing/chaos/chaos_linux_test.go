package chaos

import (
	"context"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var (
	length = flag.Duration("chaos", 0, "how long TestChaos goes on at random, after its fixed rounds")
	seed   = flag.Uint64("seed", 1, "chooses the rounds and what each client does, though not how they interleave")
)

type ending string

const (
	killed    ending = "kills"
	powerCut  ending = "power cuts"
	cleanStop ending = "clean stops"
)

// A round is one run of the server: clients work, the disk may fill, the data is
// audited, clients work again, and the server ends.
type round struct {
	fill  bool // Fill the disk, unless it is already full.
	flood bool // While the disk is full, write more than an archive can buffer.
	clear bool // Free the disk after the audit.
	work  time.Duration
	end   ending
}

var fixedRounds = []round{
	{end: powerCut},
	{fill: true, flood: true, clear: true, end: cleanStop},
	{fill: true, end: killed},
	{end: cleanStop}, // The disk is still full.
	{clear: true, end: killed},
}

func randomRound(random *rand.Rand) round {
	limit := []time.Duration{time.Second, time.Second, 4 * time.Second, 16 * time.Second}[random.IntN(4)]
	return round{
		fill: random.IntN(4) == 0, flood: random.IntN(2) == 0, clear: random.IntN(3) > 0,
		work: time.Duration(random.Int64N(int64(limit))), end: []ending{killed, killed, powerCut, powerCut, cleanStop}[random.IntN(5)],
	}
}

// A soak is a server on its own disk, its clients, and a ledger of what they have written.
type soak struct {
	t      *testing.T
	disk   *disk
	folder string
	ledger *ledger

	clientLock sync.RWMutex // Clients hold a read lock for each step. Audits and restarts hold the write lock.
	mayBeFull  atomic.Bool  // The disk may be full.
	ending     atomic.Bool  // The server may have stopped.

	// These fields need the write lock of clientLock.
	server      *server
	tallies     []*tally
	history     history
	problems    []string
	longestLoss map[string]time.Duration
}

func TestChaos(t *testing.T) {
	s := &soak{t: t, disk: newDisk(t, "128M"), ledger: newLedger(), longestLoss: map[string]time.Duration{}}
	s.folder = filepath.Join(s.disk.root, "new", "data")
	s.server, s.history = startServer(t, s.folder), history{freeSince: time.Now()}
	s.define()

	s.clientLock.Lock()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for i, act := range s.clientRoles() {
		running.Go(func() { s.runClient(ctx, act, rand.New(rand.NewPCG(*seed, uint64(i)))) })
	}
	defer func() { cancel(); s.clientLock.Unlock(); running.Wait() }()

	rounds, random, deadline := slices.Clone(fixedRounds), rand.New(rand.NewPCG(*seed, 1000)), time.Now().Add(*length)
	for i := 0; i < len(rounds); i++ {
		log := s.runRound(rounds[i])
		if s.problems != nil || t.Failed() {
			t.Fatalf("round %d, %+v:\n%s\n%s", i, rounds[i], strings.Join(s.problems[:min(len(s.problems), 20)], "\n"), log)
		}
		if i == len(rounds)-1 && time.Now().Before(deadline) {
			rounds = append(rounds, randomRound(random))
		}
	}
	s.report()
	s.checkAuditDetectsLoss()
}

// runRound runs one round, then restarts the server and audits it. It returns the old server's log.
func (s *soak) runRound(r round) (log string) {
	s.withClientsRunning(func() {
		s.await("rows acknowledged", 1000)
		if r.fill && !s.disk.full {
			s.fillDisk()
		}
		if r.flood && s.disk.full {
			for range 18 << 20 / (maxWriteRows * floodRowBytes) {
				s.insertLarge(logged)
			}
		}
	})
	s.auditRunning()
	if r.clear && s.disk.full {
		s.disk.makeRoom()
		s.mayBeFull.Store(false)
		s.history.freeSince = time.Now()
	}
	s.withClientsRunning(func() {
		s.await("rows acknowledged", 1000)
		time.Sleep(r.work)
		s.end(r.end)
	})
	log = s.server.log()
	s.restart(r.end)
	if info, err := os.Stat(filepath.Join(s.folder, "archive.db")); err == nil && info.Size() > 8<<20 && !s.disk.full {
		s.emptyTables()
	}
	return log
}

// withClientsRunning lets the clients work until meanwhile returns.
func (s *soak) withClientsRunning(meanwhile func()) {
	s.clientLock.Unlock()
	defer s.clientLock.Lock()
	meanwhile()
}

// await waits until one of the ledger's totals has grown by n.
func (s *soak) await(what string, n int64) {
	for goal, deadline := s.ledger.total(what)+n, time.Now().Add(time.Minute); s.ledger.total(what) < goal; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.server.check(errors.New("there are no more " + what))
		}
	}
}

const floodRowBytes = 16 << 10

// fillDisk fills the disk, then inserts until the free space inside the server's files is used up too.
func (s *soak) fillDisk() {
	s.mayBeFull.Store(true)
	s.disk.fill()
	s.ledger.count("full disks", 1)
	for s.insertLarge(kept).outcome != refused {
	}
}

func (s *soak) insertLarge(b auditedTable) *write {
	w, err := s.insert(s.t.Context(), s.server.Client, b.name, maxWriteRows, floodRowBytes)
	s.server.check(err)
	return w
}

func (s *soak) end(how ending) {
	s.ending.Store(true)
	s.history.ended = time.Now()
	s.ledger.count(string(how), 1)
	if how != cleanStop {
		exit, _ := errors.AsType[*exec.ExitError](s.server.stop(syscall.SIGKILL))
		if exit == nil || exit.Exited() {
			s.server.check(errors.New("the server had ended by itself"))
		}
	} else if err := s.server.stop(syscall.SIGTERM); !s.disk.full {
		s.server.check(err)
	}
}

func (s *soak) restart(after ending) {
	if after == powerCut {
		s.disk.cutPower()
	}
	log := s.server.log()
	s.server = startServer(s.t, s.folder)
	s.auditRestarted(after, log)
	if log := s.server.log(); strings.Contains(log, "damaged") || sumOf(lostCommits, log) > 0 {
		s.problems = append(s.problems, log)
	}
	s.ending.Store(false)
}

// report logs the totals. It fails the test if some kind of event never happened,
// because the run then proves too little.
func (s *soak) report() {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	for _, what := range slices.Sorted(maps.Keys(s.ledger.totals)) {
		s.t.Logf("%12d %s", s.ledger.totals[what], what)
	}
	s.t.Logf("the furthest that a crash reached back: %v", s.longestLoss)
	for _, what := range []string{"rows refused", "rows of Logged lost and counted", "rows of Logged lost to a restart", "automata replaced", "events delivered", "queries"} {
		if s.ledger.totals[what] == 0 {
			s.t.Errorf("there were no %s, so the test has shown too little", what)
		}
	}
}

// checkAuditDetectsLoss deletes the write-ahead log, to show that the audit would notice a disk that loses data.
func (s *soak) checkAuditDetectsLoss() {
	if s.disk.full {
		s.disk.makeRoom()
	}
	s.end(cleanStop)
	s.restart(cleanStop) // This starts a new write-ahead log.
	_, err := s.insert(s.t.Context(), s.server.Client, kept.name, 3, 0)
	s.server.check(err)
	s.end(killed)
	must(s.t, os.Remove(filepath.Join(s.folder, "hwcache.db-wal")))
	s.restart(killed)
	if want := "Kept: 3 acknowledged rows are missing, and the server has counted 0"; len(s.problems) != 2 || s.problems[0] != want || sumOf(lostCommits, s.problems[1]) == 0 {
		s.t.Errorf("without its log, the audit of the database found %q", s.problems)
	}
}
