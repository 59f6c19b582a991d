package leasefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/hwcache/hwcache/internal/data/textfile"
)

// maxSize bounds a file, in bytes. It is room for some 50,000 of ISC's entries, which are the longest.
// Limit in bytes: A lease file. It is not read.
const maxSize = 16 << 20

// coarsestTime is the step of modification times on the file systems that keep them least finely.
const coarsestTime = 2 * time.Second

// A Reader reads one lease file again and again, at little cost while it does not change.
type Reader struct {
	Path  string
	files map[string]snapshot // by suffix
}

// A snapshot is the text that a file had.
type snapshot struct {
	text   string
	info   fs.FileInfo
	recent bool // it was read so soon after a change that another might not alter its time
}

// Read returns the text of the file. For Kea's, the text of the files that its cleanup has set aside comes first.
func (r *Reader) Read() (string, error) {
	current, err := r.read("")
	if err != nil || formatOf(current) != kea {
		return current, err
	}
	// A cleanup moves the file to .1, merges .2 and .1 into .completed, and renames that to .2.
	suffixes := []string{".2", ".1"}
	if _, err := os.Stat(r.Path + ".completed"); err == nil {
		suffixes = []string{".completed"}
	}
	var earlier string
	for _, suffix := range suffixes {
		text, err := r.read(suffix)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		earlier += text
	}
	if earlier == "" {
		return current, nil
	}
	return earlier + "\n" + current, nil
}

func (r *Reader) read(suffix string) (string, error) {
	path := r.Path + suffix
	info, err := os.Stat(path)
	switch last, known := r.files[suffix]; {
	case err != nil:
		delete(r.files, suffix)
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxSize:
		return "", fmt.Errorf("%s has %d bytes, and a lease file may have %d", path, info.Size(), maxSize)
	case known && !last.recent && os.SameFile(info, last.info) && info.Size() == last.info.Size() && info.ModTime().Equal(last.info.ModTime()):
		return last.text, nil
	}
	recent := time.Since(info.ModTime()) <= coarsestTime
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(textfile.Decode(io.LimitReader(file, maxSize)))
	if err != nil {
		return "", err
	}
	if r.files == nil {
		r.files = map[string]snapshot{}
	}
	r.files[suffix] = snapshot{string(text), info, recent}
	return r.files[suffix].text, nil
}
