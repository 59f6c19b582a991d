package textfile

import (
	"os"
	"path/filepath"
	"strings"
)

// Limit in bytes: A script's file. It is refused. `hwcache query` takes any size from standard input.
const maxScriptBytes = 256 << 20

// A Kind is the language of a script, as its file name indicates.
type Kind int

// The kinds.
const (
	Unknown  Kind = iota
	CQL           // .cql or .sql
	Original      // .rc: CQL, from a start-up file of the original cache
	GAPL          // .gapl
)

// KindOf returns a script's kind from its extension, in any letter case.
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

// ReadScript returns the text of a CQL or GAPL file.
func ReadScript(path string) (string, error) { return Read(path, maxScriptBytes) }

// ReadScriptFrom is [ReadScript] for a file that is open.
func ReadScriptFrom(name string, file *os.File) (string, error) {
	return ReadFrom(name, file, maxScriptBytes)
}
