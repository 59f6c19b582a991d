package rpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/wire"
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
	switch code := errorMessage(err).Code; {
	case code == wire.CodeDenied:
		return http.StatusForbidden
	case code == wire.CodeLimit:
		return http.StatusTooManyRequests
	case code == wire.CodeShutdown, errors.Is(err, cache.ErrClosed):
		return http.StatusServiceUnavailable
	case errors.Is(err, cache.ErrStorage):
		return http.StatusInsufficientStorage
	case errors.Is(err, cache.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, cache.ErrDuplicateKey):
		return http.StatusConflict
	default:
		return http.StatusBadRequest
	}
}

// errorJSON returns {"error":{"code":...,"message":...}}.
func errorJSON(err error) []byte {
	return appendJSON(nil, map[string]*wire.Error{"error": errorMessage(err)})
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

// decodeJSON reads one value that has no keys but those of message.
func decodeJSON(text []byte, message any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode(message); err != nil {
		return wire.Errorf(wire.CodeRequest, "the request is not the JSON that was expected: %.200s", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return wire.Errorf(wire.CodeRequest, "the request goes on after its JSON, at byte %d", decoder.InputOffset())
	}
	return nil
}

// options returns the parameters in the URL. A mistyped one is an error, not a default.
func (x *exchange) options(known ...string) (url.Values, error) {
	if len(x.URL.RawQuery) > x.quota().request {
		return nil, refusal(http.StatusRequestURITooLong, wire.CodeLimit, "%v",
			&wire.LimitError{What: "bytes in a request", Seen: int64(len(x.URL.RawQuery)), Allowed: int64(x.quota().request)})
	}
	values, err := url.ParseQuery(x.URL.RawQuery)
	if err != nil {
		return nil, wire.Errorf(wire.CodeRequest, "the URL's parameters must be percent-encoded: %.200s", err)
	}
	for name := range values {
		if !slices.Contains(known, name) {
			return nil, wire.Errorf(wire.CodeRequest, "there is no parameter %.60q here; there are: %s", name, strings.Join(known, ", "))
		}
	}
	return values, nil
}

// flag reads the URL's one parameter, which is true if it is given without a value.
func (x *exchange) flag(name string) (bool, error) {
	options, err := x.options(name)
	if err != nil || options.Get(name) == "" {
		return options.Has(name), err
	}
	set, err := strconv.ParseBool(options.Get(name))
	if err != nil {
		return false, wire.Errorf(wire.CodeRequest, "%s must be true or false", name)
	}
	return set, nil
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
	x.send(status, jsonType, append(errorJSON(err), '\n'))
}

// send writes a whole response.
func (x *exchange) send(status int, contentType string, body []byte) {
	x.out.Header().Set("Content-Type", contentType)
	x.out.Header().Set("Content-Length", strconv.Itoa(len(body)))
	x.out.WriteHeader(status)
	_ = x.write(body) // there is nobody left to tell
}

// write sends data at once. A client that takes none of it for stallTimeout is cut off.
func (x *exchange) write(data []byte) (err error) {
	for ; err == nil && len(data) > 0; data = data[min(len(data), httpPiece):] {
		x.allowWriting()
		_, err = x.out.Write(data[:min(len(data), httpPiece)])
	}
	if err == nil {
		err = http.NewResponseController(x.out).Flush()
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return wire.Errorf(wire.CodeStalled, "it read nothing for %v", x.door.stallTimeout)
	}
	return err
}

func (x *exchange) allowWriting() {
	// A writer that has no deadlines belongs to someone else's server, which has its own.
	_ = http.NewResponseController(x.out).SetWriteDeadline(time.Now().Add(x.door.stallTimeout))
}

func isStall(err error) bool { return errorMessage(err).Code == wire.CodeStalled }

func (x *exchange) noteCutOff(reason error, following ...string) {
	x.door.clients.noteCutOff(clients.CutOff{Client: x.client(), Time: x.door.cache.Now().UTC(), Reason: reason.Error(), Following: following})
}

func (x *exchange) client() string { return "HTTP " + x.RemoteAddr }
