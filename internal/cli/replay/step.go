package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

type stepKind int

const (
	scriptStep stepKind = iota
	automatonStep
	rowsStep
	captureStep
)

const standardInput = "-"

type step struct {
	kind stepKind
	path string
	name string // of the automaton, or of the table for the rows

	source string // of a script or an automaton

	// The remaining fields are for a data file.
	file  *os.File
	start int64         // the offset at which it was opened
	size  int64         // from there; -1 for a pipe
	read  *atomic.Int64 // how much of that has been read

	merged bool // a step next to it is a data file too

	firstReader *rowfile.Reader // that of the first attempt at a run, which may have seen the whole file

	// Each attempt at a run sets these in its own copy of the step.
	capture    *populators.Capture
	rows       *rowfile.Reader
	inferred   *tuple.Schema // if its table is to be made from the file
	timing     rowfile.Timing
	assumed    bool // its types or its order are taken from its first rows
	unreadable bool // it does not fit the table that it is expected to have
}

func (s *step) isData() bool { return s.kind == rowsStep || s.kind == captureStep }

func (s *step) isPipe() bool { return s.size < 0 }

// A Replay is a list of steps whose files are open.
type Replay struct {
	steps   []*step
	current atomic.Pointer[run]
}

// Open opens the files that the arguments of hwcache run name. Close the replay afterwards.
func Open(ctx context.Context, args []string) (*Replay, error) {
	r := new(Replay)
	for _, arg := range args {
		s := parseStep(arg)
		switch {
		case s.path == "" || s.kind == rowsStep && s.name == "":
			return nil, diag.Usagef("%q is not a step; rows are given as TABLE=FILE", arg)
		case s.path == standardInput && slices.ContainsFunc(r.steps, func(s *step) bool { return s.path == standardInput }):
			return nil, diag.Usagef("only one step can read standard input")
		}
		if n := len(r.steps); n > 0 && s.isData() && r.steps[n-1].isData() {
			s.merged, r.steps[n-1].merged = true, true
		}
		r.steps = append(r.steps, s)
	}
	if err := interruptible(ctx, r.open); err != nil {
		if ctx.Err() == nil {
			r.Close()
		}
		return nil, err
	}
	return r, nil
}

func parseStep(arg string) *step {
	if table, path, ok := strings.Cut(arg, "="); ok && !strings.ContainsRune(table, filepath.Separator) {
		if _, err := os.Stat(arg); err != nil {
			return &step{kind: rowsStep, path: path, name: table}
		}
	}
	switch textfile.KindOf(arg) {
	case textfile.CQL, textfile.Original:
		return &step{kind: scriptStep, path: arg}
	case textfile.GAPL:
		return &step{kind: automatonStep, path: arg, name: textfile.AutomatonName(arg)}
	default:
		return &step{kind: captureStep, path: arg}
	}
}

func (r *Replay) open() error {
	for _, s := range r.steps {
		if err := s.openFile(); err != nil {
			return err
		}
	}
	for _, s := range r.steps {
		if s.isData() {
			continue
		}
		var err error
		if s.source, err = textfile.ReadScriptFrom(s.path, s.file); err != nil {
			return err
		}
		s.size = 0 // it is in memory, so even if it came from a pipe it can be run again
	}
	return nil
}

// label returns the file's name for messages.
func (s *step) label() string {
	if s.path == standardInput {
		return "stdin"
	}
	return s.path
}

func (s *step) openFile() (err error) {
	s.file = os.Stdin
	if s.path != standardInput {
		s.file, err = os.Open(s.path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file %s%s", s.path, suggestFile(s.path))
	} else if err != nil {
		return err
	}
	info, err := s.file.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name the files in it", s.path)
	case info.Mode().IsRegular():
		s.start, err = s.file.Seek(0, io.SeekCurrent)
		s.size, s.read = max(info.Size()-s.start, 0), new(atomic.Int64)
		return err
	default:
		s.size = -1
	}
	return nil
}

func suggestFile(path string) string {
	if strings.ContainsRune(path, ' ') && strings.HasPrefix(strings.ToLower(path), "select") {
		return "; a statement goes after -e"
	}
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(filepath.Clean(dir)) // if this fails there is simply no suggestion
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return diag.Suggest(name, names)
}

// content returns a reader of a data file: for a regular one, from its start each time.
func (s *step) content() io.Reader {
	if s.isPipe() {
		return io.MultiReader(s.file) // this hides that a terminal can seek
	}
	s.read.Store(0)
	return meteredFile{io.NewSectionReader(s.file, s.start, math.MaxInt64-s.start), s.read}
}

// A meteredFile counts the bytes that are read from it in sequence.
type meteredFile struct {
	*io.SectionReader
	read *atomic.Int64
}

func (f meteredFile) Read(p []byte) (int, error) {
	n, err := f.SectionReader.Read(p)
	f.read.Add(int64(n))
	return n, err
}

// otherKinds returns advice for a file that failed to open as a capture, and may be of another kind.
func (s *step) otherKinds() string {
	if strings.Contains(strings.ToLower(filepath.Base(s.path)), "cap") {
		return ""
	}
	return fmt.Sprintf("\nFor CSV or JSON, write TABLE=%s. A script's name ends in .cql, .sql or .rc, and an automaton's in .gapl.", s.path)
}

// Progress returns how many bytes of the data files have been read, and how many
// there are. The total is 0 if one is a pipe. It may be called during [Replay.Run].
func (r *Replay) Progress() (read, total int64) {
	for _, s := range r.steps {
		if !s.isData() {
			continue
		}
		if s.isPipe() {
			return 0, 0
		}
		read, total = read+min(s.read.Load(), s.size), total+s.size
	}
	return read, total
}

// Files returns the files of the steps.
func (r *Replay) Files() (files []*os.File) {
	for _, s := range r.steps {
		files = append(files, s.file)
	}
	return files
}

// Close closes the files.
func (r *Replay) Close() {
	for _, s := range r.steps {
		if s.file != nil && s.file != os.Stdin {
			s.file.Close()
		}
	}
}
