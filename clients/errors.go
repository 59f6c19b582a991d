package clients

import (
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/wire"
)

var (
	// ErrClosed is returned after Close.
	ErrClosed = errors.New("closed")

	// ErrInterrupted means that the connection broke while a call was on its way.
	// The server may or may not have carried it out.
	ErrInterrupted = errors.New("the connection to the server was lost")

	// ErrDenied matches a server's [Error] when the token is missing, wrong, or only for reading.
	ErrDenied = errors.New("denied")

	// ErrContinuous matches the [Error] of running a continuous select. Pass it to [Client.Subscribe].
	ErrContinuous = errors.New("the select is continuous")
)

// A SourceError is an error at a line and column of a statement or an automaton.
type SourceError = diag.Error

// An Error comes from the server. If it has a position it unwraps to a *[SourceError].
type Error struct {
	Code    string // one of those in docs/protocol.md
	Message string
	source  *SourceError
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the error's position, or the variable of this package that its code stands for.
func (e *Error) Unwrap() error {
	switch {
	case e.source != nil:
		return e.source
	case e.Code == wire.CodeDenied:
		return ErrDenied
	case e.Code == wire.CodeContinuous:
		return ErrContinuous
	default:
		return nil
	}
}

// readError reads a value that is an error or nil.
func readError(d *wire.Decoder) error {
	if d.Omitted() {
		return d.Err()
	}
	var failure wire.Error
	if d.Struct(&failure); d.Err() != nil {
		return d.Err()
	}
	return &Error{Code: failure.Code, Message: failure.Message, source: (*SourceError)(failure.Position)}
}

func interrupted(cause error) error { return fmt.Errorf("%w: %w", ErrInterrupted, cause) }

func checkSize(frame []byte) error {
	if len(frame) > wire.MaxRequest {
		return &wire.LimitError{What: "bytes in a request", Seen: int64(len(frame)), Allowed: wire.MaxRequest}
	}
	return nil
}
