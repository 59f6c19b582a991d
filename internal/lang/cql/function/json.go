package function

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/tuple"
)

func jsons() []*Scalar {
	const text = tuple.String
	return []*Scalar{
		fromJSON(byPath("json_extract", builtin.ParseJSONPath, builtin.JSONValue)),
		checksPaths(variadic(Pure("json_extract", text, extractEach, text, text, text)), builtin.ParseJSONPath),
		fromJSON(operator(byPath("->>", builtin.ParseJSONOperand, builtin.JSONValue))),
		fromJSON(operator(byIndex("->>", builtin.JSONValue))),
		operator(byPath("->", builtin.ParseJSONOperand, builtin.JSONText)),
		operator(byIndex("->", builtin.JSONText)),
		Pure("json_valid", tuple.Bool, func(args []tuple.Value) (tuple.Value, error) {
			_, err := builtin.FindJSON(args[0].Text(), nil)
			return tuple.BoolValue(err == nil), nil
		}, text),
	}
}

type (
	pathParser = func(text string) (builtin.JSONPath, error)
	partFormat = func(part string) tuple.Value
)

func fromJSON(s *Scalar) *Scalar {
	s.FromJSON = true
	return s
}

func checksPaths(s *Scalar, parse pathParser) *Scalar {
	s.Check = func(position int, arg tuple.Value) (err error) {
		if position > 0 {
			_, err = parse(arg.Text())
		}
		return err
	}
	return s
}

func byPath(name string, parse pathParser, format partFormat) *Scalar {
	s := &Scalar{Name: name, Params: []tuple.Type{tuple.String, tuple.String}, Result: tuple.String}
	s.New = func(*Env) Func {
		var paths builtin.JSONPathCache
		return func(args []tuple.Value) (tuple.Value, error) {
			path, err := paths.Get(args[1].Text(), parse)
			if err != nil {
				return tuple.Value{}, err
			}
			part, err := builtin.FindJSON(args[0].Text(), path)
			return format(part), err
		}
	}
	return checksPaths(s, parse)
}

func byIndex(name string, format partFormat) *Scalar {
	return Pure(name, tuple.String, func(args []tuple.Value) (tuple.Value, error) {
		part, err := builtin.FindJSON(args[0].Text(), builtin.JSONIndex(make(builtin.JSONPath, 0, 1), args[1].Int()))
		return format(part), err
	}, tuple.String, tuple.Int)
}

// extractEach gives a JSON array, with an element for each path.
func extractEach(args []tuple.Value) (tuple.Value, error) {
	elements, length := make([]string, len(args)-1), int64(0)
	for i, arg := range args[1:] {
		path, err := builtin.ParseJSONPath(arg.Text())
		if err != nil {
			return tuple.Value{}, err
		}
		part, err := builtin.FindJSON(args[0].Text(), path)
		if err != nil {
			return tuple.Value{}, err
		}
		elements[i] = "null"
		if part != "" {
			elements[i] = builtin.JSONText(part).Text()
		}
		length += int64(len(elements[i]) + 1)
		if err := CheckText(length); err != nil {
			return tuple.Value{}, err
		}
	}
	return tuple.StringValue("[" + strings.Join(elements, ",") + "]"), nil
}

// JSONNumber is the operator that reads a value from JSON where a number is needed. Unlike a cast, it rounds no integer.
var JSONNumber = operator(Pure("as a number", tuple.Real, func(args []tuple.Value) (tuple.Value, error) {
	number := jsonNumber(args[0].Text())
	if number.IsNull() {
		return number, fmt.Errorf("%.60q is not a number; to pass over such values, use try_cast", args[0].Text())
	}
	converted, err := number.Convert(tuple.Real)
	if err != nil {
		return converted, fmt.Errorf("%w; cast it to integer", err)
	}
	return converted, nil
}, tuple.String))

// JSONOrder is the operator that gives a text by which values from JSON sort: the numbers by size, and then the rest as text.
var JSONOrder = operator(Pure("in JSON's order", tuple.String, func(args []tuple.Value) (tuple.Value, error) {
	return tuple.StringValue(jsonSortKey(args[0].Text())), nil
}, tuple.String))

// JSONExtremes has, by name, the forms of min, max, least and greatest for arguments that are all from JSON.
var JSONExtremes = func() map[string]*Scalar {
	compare := func(a, b tuple.Value) int { return strings.Compare(jsonSortKey(a.Text()), jsonSortKey(b.Text())) }
	byName := map[string]*Scalar{}
	for _, f := range extremes(tuple.String, compare) {
		byName[f.Name] = fromJSON(f)
	}
	return byName
}()

func jsonSortKey(text string) string {
	number := Canonical(jsonNumber(text))
	if number.IsNull() {
		return "t" + text
	}
	// Large integers can round to one real, so the integer itself breaks the tie.
	size, whole := number.Real(), int64(math.MaxInt64)
	if number.Type() == tuple.Int {
		size, whole = float64(number.Int()), number.Int()
	}
	bits := math.Float64bits(size) ^ 1<<63
	if size < 0 {
		bits = ^math.Float64bits(size)
	}
	key := binary.BigEndian.AppendUint64(append(make([]byte, 0, 17), 'n'), bits)
	key = binary.BigEndian.AppendUint64(key, uint64(whole)^1<<63)
	// A code such as 007, or one too long for an integer, sorts by size but equals no other.
	digits := strings.TrimPrefix(text, "-")
	if len(digits) > 1 && (digits[0] == '+' || digits[0] == '0' && isDigits(digits[1:2]) || number.Type() != tuple.Int && isDigits(digits)) {
		key = append(key, digits...)
	}
	return string(key)
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// jsonNumber returns the integer or the real that text spells, or NULL.
func jsonNumber(text string) tuple.Value {
	if text == "" || strings.Trim(text, "0123456789+-.eE") != "" && strings.TrimPrefix(text, "-") != "Infinity" {
		return tuple.Value{}
	}
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return tuple.IntValue(n)
		}
	}
	number, _ := tuple.StringValue(text).Convert(tuple.Real)
	return number
}
