package function

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/tuple"
)

var errTimeRange = errors.New("time overflow: times run from 1970 to 2554")

func times() []*Scalar {
	const stamp, integer, text = tuple.Tstamp, tuple.Int, tuple.String
	return []*Scalar{
		operator(Pure("+", stamp, func(a []tuple.Value) (tuple.Value, error) { return move(a[0].Tstamp(), a[1].Int()) }, stamp, integer)),
		operator(Pure("+", stamp, func(a []tuple.Value) (tuple.Value, error) { return move(a[1].Tstamp(), a[0].Int()) }, integer, stamp)),
		operator(Pure("-", integer, elapsed, stamp, stamp)),
		operator(Pure("-", stamp, moveBack, stamp, integer)),
		Pure("epoch", integer, epoch, stamp),
		Pure("to_timestamp", stamp, fromSeconds, integer),
		Pure("to_timestamp", stamp, fromFraction, tuple.Real),
		Pure("time_bucket", stamp, bucket, integer, stamp),
		onCalendar("date_trunc", stamp, truncate, func(string) bool { return true }),
		onCalendar("strftime", text, format, func(pattern string) bool { return !strings.Contains(pattern, "%f") }),
		{Name: "date", Params: []tuple.Type{stamp}, Result: text, New: func(env *Env) Func {
			return func(a []tuple.Value) (tuple.Value, error) { return format("%F", a[0].Tstamp().UTC().In(env.Zone)) }
		}},
		field("quarter", func(t time.Time) int { return (int(t.Month()) + 2) / 3 }),
		field("week", func(t time.Time) int {
			_, week := t.ISOWeek()
			return week
		}),
		field("yearday", time.Time.YearDay),
		field("year", time.Time.Year),
		field("month", func(t time.Time) int { return int(t.Month()) }),
		field("day", time.Time.Day),
		field("weekday", func(t time.Time) int { return int(t.Weekday()) }),
		field("hour", time.Time.Hour),
		field("minute", time.Time.Minute),
		field("second", time.Time.Second),
	}
}

func move(t tuple.Time, by int64) (tuple.Value, error) {
	moved := t + tuple.Time(by)
	if (moved < t) != (by < 0) {
		return tuple.Value{}, errTimeRange
	}
	return tuple.TstampValue(moved), nil
}

func moveBack(args []tuple.Value) (tuple.Value, error) {
	if args[1].Int() == math.MinInt64 {
		return tuple.Value{}, errTimeRange
	}
	return move(args[0].Tstamp(), -args[1].Int())
}

func elapsed(args []tuple.Value) (tuple.Value, error) {
	a, b := args[0].Tstamp(), args[1].Tstamp()
	if (int64(a-b) < 0) != (a < b) {
		return tuple.Value{}, builtin.ErrOverflow
	}
	return tuple.IntValue(int64(a - b)), nil
}

func epoch(args []tuple.Value) (tuple.Value, error) {
	return tuple.IntValue(int64(args[0].Tstamp() / 1e9)), nil
}

func fromSeconds(args []tuple.Value) (tuple.Value, error) {
	if args[0].Bits() > math.MaxUint64/1_000_000_000 {
		return tuple.Value{}, errTimeRange
	}
	return tuple.TstampValue(tuple.Time(args[0].Int()) * 1e9), nil
}

func fromFraction(args []tuple.Value) (tuple.Value, error) {
	if seconds := args[0].Real(); seconds >= 0 && seconds < math.MaxUint64/1_000_000_000 {
		whole, fraction := math.Modf(seconds)
		return tuple.TstampValue(tuple.Time(whole)*1e9 + tuple.Time(math.Round(fraction*1e9))), nil
	}
	return tuple.Value{}, errTimeRange
}

func bucket(args []tuple.Value) (tuple.Value, error) {
	if args[0].Int() <= 0 {
		return tuple.Value{}, errors.New("time_bucket needs an interval above zero")
	}
	return tuple.TstampValue(args[1].Tstamp().Truncate(time.Duration(args[0].Int()))), nil
}

func field(name string, get func(time.Time) int) *Scalar {
	return &Scalar{Name: name, Params: []tuple.Type{tuple.Tstamp}, Result: tuple.Int, New: func(env *Env) Func {
		return func(args []tuple.Value) (tuple.Value, error) {
			return tuple.IntValue(int64(get(args[0].Tstamp().UTC().In(env.Zone)))), nil
		}
	}}
}

// onCalendar returns a function of a text, such as a unit or a format, and a local time. Rows mostly
// come in order of time, so it keeps its last result for as long as the second lasts, if bySecond says that the text allows that.
func onCalendar(name string, result tuple.Type, f func(string, time.Time) (tuple.Value, error), bySecond func(string) bool) *Scalar {
	return &Scalar{
		Name: name, Params: []tuple.Type{tuple.String, tuple.Tstamp}, Result: result,
		Check: func(position int, arg tuple.Value) (err error) {
			if position == 0 {
				_, err = f(arg.Text(), time.Unix(0, 0))
			}
			return err
		},
		New: func(env *Env) Func {
			const maxKept = 64
			var last struct {
				text   string
				second tuple.Time
				result tuple.Value
			}
			return func(args []tuple.Value) (tuple.Value, error) {
				text, second := args[0].Text(), args[1].Tstamp()/tuple.Time(time.Second)
				if !last.result.IsNull() && second == last.second && text == last.text {
					return last.result, nil
				}
				v, err := f(text, args[1].Tstamp().UTC().In(env.Zone))
				if err == nil && len(text) <= maxKept && bySecond(text) {
					last.text, last.second, last.result = text, second, v
				}
				return v, err
			}
		},
	}
}

func truncate(unit string, t time.Time) (tuple.Value, error) {
	midnight := func(month time.Month, day int) time.Time {
		return builtin.StartOfDay(t.Year(), month, day, t.Location())
	}
	switch strings.ToLower(unit) {
	case "second":
		t = t.Truncate(time.Second)
	case "minute":
		t = t.Truncate(time.Minute)
	case "hour":
		t = builtin.StartOfHour(t)
	case "day":
		t = midnight(t.Month(), t.Day())
	case "week":
		t = midnight(t.Month(), t.Day()-(int(t.Weekday())+6)%7)
	case "month":
		t = midnight(t.Month(), 1)
	case "year":
		t = midnight(time.January, 1)
	default:
		return tuple.Value{}, fmt.Errorf("%.40q is not one of second, minute, hour, day, week, month and year", unit)
	}
	return tuple.TstampValue(tuple.TimeOf(t)), nil
}

// layouts has Go's name for each of strftime's directives.
var layouts = map[byte]string{
	'Y': "2006", 'm': "01", 'd': "02", 'H': "15", 'M': "04", 'S': "05", 'f': "05.000", 'j': "002",
	'F': time.DateOnly, 'T': time.TimeOnly, 'a': "Mon", 'b': "Jan", 'z': "-0700", '%': "%",
}

func format(pattern string, t time.Time) (tuple.Value, error) {
	var text []byte
	for {
		plain, rest, found := strings.Cut(pattern, "%")
		text = append(text, plain...)
		if err := CheckText(int64(len(text))); !found || err != nil {
			return tuple.StringValue(string(text)), err
		}
		switch {
		case strings.HasPrefix(rest, "s"):
			text = strconv.AppendInt(text, t.Unix(), 10)
		case strings.HasPrefix(rest, "w"):
			text = strconv.AppendInt(text, int64(t.Weekday()), 10)
		case rest != "" && layouts[rest[0]] != "":
			text = t.AppendFormat(text, layouts[rest[0]])
		default:
			return tuple.Value{}, fmt.Errorf("strftime does not know %.2q", "%"+rest)
		}
		pattern = rest[1:]
	}
}
