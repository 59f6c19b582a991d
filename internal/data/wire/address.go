package wire

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// maxSocketPath is the longest path that a Unix socket's address holds on every system.
const maxSocketPath = 103

// IsSocketPath reports whether address is the path of a Unix socket, and not host:port.
func IsSocketPath(address string) bool {
	return strings.Contains(address, "/") || !strings.Contains(address, ":")
}

// WithSocketPath calls use with a name for path that is short enough to bind or to
// connect to. A long path is reached through a temporary symbolic link.
func WithSocketPath(path string, use func(short string) error) error {
	if len(path) <= maxSocketPath {
		return use(path)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("/tmp", "hwcache") // $TMPDIR may itself be long
	if err != nil {
		return fmt.Errorf("%s is too long for a socket (%d bytes; the limit is %d), and no shorter link to it can be made: %w",
			path, len(path), maxSocketPath, err)
	}
	defer os.Remove(scratch)
	link := filepath.Join(scratch, "d")
	if err := os.Symlink(folder, link); err != nil {
		return err
	}
	defer os.Remove(link)
	return use(filepath.Join(link, filepath.Base(path)))
}
