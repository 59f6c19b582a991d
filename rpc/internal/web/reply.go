package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

const jsonType = "application/json"

// A statusError is an error whose HTTP status cannot be derived from its code.
type statusError struct {
	status int
	error
}

func (e statusError) Unwrap() error { return e.error }

func refusal(status int, code, format string, args ...any) error {
	return statusError{status, wire.Errorf(code, format, args...)}
}

func httpStatus(err error) int {
	if known, ok := errors.AsType[statusError](err); ok {
		return known.status
	}
	switch backend.Code(err) {
	case wire.CodeDenied:
		return http.StatusForbidden
	case wire.CodeNotFound:
		return http.StatusNotFound
	case wire.CodeDuplicateKey, wire.CodeStale:
		return http.StatusConflict
	case wire.CodeLimit:
		return http.StatusRequestEntityTooLarge
	case wire.CodeQuota:
		return http.StatusTooManyRequests
	case wire.CodeShutdown:
		return http.StatusServiceUnavailable
	case wire.CodeStorage:
		return http.StatusInsufficientStorage
	default:
		return http.StatusBadRequest
	}
}

// errorJSON returns {"error":{"code":...,"message":...}}.
func errorJSON(err error) []byte {
	return appendJSON(nil, map[string]*wire.Error{"error": backend.Message(err)})
}

// appendJSON appends one of this package's own messages, which always encode.
func appendJSON(buf []byte, message any) []byte {
	out := bytes.NewBuffer(buf)
	encoder := json.NewEncoder(output.PrintableJSON(out))
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(message); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

func (x *exchange) answer(message any) error {
	x.send(http.StatusOK, jsonType, append(appendJSON(nil, message), '\n'))
	return nil
}

func (x *exchange) fail(err error) {
	status := httpStatus(err)
	if status == http.StatusUnauthorized {
		x.out.Header().Set("WWW-Authenticate", `Bearer realm="hwcache"`)
	}
	// An EventSource gives up for good at any status but 200, and tries again when a stream ends.
	transient := status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
	if transient && x.Header.Get(lastEventHeader) != "" {
		x.send(http.StatusOK, eventsType, []byte(closingEvent(err)))
		return
	}
	x.send(status, jsonType, append(errorJSON(err), '\n'))
}

// send writes a whole response.
func (x *exchange) send(status int, contentType string, body []byte) {
	x.out.Header().Set("Content-Type", contentType)
	x.out.Header().Set("Content-Length", strconv.Itoa(len(body)))
	x.out.WriteHeader(status)
	_ = x.write(body) // a failure cannot be reported to the client
}

// write sends data at once. It fails if the client reads nothing for backend.StallTimeout.
func (x *exchange) write(data []byte) (err error) {
	for ; err == nil && len(data) > 0; data = data[min(len(data), writePiece):] {
		x.extendWriteDeadline()
		_, err = x.out.Write(data[:min(len(data), writePiece)])
	}
	if err == nil {
		err = http.NewResponseController(x.out).Flush()
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return wire.Errorf(wire.CodeStalled, "it read nothing for %v", backend.StallTimeout)
	}
	return err
}

func (x *exchange) extendWriteDeadline() {
	// This fails only under an embedder's own server, which is responsible for its own deadlines.
	_ = http.NewResponseController(x.out).SetWriteDeadline(time.Now().Add(backend.StallTimeout))
}

func isStall(err error) bool { return backend.Code(err) == wire.CodeStalled }

// clientName gives the request a name in the status.
func (x *exchange) clientName() string { return x.core.Clients.Name("HTTP " + x.RemoteAddr) }
