package cache_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// reopen closes the cache, lets some time pass, and opens its folder again.
func (b *fixture) reopen(dir string, downtime time.Duration) *fixture {
	b.t.Helper()
	b.must(b.Close())
	b.clock.Add(downtime)
	return open(b.t, cache.Options{Dir: dir, Clock: b.clock}, "")
}

func (b *fixture) all(query string) []string {
	b.t.Helper()
	result, err := b.Exec(b.ctx, query)
	b.must(err)
	return lines(result.Rows)
}

// Hidden has no archive, so what reads it must work its rows out again after a restart.
const restartedStreams = `
	create stream Sums archived as select v % 3 as k, count(*) as n, sum(v) as total from T [range 7 seconds slide 2 seconds] group by 1;
	create stream Counts archived as select count(*) as n from T [range 1 second slide 1 second];
	create stream Running archived as select istream(sum(v) as total) from T;
	create stream Last3 archived as select istream(max(v) as most) from T [rows 3];
	create stream Pairs archived as select istream(T.v as a, U.v as b) from T [range 2 seconds], U [range 2 seconds] where T.v % 3 = U.v % 3;
	create stream Hidden as select sum(v) as total from U [range 3 seconds slide 3 seconds] having count(*) > 0;
	create stream Peaks archived as select max(total) as peak, count(*) as n from Hidden [range 12 seconds slide 6 seconds];
	create stream Buckets archived as select v % 2 as k, sum(v) as total from T group by time / 5, 1;
	create stream Sessions archived as select count(*) as n from U [session 500 millis] group by v % 3;
	create stream Means archived as select avg(v) over (order by tstamp range 3 seconds preceding) as mean from T;
	create stream Near archived as select T.v as a, U.v as b from T left join U on U.tstamp between T.tstamp and T.tstamp + interval 1 second;
	create stream Rises archived as select * from T match_recognize (measures A.v as low pattern (A B) define B as v > prev(v));
	create stream Twice archived as select 2 * total as twice from Sums;`

func (b *fixture) expectSame(want *fixture, until time.Time, seed uint64) {
	b.t.Helper()
	for _, stream := range []string{"T", "U", "Sums", "Counts", "Running", "Last3", "Pairs", "Peaks", "Twice", "Buckets", "Sessions", "Means", "Near", "Rises"} {
		query := fmt.Sprintf("select * from %s where tstamp < timestamp '%s'", stream, until.Format(time.RFC3339))
		got, wanted := b.all(query), want.all(query)
		slices.Sort(got) // The groups of one slide come in no fixed order.
		slices.Sort(wanted)
		if len(wanted) == 0 || !slices.Equal(got, wanted) {
			i := 0
			for i < min(len(got), len(wanted)) && got[i] == wanted[i] {
				i++
			}
			b.t.Fatalf("seed %d: %s has %d rows, want %d; from the first that differs:\n got %.300s\nwant %.300s", seed, stream, len(got), len(wanted),
				strings.Join(got[i:], "; "), strings.Join(wanted[i:], "; "))
		}
	}
}

func TestShuffledRowsAndRestartsChangeNoAnswer(t *testing.T) {
	const tables = `create table T (at tstamp, v integer) time at lateness 4 seconds archived;
		create table U (at tstamp, v integer) time at lateness 6 seconds archived;`
	type event struct {
		table       string
		at, arrives time.Duration
		v           int64
	}
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 17))
		base := []time.Time{lastYear, morning}[seed%2]
		var events []event
		var at time.Duration
		for v := range int64(300) {
			at += time.Duration(1+random.IntN(400)) * time.Millisecond
			events = append(events, event{[]string{"T", "U"}[v%2], at, at + time.Duration(random.Int64N(int64(3*time.Second))), v})
		}
		rowOf := func(e event) *tuple.Batch { return rowsAt(base.Add(e.at), 0, int(e.v)) }

		ordered := open(t, cache.Options{Replay: true}, tables+restartedStreams)
		for _, e := range events {
			ordered.must(second(ordered.InsertSorted(ordered.ctx, e.table, rowOf(e))))
		}

		dir := t.TempDir()
		b := open(t, cache.Options{Dir: dir}, tables+restartedStreams)
		slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.arrives, b.arrives) })
		for _, e := range events {
			b.clock.Set(morning.Add(e.arrives))
			b.insert(e.table, rowOf(e))
			if random.IntN(60) == 0 {
				b = b.reopen(dir, 0)
			}
		}
		b.wait(20 * time.Second)
		b.expect("select (select count(*) from T_late) + (select count(*) from U_late)", "0")
		b.expectSame(ordered, base.Add(at-2*time.Second), seed)
	}
}

// Here rows get their time of arrival, and the cache that restarts is also down for a while.
func TestNamedStreamsGoOnAsIfTheyHadNeverStopped(t *testing.T) {
	const tables = "create table T (v integer) archived; create table U (v integer) archived;"
	for seed := range uint64(4) {
		random, dir := rand.New(rand.NewPCG(seed, 18)), t.TempDir()
		steady, b := open(t, cache.Options{}, tables+restartedStreams), open(t, cache.Options{Dir: dir}, tables+restartedStreams)
		for v := range 200 {
			if random.IntN(40) == 0 {
				downtime := random.IntN(4) * random.IntN(40)
				b = b.reopen(dir, time.Duration(downtime)*time.Second)
				for range downtime {
					steady.wait(time.Second)
				}
			}
			pause := time.Duration(1+random.IntN(700)) * time.Millisecond
			for _, c := range []*fixture{steady, b} {
				c.clock.Add(pause)
				c.insert([]string{"T", "U"}[v%2], numbers(v, 1))
			}
		}
		steady.wait(20 * time.Second)
		b.wait(20 * time.Second)
		b.expectSame(steady, b.clock.Now(), seed)
	}
}

func TestAutomataGetEachRowOfANamedStreamOnce(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, `create table S (n integer) archived; create persistent table Seen (k integer primary key, n integer);
		create stream N as select count(*) as n from S [range 1 hour slide 1 minute]`)
	b.register(cache.AutomatonSpec{Name: "keep", Save: true, Source: `subscribe r to N; associate seen with Seen;
		behavior { publish('Seen', mapSize(seen), r.n); }`})
	b.insert("S", numbers(0, 3))
	b.wait(time.Minute)
	b = b.reopen(dir, 90*time.Second)
	b.insert("S", numbers(0, 1))
	b.wait(30 * time.Second)
	b.expect("select n from Seen order by k", "3; 3; 4")
}

func TestANewQueryAgreesWithASnapshot(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, "create table S (n integer) archived")
	b.insert("S", numbers(0, 5))
	b.wait(50 * time.Minute)
	b.insert("S", numbers(0, 3))
	b = b.reopen(dir, 20*time.Minute)
	hour, total, plain := b.follow("select count(*) from S [range 1 hour slide 1 second]"), b.follow("select istream(count(*)) from S"), b.follow("select istream(n) from S")
	fresh := b.follow("select count(*) from S [range 1 hour slide 1 second start at now()]")
	b.insert("S", numbers(7, 1))
	b.wait(time.Second)
	fresh.expect(t, "1")
	b.expect("select count(*) from S [range 1 hour]", "4")
	hour.expect(t, "4")
	total.expect(t, "9")
	plain.expect(t, "7")
}

func TestOnlyArchivedRowsReachTheDisk(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, `create table Visits (at tstamp, site varchar) time at; create table Kept (at tstamp, site varchar) time at archived;
		create persistent table Total (k integer primary key, n integer);
		create stream Top as select site, count(*) as n from Visits [range 1 hour slide 1 second] group by site;
		insert into Visits values ('2026-01-05T09:59:50Z', 'private.example'), ('2026-01-05T10:00:00Z', 'private.example');
		insert into Kept values ('2026-01-05T10:00:00Z', 'public.example')`)
	b.register(cache.AutomatonSpec{Name: "count", Save: true, Source: "subscribe v to Visits; int n; behavior { n += 1; publish('Total', n, n); }"})
	b.drain()
	b = b.reopen(dir, time.Hour)
	b.expect("select site from Kept", "public.example")
	b.expect("select count(*) from Total", "1") // The row that was held became an event at the stop.
	b.must(b.Close())
	var disk []byte
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	b.must(err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		b.must(err)
		disk = append(disk, content...)
	}
	if bytes.Contains(disk, []byte("private.example")) || !bytes.Contains(disk, []byte("public.example")) {
		t.Error("the folder must hold the archived row, and not the others")
	}
}

func TestABadRowCostsANamedStreamThatRow(t *testing.T) {
	inBothModes(t, func(t *testing.T, options cache.Options) {
		options.QueryBytes = 1 << 20
		b := open(t, options, `create table T (v varchar); create stream N as select cast(v as integer) as n from T;
			create table S (n integer); create stream Big as select count(distinct n) as n from S [range 1 hour slide 1 hour];
			insert into T values ('1'), ('oops'), ('3')`)
		b.insert("S", numbers(0, 100_000))
		b.drain()
		for query, want := range map[string][2]string{
			"select n from N":                {"1; 3", "N has skipped 1 row, the last at script:1:60"},
			"select n from Big [rows 1]":     {"", "Big has stopped, and gets no more rows: "},
			"select count(*) from Big [now]": {"0", "Big has stopped"},
		} {
			if got := b.expect(query, want[0]).Warnings; len(got) != 1 || !strings.HasPrefix(got[0], want[1]) {
				t.Errorf("%s warns %q", query, got)
			}
		}
		b.expect("select name, stopped, faults from `hwcache.queries`", "N false 1; Big true 1")
	})
}

// A router with no clock of its own may start at any time.
func TestANamedStreamGoesOnWhenTheClockHasBeenSetBack(t *testing.T) {
	for _, back := range []time.Duration{20 * time.Second, 3 * time.Minute, time.Hour} {
		dir := t.TempDir()
		b := open(t, cache.Options{Dir: dir}, `create table S (n integer) archived; create stream Copy as select n from S;
			create stream Seconds as select count(*) as n from S [range 1 second slide 1 second]`)
		b.wait(10 * time.Second)
		b.insert("S", numbers(0, 3))
		b.wait(170 * time.Second)
		b = b.reopen(dir, -back)
		b.insert("S", numbers(7, 1))
		b.wait(30 * time.Second)
		b.expect("select n from Copy", "7")
		b.expect("select sum(n) from Seconds", "1")
	}
}

// The archives are saved more often than the state, so after a crash they may be ahead of it.
func TestACrashRepeatsNoRow(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir, SaveInterval: time.Hour}, `create table T (at tstamp, v integer, page varchar default '') time at archived;
		create stream N archived as select v, page from T`)
	b.insert("T", rowsAt(lastYear, 1, 1, 10, 2, 12, 3, 20, 4, 30, 5))
	b.insert("T", rowsAt(lastYear, 28, 6))
	b.drain()
	b.must(b.Backup(b.ctx, filepath.Join(t.TempDir(), "backup"))) // This saves the two rows that are held.
	page := tuple.StringValue(strings.Repeat("x", 3<<20))         // This is enough for an archive to be saved at once.
	b.must(second(b.Exec(b.ctx, "insert into T values ('2025-01-05T10:00:29Z', 7, ?), ('2025-01-05T10:00:34Z', 8, '')", page)))
	b.drain()

	crashed := open(t, cache.Options{Dir: crash(t, dir)}, "")
	crashed.wait(time.Minute)
	crashed.expect("select v from T", "1; 2; 3; 4; 6; 7; 5")
	crashed.expect("select v from N", "1; 2; 3; 4; 6; 7; 5")
}

func TestAnIntakesPositionIsSavedWithTheRowsThatAreHeld(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, `create table S (n integer) time tstamp archived;
		create persistent table Place (n integer primary key); create persistent table P (k integer primary key)`)
	step := b.take()
	step()
	step()
	b.run("insert into P values (1)")
	step()
	expectAfterCrash(t, dir, "2 2 0")
}

func TestAStreamThatIsNoLongerArchivedForgetsItsHeldRows(t *testing.T) {
	for _, change := range []string{"alter table T not archived", "drop table T; create table T (at tstamp, v integer) time at archived"} {
		dir := t.TempDir()
		b := open(t, cache.Options{Dir: dir}, "create table T (at tstamp, v integer) time at archived")
		b.insert("T", rowsAt(lastYear, 1, 1))
		b = b.reopen(dir, 0)
		b.run(change)
		b = b.reopen(dir, 0)
		b.run("alter table T archived")
		b.reopen(dir, 0).expect("select count(*), (select watermark from `hwcache.tables` where name = 'T') from T", "0 1970-01-01T00:00:00Z")
	}
}

// A bucket is emitted some time after its rows, so it must be known for an old one although the clock has yet to get there.
func TestABucketIsNotRepeatedWhenTheClockHasBeenSetBack(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, `create table S (n integer) archived;
		create stream Minutes archived as select count(*) as n from S group by time / 60`)
	b.insert("S", numbers(0, 3))
	b.wait(70 * time.Second)
	b = b.reopen(dir, -20*time.Second)
	b.wait(time.Minute)
	b.expect("select n from Minutes", "3")
}
