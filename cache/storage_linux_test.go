package cache_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

func smallDisk(t *testing.T, size string) string {
	testenv.Root(t)
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); err != nil {
		testenv.Missing(t, "needs to mount a small file system: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	return dir
}

func TestAFullDiskIsAnErrorToTheWriterAlone(t *testing.T) {
	dir := smallDisk(t, "1m")
	b := open(t, cache.Options{Dir: dir}, counting)
	b.expect("select count(*) from Sys where message contains 'is in RAM'", "1")
	b.register(counter)
	ballast := filepath.Join(dir, "ballast")
	wantError(t, os.WriteFile(ballast, make([]byte, 1<<20), 0o600), "no space")

	b.insert("S", numbers(5, 1))
	b.drain()
	_, err := b.Exec(b.ctx, "insert into P values (0, 99, ?) on duplicate key update", tuple.StringValue(strings.Repeat("x", 100_000)))
	wantError(t, err, "disk is full")
	if status := b.Status().StorageError; !strings.Contains(status, "disk is full") {
		t.Errorf("Status has %q", status)
	}
	b.expect("select n, note from P", "5 none")

	// The automaton's write is saved by the clock, once there is room.
	b.must(os.Remove(ballast))
	for b.Status().StorageError != "" {
		b.wait(5 * time.Second)
	}
	b.must(b.Close())
	open(t, cache.Options{Dir: dir}, "").expect("select n from P", "5")
}

func TestSixteenMiBOfRowsWaitForAnArchive(t *testing.T) {
	options := cache.Options{Dir: smallDisk(t, "24m")}
	b := open(t, options, wideS)
	ballast := filepath.Join(options.Dir, "ballast")
	wantError(t, os.WriteFile(ballast, make([]byte, 24<<20), 0o600), "no space")
	b.insert("S", pages(0, 4096))
	b.expectWarning(b.expect("select count(*) from S", "4096"), "")

	b.insert("S", pages(4096, 32))
	b.drain()
	lost := b.table("S").Unarchived
	if lost == 0 || lost > 65 { // one chunk
		t.Fatalf("%d rows are lost", lost)
	}
	left := fmt.Sprint(lost, " ", 4128-lost)
	b.expectWarning(b.expect("select min(n), count(*) from S", left), "has lost rows")
	if status := b.Status().StorageError; !strings.Contains(status, "disk is full") {
		t.Errorf("Status has %q", status)
	}
	b.must(os.Remove(ballast))
	b.restart(options).expect("select min(n), count(*) from S", left)
}

func TestAnArchiveLeavesRoomForTheTables(t *testing.T) {
	options := cache.Options{Dir: smallDisk(t, "16m")}
	b := open(t, options, wideS)
	for i := range 20 {
		b.insert("S", pages(i*256, 256))
		b.drain()
	}
	b.run("insert into Allowances values ('10.0.0.2', 5)")
	if status := b.Status().StorageError; !strings.Contains(status, "archives leave 2097152") {
		t.Errorf("after a write to a table, Status has %q", status)
	}
	held := b.table("S").Archived
	wantError(t, b.Close(), fmt.Sprintf("the archive of S lacks %d rows", 20*256-held))

	b = open(t, options, "alter table S not archived")
	b.must(os.WriteFile(filepath.Join(options.Dir, "ballast"), make([]byte, 15<<20), 0o600))
}

func TestRestoreByRootLeavesTheFilesToTheFoldersOwner(t *testing.T) {
	testenv.Root(t)
	const owner = 1234
	dir, backup := t.TempDir(), filepath.Join(t.TempDir(), "backup")
	b := open(t, cache.Options{Dir: t.TempDir()}, counting)
	b.must(errors.Join(b.Backup(b.ctx, backup), os.Chown(dir, owner, owner), cache.Restore(backup, dir)))
	for name := range contents(t, dir) {
		var file syscall.Stat_t
		b.must(syscall.Stat(filepath.Join(dir, name), &file))
		if file.Uid != owner || file.Mode&0o777 != 0o600 {
			t.Errorf("%s belongs to %d, with the mode %o", name, file.Uid, file.Mode)
		}
	}
}
