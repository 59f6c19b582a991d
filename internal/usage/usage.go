// Package usage marks an error as a mistake in what the user asked for, as opposed
// to a failure in doing it. The command exits with 2 for the one and 1 for the other.
package usage

import (
	"errors"
	"fmt"
)

type mistake struct{ error }

// Errorf is [fmt.Errorf] for a mistake of usage.
func Errorf(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// Is reports whether err is, or wraps, a mistake of usage.
func Is(err error) bool { return errors.As(err, new(mistake)) }
