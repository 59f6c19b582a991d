package chaos

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/testenv"
)

const isolatedVariable = "CHAOS_HAS_OWN_MOUNTS"

// enterMountNamespace runs the program again where no other process sees its mounts, and none outlives it.
// It returns if that has been done, or cannot be.
func enterMountNamespace() {
	self, err := os.Executable()
	if err != nil || os.Getenv(isolatedVariable) != "" {
		return
	}
	runtime.LockOSThread() // only this thread moves, and exec ends the others
	if unix.Unshare(unix.CLONE_NEWNS) == nil && unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") == nil {
		fmt.Fprintln(os.Stderr, unix.Exec(self, os.Args, append(os.Environ(), isolatedVariable+"=1")))
		os.Exit(1)
	}
	runtime.UnlockOSThread()
}

// A disk is a small ext4 file system on a loop device. What is not yet synced is
// only in the kernel's cache, so its image holds what a power cut would leave.
type disk struct {
	t           *testing.T
	image, root string
	full        bool
}

func newDisk(t *testing.T, size string) *disk {
	testenv.Root(t)
	if os.Getenv(isolatedVariable) == "" {
		testenv.Missing(t, "needs a mount namespace")
	}
	mkfs, memory := testenv.Program(t, "mkfs.ext4"), t.TempDir()
	d := &disk{t: t, image: filepath.Join(memory, "image"), root: filepath.Join(memory, "disk")}
	must(t, unix.Mount("tmpfs", memory, "tmpfs", 0, ""))
	t.Cleanup(func() { must(t, unix.Unmount(memory, unix.MNT_DETACH)) })
	must(t, os.Mkdir(d.root, 0o700))
	must(t, run(mkfs, "-q", "-m", "0", "-b", "4096", "-E", "lazy_itable_init=0,lazy_journal_init=0", d.image, size))
	if err := d.mount(); err != nil {
		testenv.Missing(t, "needs a loop device: %v", err)
	}
	return d
}

// The long interval keeps the file system from hiding a sync that is missing.
func (d *disk) mount() error { return run("mount", "-o", "loop,commit=600", d.image, d.root) }

func (d *disk) ballast() string { return filepath.Join(d.root, "ballast") }

// fill takes every free block.
func (d *disk) fill() {
	file, err := os.OpenFile(d.ballast(), os.O_CREATE|os.O_WRONLY, 0o600)
	must(d.t, err)
	defer file.Close()
	for size, step := int64(0), int64(16<<20); step >= 4096; {
		switch err := unix.Fallocate(int(file.Fd()), 0, size, step); {
		case err == nil:
			size += step
		case errors.Is(err, unix.ENOSPC):
			step /= 2
		case !errors.Is(err, unix.EINTR):
			d.t.Fatal(err)
		}
	}
	must(d.t, file.Sync())
	d.full = true
}

func (d *disk) makeRoom() {
	must(d.t, os.Remove(d.ballast()))
	root, err := os.Open(d.root)
	must(d.t, err)
	must(d.t, errors.Join(root.Sync(), root.Close())) // freed blocks can be used once the journal has that
	d.full = false
}

// cutPower drops all that was not synced. No process may be using the disk.
func (d *disk) cutPower() {
	var image []byte
	for settled := false; !settled; { // the kernel may write on its own, and a picture must be of one moment
		again, err := os.ReadFile(d.image)
		must(d.t, err)
		image, settled = again, bytes.Equal(image, again)
	}
	must(d.t, unix.Unmount(d.root, unix.MNT_DETACH))
	must(d.t, os.Remove(d.image)) // so that the old file system flushes into a file that is gone
	must(d.t, os.WriteFile(d.image, image, 0o600))
	must(d.t, d.mount())
}

func run(program string, args ...string) error {
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}
