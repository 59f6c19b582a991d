package diag

import (
	"errors"
	"fmt"
	"log/slog"
)

// Redact returns an error that is like err everywhere but in a log, which gets only its place in the source.
// Use it to log whatever a user's program or statement fails with: the message may quote a row, and
// rows may say which sites people visit.
func Redact(err error) error { return redacted{err} }

type redacted struct{ error }

func (r redacted) Unwrap() error { return r.error }

// LogValue implements [slog.LogValuer].
func (r redacted) LogValue() slog.Value {
	text := "not logged, as it may quote a row"
	if located, ok := errors.AsType[*Error](r.error); ok {
		text = fmt.Sprintf("%s:%d:%d: %s", located.File, located.Line, located.Column, text)
	}
	return slog.StringValue(text)
}
