package connectors

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/data/smallsort"
)

// markAt returns a checksum of the start of a file and of what comes before an offset, if the file is that long. A
// file is known by this and not by its inode, which changes when it is copied, and may be given to its successor.
func markAt(file *os.File, offset int64) (mark uint32, ok bool) {
	var space [markBytes]byte
	sample := space[:min(offset, markBytes)]
	for _, from := range []int64{0, offset - int64(len(sample))} {
		if _, err := file.ReadAt(sample, from); err != nil {
			return 0, false
		}
		mark = crc32.Update(mark, checksums, sample)
	}
	return mark, true
}

func (at filePosition) fits(file *os.File) bool {
	mark, ok := markAt(file, at.Offset)
	return ok && mark == at.Mark
}

func fits(path string, at filePosition) bool {
	file, err := openRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return at.fits(file)
}

// openRegular refuses such as a named pipe, which has no position, and whose opening would wait for a writer.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

// locate opens the file that a position is in, which may have been renamed or copied.
// If that is gone, or none of it has been read, it opens the oldest that came after.
func (f *follower) locate(at filePosition) (*os.File, filePosition, error) {
	if at.Offset > 0 {
		paths := []string{f.path}
		onlyHeader := at.Place.Lines == 1 && at.Place.Header != "" // Any file of the same kind then fits, the new one too.
		for _, info := range slices.Backward(f.neighbors()) {
			if info.ModTime().UnixNano() >= at.Modified && (!onlyHeader || f.isNumbered(info.Name())) {
				paths = append(paths, f.pathOf(info))
			}
		}
		if rotated := f.rotatedAfter(at.Modified); rotated != "" && onlyHeader {
			paths = slices.Insert(paths, 0, rotated)
		}
		if i := slices.IndexFunc(paths, func(path string) bool { return fits(path, at) }); i >= 0 {
			file, err := openRegular(paths[i])
			return file, at, err
		}
	}
	path := f.path
	if rotated := f.rotatedAfter(at.Modified); rotated != "" && at.Modified != 0 {
		path = rotated
	}
	file, err := openRegular(path)
	return file, at.nextFile(), err
}

// neighbors lists the files whose names start as the followed one's does, oldest first.
func (f *follower) neighbors() (found []os.FileInfo) {
	folder, name := filepath.Split(f.path)
	entries, _ := os.ReadDir(folder) // a folder that cannot be listed offers none
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), strings.TrimSuffix(name, filepath.Ext(name)))
		if !ok || entry.Name() == name || strings.IndexAny(rest, "._-") != 0 {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			found = append(found, info)
		}
	}
	smallsort.Sort(found, func(a, b os.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return found
}

func (f *follower) pathOf(neighbor os.FileInfo) string {
	return filepath.Join(filepath.Dir(f.path), neighbor.Name())
}

// isNumbered reports whether a neighbor's name differs from the followed one's only by a number or a date.
func (f *follower) isNumbered(name string) bool {
	letters := func(name string) string {
		return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(numbering, r) }), "")
	}
	return letters(name) == letters(filepath.Base(f.path))
}

// numbering has the characters that rotation adds to a name.
const numbering = "0123456789._-"

// isRotated reports whether a file that has lost the path is still beside it, other than as an editor's backup.
func (f *follower) isRotated(old os.FileInfo) bool {
	return slices.ContainsFunc(f.neighbors(), func(info os.FileInfo) bool {
		isBackup := strings.HasSuffix(info.Name(), "~") || slices.Contains([]string{".bak", ".orig"}, filepath.Ext(info.Name()))
		return os.SameFile(info, old) && !isBackup
	})
}

// rotatedAfter returns the oldest file that was changed after a time, and is named like log.1 or log-20260131. It returns "" if there is none.
func (f *follower) rotatedAfter(modified int64) string {
	folder, name := filepath.Split(f.path)
	for _, info := range f.neighbors() {
		suffix, ok := strings.CutPrefix(info.Name(), name)
		if ok && strings.Trim(suffix, numbering) == "" && strings.ContainsAny(suffix[:1], "._-") && info.ModTime().UnixNano() > modified {
			return filepath.Join(folder, info.Name())
		}
	}
	return ""
}
