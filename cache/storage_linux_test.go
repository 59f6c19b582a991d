package cache_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/testenv"
	"github.com/hwcache/hwcache/tuple"
)

func TestAFullDiskIsAnErrorToTheWriterAlone(t *testing.T) {
	testenv.Root(t)
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=1m"); err != nil {
		testenv.Missing(t, "needs to mount a small file system: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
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
