package postgres

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
)

// intervalPart matches a sign, and then a number with its unit, or hours and minutes with perhaps seconds.
var intervalPart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([+-]?) *(?:([\d.]+ *[A-Za-z]+)|(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?),? *`)
})

// parseInterval reads a length of time as PostgreSQL does. Unlike in CQL, each part has its own sign, as in "-1 day +23:59:59".
func parseInterval(text string) (total time.Duration, _ error) {
	for rest := strings.TrimSpace(text); ; {
		match := intervalPart().FindStringSubmatch(rest)
		if match == nil {
			return syntax.ParseDuration(text) // which says what is wrong
		}
		sign, amount := strings.TrimPrefix(match[1], "+"), match[2]
		if amount == "" {
			amount = match[3] + "h" + match[4] + "m0" + match[5] + "s"
		}
		part, err := syntax.ParseDuration(sign + amount)
		if err != nil {
			return 0, err
		}
		if sum := total + part; (sum > total) != (part > 0) {
			return 0, errIntervalTooLong
		}
		if total, rest = total+part, rest[len(match[0]):]; rest == "" {
			return total, nil
		}
	}
}

var errIntervalTooLong = errors.New("this interval is over the limit of 292 years")
