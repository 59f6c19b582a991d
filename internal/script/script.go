// Package script knows files of CQL and GAPL: which is which, how to read them, and
// how to check them without running them.
package script

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/hwcache/hwcache/internal/textfile"
)

// maxBytes is the size of the largest file that is read.
const maxBytes = 256 << 20

// A Kind is what a file's name says that it holds.
type Kind int

// The kinds.
const (
	Unknown  Kind = iota
	CQL           // .cql or .sql
	Original      // .rc: CQL, from a start-up file of the original cache
	GAPL          // .gapl
)

// KindOf goes by the extension, in any case.
func KindOf(path string) Kind {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".cql", ".sql":
		return CQL
	case ".rc":
		return Original
	case ".gapl":
		return GAPL
	default:
		return Unknown
	}
}

// AutomatonName is the name that an automaton takes from its file.
func AutomatonName(path string) string {
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// Read returns the text of a file.
func Read(path string) (string, error) { return textfile.Read(path, maxBytes) }

// ReadFrom is [Read] for a file that is open.
func ReadFrom(name string, file *os.File) (string, error) {
	return textfile.ReadFrom(name, file, maxBytes)
}
