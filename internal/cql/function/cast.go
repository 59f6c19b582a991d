package function

import (
	"math"
	"strings"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// localLayouts are the ways to write a time with no zone. Each also takes a fraction after its seconds.
var localLayouts = [...]string{
	time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateOnly, "2006/1/2:15:04:05",
}

// Convert is [tuple.Value.Convert], but also reads a time that names no zone as one in zone.
func Convert(v tuple.Value, to tuple.Type, zone *time.Location) (tuple.Value, error) {
	converted, err := v.Convert(to)
	if err == nil || v.Type() != tuple.String || to != tuple.Tstamp {
		return converted, err
	}
	for _, layout := range localLayouts {
		if parsed, err := time.ParseInLocation(layout, v.Text(), zone); err == nil {
			if t := tuple.TimeOf(parsed); t.UTC().Equal(parsed) {
				return tuple.TstampValue(t), nil
			}
		}
	}
	return converted, err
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

// Conversion returns the operator that applies [Convert].
func Conversion(from, to tuple.Type) *Scalar { return conversion(from, to, Convert) }

func conversion(from, to tuple.Type, convert func(tuple.Value, tuple.Type, *time.Location) (tuple.Value, error)) *Scalar {
	return &Scalar{
		Name: "::" + to.String(), Params: []tuple.Type{from}, Result: to, Operator: true,
		New: func(zone *time.Location) Func {
			return func(args []tuple.Value) (tuple.Value, error) { return convert(args[0], to, zone) }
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
