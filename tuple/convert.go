package tuple

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Convert returns v as a value of type t, or an error if that would change its meaning.
//
// NULL stays NULL. An int and a real convert when the other type holds the
// number exactly, 0 and 1 convert to booleans, and an int that is not negative
// to a time in nanoseconds. Anything converts to a string. A string converts if
// it is written as [Value.String] would, or as a time between @ signs in hex.
func (v Value) Convert(t Type) (Value, error) {
	if v.typ == t || v.typ == Null {
		return v, nil
	}
	if converted, ok := v.convert(t); ok {
		return converted, nil
	}
	if v.typ == String {
		return Value{}, fmt.Errorf("%.60q is not a valid %s", v.text, t)
	}
	return Value{}, fmt.Errorf("the %s %s does not fit the type %s", v.typ, v, t)
}

func (v Value) convert(t Type) (Value, bool) {
	switch {
	case t == String:
		return StringValue(v.String()), true
	case v.typ == String:
		return parse(v.text, t)
	case v.typ == Int && t == Real:
		f := float64(v.Int())
		return RealValue(f), f < 1<<63 && int64(f) == v.Int()
	case v.typ == Int && t == Bool:
		return BoolValue(v.Bool()), v.bits <= 1
	case v.typ == Int && t == Tstamp:
		return TstampValue(v.Tstamp()), v.Int() >= 0
	case v.typ == Real && t == Int:
		f := v.Real()
		return IntValue(int64(f)), f == math.Trunc(f) && f >= -1<<63 && f < 1<<63
	default:
		return Value{}, false
	}
}

func parse(text string, t Type) (Value, bool) {
	switch t {
	case Int:
		n, err := strconv.ParseInt(text, 10, 64)
		return IntValue(n), err == nil
	case Real:
		f, err := strconv.ParseFloat(text, 64)
		return RealValue(f), err == nil && !strings.ContainsAny(text, "_xX")
	case Bool:
		truth := text == "1" || strings.EqualFold(text, "true")
		return BoolValue(truth), truth || text == "0" || strings.EqualFold(text, "false")
	case Tstamp:
		return parseTime(text)
	default:
		return Value{}, false
	}
}

func parseTime(text string) (Value, bool) {
	if len(text) == len("@0123456789abcdef@") && text[0] == '@' && text[len(text)-1] == '@' {
		n, err := strconv.ParseUint(text[1:len(text)-1], 16, 64)
		return TstampValue(Time(n)), err == nil
	}
	parsed, err := time.Parse(time.RFC3339Nano, text)
	t := TimeOf(parsed)
	return TstampValue(t), err == nil && t.UTC().Equal(parsed)
}
