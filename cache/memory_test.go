package cache_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/tuple"
)

const (
	mib = 1 << 20
	// smallMemory has a budget of smallBudget.
	smallMemory, smallBudget = 56 * mib, 16 * mib

	hoarder = "subscribe s to S; map m = Map(int); int n; behavior { while (n < s.n) { n += 1; insert(m, String(n), n); } }"
)

// fill inserts some MiB of rows that do not pack into a stream of one integer.
func (b *fixture) fill(table string, mibs int) {
	b.t.Helper()
	rows := numbers(0, mib/10)
	for row := range rows.Len() {
		rows.SetBits(row, 0, rand.Uint64())
	}
	for range mibs {
		b.insert(table, rows)
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestLimitsDeriveFromMemory(t *testing.T) {
	_, err := cache.Open(cache.Options{Memory: 48*mib - 1})
	wantError(t, err, "the least is 48 MiB")
	for _, test := range []struct {
		options       cache.Options
		stream, table int64
	}{
		{cache.Options{Memory: 48 * mib}, 3 * mib, 8 * mib},
		{cache.Options{Memory: 64 * mib}, 5 * mib, 10 * mib},
		{cache.Options{Memory: 64 * mib, StreamBytes: 7 * mib, TableBytes: mib}, 7 * mib, mib},
		{cache.Options{Memory: 1 << 40}, 48 * mib, 256 * mib},
	} {
		b := open(t, test.options, streamS+"create persistent table P (k integer primary key)")
		if stream, table := b.table("S").Capacity, b.table("P").Capacity; stream != test.stream || table != test.table {
			t.Errorf("%+v gives %d for a stream and %d for a table", test.options, stream, table)
		}
	}
}

func TestTheLargestRingsGiveWay(t *testing.T) {
	b := open(t, cache.Options{Memory: smallMemory, StreamBytes: 1 << 30, AutomatonBytes: 1 << 30},
		streamS+"create table A (n integer); create table B (n integer); create table Quiet (n integer)")
	b.fill("Quiet", 1)
	b.fill("A", 30)
	b.fill("B", 30)
	expectStreams := func(least, most int64) {
		t.Helper()
		memory, first, second := b.Status().Memory, b.table("A").Bytes, b.table("B").Bytes
		if memory.Streams < least || memory.Streams > most || min(first, second) < max(first, second)/2 || b.table("Quiet").Evicted > 0 {
			t.Errorf("A has %d bytes and B %d, and Quiet has lost %d rows: %+v", first, second, b.table("Quiet").Evicted, memory)
		}
	}
	expectStreams(smallBudget*3/4, smallBudget)

	automaton := b.register(cache.AutomatonSpec{Source: hoarder})
	b.insert("S", numbers(100_000, 1))
	b.drain()
	held := b.Status().Memory.Automata
	if held < 6*mib || automaton.Err() != nil {
		t.Fatalf("the automaton holds %d bytes: %v", held, automaton.Err())
	}
	expectStreams((smallBudget-held)/2, smallBudget-held)
	result, err := b.Exec(b.ctx, "select count(*) from A")
	if err != nil || len(result.Warnings) != 1 {
		t.Errorf("a select of a ring that has shrunk: %v, %v", result.Warnings, err)
	}

	automaton.Stop()
	for range 15 {
		b.fill("A", 1)
		b.fill("B", 1)
	}
	expectStreams(smallBudget*3/4, smallBudget)
}

func TestManyStreamsShareTheBudget(t *testing.T) {
	b, before := open(t, cache.Options{Memory: smallMemory}, ""), liveHeap()
	for i := range 500 { // None of these fills a block.
		b.run(fmt.Sprintf("create table S%d (a integer, b integer default 0, c integer default 0, d integer default 0)", i))
		b.insert(fmt.Sprint("S", i), numbers(0, 4000))
	}
	if grown := liveHeap() - before; grown > smallBudget*3/2 {
		t.Errorf("the heap has grown by %d bytes: %+v", grown, b.Status().Memory)
	}
	b.expect("select max(a) from S0", "3999")
}

func TestWhatIsGreedyFailsAndWhatIsProvidedGoesOn(t *testing.T) {
	options := cache.Options{Dir: t.TempDir(), Memory: smallMemory, AutomatonBytes: 1 << 30, QueryBytes: 1 << 30, TableBytes: 1 << 30}
	b := open(t, options, streamS+"create table T (n integer); create persistent table P (k integer primary key); create persistent table Q (k integer primary key)")
	provided := cache.AutomatonSpec{Name: "provided", Provided: true, Source: `subscribe t to T; associate p with P; map m = Map(int);
		behavior { insert(m, String(t.n), 1); insert(p, Identifier(t.n), Sequence(t.n)); }`}
	b.register(provided)
	b.register(cache.AutomatonSpec{Name: "provided", Save: true, Source: provided.Source})
	b.register(cache.AutomatonSpec{Name: "greedy", Save: true, Source: hoarder})
	b = b.restart(options) // A saved automaton is provided only if it stands in for one that is.
	b.register(provided)

	b.insert("S", numbers(1_000_000, 1))
	b.drain()
	wantError(t, errors.New(b.automaton("greedy").LastFault), "memory is short", "a memory limit of 56 MiB has 16 MiB for data")
	b.insert("T", numbers(0, 1000))
	for _, statement := range []string{"select a.n, b.n from T a, T b order by 1", "insert into Q select a.n * 1000 + b.n from T a, T [rows 80] b"} {
		if _, err := b.Exec(b.ctx, statement); !errors.Is(err, cache.ErrMemory) {
			t.Errorf("%s: %v", statement, err)
		}
	}
	b.expect("select count(*) from Q", "0")
	b.expect("select count(*) from T", "1000")

	b.insert("T", numbers(1000, 59_000))
	b.drain()
	b.expect("select count(*) from P", "60000")

	b.must(errors.Join(b.Unregister(b.ctx, "greedy"), b.Unregister(b.ctx, "provided")))
	b.run("drop table P; drop table Q")
	if memory := b.Status().Memory; memory.Tables+memory.Automata+memory.Queries != 0 || memory.Refused < 3 {
		t.Errorf("in the end: %+v", memory)
	}
}

func TestAContinuousQueryGivesItsMemoryBack(t *testing.T) {
	b := open(t, cache.Options{Memory: smallMemory, QueryBytes: 1 << 30}, streamS)
	query, err := b.prepare("select istream(n, count(*)) from S group by n").Start(b.ctx, nil, discard)
	b.must(err)
	b.insert("S", numbers(0, 10_000))
	b.drain()
	held := b.Status().Memory.Queries
	b.insert("S", numbers(0, 500_000))
	<-query.Done()
	if left := b.Status().Memory.Queries; held < 400_000 || left != 0 || !errors.Is(query.Err(), cache.ErrMemory) {
		t.Errorf("it held %d bytes, and then %d: %v", held, left, query.Err())
	}
}

// Each of these selects waits for its reader while the table is written anew.
func TestSlowReadersCannotKeepCopiesOfATable(t *testing.T) {
	for definition, rewrite := range map[string]func(*fixture){
		"create table T (n integer)":                        func(b *fixture) { b.fill("T", 4) },
		"create persistent table T (n integer primary key)": func(b *fixture) { b.run("delete from T"); b.insert("T", numbers(0, 60_000)) },
	} {
		const readers = 12
		b, before := open(t, cache.Options{Memory: smallMemory}, definition), liveHeap()
		resume, outcomes := make(chan struct{}), make(chan error)
		for range readers {
			rewrite(b)
			paused := make(chan struct{}, 1000)
			go func() {
				outcomes <- second(b.prepare("select n from T").Run(b.ctx, nil, func(*tuple.Batch) error {
					paused <- struct{}{}
					<-resume
					return nil
				}))
			}()
			<-paused
		}
		if grown := liveHeap() - before; grown > smallBudget*3/2 {
			t.Errorf("%s: the heap has grown by %d bytes: %+v", definition, grown, b.Status().Memory)
		}
		close(resume)
		stopped := 0
		for range readers {
			if err := <-outcomes; err != nil {
				wantError(t, err, "memory is short", "kept too many rows")
				stopped++
			}
		}
		if stopped == 0 || stopped == readers {
			t.Errorf("%s: %d of the selects were stopped", definition, stopped)
		}
	}
}

func TestAnAdminsSmallSelectRunsWhenTheBudgetIsFull(t *testing.T) {
	b := open(t, cache.Options{Memory: 64 << 20}, "create table P (n integer primary key)")
	b.insert("P", numbers(0, 5000))
	others := accountant.Account{Budget: b.Budget(), Kind: accountant.Automata}
	others.Force(b.Budget().Size())
	defer others.Close()
	b.expect("select count(distinct n) from (select n from P order by -n)", "5000")
	wantError(t, second(b.Exec(b.ctx, "select count(distinct a.n * 5000 + b.n) from P a, P b where b.n < 40")), "memory is short")
}
