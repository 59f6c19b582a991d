package expr

import (
	"errors"

	"github.com/hwcache/hwcache/internal/lang/diag"
)

// A failure is an error that the values of one row have caused, such as a bad cast. Other
// errors, such as a lack of memory, are the whole query's.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Fail returns an error that [Compiler.Skip] will take as the fault of one row.
func (c *Compiler) Fail(pos diag.Pos, format string, args ...any) error {
	return c.failed(c.Source.Errorf(pos, format, args...))
}

func (c *Compiler) failed(err error) error {
	if c.BadRow == nil {
		return err
	}
	return failure{err}
}

// Skip returns nil if err is the fault of one row, and the query goes on without such rows. Otherwise it returns
// the error. Every step that evaluates an expression passes the error through it, and drops the row.
func (c *Compiler) Skip(err error) error {
	if err == nil {
		return nil
	}
	if f, ok := errors.AsType[failure](err); ok {
		return c.BadRow(f.error)
	}
	return err
}

// IsFailure reports whether [Compiler.Skip] would take err as the fault of one row.
func IsFailure(err error) bool {
	_, ok := errors.AsType[failure](err)
	return ok
}
