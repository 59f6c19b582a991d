package rowfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// A dateOrder says how a file means a date such as 01/02/2026. A [Place] is saved with its number.
type dateOrder uint8

const (
	unknownOrder dateOrder = iota
	dayFirst
	monthFirst
)

var errAmbiguousDate = errors.New("no date in the file shows whether the day or the month comes first; write dates as 2026-01-31")

// An otherDate is a date that is not written as RFC 3339 has it.
type otherDate struct {
	year, day, month int // the last two may have to be swapped
	isCertain        bool
	clock            string // the rest, from the time of day on
}

var (
	// datePattern matches three parts, of which one may be a month's name, and what follows them.
	datePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\d{1,4}|[A-Za-z]{3,9})([-./ ]) ?(\d\d?|[A-Za-z]{3,9})(?:[-./ ]|[,.] )(\d{4}|\d\d?)(?:(?:,? +|[T:])(\d\d?:\d\d.*))?$`)
	})
	clockPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?)(?:[ \x{202f}]?([AaPp])[Mm])?(.*)$`)
	})
	// weekdayPattern matches a date after the name of its day, and yearLastPattern what is left of ctime's form without that.
	weekdayPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|[A-Z][a-z]{2}),? (.*)$`)
	})
	yearLastPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z]{3}) +(\d\d?) (\d\d:\d\d.*) (\d{4})$`)
	})
	compactPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)`)
	})
)

// respell turns 20260105T100000Z, "Mon, 05 Jan 2026 10:00:00 GMT" and "Mon Jan  5 10:00:00 2026" into forms that datePattern matches.
func respell(text string) string {
	if len(text) < len("Mon 5/1/2026") {
		return text
	}
	switch text[:3] {
	case "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun":
		return yearLastPattern().ReplaceAllString(weekdayPattern().ReplaceAllString(text, "$1"), "$1 $2 $4 $3")
	}
	if isDigit(text[0]) && text[len("20060102")] == 'T' {
		return compactPattern().ReplaceAllString(text, "$1-$2-$3 $4:$5:$6")
	}
	return text
}

// splitOtherDate reads 31/01/2026, 1/31/2026, 31.01.2026, 2026-1-31, 31 Jan 2026 and January 31, 2026, and the forms of [respell].
func splitOtherDate(text string) (d otherDate, ok bool) {
	if text = respell(text); !mayHoldYear(text) {
		return d, false
	}
	parts := datePattern().FindStringSubmatch(text)
	if parts == nil {
		return d, false
	}
	first, separator, second, third := parts[1], parts[2], parts[3], parts[4]
	number := func(text string) int { n, _ := strconv.Atoi(text); return n }
	d = otherDate{day: number(first), month: number(second), year: number(third), isCertain: true, clock: parts[5]}
	switch {
	case !isDigit(first[0]):
		d.day, d.month = d.month, monthOf(first)
	case !isDigit(second[0]):
		d.month = monthOf(second)
	case separator == " ":
		return d, false
	case len(first) == 4:
		d.year, d.day = d.day, d.year
	default:
		d.isCertain = d.day == d.month || separator == "." // those who write points put the day first
	}
	return d, d.year >= 1900 && d.year < 2600 && min(d.day, d.month) >= 1 && min(d.day, d.month) <= 12 && max(d.day, d.month) <= 31
}

// mayHoldYear is a quick test that spares most text the regular expression.
func mayHoldYear(text string) bool {
	if len(text) < len("1/1/2026") || len(text) > len("September 30, 2026, 10:00:00.123456789 PM +01:00") {
		return false
	}
	digits := 0
	for i := range min(len(text), len("September 30, 2026")) {
		if !isDigit(text[i]) {
			digits = 0
		} else if digits++; digits == 4 && (i+1 == len(text) || !isDigit(text[i+1])) && (text[i-3] == '1' || text[i-3] == '2') {
			return strings.Count(text, ".") != 1 || strings.ContainsAny(text, "-/ ")
		}
	}
	return false
}

// monthOf returns the month with an English name, or with one that starts so, or else 0.
func monthOf(name string) int {
	for month := time.January; month <= time.December; month++ {
		if hasPrefixFold(month.String(), name) {
			return int(month)
		}
	}
	return 0
}

// shownOrder returns the order that alone makes sense of a date.
func (d otherDate) shownOrder() dateOrder {
	switch {
	case !d.isCertain && d.day > 12:
		return dayFirst
	case !d.isCertain && d.month > 12:
		return monthFirst
	default:
		return unknownOrder
	}
}

func (p *timeParser) parseOther(text string, d otherDate) (tuple.Time, error) {
	if !d.isCertain {
		p.order = cmp.Or(p.order, d.shownOrder())
		if find := p.findOrder; p.order == unknownOrder && find != nil {
			p.findOrder = nil
			p.order = find()
		}
		switch {
		case p.order == unknownOrder:
			return 0, fmt.Errorf("%.60q is ambiguous: %w", text, errAmbiguousDate)
		case cmp.Or(d.shownOrder(), p.order) != p.order:
			return 0, fmt.Errorf("%.60q has its day and its month in another order than the file's other dates", text)
		case p.order == monthFirst:
			d.day, d.month = d.month, d.day
		}
	}
	written := fmt.Sprintf("%04d-%02d-%02d", d.year, d.month, d.day)
	if d.clock != "" {
		clock, ok := standardClock(d.clock)
		if !ok {
			return 0, errNotTime
		}
		written += "T" + clock
	}
	return p.parseWritten(written)
}

// standardClock rewrites a time of day such as 9:30 or 9:30:00 PM with two digits of a 24-hour clock.
func standardClock(text string) (string, bool) {
	parts := clockPattern().FindStringSubmatch(text)
	if parts == nil {
		return "", false
	}
	hour, _ := strconv.Atoi(parts[1])
	switch half := strings.ToLower(parts[3]); {
	case half != "" && (hour < 1 || hour > 12):
		return "", false
	case half == "a":
		hour %= 12
	case half == "p":
		hour = hour%12 + 12
	}
	return fmt.Sprintf("%02d%s%s", hour, parts[2], parts[4]), hour < 24
}

// isClock reports whether text is a time of day alone.
func isClock(text string) bool {
	if len(text) < len("9:30") || text[1] != ':' && text[2] != ':' {
		return false
	}
	clock, ok := standardClock(text)
	if ok {
		_, err := new(timeParser).parseWritten("2000-01-01T" + clock)
		ok = err == nil
	}
	return ok
}

// isDate reports whether text has the form of a date, with or without a time of day.
func isDate(text string) bool {
	if startsWithDate(text) && isYear(text[:4]) {
		return true
	}
	_, ok := splitOtherDate(text)
	return ok
}

// unreadDatePattern matches the dates that are common and cannot be read: 1/2/26, in which any part could be
// the year, a month in another language, and a date before an unknown form of time.
var unreadDatePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d\d?(/\d\d?/|-[A-Za-z]{3}-)\d\d|[0-3]\d[.-][01]\d[.-]\d\d|\d\d?\.\d\d?\.\d{4}|\d\d?\.? \pL{3,9}\.? \d{4})( |$)|` +
		`^\pL{3} \pL{3} \d\d \d{4} \d\d:\d\d`)
})

// resemblesTime reports whether a cell that cannot be read as a time is likely meant as one, given the name of its field.
func resemblesTime(label, text string) bool {
	return unreadDatePattern().MatchString(text) ||
		(isPlainTimeName(label) || namesTimeOfDay(label)) && strings.ContainsAny(text, "0123456789") && strings.ContainsAny(text, ":/-. ")
}

// findDateOrder searches a regular file, or the next rows of a pipe, for a date whose day is over 12.
func (r *Reader) findDateOrder() (order dateOrder) {
	visit := func(r *Reader) {
		for c := range slices.Values(r.cells) {
			if d, ok := splitOtherDate(r.textOf(&c)); ok {
				order = cmp.Or(order, d.shownOrder())
			}
		}
	}
	if r.origin == nil {
		return unknownOrder
	}
	if r.origin.reopen == nil {
		_, _ = r.lookAhead(r.scan, 0, math.MaxInt, func() { visit(r) })
	} else if again, err := r.origin.open(); err == nil { // any error recurs when r gets there
		for order == unknownOrder && again.scan(false) == nil {
			visit(again)
		}
	}
	return order
}
