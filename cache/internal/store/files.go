package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/hwcache/hwcache/internal/data/atomicfile"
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

// newDraft and replaceFile have fill build a database, and clear up its log and journal if that fails.
// SQLite gives those files the database's mode, so only the owner can read them either.
func newDraft(path string, fill func(partial string) error) (atomicfile.Draft, error) {
	return atomicfile.NewDraft(path, fill, logSuffix, journalSuffix)
}

func replaceFile(path string, fill func(partial string) error) error {
	return atomicfile.Replace(path, fill, logSuffix, journalSuffix)
}

// syncParents makes a new folder's name survive a power cut. It ignores errors, since a parent that cannot be synced is not new.
func syncParents(dir string) {
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		_ = atomicfile.Sync(parent)
	}
}

// unusedName returns the name under which to keep a database and its log.
func unusedName(path, why string) string {
	base := path + "." + why + "-" + time.Now().UTC().Format("20060102T150405Z")
	kept := base
	for n := 2; exists(kept) || exists(kept+logSuffix); n++ {
		kept = fmt.Sprintf("%s-%d", base, n)
	}
	return kept
}

// keepCopyOfLog returns the name of the copy. SQLite is about to write over the log itself.
func keepCopyOfLog(path string) (string, error) {
	log, err := os.Open(path + logSuffix)
	if err != nil {
		return "", err
	}
	defer log.Close()
	kept := unusedName(path, "damaged") + logSuffix
	return kept, atomicfile.Replace(kept, func(partial string) error {
		file, err := os.OpenFile(partial, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = file.ReadFrom(log)
		return errors.Join(err, file.Close())
	})
}

// setAside renames a database and its log, and returns the new name, or "" if there was no such database.
func setAside(path, why string) (string, error) {
	kept := unusedName(path, why)
	// The database goes first: without its log it could pass for whole. Open sets aside a log that a crash leaves alone.
	for _, suffix := range []string{"", journalSuffix, logSuffix} {
		if err := os.Rename(path+suffix, kept+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	if !exists(kept) {
		kept = ""
	}
	return kept, removeWitness(path) // That syncs the folder.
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
