package builtin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hwcache/hwcache/tuple"
)

// As in SQLite, a document may repeat a name, of which the first counts, and its strings may hold any bytes.
var jsonOptions = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// A jsonReader checks a document and finds one part of it, in a single pass.
type jsonReader struct {
	jsontext.Decoder
	input    bytes.Buffer
	document string
}

var jsonReaders = sync.Pool{New: func() any { return new(jsonReader) }}

// FindJSON returns the part of a document that a path leads to, as it is written there, or "" if there
// is none. It fails if any of the document is malformed.
func FindJSON(document string, path JSONPath) (string, error) {
	r := jsonReaders.Get().(*jsonReader)
	defer r.release()
	r.document = document
	r.input.Reset()
	r.input.WriteString(document)
	r.Reset(&r.input, jsonOptions...)
	part, err := r.find(path)
	offset := r.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = syntax.ByteOffset
	}
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return "", fmt.Errorf("%.60q is not JSON: it ends too soon", document)
	case err != nil || strings.Trim(document[offset:], " \t\r\n") != "":
		return "", fmt.Errorf("%.60q is not JSON: it goes wrong at byte %d", document, offset+1)
	default:
		return part, nil
	}
}

func (r *jsonReader) release() {
	const maxPooledBytes = 64 << 10
	if len(r.document) <= maxPooledBytes {
		r.document = ""
		jsonReaders.Put(r)
	}
}

// find reads one value, and returns the part of it that path leads to.
func (r *jsonReader) find(path JSONPath) (part string, err error) {
	if len(path) == 0 {
		return r.next()
	}
	switch kind := r.PeekKind(); {
	case kind == '[' && path[0].inArray:
		part, err = r.findElement(path[0], path[1:])
	case kind == '{' && !path[0].inArray:
		part, err = r.findMember(path[0].name, path[1:])
	default:
		_, err = r.next()
		return "", err
	}
	if err == nil {
		_, err = r.ReadToken() // the closing bracket
	}
	return part, err
}

// next reads a value or a name, and returns its text.
func (r *jsonReader) next() (string, error) {
	value, err := r.ReadValue()
	end := int(r.InputOffset())
	return r.document[end-len(value) : end], err
}

func (r *jsonReader) findMember(name string, rest JSONPath) (part string, err error) {
	_, err = r.ReadToken()
	for seen := false; err == nil && r.PeekKind() != '}'; {
		var quoted string
		switch quoted, err = r.next(); {
		case err != nil:
		case !seen && unquoteJSON(quoted) == name:
			seen = true
			part, err = r.find(rest)
		default:
			_, err = r.next()
		}
	}
	return part, err
}

func (r *jsonReader) findElement(step jsonStep, rest JSONPath) (part string, err error) {
	var latest []string // what rest leads to in the last step.index elements, if that counts from the end
	_, err = r.ReadToken()
	for i := int64(0); err == nil && r.PeekKind() != ']'; i++ {
		switch {
		case step.fromEnd:
			var found string
			found, err = r.find(rest)
			latest = append(latest, found)
			if int64(len(latest)) > step.index {
				latest = latest[1:]
			}
		case i == step.index:
			part, err = r.find(rest)
		default:
			_, err = r.next()
		}
	}
	if len(latest) > 0 && int64(len(latest)) == step.index {
		part = latest[0]
	}
	return part, err
}

func unquoteJSON(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // What is not Unicode, such as half a surrogate pair, becomes U+FFFD.
	return string(text)
}

// JSONText returns a result of [FindJSON] as -> gives it: JSON with no white space, or NULL if there is no such part.
func JSONText(part string) tuple.Value {
	switch {
	case part == "":
		return tuple.Value{}
	case part[0] == '"' || !strings.ContainsAny(part, " \t\r\n"):
		return tuple.StringValue(part)
	}
	compact := jsontext.Value(part)
	_ = compact.Compact() // FindJSON has checked it.
	return tuple.StringValue(string(compact))
}

// JSONValue returns a result of [FindJSON] as ->> gives it. That is SQLite's value, as text: a string
// without its quotes, 1 for true, 0 for false and NULL for null.
func JSONValue(part string) tuple.Value {
	switch {
	case part == "" || part == "null":
		return tuple.Value{}
	case part == "true":
		return tuple.StringValue("1")
	case part == "false" || part == "-0":
		return tuple.StringValue("0")
	case part[0] == '"':
		return tuple.StringValue(unquoteJSON(part))
	case part[0] == '[' || part[0] == '{' || !strings.ContainsAny(part, ".eE"):
		return JSONText(part)
	}
	number, _ := strconv.ParseFloat(part, 64) // One that is too large is infinite.
	return tuple.StringValue(tuple.RealValue(number).String())
}

// A JSONPathCache keeps the last path that one call has parsed, which is nearly always the next too.
type JSONPathCache struct {
	text string
	path JSONPath
}

// Get returns what parse makes of text.
func (c *JSONPathCache) Get(text string, parse func(string) (JSONPath, error)) (_ JSONPath, err error) {
	if c.path == nil || text != c.text {
		c.text = strings.Clone(text)
		c.path, err = parse(c.text)
	}
	return c.path, err
}

// Bytes returns about how much memory the cache holds.
func (c *JSONPathCache) Bytes() int64 {
	const stepBytes = 40
	return int64(len(c.text) + stepBytes*len(c.path))
}

// jsonFunc returns the builtin that finds a part of a document, and gives it as format does.
func jsonFunc(format func(part string) tuple.Value) Func {
	return func(c *Call) (tuple.Value, error) {
		if c.IsNullText(0) {
			return c.NullText()
		}
		if c.Cache == nil {
			c.Cache = new(JSONPathCache)
		}
		path, err := c.Cache.(*JSONPathCache).Get(c.ScanText(1), ParseJSONOperand)
		if err != nil {
			return tuple.Value{}, err
		}
		part, err := FindJSON(c.ScanText(0), path)
		if err != nil {
			return tuple.Value{}, err
		}
		value := format(part)
		if value.IsNull() {
			return c.NullText()
		}
		buffer, err := c.TextBuffer(int64(len(value.Text())))
		if err != nil {
			return tuple.Value{}, err
		}
		return tuple.StringValue(c.FinishText(append(buffer, value.Text()...))), nil
	}
}

func jsonValid(c *Call) (tuple.Value, error) {
	_, err := FindJSON(c.ScanText(0), nil)
	return tuple.BoolValue(err == nil), nil
}
