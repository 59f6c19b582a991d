package cache_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// wideS is an archived stream, which pages fills.
const wideS = "create table S (n integer, text varchar) capacity 4 KiB archived"

// pages returns rows of wideS that count up from first. Each takes a little under 4 KiB of an archive.
func pages(first, n int) *tuple.Batch {
	rows := tuple.NewBatch(tuple.NewSchema(tuple.Column{Type: tuple.Int}, tuple.Column{Type: tuple.String}))
	text := strings.Repeat("x", 4070)
	rows.Extend(n)
	for row := range n {
		rows.SetInt(row, 0, int64(first+row))
		rows.SetText(row, 1, text)
	}
	return rows
}

func (b *fixture) expectWarning(result cache.Result, part string) {
	b.t.Helper()
	if !slices.ContainsFunc(result.Warnings, func(w string) bool { return strings.Contains(w, part) }) != (part == "") {
		b.t.Errorf("got the warnings %q, want %q", result.Warnings, part)
	}
}

func TestASelectReachesIntoTheArchive(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		b := open(t, cache.Options{Dir: dir}, "create table S (n integer) capacity 8 KiB archived for 1 hours")
		for i := range 4 {
			b.insert("S", numbers(i*50_000, 50_000))
			b.wait(10 * time.Minute)
		}
		const summary = "select count(*), min(n), max(n) from S "
		if result := b.expect(summary, "200000 0 199999"); result.Warnings != nil || b.table("S").Rows > 10_000 {
			t.Errorf("warnings %q with %+v", result.Warnings, b.table("S"))
		}
		b.expect(summary+"[rows 120000]", "120000 80000 199999")
		b.expect(summary+"[interval [2026/1/5:10:10:00, 2026/1/5:10:20:00)]", "50000 50000 99999")
		if dir != "" {
			b.must(b.Close())
			b = open(t, cache.Options{Dir: dir, Clock: b.clock}, "")
		}
		b.insert("S", numbers(200_000, 1))
		b.wait(25 * time.Minute)
		b.expect(summary, "150001 50000 200000")
		b.expect("select n from S [rows 2]", "199999; 200000")
		b.run("drop table S; create table S (n integer) archived")
		b.expect("select count(*) from S", "0")
	}
}

func TestASelectWarnsOfRowsThatWereDroppedBeforeTheArchiveBegan(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (n integer) capacity 8 KiB")
	b.insert("S", numbers(0, 50_000))
	b.wait(time.Minute)
	b.run("alter table S archived; insert into S values (-1)")
	if all, recent := b.expect("select min(n) from S", "-1"), b.expect("select n from S [range 1 second]", "-1"); len(all.Warnings) != 1 || recent.Warnings != nil {
		t.Errorf("the warnings are %q for all rows, and %q for recent ones", all.Warnings, recent.Warnings)
	}
}

func TestAScriptThatIsRunAgainLeavesAnArchivesAgeAlone(t *testing.T) {
	const script = "create table S (n integer) archived;"
	options := cache.Options{Dir: t.TempDir(), Clock: cache.NewManualClock(morning)}
	b := open(t, options, script+"alter table S archived for 365 days; insert into S values (1);"+script)
	b.wait(100 * 24 * time.Hour)
	b.must(b.Close())
	open(t, options, script).expect("select n from S", "1")
}

func TestAnArchiveKeepsARowForSevenDays(t *testing.T) {
	const week = 7 * 24 * time.Hour
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, "create table S (n integer) archived")
	at, err := b.Insert(b.ctx, "S", numbers(0, 1))
	b.must(err)
	for _, step := range []struct {
		age    time.Duration
		found  string
		onDisk int64
	}{{week - time.Microsecond, "1", 1}, {week + time.Microsecond, "0", 1}, {week + week/16 + time.Second, "0", 0}} {
		b.clock.Set(at.UTC().Add(step.age))
		b = b.restart(options)
		b.expectWarning(b.expect("select count(*) from S", step.found), "")
		if got := b.table("S").Archived; got != step.onDisk {
			t.Errorf("at the age of %v, %d rows are on disk", step.age, got)
		}
	}
}

func TestAnArchiveSavesTwoMiBWithoutWaitingForTheClock(t *testing.T) {
	b := open(t, cache.Options{Dir: t.TempDir()}, wideS)
	const under = 2 << 20 / (4 << 10)
	b.insert("S", pages(0, under))
	b.drain()
	if b.table("S").Archived != 0 {
		t.Errorf("just under 2 MiB: %+v", b.table("S"))
	}
	b.insert("S", pages(under, 4))
	b.drain()
	if b.table("S").Archived <= under {
		t.Errorf("just over 2 MiB: %+v", b.table("S"))
	}
}

func TestAnArchiveAtItsLimitLosesItsOldestRowsAndSaysSo(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, wideS)
	if limit := b.LimitArchive("S", 4<<20); limit != 4<<30 {
		t.Errorf("the limit was %d bytes", limit)
	}
	save := func() { b.must(b.Backup(b.ctx, filepath.Join(t.TempDir(), "backup"))) }
	b.insert("S", pages(0, 1024))
	save()
	b.expectWarning(b.expect("select count(*) from S", "1024"), "")

	b.wait(time.Second)
	b.insert("S", pages(1024, 8))
	save()
	for range 3 { // The warning outlasts restarts.
		b.expectWarning(b.expect("select count(*) between 896 and 968, max(n), count(*) + min(n) from S", "true 1031 1032"), "has lost rows")
		b.expectWarning(b.expect("select count(*) from S [rows 500]", "500"), "")
		b = b.reopen(dir, time.Second)
	}
}

func TestADeletedArchiveGivesItsSpaceBack(t *testing.T) {
	for _, deletion := range []string{"drop table S", "alter table S not archived", "alter table S archived for 1 seconds"} {
		options := cache.Options{Dir: t.TempDir()}
		b := open(t, options, wideS+"; create table Other (n integer) archived")
		b.insert("S", pages(0, 600))
		b = b.restart(options)
		b.insert("Other", numbers(0, 1000))
		b = b.restart(options)
		b.wait(time.Minute)
		b.run(deletion)
		b.restart(options).expect("select count(*) from Other", "1000")
		if file := contents(t, options.Dir)["archive.db"]; len(file) > 64<<10 || strings.Contains(file, "xxxx") {
			t.Errorf("after %s, the archive has %d bytes, of which %d are x", deletion, len(file), strings.Count(file, "x"))
		}
	}
}

func TestADamagedChunkCostsOnlyItsOwnRows(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, "create table S (n integer) archived")
	for i := range 3 {
		b.insert("S", numbers(10*i, 10))
		b = b.restart(options)
	}
	b.must(b.Close())
	tamper(t, options.Dir, "archive.db", "UPDATE chunks SET data = zeroblob(9) WHERE rowid = 2")
	b = open(t, options, "")
	b.expectWarning(b.expect("select count(*), min(n), max(n) from S", "20 0 29"), "damaged")

	b.must(b.Close())
	tamper(t, options.Dir, "archive.db", "DROP TABLE chunks")
	b = open(t, options, "insert into S values (1)").restart(options)
	b.expect("select n from S", "1")
	if kept, _ := filepath.Glob(filepath.Join(options.Dir, "archive.db.damaged-*")); len(kept) != 1 {
		t.Errorf("kept %v", kept)
	}
}

func TestAnArchiveOutlastsABootIn1970(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, "create table S (n integer) archived")
	for i, now := range []time.Time{time.Unix(9, 0), morning.Add(time.Minute)} {
		b.insert("S", numbers(i, 1))
		b.must(b.Close())
		b.clock.Set(now)
		b = b.restart(options)
		b.expect("select n from S", "0") // The row from 1970 is past the retention once the clock is right.
	}
}
