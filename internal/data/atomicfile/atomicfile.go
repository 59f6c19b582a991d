// Package atomicfile writes a file so that a crash leaves either the old contents or the new,
// never a mixture. Use [Write] or [Replace], or a [Draft] to publish the file at a later moment.
// The files can be read only by their owner. One writer at a time may replace a given path.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// Write replaces the file at path with data.
func Write(path string, data []byte) error {
	return Replace(path, func(partial string) error { return os.WriteFile(partial, data, 0o600) })
}

// Replace is [NewDraft] followed by [Draft.Publish].
func Replace(path string, fill func(partial string) error, sideSuffixes ...string) error {
	draft, err := NewDraft(path, fill, sideSuffixes...)
	if err != nil {
		return err
	}
	return draft.Publish()
}

// A Draft is a complete file, synced to disk under a temporary name.
type Draft struct {
	Path         string // where Publish puts it
	sideSuffixes []string
}

// NewDraft creates an empty file beside path, and passes its name to fill. If fill may create
// other files by adding suffixes to that name, as SQLite does, list those so that they are
// discarded with the draft.
func NewDraft(path string, fill func(partial string) error, sideSuffixes ...string) (Draft, error) {
	d := Draft{path, sideSuffixes}
	d.Discard() // a crash may have left an earlier draft
	file, err := os.OpenFile(d.partial(), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return d, err
	}
	err = fill(d.partial())
	if err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		d.Discard()
		return d, err
	}
	return d, nil
}

func (d Draft) partial() string { return d.Path + ".partial" }

// Publish renames the draft to its path, and syncs the folder so that the new name survives a power cut.
func (d Draft) Publish() error {
	if err := os.Rename(d.partial(), d.Path); err != nil {
		d.Discard()
		return err
	}
	return Sync(filepath.Dir(d.Path))
}

// Discard removes the draft. It does nothing after Publish.
func (d Draft) Discard() {
	for _, suffix := range d.sideSuffixes {
		_ = os.Remove(d.partial() + suffix)
	}
	_ = os.Remove(d.partial())
}

// Sync flushes a file or a folder to disk.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	err = file.Sync()
	if errors.Is(err, syscall.EINVAL) { // some network file systems cannot sync a folder
		err = nil
	}
	return errors.Join(err, file.Close())
}
