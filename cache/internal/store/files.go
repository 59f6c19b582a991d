package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// SQLite's names for the files beside a database.
const (
	logSuffix     = "-wal"
	journalSuffix = "-journal"
)

func lockFolder(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("%s is in use by another hwcache: stop that one, or choose another folder", dir)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// A draft is a file that is whole and on disk, and has yet to get its name.
type draft struct{ path string }

func (d draft) partial() string { return d.path + ".partial" }

// newDraft has fill write an empty file, which only its owner can read. SQLite gives a log its database's mode.
func newDraft(path string, fill func(partial string) error) (draft, error) {
	d := draft{path}
	d.discard() // what a crash may have left
	file, err := os.OpenFile(d.partial(), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return d, err
	}
	if err = fill(d.partial()); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		d.discard()
	}
	return d, err
}

func (d draft) discard() {
	for _, suffix := range []string{logSuffix, journalSuffix, ""} {
		_ = os.Remove(d.partial() + suffix)
	}
}

func (d draft) publish() error {
	if err := os.Rename(d.partial(), d.path); err != nil {
		d.discard()
		return err
	}
	return syncPath(filepath.Dir(d.path))
}

// replaceFile has fill write an empty file, and then puts that at path, whole or not at all.
func replaceFile(path string, fill func(partial string) error) error {
	d, err := newDraft(path, fill)
	if err != nil {
		return err
	}
	return d.publish()
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	if err = file.Sync(); errors.Is(err, syscall.EINVAL) { // some network file systems cannot sync a folder
		err = nil
	}
	return errors.Join(err, file.Close())
}

// syncParents makes a new folder's own name last. A parent that cannot be synced is not a new one.
func syncParents(dir string) {
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		_ = syncPath(parent)
	}
}

// setAside renames a database and its log, and returns the new name, or "" if there was no such database.
func setAside(path, why string) (string, error) {
	base := path + "." + why + "-" + time.Now().UTC().Format("20060102T150405Z")
	kept := base
	for n := 2; exists(kept) || exists(kept+logSuffix); n++ {
		kept = fmt.Sprintf("%s-%d", base, n)
	}
	// The database goes first: without its log it could pass for whole. Open sets aside a log that a crash leaves alone.
	for _, suffix := range []string{"", journalSuffix, logSuffix} {
		if err := os.Rename(path+suffix, kept+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	if !exists(kept) {
		kept = ""
	}
	return kept, syncPath(filepath.Dir(path))
}

// giveToOwnerOf hands files that root has made to the owner of their folder, whose server must open them.
func giveToOwnerOf(dir string, names ...string) error {
	info, err := os.Stat(dir)
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
		for _, name := range names {
			err = errors.Join(err, os.Lchown(filepath.Join(dir, name), int(owner.Uid), int(owner.Gid)))
		}
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
