package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// A value is nil for NULL, a bool, an int64, a string, or one of the types below.
type value any

type (
	// A name is that of a table or a column. It matches in any case, as it does in CQL.
	name string

	// A reference is an object's number that shows as its name: a regclass, a regtype or a regnamespace.
	reference struct {
		oid  int64
		name string
	}

	// An array holds no arrays.
	array []value

	// A set is the rows that a function returns.
	set []value

	// A numbered is an element of an array with its index, as the fields x and n.
	numbered struct {
		x value
		n int64
	}
)

// valueBytes is the memory of a value, besides any text.
const valueBytes = 16

func text(v value) string {
	switch v := v.(type) {
	case bool:
		return strconv.FormatBool(v)[:1]
	case int64:
		return strconv.FormatInt(v, 10)
	case string:
		return v
	case name:
		return string(v)
	case reference:
		return v.name
	case array:
		return "{" + join(v, ",") + "}"
	case numbered:
		return "(" + text(v.x) + "," + text(v.n) + ")"
	default:
		return ""
	}
}

// join leaves out NULLs.
func join(elements array, separator string) string {
	var texts []string
	for _, element := range elements {
		if element != nil {
			texts = append(texts, text(element))
		}
	}
	return strings.Join(texts, separator)
}

func (r *run) integer(v value) int64 {
	if ref, ok := v.(reference); ok {
		return ref.oid
	} else if n, ok := v.(int64); ok {
		return n
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text(v)), 10, 64)
	if err != nil {
		r.fail(dataException, "%.60q is not a valid integer", text(v))
	}
	return n
}

func isTrue(v value) bool {
	if truth, ok := v.(bool); ok {
		return truth
	}
	return v != nil && slices.Contains([]string{"t", "true", "on", "yes", "1"}, strings.ToLower(text(v)))
}

// elements reads an array, which may be written as text: {a,b}.
func (r *run) elements(v value) (all array) {
	if given, ok := v.(array); ok {
		r.spend(len(given))
		return given
	}
	r.allocate(len(text(v)) * valueBytes)
	for _, element := range strings.FieldsFunc(text(v), func(c rune) bool { return c == '{' || c == '}' || c == ',' }) {
		all = append(all, strings.Trim(element, `" `))
	}
	return all
}

// arrayOf charges for an array as if it were text, since it may become that, and flattens any arrays in it.
func (r *run) arrayOf(values ...value) array {
	all := array{}
	for _, v := range values {
		r.allocate(valueBytes + len(text(v)))
		if inner, ok := v.(array); ok {
			r.allocate(valueBytes * len(inner))
			all = append(all, inner...)
		} else {
			all = append(all, v)
		}
	}
	return all
}

// compare orders values, with NULL last. A string is read as the other value's type.
func (r *run) compare(a, b value) int {
	either := func(test func(value) bool) bool { return test(a) || test(b) }
	switch {
	case a == nil || b == nil:
		return cmp.Compare(asInteger(a == nil), asInteger(b == nil))
	case either(is[int64]) || either(is[reference]):
		return cmp.Compare(r.integer(a), r.integer(b))
	case either(is[bool]):
		return cmp.Compare(asInteger(isTrue(a)), asInteger(isTrue(b)))
	}
	x, y := text(a), text(b)
	r.spend(1 + (len(x)+len(y))/valueBytes)
	if either(is[name]) {
		x, y = strings.ToLower(x), strings.ToLower(y)
	}
	return strings.Compare(x, y)
}

func is[T any](v value) bool {
	_, ok := v.(T)
	return ok
}

func asInteger(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}

// keyOf returns a text that is the same for equal rows.
func (r *run) keyOf(row ...value) string {
	var key []byte
	for _, v := range row {
		r.allocate(len(text(v)))
		key = strconv.AppendQuote(strconv.AppendBool(key, v == nil), text(v))
	}
	return string(key)
}

func typeOf(v value) tuple.Type {
	switch v.(type) {
	case nil:
		return tuple.Null
	case bool:
		return tuple.Bool
	case int64:
		return tuple.Int
	default:
		return tuple.String
	}
}

func toTuple(v value, t tuple.Type) tuple.Value {
	if n, ok := v.(int64); ok && t == tuple.Int {
		return tuple.IntValue(n)
	} else if v == nil {
		return tuple.Value{}
	} else if t == tuple.Bool {
		return tuple.BoolValue(isTrue(v))
	}
	return tuple.StringValue(text(v))
}

func fromTuple(v tuple.Value) value {
	switch v.Type() {
	case tuple.Null:
		return nil
	case tuple.Int:
		return v.Int()
	case tuple.Bool:
		return v.Bool()
	default:
		return v.String()
	}
}
