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

// A round is the life of one server: work, maybe trouble with the disk, an audit, more work, and the end.
type round struct {
	fill  bool // the disk, unless it is full already
	flood bool // a full disk, with more than an archive keeps waiting
	clear bool // a full disk, after the audit
	work  time.Duration
	end   ending
}

var fixedRounds = []round{
	{end: powerCut},
	{fill: true, flood: true, clear: true, end: cleanStop},
	{fill: true, end: killed},
	{end: cleanStop}, // on a disk that is still full
	{clear: true, end: killed},
}

func randomRound(random *rand.Rand) round {
	limit := []time.Duration{time.Second, time.Second, 4 * time.Second, 16 * time.Second}[random.IntN(4)]
	return round{
		fill: random.IntN(4) == 0, flood: random.IntN(2) == 0, clear: random.IntN(3) > 0,
		work: time.Duration(random.Int64N(int64(limit))), end: []ending{killed, killed, powerCut, powerCut, cleanStop}[random.IntN(5)],
	}
}

// A soak is a server on a disk of its own, its clients, and the ledger of what they have written.
type soak struct {
	t      *testing.T
	disk   *disk
	folder string
	ledger *ledger

	gate   sync.RWMutex // clients share it for each step; it is shut for audits and restarts
	short  atomic.Bool  // the disk may be full
	ending atomic.Bool  // the server may be gone

	// These belong to whoever has shut the gate.
	server      *server
	tallies     []*tally
	history     history
	problems    []string
	longestLoss map[string]time.Duration
}

func TestChaos(t *testing.T) {
	s := &soak{t: t, disk: newDisk(t, "128M"), ledger: newLedger(), longestLoss: map[string]time.Duration{}}
	s.folder = filepath.Join(s.disk.root, "new", "data")
	s.server, s.history = startServer(t, s.folder), history{roomy: time.Now()}
	s.define()

	s.gate.Lock()
	ctx, cancel := context.WithCancel(t.Context())
	var crowd sync.WaitGroup
	for i, act := range s.cast() {
		crowd.Go(func() { s.play(ctx, act, rand.New(rand.NewPCG(*seed, uint64(i)))) })
	}
	defer func() { cancel(); s.gate.Unlock(); crowd.Wait() }()

	rounds, random, deadline := slices.Clone(fixedRounds), rand.New(rand.NewPCG(*seed, 1000)), time.Now().Add(*length)
	for i := 0; i < len(rounds); i++ {
		log := s.live(rounds[i])
		if s.problems != nil || t.Failed() {
			t.Fatalf("round %d, %+v:\n%s\n%s", i, rounds[i], strings.Join(s.problems[:min(len(s.problems), 20)], "\n"), log)
		}
		if i == len(rounds)-1 && time.Now().Before(deadline) {
			rounds = append(rounds, randomRound(random))
		}
	}
	s.report()
	s.sabotage()
}

// live plays a round, restarts the server and audits it, and returns the old one's log.
func (s *soak) live(r round) (log string) {
	s.open(func() {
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
		s.short.Store(false)
		s.history.roomy = time.Now()
	}
	s.open(func() {
		s.await("rows acknowledged", 1000)
		time.Sleep(r.work)
		s.end(r.end)
	})
	log = s.server.log()
	s.restart(r.end)
	if info, err := os.Stat(filepath.Join(s.folder, "archive.db")); err == nil && info.Size() > 8<<20 && !s.disk.full {
		s.emptyBooks()
	}
	return log
}

// open lets the clients work for the length of meanwhile.
func (s *soak) open(meanwhile func()) {
	s.gate.Unlock()
	defer s.gate.Lock()
	meanwhile()
}

// await returns when one of the ledger's totals has grown by n.
func (s *soak) await(what string, n int64) {
	for goal, deadline := s.ledger.total(what)+n, time.Now().Add(time.Minute); s.ledger.total(what) < goal; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.server.check(errors.New("there are no more " + what))
		}
	}
}

const floodRowBytes = 16 << 10

// fillDisk returns once the server has no room left in its own files either.
func (s *soak) fillDisk() {
	s.short.Store(true)
	s.disk.fill()
	s.ledger.count("full disks", 1)
	for s.insertLarge(kept).outcome != refused {
	}
}

func (s *soak) insertLarge(b book) *write {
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
	if log := s.server.log(); strings.Contains(log, "damaged") {
		s.problems = append(s.problems, log)
	}
	s.ending.Store(false)
}

// report also fails a run in which nothing much went wrong.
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

// sabotage shows that the audit would notice a disk that loses what it was given.
func (s *soak) sabotage() {
	if s.disk.full {
		s.disk.makeRoom()
	}
	s.end(cleanStop)
	s.restart(cleanStop) // which starts a new log
	_, err := s.insert(s.t.Context(), s.server.Client, kept.name, 3, 0)
	s.server.check(err)
	s.end(killed)
	must(s.t, os.Remove(filepath.Join(s.folder, "hwcache.db-wal")))
	s.restart(killed)
	if want := "Kept: 3 acknowledged rows are missing, and the server has counted 0"; !slices.Equal(s.problems, []string{want}) {
		s.t.Errorf("without its log, the audit of the database found %q", s.problems)
	}
}
