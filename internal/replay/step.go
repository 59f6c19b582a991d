package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/rowfile"
	"github.com/hwcache/hwcache/internal/script"
	"github.com/hwcache/hwcache/internal/usage"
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

	// A data file.
	file    *os.File
	size    int64 // -1 for a pipe
	first   tuple.Time
	rows    *rowfile.Reader
	capture *populators.Capture
}

func (s *step) isData() bool { return s.kind == rowsStep || s.kind == captureStep }

// A Replay is a list of steps whose files are open.
type Replay struct{ steps []*step }

// Open opens the files that the arguments of hwcache run name. Close the replay afterwards.
func Open(ctx context.Context, args []string) (*Replay, error) {
	r := new(Replay)
	for _, arg := range args {
		s := parseStep(arg)
		switch {
		case s.path == "" || s.kind == rowsStep && s.name == "":
			return nil, usage.Errorf("%q is not a step; rows are given as TABLE=FILE", arg)
		case s.path == standardInput && slices.ContainsFunc(r.steps, func(s *step) bool { return s.path == standardInput }):
			return nil, usage.Errorf("only one step can read standard input")
		}
		r.steps = append(r.steps, s)
	}
	// A pipe can block for ever, and its read cannot be interrupted.
	opened := make(chan error, 1)
	go func() { opened <- r.open() }()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-opened:
		if err != nil {
			r.Close()
			return nil, err
		}
		return r, nil
	}
}

func parseStep(arg string) *step {
	if table, path, ok := strings.Cut(arg, "="); ok && !strings.ContainsRune(table, filepath.Separator) {
		if _, err := os.Stat(arg); err != nil {
			return &step{kind: rowsStep, path: path, name: table}
		}
	}
	switch script.KindOf(arg) {
	case script.CQL, script.Original:
		return &step{kind: scriptStep, path: arg}
	case script.GAPL:
		return &step{kind: automatonStep, path: arg, name: script.AutomatonName(arg)}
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
		if err := s.readStart(); err != nil {
			return err
		}
	}
	return nil
}

// label is what messages call the file.
func (s *step) label() string {
	if s.path == standardInput {
		return "stdin"
	}
	return s.path
}

func (s *step) openFile() (err error) {
	if s.file = os.Stdin; s.path != standardInput {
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
		s.size = info.Size()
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
	entries, _ := os.ReadDir(filepath.Clean(dir)) // without them there is just no suggestion
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return diag.Suggest(name, names)
}

// readStart reads a script or an automaton whole, and a data file up to its first time.
func (s *step) readStart() (err error) {
	switch s.kind {
	case rowsStep:
		if s.rows, err = rowfile.NewReader(s.label(), s.file, s.rowOptions()); err == nil {
			s.first = firstTime(s.rows.FirstTimes())
		}
		return err
	case captureStep:
		if s.capture, err = populators.OpenCapture(s.file); err != nil {
			return fmt.Errorf("%s: %w%s", s.label(), err, s.otherKinds())
		}
		s.capture.Name, s.first = s.label(), s.capture.FirstTime()
		return nil
	default:
		s.source, err = script.ReadFrom(s.path, s.file)
		return err
	}
}

func (s *step) rowOptions() rowfile.Options {
	options := rowfile.Options{Location: time.Local}
	if s.size < 0 {
		options.MaxWait = maxPipeWait
	}
	return options
}

// otherKinds says what else a file that is no capture could be given as.
func (s *step) otherKinds() string {
	if strings.Contains(strings.ToLower(filepath.Base(s.path)), "cap") {
		return ""
	}
	return fmt.Sprintf("\nFor CSV or JSON, write TABLE=%s. A script's name ends in .cql, .sql or .rc, and an automaton's in .gapl.", s.path)
}

// startTime returns the earliest first time of the data files, or 0 if they have none.
func (r *Replay) startTime() (start tuple.Time) {
	for _, s := range r.steps {
		if s.first != 0 && (start == 0 || s.first < start) {
			start = s.first
		}
	}
	return start
}

// Progress returns how many bytes of the data files have been read, and how many
// there are. The total is 0 if one is a pipe. It may be called during [Replay.Run].
func (r *Replay) Progress() (read, total int64) {
	for _, s := range r.steps {
		if !s.isData() {
			continue
		}
		offset, err := s.file.Seek(0, io.SeekCurrent)
		if err != nil || s.size < 0 {
			return 0, 0
		}
		read, total = read+min(offset, s.size), total+s.size
	}
	return read, total
}

// Close closes the files.
func (r *Replay) Close() {
	for _, s := range r.steps {
		if s.file != nil && s.file != os.Stdin {
			s.file.Close()
		}
	}
}
