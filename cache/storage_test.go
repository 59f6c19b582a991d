package cache_test

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
)

const counting = streamS + `
	create persistenttable P (k integer primary key, n integer, note varchar default 'none');
	create stream Big as select istream(n) from S where n > 1;
	insert into P values (0, 0); insert into Allowances values ('10.0.0.2', 5)`

var counter = cache.AutomatonSpec{Name: "counter", Save: true, Source: `subscribe e to Big; associate p with P;
	behavior { insert(p, Identifier(0), Sequence(0, seqElement(lookup(p, Identifier(0)), 1) + e.n)); }`}

// crash returns a copy of a folder as a power cut would leave it.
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
	log := func() []byte {
		data, err := os.ReadFile(filepath.Join(dir, "hwcache.db-wal"))
		b.must(err)
		return data
	}
	before := log()
	b.run("delete from P where k = 9")
	b.must(b.Backup(b.ctx, filepath.Join(t.TempDir(), "backup"))) // which saves first
	if !bytes.Equal(log(), before) {
		t.Error("the log has changed")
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

func TestALaterFormatIsRefusedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, counting)
	b.must(b.Close())
	db, err := sql.Open("sqlite3", filepath.Join(dir, "hwcache.db"))
	b.must(err)
	_, err = db.Exec("PRAGMA user_version = 2")
	b.must(errors.Join(err, db.Close()))
	_, err = cache.Open(cache.Options{Dir: dir})
	wantError(t, err, "format 2", "later release")
	if kept, _ := filepath.Glob(filepath.Join(dir, "*damaged*")); kept != nil {
		t.Errorf("it was set aside as %v", kept)
	}
}

func TestBackupAndRestore(t *testing.T) {
	dir, backup := t.TempDir(), filepath.Join(t.TempDir(), "a 'backup'?.db")
	b := open(t, cache.Options{Dir: dir}, counting+"; alter table S archived")
	b.register(counter)
	b.insert("S", numbers(5, 1))
	b.drain()
	b.must(b.Backup(b.ctx, backup))
	wantError(t, b.Backup(b.ctx, backup), "exists")
	wantError(t, cache.Restore(backup, dir), "in use")
	b.insert("S", numbers(100, 1))
	b.run("drop table Allowances")
	b.must(b.Close())

	wantError(t, cache.Restore(filepath.Join(dir, "hwcache.lock"), dir), "empty")
	b.must(cache.Restore(backup, dir))
	if kept, _ := filepath.Glob(filepath.Join(dir, "*.replaced-*Z")); len(kept) != 3 {
		t.Errorf("kept %v, want the database, its good copy and the archive", kept)
	}
	b = open(t, cache.Options{Dir: dir}, "")
	b.expect("select P.n, bytes, S.n from P, Allowances, S", "5 5 5")
	b.automaton("counter")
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

func TestAnAutomatonThatCannotStartIsKept(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, counting)
	b.register(cache.AutomatonSpec{Name: "x", Save: true, Source: "subscribe s to S; associate p with P; initialization { lookup(p, Identifier(0)); } behavior { }"})
	b.run("delete from P where k = 0")
	for range 2 {
		b.must(b.Close())
		b = open(t, cache.Options{Dir: dir}, "")
		if s := b.automaton("x"); !s.Stopped || !strings.HasPrefix(s.LastFault, "x.gapl:1:") {
			t.Errorf("got %+v", s)
		}
	}
	b.must(b.Unregister(b.ctx, "x"))
	b.must(b.Close())
	if automata := open(t, cache.Options{Dir: dir}, "").Status().Automata; automata != nil {
		t.Errorf("got %+v", automata)
	}
}
