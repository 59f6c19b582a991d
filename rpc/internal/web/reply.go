package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/rpc/internal/door"
)

const jsonType = "application/json"

// A statusError is an error whose code does not settle its HTTP status.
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
	switch door.Code(err) {
	case wire.CodeDenied:
		return http.StatusForbidden
	case wire.CodeNotFound:
		return http.StatusNotFound
	case wire.CodeDuplicateKey:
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
	return appendJSON(nil, map[string]*wire.Error{"error": door.Message(err)})
}

// appendJSON appends one of this package's own messages, which always encode.
func appendJSON(buf []byte, message any) []byte {
	out := bytes.NewBuffer(buf)
	encoder := json.NewEncoder(out)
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
	passing := status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
	if passing && x.Header.Get(lastEventHeader) != "" {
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
	_ = x.write(body) // there is nobody left to tell
}

// write sends data at once. A client that takes none of it for long is cut off.
func (x *exchange) write(data []byte) (err error) {
	for ; err == nil && len(data) > 0; data = data[min(len(data), writePiece):] {
		x.allowWriting()
		_, err = x.out.Write(data[:min(len(data), writePiece)])
	}
	if err == nil {
		err = http.NewResponseController(x.out).Flush()
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return wire.Errorf(wire.CodeStalled, "it read nothing for %v", door.StallTimeout)
	}
	return err
}

func (x *exchange) allowWriting() {
	// A writer that has no deadlines belongs to someone else's server, which has its own.
	_ = http.NewResponseController(x.out).SetWriteDeadline(time.Now().Add(door.StallTimeout))
}

func isStall(err error) bool { return door.Code(err) == wire.CodeStalled }

// clientName gives the request a name in the status.
func (x *exchange) clientName() string { return x.core.Clients.Name("HTTP " + x.RemoteAddr) }
