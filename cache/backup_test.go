package cache_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/hwcache/hwcache/cache"
)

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

func TestABackupGoesOnBesideWriters(t *testing.T) {
	backup, restored := filepath.Join(t.TempDir(), "backup"), cache.Options{Dir: filepath.Join(t.TempDir(), "new")}
	b := open(t, cache.Options{Dir: t.TempDir()}, "create table S (n integer) archived")
	b.insert("S", numbers(0, 100_000))
	done := make(chan error, 2)
	for range 2 {
		go func() { done <- b.Backup(b.ctx, backup) }()
	}
	for i := range 20 {
		b.insert("S", numbers(100_000+i*1000, 1000))
	}
	if first, second := <-done, <-done; (first == nil) == (second == nil) {
		t.Errorf("two backups to one file gave %v and %v", first, second)
	}
	b.must(cache.Restore(backup, restored.Dir))
	open(t, restored, "").expect("select count(*) >= 100000, count(*) = max(n) + 1, count(*) = count(distinct n) from S", "true true true")
}

func TestABackupOrARestoreThatFailsLeavesNothing(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	backup := filepath.Join(elsewhere, "backup")
	b := open(t, cache.Options{Dir: dir}, counting)
	canceled, cancel := context.WithCancel(b.ctx)
	cancel()
	if err := b.Backup(canceled, backup); !errors.Is(err, context.Canceled) || len(contents(t, elsewhere)) > 0 {
		t.Errorf("a canceled backup gave %v, and left %d files", err, len(contents(t, elsewhere)))
	}
	b.must(b.Backup(b.ctx, backup))
	b.must(b.Close())
	before := contents(t, dir)

	tamper(t, elsewhere, "backup", "CREATE TABLE chunks (alien)")
	tamper(t, elsewhere, "backup", "INSERT INTO chunks VALUES (1)")
	wantError(t, cache.Restore(backup, dir), "archive.db") // after the good copy has been written
	tamper(t, elsewhere, "backup", "UPDATE rows SET time = 1")
	wantError(t, cache.Restore(backup, dir), "checksum")
	tamper(t, elsewhere, "backup", "PRAGMA user_version = 2")
	wantError(t, cache.Restore(backup, dir), "format 2", "later release")
	if err := cache.Restore(backup+"x", dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing backup gave %v", err)
	}
	if !maps.Equal(contents(t, dir), before) {
		t.Error("the folder has changed")
	}
}
