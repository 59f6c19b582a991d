package builtin

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

func yearIn(c *Call) (tuple.Value, error)         { return timePart(localTime(c).Year()) }
func monthInYear(c *Call) (tuple.Value, error)    { return timePart(localTime(c).Month()) }
func dayInMonth(c *Call) (tuple.Value, error)     { return timePart(localTime(c).Day()) }
func dayInWeek(c *Call) (tuple.Value, error)      { return timePart(localTime(c).Weekday()) }
func hourInDay(c *Call) (tuple.Value, error)      { return timePart(localTime(c).Hour()) }
func minuteInHour(c *Call) (tuple.Value, error)   { return timePart(localTime(c).Minute()) }
func secondInMinute(c *Call) (tuple.Value, error) { return timePart(localTime(c).Second()) }

func localTime(c *Call) time.Time { return c.Time(0).UTC().In(c.Location) }

func timePart[N ~int](n N) (tuple.Value, error) { return tuple.IntValue(int64(n)), nil }

// timestampParts describes YYYY/MM/DD:hh:mm:ss. A part outside its range becomes its lowest value.
var timestampParts = [...]struct {
	low, high uint64
	separator string // after the part
}{{1970, 2554, "/"}, {1, 12, "/"}, {1, 31, ":"}, {0, 23, ":"}, {0, 59, ":"}, {0, 59, ""}}

func timestamp(c *Call) (tuple.Value, error) {
	var parts [len(timestampParts)]int
	rest := c.Text(0)
	for i, part := range timestampParts {
		digits := rest
		if part.separator != "" {
			digits, rest, _ = strings.Cut(rest, part.separator)
		}
		n, err := strconv.ParseUint(digits, 10, 64)
		if errors.Is(err, strconv.ErrSyntax) {
			return tuple.Value{}, fmt.Errorf("%.60q is not a time of the form YYYY/MM/DD:hh:mm:ss", c.Text(0))
		}
		if n < part.low || n > part.high {
			n = part.low
		}
		parts[i] = int(n)
	}
	t := time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 0, c.Location)
	return tuple.TstampValue(tuple.TimeOf(t)), nil
}
