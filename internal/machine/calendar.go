package machine

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// timeDelta wraps as ints do, so that tstampDiff always undoes it.
func timeDelta(t, count uint64, millis bool) uint64 {
	if millis {
		return t + count*uint64(time.Millisecond)
	}
	return t + count*uint64(time.Second)
}

func calendarPart(op bytecode.Op, t time.Time) int {
	switch op {
	case bytecode.Year:
		return t.Year()
	case bytecode.Month:
		return int(t.Month())
	case bytecode.Day:
		return t.Day()
	case bytecode.Weekday:
		return int(t.Weekday())
	case bytecode.Hour:
		return t.Hour()
	case bytecode.Minute:
		return t.Minute()
	default:
		return t.Second()
	}
}

// timeParts describes YYYY/MM/DD:hh:mm:ss. A part outside its range becomes its lowest value.
var timeParts = [...]struct {
	low, high uint64
	then      string
}{{1970, 2554, "/"}, {1, 12, "/"}, {1, 31, ":"}, {0, 23, ":"}, {0, 59, ":"}, {0, 59, ""}}

func (m *Machine) parseTime(in *instruction) error {
	var parts [len(timeParts)]int
	rest := in.b.text
	for i, part := range timeParts {
		digits := rest
		if part.then != "" {
			digits, rest, _ = strings.Cut(rest, part.then)
		}
		n, err := strconv.ParseUint(digits, 10, 64)
		if errors.Is(err, strconv.ErrSyntax) {
			return fmt.Errorf("%.60q is not a time of the form YYYY/MM/DD:hh:mm:ss", in.b.text)
		}
		if n < part.low || n > part.high {
			n = part.low
		}
		parts[i] = int(n)
	}
	t := time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 0, m.location)
	in.a.bits = uint64(tuple.TimeOf(t))
	return nil
}
