package cache_test

import (
	"bytes"
	"database/sql"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

const counting = streamS + `
	create persistenttable P (k integer primary key, n integer, note varchar default 'none');
	create stream Big as select istream(n) from S where n > 1;
	insert into P values (0, 0); insert into Allowances values ('10.0.0.2', 5)`

var counter = cache.AutomatonSpec{Name: "counter", Save: true, Source: `subscribe e to Big; associate p with P;
	behavior { insert(p, Identifier(0), Sequence(0, seqElement(lookup(p, Identifier(0)), 1) + e.n)); }`}

// crash returns a copy of a folder as a kill would leave it.
func crash(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return copied
}

func TestEverythingComesBackAfterARestart(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, counting+`
		create persistenttable Gone (k integer primary key); insert into Gone values (1); drop table Gone;
		create table Gone (other real) capacity 64 KiB;
		insert into P values (1, 1, 'x'), (2, 2, ''); delete from P where k = 1`)
	b.register(counter)
	b.register(cache.AutomatonSpec{Name: "removed", Save: true, Source: "subscribe s to S; behavior { }"})
	b.must(b.Unregister(b.ctx, "removed"))
	b.insert("S", numbers(0, 4))
	b.drain()
	_, err := cache.Open(cache.Options{Dir: dir})
	wantError(t, err, "in use")
	b.must(b.Close())

	b = open(t, cache.Options{Dir: dir, Clock: cache.NewManualClock(time.Unix(9, 0))}, "")
	b.insert("S", numbers(10, 1))
	b.drain()
	b.expect("select k, n, note from P", "2 2 ; 0 15 none")
	b.expect("select ipaddr, bytes from Allowances [range 5 seconds]", "10.0.0.2 5")
	if automata := b.Status().Automata; len(automata) != 1 || b.table("Gone").Capacity != 64<<10 {
		t.Errorf("got the automata %+v, and %+v", automata, b.table("Gone"))
	}
}

func TestAClientsWriteIsOnDiskWithWhatCameBefore(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir, SaveInterval: -1}, counting)
	b.register(counter)
	b.insert("S", numbers(7, 1))
	b.drain()
	open(t, cache.Options{Dir: crash(t, dir)}, "").expect("select n from P", "0")
	b.run("update Allowances set bytes += 1 where ipaddr = '10.0.0.2'")
	after := open(t, cache.Options{Dir: crash(t, dir)}, "")
	after.expect("select n, bytes from P, Allowances", "7 6")
}

func TestNothingIsWrittenWhenNothingChanged(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, counting)
	files := func() map[string]string {
		b.must(b.Backup(b.ctx, filepath.Join(t.TempDir(), "backup"))) // which saves first
		return contents(t, dir)
	}
	before := files()
	b.run("delete from P where k = 9")
	if !maps.Equal(contents(t, dir), before) || !maps.Equal(files(), before) {
		t.Error("the folder has changed")
	}
}

func TestADamagedFileIsKeptAndTheGoodCopyUsed(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"header":    func(data []byte) []byte { return append([]byte("garbage"), data[7:]...) },
		"cut short": func(data []byte) []byte { return data[:len(data)/2] },
		"zeros":     func(data []byte) []byte { return append(data[:4096:4096], make([]byte, len(data)-4096)...) },
		"one cell":  func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("10.0.0.2"), []byte("10.0.0.3")) },
		"emptied":   func([]byte) []byte { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			b := open(t, cache.Options{Dir: dir}, counting)
			b.must(b.Close())
			path := filepath.Join(dir, "hwcache.db")
			data, err := os.ReadFile(path)
			b.must(err)
			data = damage(data)
			b.must(os.WriteFile(path, data, 0o600))

			b = open(t, cache.Options{Dir: dir}, "")
			b.expect("select ipaddr from Allowances", "10.0.0.2")
			b.expect("select count(*) from Sys where message contains 'last good copy' and message contains 'lost'", "1")
			kept, _ := filepath.Glob(path + ".damaged-*Z")
			if len(kept) != 1 {
				t.Fatalf("kept %v", kept)
			}
			if keptData, err := os.ReadFile(kept[0]); err != nil || !bytes.Equal(keptData, data) {
				t.Errorf("the damaged file was changed: %v", err)
			}
		})
	}
}

// tamper runs SQL on one of the databases of a folder that is closed.
func tamper(t *testing.T, dir, file, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite3", filepath.Join(dir, file))
	if err == nil {
		_, err = db.Exec(statements)
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}

// contents returns the files of a folder by name.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	files := map[string]string{}
	for _, entry := range entries {
		data, failure := os.ReadFile(filepath.Join(dir, entry.Name()))
		files[entry.Name()], err = string(data), errors.Join(err, failure)
	}
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestAStartThatChangesNothingWritesNothing(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, counting+"; alter table S archived")
	b.register(counter)
	b.must(b.Close())
	for name := range contents(t, options.Dir) {
		b.must(os.Chtimes(filepath.Join(options.Dir, name), morning, morning))
	}
	b = open(t, options, streamS+"alter table S archived")
	b.register(counter)
	b.must(b.Close())
	for name := range contents(t, options.Dir) {
		if info, err := os.Stat(filepath.Join(options.Dir, name)); err != nil || !info.ModTime().Equal(morning) {
			t.Errorf("%s was written: %v", name, err)
		}
	}
}

func TestAGoodCopyThatIsOldOrDamagedIsRenewed(t *testing.T) {
	for name, spoil := range map[string]func(old string) string{
		"old":     func(old string) string { return old },
		"damaged": func(string) string { return "garbage" },
	} {
		options := cache.Options{Dir: t.TempDir()}
		b := open(t, options, counting).restart(options)
		old := contents(t, options.Dir)["hwcache.db.good"]
		b.run("update P set n = 7")
		b.must(b.Close())
		b.must(os.WriteFile(filepath.Join(options.Dir, "hwcache.db.good"), []byte(spoil(old)), 0o600)) // with the newest time
		b.must(open(t, options, "").Close())
		b.must(os.Remove(filepath.Join(options.Dir, "hwcache.db")))
		t.Run(name, func(t *testing.T) { open(t, options, "").expect("select n from P", "7") })
	}
}

func TestADamagedFileIsKeptWithItsLog(t *testing.T) {
	dir := t.TempDir()
	open(t, cache.Options{Dir: dir}, counting)
	dir = crash(t, dir)
	before := contents(t, dir)
	before["hwcache.db"] = strings.Replace(before["hwcache.db"], "CREATE TABLE rows", "CREATE TABLE r ws", 1)
	if err := os.WriteFile(filepath.Join(dir, "hwcache.db"), []byte(before["hwcache.db"]), 0o600); err != nil {
		t.Fatal(err)
	}
	open(t, cache.Options{Dir: dir}, "").expect("select count(*) from Sys where message contains 'no good copy'", "1")
	kept, _ := filepath.Glob(filepath.Join(dir, "hwcache.db.damaged-*"))
	if after := contents(t, dir); len(kept) != 2 ||
		after[filepath.Base(kept[0])] != before["hwcache.db"] || after[filepath.Base(kept[1])] != before["hwcache.db-wal"] {
		t.Errorf("%v are not the files as they were", kept)
	}
}

func TestEachKindOfKeyIsRemovedFromTheDisk(t *testing.T) {
	for typ, keys := range map[string][2]tuple.Value{
		"integer": {tuple.IntValue(0), tuple.IntValue(-1)},
		"real":    {tuple.RealValue(math.Copysign(0, -1)), tuple.RealValue(0.1)},
		"boolean": {tuple.BoolValue(false), tuple.BoolValue(true)},
		"tstamp":  {tuple.TstampValue(0), tuple.TstampValue(1)},
		"varchar": {tuple.StringValue(""), tuple.StringValue("\x00")},
	} {
		options := cache.Options{Dir: t.TempDir()}
		b := open(t, options, "create persistent table K (k "+typ+" primary key)")
		_, err := b.Exec(b.ctx, "insert into K values (?), (?)", keys[:]...)
		b.must(err)
		b = b.restart(options)
		_, err = b.Exec(b.ctx, "delete from K where k = ?", keys[0])
		b.must(err)
		b.restart(options).expect("select k from K", keys[1].String())
	}
}

// await polls until done returns true, because saving by the clock gives no signal.
func (b *fixture) await(what string, done func() bool) {
	b.t.Helper()
	for ; !done(); time.Sleep(time.Millisecond) {
		if b.ctx.Err() != nil {
			b.t.Fatal("gave up waiting for " + what)
		}
	}
}

func TestTheClockSavesEveryFiveSecondsAndCopiesEverySixHours(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, counting+"; alter table S archived")
	b.register(counter)
	file := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		return string(data)
	}
	b.insert("S", numbers(7, 1))
	log := file("hwcache.db-wal")
	b.wait(5*time.Second - time.Millisecond)
	if file("hwcache.db-wal") != log || b.table("S").Archived != 0 {
		t.Error("it has saved early")
	}
	b.wait(time.Millisecond)
	b.await("the first save", func() bool { return file("hwcache.db.good") != "" && b.table("S").Archived == 1 })
	open(t, cache.Options{Dir: crash(t, dir)}, "").expect("select P.n, S.n from P, S", "7 7")

	good := file("hwcache.db.good")
	b.insert("S", numbers(2, 1))
	b.drain()
	log = file("hwcache.db-wal")
	b.wait(6*time.Hour - 5*time.Second)
	b.await("the second save", func() bool { return file("hwcache.db-wal") != log })
	b.run("update Allowances set bytes = 6") // which waits for that save to end
	if file("hwcache.db.good") != good {
		t.Error("the good copy was renewed early")
	}
	b.wait(5 * time.Second)
	b.await("the good copy", func() bool { return file("hwcache.db.good") != good })
}

func TestASampleHasAHundredRowsAtMost(t *testing.T) {
	for shed, want := range map[int]string{100: "100 1.0", 101: "100 1.01"} {
		b := open(t, cache.Options{}, "create table S (n integer) on overload keep sample")
		release := b.stall()
		b.insert("S", numbers(0, 400_000))
		b.insert("S", numbers(0, shed))
		release()
		b.wait(time.Second)
		b.expect("select count(distinct n), max(weight) from S_shed", want)
	}
}

func TestADatabaseThatIsMostlyEmptyShrinks(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, counting+"; create persistent table Large (n integer primary key, text varchar)")
	b.register(counter)
	b.insert("Large", pages(0, 400))
	b.run("delete from Large where n > 0")
	b = b.restart(options)
	b.expectRunning(2)
	b.expect("select count(*) from Large", "1")
	if size := len(contents(t, options.Dir)["hwcache.db"]); size > 64<<10 {
		t.Errorf("it has %d bytes", size)
	}
}
