package clients

import (
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// The errors of the client itself.
var (
	// ErrClosed is returned after Close.
	ErrClosed = errors.New("closed")

	// ErrInterrupted means that the connection broke while a call was in flight. The
	// server may or may not have carried it out.
	ErrInterrupted = errors.New("the connection to the server was lost")
)

// These match a server's [Error] under [errors.Is].
var (
	ErrDenied       = errors.New("denied")                   // the token is missing, wrong, or only for reading
	ErrNotFound     = errors.New("not found")                // no table or automaton has the name
	ErrDuplicateKey = errors.New("duplicate key")            // a persistent table has the key already
	ErrStorage      = errors.New("cannot write")             // the server's disk did not take a write
	ErrContinuous   = errors.New("the select is continuous") // pass it to [Client.Subscribe]
)

var errorOfCode = map[string]error{
	wire.CodeDenied: ErrDenied, wire.CodeNotFound: ErrNotFound, wire.CodeDuplicateKey: ErrDuplicateKey,
	wire.CodeStorage: ErrStorage, wire.CodeContinuous: ErrContinuous,
}

// A SourceError is an error at a line and column of a statement or an automaton.
// It has the fields File, Line, Column, Message and Excerpt.
type SourceError = diag.Error

// An Error comes from the server. If it has a position it unwraps to a *[SourceError].
type Error struct {
	Code    string // listed in docs/reference/protocol.md; a later server may add codes
	Message string
	source  *SourceError
}

func (e *Error) Error() string { return e.Message }

// Is reports whether target is the sentinel error for e's code, such as [ErrDenied].
func (e *Error) Is(target error) bool { return target != nil && errorOfCode[e.Code] == target }

// Unwrap returns the error's position, if it has one.
func (e *Error) Unwrap() error {
	if e.source == nil {
		return nil
	}
	return e.source
}

// readError reads a value that is an error or nil.
func readError(d *wire.Decoder) error {
	if d.Omitted() {
		return d.Err()
	}
	var failure wire.Error
	d.Struct(&failure)
	if d.Err() != nil {
		return d.Err()
	}
	return &Error{Code: failure.Code, Message: failure.Message, source: (*SourceError)(failure.Position)}
}

// errMalformed marks a failure that reconnecting would only repeat.
var errMalformed = errors.New("cannot read what the server sent")

// isTransient reports whether the same request could work later.
func isTransient(err error) bool {
	if refusal, ok := errors.AsType[*Error](err); ok && (refusal.Code == wire.CodeQuota || refusal.Code == wire.CodeShutdown) {
		return true
	}
	return errors.Is(err, ErrInterrupted) && !errors.Is(err, errMalformed)
}

func interrupted(cause error) error { return fmt.Errorf("%w: %w", ErrInterrupted, cause) }

func checkSize(frame []byte) error {
	if len(frame) > wire.MaxRequest {
		return &wire.LimitError{What: "bytes in a request", Seen: int64(len(frame)), Allowed: wire.MaxRequest}
	}
	return nil
}
