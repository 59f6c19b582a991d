package output

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hwcache/hwcache/internal/lang/diag"
)

// ErrReported is returned by a command that has already printed its errors.
var ErrReported = errors.New("failed")

// Report prints an error for a person. An error with a position in a file starts
// with that position, so that editors can jump to it.
func Report(stderr io.Writer, err error) {
	switch {
	case errors.Is(err, ErrReported):
	case errors.As(err, new(*diag.Error)):
		fmt.Fprintln(stderr, PrintableLines(err.Error()))
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "hwcache: interrupted")
	default:
		fmt.Fprintln(stderr, "hwcache:", PrintableLines(err.Error()))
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

// PrintableLines is [Printable] for text that is laid out with line feeds and tabs.
func PrintableLines(text string) string { return string(AppendPrintableExcept(nil, text, "\n\t")) }
