package backend

import (
	"context"
	"errors"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// ErrShutdown is why everything ends at [Core.Close].
var ErrShutdown = wire.Errorf(wire.CodeShutdown, "the server is stopping")

// Message returns an error as a client sees it. Its text is for display, so invalid UTF-8 is replaced.
func Message(err error) *wire.Error {
	message := &wire.Error{Code: Code(err), Message: ValidText(err.Error())}
	if located, ok := errors.AsType[*diag.Error](err); ok {
		position := wire.Position(*located)
		position.Message = ValidText(position.Message)
		message.Position = &position
	}
	return message
}

// Code returns the code by which a client knows an error.
func Code(err error) string {
	if coded, ok := errors.AsType[*wire.Error](err); ok {
		return coded.Code
	}
	switch {
	case errors.As(err, new(*wire.LimitError)):
		return wire.CodeLimit
	case errors.Is(err, cache.ErrClosed):
		return wire.CodeShutdown
	case errors.Is(err, cache.ErrMemory):
		return wire.CodeQuota
	case errors.Is(err, cache.ErrStorage):
		return wire.CodeStorage
	case errors.Is(err, cache.ErrNotFound):
		return wire.CodeNotFound
	case errors.Is(err, cache.ErrDuplicateKey):
		return wire.CodeDuplicateKey
	default:
		return wire.CodeFailed
	}
}

// WithCause returns ctx's cause in place of err if ctx has ended, since that explains the failure better.
func WithCause(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// ValidText replaces invalid UTF-8 with U+FFFD.
func ValidText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
