package function

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

var timeLayouts = []string{
	time.RFC3339, "2006/1/2:15:4:5", "2006-01-02 15:04:05", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04:05Z07", "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02",
}

// ParseTime reads a time in any form that CQL allows. One that names no zone is in the given one, or in UTC if that is nil.
func ParseTime(text string, zone *time.Location) (tuple.Time, error) {
	if strings.HasPrefix(text, "@") {
		v, err := tuple.StringValue(text).Convert(tuple.Tstamp)
		return v.Tstamp(), err
	}
	if zone == nil {
		zone = time.UTC
	}
	for _, layout := range timeLayouts {
		parsed, err := time.ParseInLocation(layout, text, zone)
		if err != nil {
			continue
		}
		t := tuple.TimeOf(parsed)
		// East of Greenwich, 1970/1/1:00:00:00 is a little before the earliest time, and is taken to mean that time.
		if !t.UTC().Equal(parsed) && parsed.Year() != 1970 {
			return 0, fmt.Errorf("%.60q is outside the years 1970 to 2554", text)
		}
		return t, nil
	}
	return 0, fmt.Errorf("%.60q is not a valid time; write one as '2026-01-05 10:00:00'", text)
}

// Convert is [tuple.Value.Convert], except that text becomes a time by [ParseTime], and that
// 't' and 'f' are booleans, since PostgreSQL's drivers write them so.
func Convert(v tuple.Value, to tuple.Type, zone *time.Location) (tuple.Value, error) {
	if v.Type() == tuple.String && to == tuple.Tstamp {
		t, err := ParseTime(v.Text(), zone)
		return tuple.TstampValue(t), err
	}
	if to == tuple.Bool && (v.Text() == "t" || v.Text() == "f") {
		return tuple.BoolValue(v.Text() == "t"), nil
	}
	return v.Convert(to)
}

// Cast returns the operator CAST(x AS to), or nil if no value of the type from converts.
// Unlike [Convert] it may lose digits.
func Cast(from, to tuple.Type) *Scalar {
	integerOrText := func(t tuple.Type) bool { return t == tuple.Int || t == tuple.String }
	if from != to && !integerOrText(from) && !integerOrText(to) {
		return nil
	}
	return conversion(from, to, cast)
}

// TryCast is like [Cast], but its operator gives NULL for a value that does not convert.
func TryCast(from, to tuple.Type) *Scalar {
	if Cast(from, to) == nil {
		return nil
	}
	try := conversion(from, to, func(v tuple.Value, to tuple.Type, zone *time.Location) (tuple.Value, error) {
		if converted, err := cast(v, to, zone); err == nil {
			return converted, nil
		}
		return tuple.Value{}, nil
	})
	try.Name += " or NULL"
	return neverFails(try)
}

// Conversion returns the operator that applies [Convert].
func Conversion(from, to tuple.Type) *Scalar {
	exact := conversion(from, to, Convert)
	if from != tuple.Int || to != tuple.Real { // Operators of one name must do the same, and a cast takes more values.
		exact.Name += " exactly"
	}
	return exact
}

func conversion(from, to tuple.Type, convert func(tuple.Value, tuple.Type, *time.Location) (tuple.Value, error)) *Scalar {
	return &Scalar{
		Name: "::" + to.String(), Params: []tuple.Type{from}, Result: to, Operator: true,
		New: func(env *Env) Func {
			return func(args []tuple.Value) (tuple.Value, error) { return convert(args[0], to, env.Zone) }
		},
	}
}

func cast(v tuple.Value, to tuple.Type, zone *time.Location) (tuple.Value, error) {
	switch from := v.Type(); {
	case from == tuple.Int && to == tuple.Real:
		return tuple.RealValue(float64(v.Int())), nil
	case from == tuple.Int && to == tuple.Bool:
		return tuple.BoolValue(v.Int() != 0), nil
	case from == tuple.Real && to == tuple.Int:
		v = tuple.RealValue(math.Trunc(v.Real()))
	case (from == tuple.Bool || from == tuple.Tstamp) && to == tuple.Int && v.Int() >= 0:
		return tuple.IntValue(v.Int()), nil
	case from == tuple.String && to != tuple.String:
		v = tuple.StringValue(strings.TrimSpace(v.Text()))
	}
	return Convert(v, to, zone)
}
