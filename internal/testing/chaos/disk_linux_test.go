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

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

const isolatedVariable = "CHAOS_HAS_OWN_MOUNTS"

// enterMountNamespace re-executes the program in a private mount namespace, so that its mounts are hidden from
// other processes and end with it. It returns only if the program is already in one, or cannot create one.
func enterMountNamespace() {
	self, err := os.Executable()
	if err != nil || os.Getenv(isolatedVariable) != "" {
		return
	}
	runtime.LockOSThread() // Only this thread enters the namespace, and exec ends the others.
	if unix.Unshare(unix.CLONE_NEWNS) == nil && unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") == nil {
		fmt.Fprintln(os.Stderr, unix.Exec(self, os.Args, append(os.Environ(), isolatedVariable+"=1")))
		os.Exit(1)
	}
	runtime.UnlockOSThread()
}

// A disk is a small ext4 file system on a loop device. Unsynced data stays in the kernel's
// cache, so the image file holds exactly what a power cut would leave.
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

// The long commit interval stops the file system from hiding a missing sync.
func (d *disk) mount() error { return run("mount", "-o", "loop,commit=600", d.image, d.root) }

func (d *disk) ballast() string { return filepath.Join(d.root, "ballast") }

// fill uses up every free block.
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
	must(d.t, errors.Join(root.Sync(), root.Close())) // Freed blocks become usable only after the journal commits.
	d.full = false
}

// cutPower discards all unsynced data. No process may be using the disk.
func (d *disk) cutPower() {
	var image []byte
	for settled := false; !settled; { // The kernel may write at any time, so copy until the image is stable.
		again, err := os.ReadFile(d.image)
		must(d.t, err)
		image, settled = again, bytes.Equal(image, again)
	}
	must(d.t, unix.Unmount(d.root, unix.MNT_DETACH))
	must(d.t, os.Remove(d.image)) // Unmounting then flushes into a deleted file.
	must(d.t, os.WriteFile(d.image, image, 0o600))
	must(d.t, d.mount())
}

func run(program string, args ...string) error {
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}
