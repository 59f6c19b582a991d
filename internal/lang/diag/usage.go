package diag

import (
	"errors"
	"fmt"
)

type usageError struct{ error }

// Usagef is [fmt.Errorf] for a mistake in what the user asked for, as opposed to a failure
// in doing it. The command exits with status 2 for a usage error and 1 for any other.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// IsUsage reports whether err is, or wraps, an error made by [Usagef].
func IsUsage(err error) bool { return errors.As(err, new(usageError)) }
