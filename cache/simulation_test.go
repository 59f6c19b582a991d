package cache_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

var simulationSeed = flag.Uint64("simulation.seed", 1, "the seed of TestRandomWorkAccountsForEveryRow")

// Each writer numbers its rows, across A and B. The ledger checks that they come in that
// order, and counts them in two tables, which must agree whenever anything can see them.
const (
	simulationTables = `
		create table A (writer integer, n integer, lane integer) capacity 64 KiB archived;
		create table B (writer integer, n integer, lane integer) capacity 64 KiB;
		create table Live (n integer);
		create table Copy (n integer);
		create persistenttable Credit (writer integer primary key, n integer);
		create persistenttable Debit (writer integer primary key, n integer);
		create persistenttable Acknowledged (k integer primary key, n integer);
		create stream Relay as select istream(n) from Copy;
		create stream Seconds as select count(*) as n from A [range 1 second slide 1 second];
		create stream Minutes as select sum(n) as n from Seconds [range 1 minute slide 1 minute];
		insert into Credit values (0, 0), (1, 0), (2, 0); insert into Debit values (0, 0), (1, 0), (2, 0);
		insert into Acknowledged values (0, 0)`
	ledgerSource = `subscribe a to A; subscribe b to B; associate credit with Credit; associate debit with Debit; int writer, n;
		behavior {
			if (currentTopic() == 'A') { writer = a.writer; n = a.n; } else { writer = b.writer; n = b.n; }
			if (n != seqElement(lookup(credit, Identifier(writer)), 1)) send('out of order', writer, n);
			insert(credit, Identifier(writer), Sequence(writer, n + 1));
			publish('Copy', n);
			insert(debit, Identifier(writer), Sequence(writer, seqElement(lookup(debit, Identifier(writer)), 1) + 1));
		}`
	imbalance = "select count(*) from Credit c join Debit d on c.writer = d.writer where c.n <> d.n"
	writers   = 3
	lanes     = 40 // enough guarded automata for batches to be held
)

// A simulation is random work on one folder, through several runs of a cache.
type simulation struct {
	*fixture
	options cache.Options
	seeds   *rand.Rand

	written      [writers]int64
	archived     int64        // rows ever in A
	acknowledged atomic.Int64 // writes to that table

	inA, inB, live atomic.Int64 // rows in this run
}

// TestRandomWorkAccountsForEveryRow is most telling under the race detector. The seed
// fixes what each goroutine does, though not how they interleave.
func TestRandomWorkAccountsForEveryRow(t *testing.T) {
	for name, replay := range map[string]bool{"wall": false, "replay": true} {
		t.Run(name, func(t *testing.T) {
			s := &simulation{options: cache.Options{Dir: t.TempDir(), Replay: replay}, seeds: rand.New(rand.NewPCG(*simulationSeed, 0))}
			s.fixture = open(t, s.options, simulationTables)
			s.register(cache.AutomatonSpec{Name: "ledger", Save: true, Source: ledgerSource})
			s.register(cache.AutomatonSpec{Name: "anywhere", Save: true, Source: "subscribe b to B; behavior { if (b.n % 50 == 0) publish(String('Scratch', b.n % 3), b.n); }"})
			for range 2 {
				s.auditedRun()
				s.fixture = s.restart(s.options)
				s.expectRunning(5)
				s.expectTotals()
			}
			s.interruptedRun()
			s.fixture = s.restart(s.options)
			s.expect(imbalance, "0")
			s.expect("select n from Acknowledged", fmt.Sprint(s.acknowledged.Load()))
		})
	}
}

// auditedRun lets the work finish, and then finds each row wherever it should have gone.
func (s *simulation) auditedRun() {
	s.inA.Store(0)
	s.inB.Store(0)
	s.live.Store(0)
	var guarded atomic.Int64
	for lane := range lanes {
		s.register(cache.AutomatonSpec{
			Source: fmt.Sprintf("subscribe a to A; behavior { if (a.lane == %d) send(1); }", lane),
			OnSend: func(sends []cache.Send) error { guarded.Add(int64(len(sends))); return nil },
		})
	}
	s.register(cache.AutomatonSpec{Name: "watcher", Source: "subscribe l to Live; behavior { }"})
	complaints, err := s.Subscribe(s.ctx, "ledger", cache.SubscribeOptions{})
	s.must(err)

	s.work(func() {})
	s.passTime(3 * time.Minute)

	inA := s.inA.Load()
	s.archived += inA
	s.expectTotals()
	s.expect("select count(*) from Relay", fmt.Sprint(inA+s.inB.Load()))
	s.expect("select sum(n) from Seconds", fmt.Sprint(inA))
	s.expect("select sum(n) from Minutes", fmt.Sprint(inA))
	if watcher := s.automaton("watcher"); guarded.Load() != inA || watcher.Events+watcher.Lost != s.live.Load() || complaints.Lag() > 0 {
		s.t.Errorf("the guarded automata saw %d of %d rows, the watcher %d and %d lost of %d, and the ledger has %d complaints",
			guarded.Load(), inA, watcher.Events, watcher.Lost, s.live.Load(), complaints.Lag())
	}
}

func (s *simulation) expectTotals() {
	s.t.Helper()
	s.expect("select n from Debit order by writer", fmt.Sprintf("%d; %d; %d", s.written[0], s.written[1], s.written[2]))
	s.expect("select count(*) from A", fmt.Sprint(s.archived))
	s.expect(imbalance, "0")
}

func (s *simulation) passTime(d time.Duration) {
	if !s.options.Replay {
		s.wait(d)
		return
	}
	feed, err := s.Feed(s.ctx, cache.FeedOptions{})
	s.must(err)
	s.must(errors.Join(feed.Advance(s.Now().Add(d)), feed.Close()))
}

// interruptedRun closes the cache in the middle of everything.
func (s *simulation) interruptedRun() { s.work(func() { s.must(s.Close()) }) }

// work runs every kind of work at once. Each goes on until all have had some turns and the function meanwhile has returned.
func (s *simulation) work(meanwhile func()) {
	const leastTurns, mostTurns = 8, 400
	feed, err := s.Feed(s.ctx, cache.FeedOptions{Tables: []string{"A", "B"}})
	s.must(err)
	live := s.liveFeed()
	activities := []func(*rand.Rand) error{
		s.writer(0, func(table string, rows *tuple.Batch) error { _, err := s.Insert(s.ctx, table, rows); return err }),
		s.writer(1, func(table string, rows *tuple.Batch) error { _, err := s.Upsert(s.ctx, table, rows); return err }),
		s.writer(2, func(table string, rows *tuple.Batch) error {
			return errors.Join(feed.Advance(s.Now()), feed.Insert(table, rows))
		}),
		func(r *rand.Rand) error {
			n := r.IntN(100)
			s.live.Add(int64(n))
			return live.Insert("Live", numbers(0, n))
		},
		s.replaceLedger, s.brieflyRunAutomaton, s.brieflyRunQuery, s.brieflySubscribe,
		s.churnTables, s.churnTables, s.writeDurably, s.moveClock, s.inspect, s.backUp,
	}
	var warm, all sync.WaitGroup
	var over atomic.Bool
	for _, activity := range activities {
		r := rand.New(rand.NewPCG(s.seeds.Uint64(), 0))
		warm.Add(1)
		all.Go(func() {
			warmed := sync.OnceFunc(warm.Done)
			defer warmed()
			for turn := 0; turn < mostTurns && !over.Load(); turn++ {
				if err := activity(r); errors.Is(err, cache.ErrClosed) {
					return
				} else if err != nil {
					s.t.Error(err)
					return
				}
				if turn == leastTurns {
					warmed()
				}
				time.Sleep(time.Duration(r.IntN(2000)) * time.Microsecond) // This spreads the short activities over the run.
			}
		})
	}
	warm.Wait()
	meanwhile()
	over.Store(true)
	all.Wait()
	_, _ = feed.Close(), live.Close() // These fail in a replay that has been closed.
}

func (s *simulation) writer(id int, insert func(string, *tuple.Batch) error) func(*rand.Rand) error {
	definition, _ := s.Table("A")
	return func(r *rand.Rand) error {
		table, count, n := "A", &s.inA, 1+r.Int64N(1<<r.IntN(8))
		if r.IntN(2) == 0 {
			table, count = "B", &s.inB
		}
		rows := tuple.NewBatch(definition.Schema)
		for i := range n {
			if err := rows.Append(0, tuple.IntValue(int64(id)), tuple.IntValue(s.written[id]+i), tuple.IntValue(r.Int64N(lanes))); err != nil {
				return err
			}
		}
		s.written[id] += n
		count.Add(n)
		return insert(table, rows)
	}
}

func (s *simulation) replaceLedger(r *rand.Rand) error {
	spec := cache.AutomatonSpec{Name: "ledger", Save: true, Source: ledgerSource}
	if r.IntN(3) > 0 {
		_, err := s.Register(s.ctx, spec)
		return err
	}
	spec.Source = "subscribe a to A; int zero; initialization { zero = 1 / zero; } behavior { }"
	if _, err := s.Register(s.ctx, spec); err == nil {
		return errors.New("a replacement that faults was accepted")
	}
	return nil
}

// A sequence checks that each writer's rows follow one another, from wherever it joined.
type sequence map[int64]int64

func (q sequence) follow(writer, n int64, gaps bool) error {
	if next, seen := q[writer]; seen && (n < next || n > next && !gaps) {
		return fmt.Errorf("writer %d: row %d came in place of %d", writer, n, next)
	}
	q[writer] = n + 1
	return nil
}

func (s *simulation) brieflyRunAutomaton(r *rand.Rand) error {
	seen := sequence{}
	a, err := s.Register(s.ctx, cache.AutomatonSpec{
		Source: "subscribe a to A; subscribe b to B; behavior { if (currentTopic() == 'A') send(a.writer, a.n); else send(b.writer, b.n); }",
		OnSend: func(sends []cache.Send) (err error) {
			for _, send := range sends {
				err = errors.Join(err, seen.follow(send.Values[0].Int(), send.Values[1].Int(), false))
			}
			return err
		},
	})
	if err == nil {
		err = s.Drain(s.ctx)
	}
	if err != nil {
		return err
	}
	if r.IntN(2) == 0 {
		a.Stop()
		return a.Err()
	}
	return errors.Join(s.Unregister(s.ctx, a.Name()), a.Err())
}

func (s *simulation) brieflyRunQuery(r *rand.Rand) error {
	statement, err := s.Prepare(fmt.Sprintf("select istream(writer, n) from A where lane %s 7", []string{"=", ">"}[r.IntN(2)]))
	if err != nil {
		return err
	}
	seen := sequence{}
	q, err := statement.Start(s.ctx, nil, func(rows *tuple.Batch) (err error) {
		for row := range rows.Len() {
			err = errors.Join(err, seen.follow(rows.Int(row, 0), rows.Int(row, 1), true))
		}
		return err
	})
	if err != nil {
		return err
	}
	err = s.Drain(s.ctx)
	q.Stop()
	return errors.Join(err, q.Err())
}

func (s *simulation) brieflySubscribe(*rand.Rand) error {
	subscription, err := s.Subscribe(s.ctx, "B", cache.SubscribeOptions{Snapshot: true})
	if err != nil {
		return err
	}
	defer subscription.Close()
	seen := sequence{}
	for next, end := subscription.Position(), subscription.Position()+subscription.Lag(); next < end; {
		events, err := subscription.Next(s.ctx)
		if err != nil {
			return err
		}
		if events.Seq != next+events.Lost {
			return fmt.Errorf("event %d came in place of %d, with %d lost", events.Seq, next, events.Lost)
		}
		for row := range events.Rows.Len() {
			if err := seen.follow(events.Rows.Int(row, 0), events.Rows.Int(row, 1), true); err != nil {
				return err
			}
		}
		next = events.Seq + uint64(events.Rows.Len())
	}
	return nil
}

// churnTables changes tables that come and go, so any of its statements may be refused.
func (s *simulation) churnTables(r *rand.Rand) error {
	statements := []string{
		"create table %s (n integer)", "create persistenttable %s (n integer primary key)", "drop table %s", "drop table %s_shed",
		"create stream %s as select istream(n) from B", "alter table %s archived", "alter table %s not archived",
		"alter table %s capacity 4 KiB on overload keep sample", "insert into %s values (1), (2)", "delete from %s", "select count(*) from %s",
	}
	name := fmt.Sprint("Scratch", r.IntN(3))
	for range 3 {
		_, _ = s.Exec(s.ctx, fmt.Sprintf(statements[r.IntN(len(statements))], name))
	}
	_, _ = s.Exec(s.ctx, "drop stream "+name)
	return nil
}

func (s *simulation) writeDurably(*rand.Rand) error {
	_, err := s.Exec(s.ctx, "update Acknowledged set n = n + 1")
	if err == nil {
		s.acknowledged.Add(1)
	}
	return err
}

func (s *simulation) moveClock(r *rand.Rand) error {
	steps := []time.Duration{time.Millisecond, 300 * time.Millisecond, time.Second, 6 * time.Second, -2 * time.Second, time.Hour, -time.Hour}
	s.clock.Add(steps[r.IntN(len(steps))])
	return nil
}

// inspect checks that Drain covers what was inserted before it.
func (s *simulation) inspect(*rand.Rand) error {
	inserted := func(names ...string) (n int64) {
		for _, t := range s.Status().Tables {
			if t.Name == names[0] || t.Name == names[len(names)-1] {
				n += t.Inserted
			}
		}
		return n
	}
	before := inserted("A", "B")
	if err := s.Drain(s.ctx); err != nil {
		return err
	}
	if relayed := inserted("Relay"); relayed < before {
		return fmt.Errorf("Drain returned with %d of %d rows relayed", relayed, before)
	}
	return balanced(s.ctx, s.Cache)
}

func balanced(ctx context.Context, c *cache.Cache) error {
	result, err := c.Exec(ctx, imbalance)
	if err == nil && result.Rows.Int(0, 0) != 0 {
		return errors.New("the tables are not as they were between two events")
	}
	return err
}

func (s *simulation) backUp(r *rand.Rand) error {
	if r.IntN(4) > 0 {
		return nil
	}
	dir := s.t.TempDir()
	file := filepath.Join(dir, "backup")
	if err := s.Backup(s.ctx, file); err != nil {
		return err
	}
	if err := cache.Restore(file, dir); err != nil {
		return err
	}
	restored, err := cache.Open(cache.Options{Dir: dir, Clock: s.clock})
	if err != nil {
		return err
	}
	return errors.Join(balanced(s.ctx, restored), restored.Close())
}
