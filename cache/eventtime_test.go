package cache_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

const timedT = "create table T (at tstamp, v integer) time at lateness 5 seconds;"

var timedSchema = tuple.NewSchema(tuple.Column{Name: "at", Type: tuple.Tstamp}, tuple.Column{Name: "v", Type: tuple.Int})

// rowsAt returns rows for T from pairs of a second and a value. The seconds count from base.
func rowsAt(base time.Time, pairs ...int) *tuple.Batch {
	rows := tuple.NewBatch(timedSchema)
	for i := 0; i < len(pairs); i += 2 {
		row := rows.Extend(1)
		rows.SetBits(row, 0, uint64(tuple.TimeOf(base.Add(time.Duration(pairs[i])*time.Second))))
		rows.SetInt(row, 1, int64(pairs[i+1]))
	}
	return rows
}

// each inserts the rows one by one.
func (b *fixture) each(table string, rows *tuple.Batch) {
	b.t.Helper()
	for row := range rows.Len() {
		b.insert(table, rows.Slice(row, row+1))
	}
	b.drain()
}

var lastYear = morning.AddDate(-1, 0, 0)

func TestRowsKeepTheirTimes(t *testing.T) {
	inBothModes(t, func(t *testing.T, options cache.Options) {
		b := open(t, options, timedT)
		sums := b.follow("select sum(v) from T [range 10 seconds slide 10 seconds]")
		events := b.listen("subscribe t to T; behavior { if (t.tstamp == t.at) send(t.v); }")
		b.each("T", rowsAt(lastYear, 1, 1, 11, 10, 9, 100, 12, 1000))
		events.expect(t, "1")
		b.expect("select v from T where tstamp = at", "1; 100; 10; 1000")
		b.expect("select v from T [rows 2]", "10; 1000")
		b.expect("select v from T [rows 4]", "1; 100; 10; 1000")
		b.expect("select held, late, watermark from `hwcache.tables` where name = 'T'", "3 0 2025-01-05T10:00:07Z")

		b.each("T", rowsAt(lastYear, 12, 2000, 25, 5, 19, 7))
		events.expect(t, "1; 100; 10; 1000; 2000")
		sums.expect(t, "101; 3010")
		b.expect("select at, v from T_late", "2025-01-05T10:00:19Z 7")
		if got := b.expect("select count(*) from T", "6").Warnings; len(got) != 1 || !strings.Contains(got[0], "see T_late") {
			t.Errorf("the warnings are %q", got)
		}
	})
}

func TestTheWatermarkMovesWithTheClock(t *testing.T) {
	b := open(t, cache.Options{}, timedT+"create stream N as select count(*) as n from T [range 10 seconds slide 10 seconds]")
	doubled := b.follow("select 2 * sum(n) from N [range 20 seconds slide 20 seconds]")
	b.wait(time.Minute)
	b.insert("T", rowsAt(lastYear, 8, 0, 1, 0))
	b.wait(6 * time.Second)
	b.expect("select n from N", "")
	b.wait(time.Second)
	b.expect("select tstamp, n from N", "2025-01-05T10:00:09.999999999Z 2")
	b.wait(10 * time.Second)
	doubled.expect(t, "4")

	b.clock.Set(morning.Add(-time.Hour)) // No row's time comes from the clock, so none changes.
	b.insert("T", rowsAt(lastYear, 21, 0, 35, 0))
	b.drain()
	b.expect("select n from N", "2; 0; 1")
}

func TestRowsFromTheFuture(t *testing.T) {
	b := open(t, cache.Options{}, timedT+"create stream N as select v from T; create table U (v integer) time tstamp")
	b.insert("T", rowsAt(morning, 66, 1, 65, 2))
	b.wait(5 * time.Second)
	b.expect("select tstamp, v from N", "2026-01-05T10:01:05Z 2")
	b.expect("select v from T_late", "1")

	rows := numbers(1, 2)
	rows.SetTime(0, tuple.TimeOf(morning.Add(time.Hour)))
	b.insert("U", rows)
	b.expect("select tstamp, v from U", "2026-01-05T10:00:05Z 2")
	b.expect("select own_time, v from U_late", "2026-01-05T11:00:00Z 1")
}

func TestAJoinFollowsTheSlowerStream(t *testing.T) {
	inBothModes(t, func(t *testing.T, options cache.Options) {
		b := open(t, options, timedT+"create table U (at tstamp, v integer) time at lateness 0 seconds")
		pairs := b.follow("select istream(T.v, U.v) from T [range 3 seconds], U [range 3 seconds]")
		b.insert("T", rowsAt(lastYear, 1, 1, 10, 2, 100, 3))
		b.drain()
		b.insert("U", rowsAt(lastYear, 2, 4, 8, 5, 50, 6))
		b.drain()
		pairs.expect(t, "1 4; 2 5")
	})
}

func TestAQuietStreamHoldsNoLiveJoinBack(t *testing.T) {
	b := open(t, cache.Options{}, timedT+"create table U (at tstamp, v integer) time at")
	counts := b.follow("select count(*) from T [range 10 seconds slide 10 seconds] left join U [range 10 seconds] using (v)")
	b.insert("T", rowsAt(morning, 0, 1))
	b.wait(15 * time.Second)
	counts.expect(t, "1")
}

func TestAutomataAndFeedsWriteInEventTime(t *testing.T) {
	b := open(t, cache.Options{}, timedT+"create table Raw (at tstamp, v integer)")
	b.listen("subscribe r to Raw; behavior { publish('T', r.at, r.v); }")
	b.each("Raw", rowsAt(lastYear, 3, 3, 1, 1))
	feed, err := b.Feed(b.ctx, cache.FeedOptions{Tables: []string{"T"}, Live: true})
	b.must(err)
	b.must(feed.Insert("T", rowsAt(lastYear, 2, 2)))
	b.expect("select v from T where tstamp = at", "1; 2; 3")
}

func TestHeldRowsAreBounded(t *testing.T) {
	b := open(t, cache.Options{StreamBytes: 1 << 20}, "create table T (at tstamp, v integer) time at lateness 30 days")
	var pairs []int
	for i := range 100_000 {
		pairs = append(pairs, i, i)
	}
	b.insert("T", rowsAt(lastYear, pairs...))
	b.insert("T", rowsAt(lastYear, 5, 5))
	status := b.table("T")
	if status.Held > 1<<20/24 || status.Held < 1<<19/24 || status.Inserted != 100_000 || status.Late != 1 {
		t.Errorf("the status is %+v", status)
	}
	if charged := b.Status().Memory.Streams; charged < 24*status.Held {
		t.Errorf("%d bytes are charged for %d rows", charged, status.Held)
	}
}

func TestAReplayStartsAtItsFirstRow(t *testing.T) {
	for _, option := range []string{"", "time at"} {
		b := open(t, cache.Options{Replay: true}, "create table T (at tstamp, v integer) "+option)
		sums := b.follow("select sum(v) from T [range 10 seconds slide 10 seconds]")
		order := b.listen("subscribe t to T; subscribe c to Timer; behavior { if (currentTopic() == 'T') send(t.v); else send(0); }")
		rows := rowsAt(lastYear, 8, 1, 10, 2, 11, 3)
		for row := range rows.Len() {
			rows.SetTime(row, rows.Tstamp(row, 0))
		}
		b.insert("T", rows)
		b.must(b.Finish(b.ctx))
		sums.expect(t, "1; 5")
		order.expect(t, "1; 0; 0; 2; 0; 3")
	}
}

func TestSortedRowsAreNotHeldBack(t *testing.T) {
	inBothModes(t, func(t *testing.T, options cache.Options) {
		b := open(t, options, timedT)
		events := b.listen("subscribe t to T; behavior { send(t.v); }")
		b.must(second(b.InsertSorted(b.ctx, "T", rowsAt(lastYear, 1, 1, 2, 2))))
		b.must(second(b.InsertSorted(b.ctx, "T", rowsAt(lastYear, 2, 3, 1, 4))))
		b.drain()
		events.expect(t, "1; 2; 3")
		b.expect("select v from T_late", "4")
	})
}

func TestDefiningEventTime(t *testing.T) {
	b := open(t, cache.Options{}, timedT+timedT+"create table Taken_late (x real); create table Plain (at tstamp)")
	for statement, want := range map[string]string{
		"create table X (at tstamp) time att":                              "X has no column att to take its TIME from",
		"create table X (at integer) time at":                              "must be a tstamp",
		"create table X (at tstamp) time at lateness 400 days":             "a lateness is from 0 seconds to 366 days",
		"create table Taken (at tstamp) time at":                           "Taken needs a stream for its late rows, but Taken_late exists already",
		"create table Plain (at tstamp) time at":                           "Plain exists already, and rows get their time of arrival",
		"alter table Plain time at":                                        "only CREATE TABLE can give a stream a TIME column",
		"create stream X time at as select at from T":                      "only CREATE TABLE",
		"create persistent table X (k int primary key, at tstamp) time at": "only a stream has this option",
		"drop table T_late":                                                "while the stream T uses it",
	} {
		wantError(t, second(b.Exec(b.ctx, statement)), want)
	}
	b.run("alter stream T time AT lateness 1 minute")
	if table, _ := b.Table("t"); fmt.Sprint(table.Time, " ", table.Lateness) != "at 1m0s" {
		t.Errorf("the definition is %+v", table)
	}
	b.run("drop table T; create table T (other tstamp) time other")
}

func TestAStreamGainsAColumnWhileItHoldsRows(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, "create table T (at tstamp, v integer) time at archived; create stream N archived as select v from T")
	b.insert("T", rowsAt(lastYear, 10, 1, 8, 2))
	b.run(`alter table T add column note varchar default 'none';
		insert into T values ('2025-01-05T10:00:09Z', 3, 'new'), ('2025-01-05T09:00:00Z', 4, 'late')`)
	b.insert("T", rowsAt(lastYear, 0, 5))
	for range 2 {
		b.expect("select v, note from T", "2 none; 3 new; 1 none")
		b.expect("select v, note from T_late", "4 late; 5 none")
		b = b.reopen(dir, time.Hour)
	}
	b.wait(5 * time.Second)
	b.expect("select v from N", "2; 3; 1")
}
