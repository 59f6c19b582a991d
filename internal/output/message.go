package output

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hwcache/hwcache/internal/diag"
)

// ErrReported ends a command that has already said what failed.
var ErrReported = errors.New("failed")

// Report prints an error for a person. One that has a place in a file starts with it, for editors to follow.
func Report(stderr io.Writer, err error) {
	switch {
	case errors.Is(err, ErrReported):
	case errors.As(err, new(*diag.Error)):
		fmt.Fprintln(stderr, err)
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "hwcache: interrupted")
	default:
		fmt.Fprintln(stderr, "hwcache:", err)
	}
}

// Warn prints warnings, each on a line.
func Warn(stderr io.Writer, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(stderr, "hwcache: warning:", Printable(warning))
	}
}

// Printable returns text as [AppendPrintable] writes it.
func Printable(text string) string { return string(AppendPrintable(nil, text)) }
