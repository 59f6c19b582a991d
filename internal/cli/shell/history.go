package shell

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/hwcache/hwcache/internal/data/atomicfile"
)

// A history holds the statements that the arrow keys recall, oldest first. Its file
// has one per line, and several shells may append to it at once.
type history struct {
	path    string
	entries []string
}

func loadHistory(path string) (*history, error) {
	h := &history{path: path}
	if path == "" {
		return h, nil
	}
	saved, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	}
	lines := 0
	for line := range strings.Lines(string(saved)) {
		h.push(strings.TrimSuffix(line, "\n"))
		lines++
	}
	if lines > 2*maxHistory {
		err = atomicfile.Write(path, []byte(strings.Join(h.entries, "\n")+"\n"))
	}
	return h, err
}

// record adds a statement. After the first error, the history is kept only in memory.
func (h *history) record(entry string) error {
	if !h.push(entry) || h.path == "" {
		return nil
	}
	err := appendLine(h.path, h.At(0))
	if err != nil {
		h.path = ""
	}
	return err
}

func (h *history) push(entry string) bool {
	entry = strings.Map(blankControl, entry)
	if entry == "" || len(entry) > maxHistoryEntry || h.Len() > 0 && h.At(0) == entry {
		return false
	}
	h.entries = append(h.entries[max(len(h.entries)-maxHistory+1, 0):], entry)
	return true
}

func blankControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

func appendLine(path, line string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}

// Add ignores the editor's lines: the shell records whole statements.
func (*history) Add(string) {}

func (h *history) Len() int { return len(h.entries) }

func (h *history) At(age int) string { return h.entries[len(h.entries)-1-age] }
