package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// readOptions reads the parameters in the URL. A mistyped one is an error, not a default.
func (x *exchange) readOptions(known []string) (err error) {
	if size, limit := len(x.URL.RawQuery), x.quota().RequestBytes; size > limit {
		return statusError{http.StatusRequestURITooLong, &wire.LimitError{What: "bytes in the URL's parameters", Seen: int64(size), Allowed: int64(limit)}}
	}
	if x.options, err = url.ParseQuery(x.URL.RawQuery); err != nil {
		return wire.Errorf(wire.CodeRequest, "the URL's parameters must be percent-encoded: %.200s", err)
	}
	for name := range x.options {
		if !slices.Contains(known, name) {
			return wire.Errorf(wire.CodeRequest, "there is no parameter %.60q here; there are: %s", name, cmp.Or(strings.Join(known, ", "), "none"))
		}
	}
	return nil
}

// flag reads a parameter of the URL that is true if it is given without a value.
func (x *exchange) flag(name string) (bool, error) {
	if x.options.Get(name) == "" {
		return x.options.Has(name), nil
	}
	set, err := strconv.ParseBool(x.options.Get(name))
	if err != nil {
		return false, wire.Errorf(wire.CodeRequest, "%s must be true or false", name)
	}
	return set, nil
}

// body reads the request's body, whatever its Content-Type: curl calls everything a form.
func (x *exchange) body() ([]byte, error) {
	limit := int64(x.quota().RequestBytes)
	tooLarge := func(seen int64) error {
		return &wire.LimitError{What: "bytes in a request", Seen: seen, Allowed: limit}
	}
	if x.ContentLength > limit {
		return nil, tooLarge(x.ContentLength)
	}
	body, err := io.ReadAll(http.MaxBytesReader(x.out, x.Body, limit))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, tooLarge(limit + 1)
	case err != nil:
		return nil, wire.Errorf(wire.CodeRequest, "reading the request: %v", err)
	default:
		return body, nil
	}
}

// text returns a body that may be a file as an editor saved it, in UTF-8.
func (x *exchange) text() ([]byte, error) {
	body, err := x.body()
	if err != nil {
		return nil, err
	}
	return textfile.DecodeBytes(body)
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

// A call is a statement with its parameters.
type call struct {
	statement *cache.Statement
	params    []tuple.Value
}

// parseCall reads a statement, given either as text or as {"cql": statement, "params": [...]}.
func (x *exchange) parseCall(text []byte) (call, error) {
	request := struct {
		CQL    string `json:"cql"`
		Params []any  `json:"params"`
	}{CQL: string(text)}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		request.CQL = ""
		if err := decodeJSON(text, &request); err != nil {
			return call{}, err
		}
	}
	if count := len(request.Params); count > wire.MaxValues {
		return call{}, &wire.LimitError{What: "values in a list", Seen: int64(count), Allowed: wire.MaxValues}
	}
	params := make([]tuple.Value, len(request.Params))
	for i, param := range request.Params {
		var ok bool
		if params[i], ok = valueOfJSON(param); !ok {
			return call{}, wire.Errorf(wire.CodeRequest, "parameter %d must be a string, a boolean, null or a number that fits 64 bits", i+1)
		}
	}
	statement, err := x.core.Prepare(x.role, request.CQL)
	return call{statement, params}, err
}

func valueOfJSON(decoded any) (tuple.Value, bool) {
	switch v := decoded.(type) {
	case string:
		return tuple.StringValue(v), true
	case bool:
		return tuple.BoolValue(v), true
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			f, err := v.Float64()
			return tuple.RealValue(f), err == nil
		}
		n, err := v.Int64()
		return tuple.IntValue(n), err == nil
	default:
		return tuple.Value{}, v == nil
	}
}
