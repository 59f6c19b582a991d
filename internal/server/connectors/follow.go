package connectors

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/hwcache/hwcache/internal/data/rowfile"
)

// A follower inserts the rows that are added to a file, and to those that replace it. It
// polls, since that works on every kind of file system. rotation.go finds which file to read.
type follower struct{ path string }

type filePosition struct {
	Offset   int64         `json:"offset"`
	Mark     uint32        `json:"mark"`               // see [markAt]
	Modified int64         `json:"modified"`           // the latest time of change of any file that has been read, in nanoseconds since 1970
	Skipping bool          `json:"skipping,omitempty"` // it is within a line that is too long
	Place    rowfile.Place `json:"place"`
}

// nextFile returns the position at the start of the file that comes after.
func (at filePosition) nextFile() filePosition {
	return filePosition{Modified: at.Modified, Place: at.Place.NextFile()}
}

func newFollower(path string) (Spec, error) {
	path, err := filepath.Abs(path)
	return Spec{where: path, identity: path, lagUnit: "bytes", driver: &follower{path}}, err
}

func (f *follower) run(ctx context.Context, c *connector) error {
	for {
		file, at, err := f.locate(c.at.File)
		if err != nil {
			return err
		}
		if at.Offset != c.at.File.Offset {
			c.log.Warn("the file has been cut short or replaced, and has no copy beside it; any rows that it gained after the last look are lost")
		}
		r := &reading{follower: f, c: c, file: file, at: at, piece: make([]byte, pieceBytes), grew: time.Now()}
		err = r.readToEnd(ctx)
		file.Close()
		if err != nil {
			return err
		}
	}
}

// A reading is the state of one open file.
type reading struct {
	*follower
	c     *connector
	file  *os.File
	at    filePosition
	tail  *rowfile.Tail
	load  *load
	piece []byte

	size int64     // at the last look
	grew time.Time // when that changed
}

// readToEnd returns nil when another file must be read.
func (r *reading) readToEnd(ctx context.Context) error {
	for {
		// It looks for a successor first, so that the size includes all that was written before the writer moved on.
		replaced := r.isReplaced()
		info, err := r.file.Stat()
		if err != nil {
			return err
		}
		if info.Size() != r.size {
			r.size, r.grew = info.Size(), time.Now()
		}
		before := r.at.Offset
		if err := r.readPiece(ctx, info, replaced && !r.goesOnAtPath(info)); errors.Is(err, errRewritten) {
			return nil
		} else if err != nil {
			return err
		}
		r.c.setLag(r.size - r.at.Offset)
		r.c.setProblem(nil)
		switch {
		case r.at.Offset > before:
		case replaced:
			return r.moveOn(ctx, info)
		case !pause(ctx, followInterval):
			return ctx.Err()
		}
	}
}

// isReplaced reports whether another file has the path, and has been written to. Until then a program may still write to the old one.
func (r *reading) isReplaced() bool {
	open, err := r.file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(r.path)
	if err == nil && os.SameFile(open, named) {
		return false
	}
	return err == nil && named.Size() > 0 || r.rotatedAfter(max(r.at.Modified, open.ModTime().UnixNano())) != ""
}

// goesOnAtPath reports whether the open file was saved anew with more at its end, as by an editor or rsync.
func (r *reading) goesOnAtPath(old os.FileInfo) bool {
	return !r.isRotated(old) && r.beginsFile(r.path)
}

// beginsFile reports whether another file starts with all of the open one.
func (r *reading) beginsFile(path string) bool {
	mark, ok := markAt(r.file, r.size)
	return ok && fits(path, filePosition{Offset: r.size, Mark: mark})
}

// moveOn leaves a file that has been read to its end.
func (r *reading) moveOn(ctx context.Context, old os.FileInfo) error {
	if r.goesOnAtPath(old) {
		return nil
	}
	r.at.Modified = max(r.at.Modified, old.ModTime().UnixNano())
	for next := r.rotatedAfter(r.at.Modified); next != ""; next = r.rotatedAfter(r.at.Modified) {
		info, err := os.Stat(next)
		if isCopy := err == nil && info.Size() == r.size && r.beginsFile(next); !isCopy {
			break
		}
		r.at.Modified = info.ModTime().UnixNano()
	}
	return r.c.commit(ctx, r.load, func(at *position) { at.File = r.at.nextFile() })
}

var errRewritten = errors.New("the file no longer has what was read from it")

// readPiece commits the whole rows that follow the position, or the first piece of them.
func (r *reading) readPiece(ctx context.Context, info os.FileInfo, replaced bool) error {
	table, err := r.c.awaitTable(ctx)
	if err != nil {
		return err
	}
	if r.load == nil || r.load.rows.Schema() != table.Schema {
		r.load, r.tail = r.c.newLoad(table), rowfile.NewTail(r.path, r.at.Place, table, time.Local)
	}
	n, err := r.file.ReadAt(r.piece[:min(int64(len(r.piece)), max(r.size-r.at.Offset, 0))], r.at.Offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	next := r.at
	used := r.take(r.piece[:n], &next, replaced && r.at.Offset+int64(n) >= r.size)
	next.Offset, next.Place, next.Modified = r.at.Offset+int64(used), r.tail.Place, max(r.at.Modified, info.ModTime().UnixNano())
	// The old mark is checked last, which shows that the piece and the new mark come from the same file as the rows before.
	var marked bool
	next.Mark, marked = markAt(r.file, next.Offset)
	if !marked || !r.at.fits(r.file) {
		return errRewritten
	}
	if used == 0 && n == len(r.piece) {
		r.piece = make([]byte, maxRowBytes)
		return r.readPiece(ctx, info, replaced)
	}
	if next != r.c.at.File {
		err = r.c.commit(ctx, r.load, func(at *position) { at.File = next })
	}
	r.at = next
	return err
}

// take adds the rows of a piece to the load, and returns how many bytes it has used. That is some, if the piece has maxRowBytes.
func (r *reading) take(piece []byte, at *filePosition, isLast bool) (used int) {
	setAside := func(line int, text []byte, cause error) {
		r.load.setAside(fmt.Sprint(filepath.Base(r.file.Name()), ":", line), text, cause)
	}
	lineBytes := bytes.IndexByte(piece, '\n') + 1
	switch {
	case len(piece) > 0 && piece[0] == 0: // A file that is emptied under a writer which keeps its offset begins with zeros.
		return len(piece) - len(bytes.TrimLeft(piece, "\x00"))
	case at.Skipping && lineBytes > 0:
		at.Skipping = false
		r.tail.Lines++
		return lineBytes
	case at.Skipping:
		return len(piece)
	case lineBytes == 0 && len(piece) == maxRowBytes:
		at.Skipping = true
		setAside(r.tail.Lines+1, piece, fmt.Errorf("the line takes over %d bytes, which is the limit", maxRowBytes))
		return len(piece)
	}
	used = r.tail.Read(piece, isLast, r.load.rows, setAside)
	if used == 0 && lineBytes > 0 && (len(piece) == maxRowBytes || time.Since(r.grew) > quoteWait && len(piece) < len(r.piece)) {
		return r.tail.Read(piece[:lineBytes], true, r.load.rows, setAside) // Its quote is never closed.
	}
	return used
}
