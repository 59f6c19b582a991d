package rowfile

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

var (
	errNotTime        = errors.New("not a time")
	errImpossibleTime = errors.New("the time is outside the years 1970 to 2554")
)

// A timeParser reads the times of one file.
type timeParser struct {
	location *time.Location
	date     string // the last one seen, as written
	midnight int64  // of date in UTC, in seconds since 1970

	order     dateOrder        // of the file's dates, once one has shown it
	findOrder func() dateOrder // searches the rest of the file for such a date; nil once it has
}

func (p *timeParser) parse(text string) (tuple.Time, error) {
	switch {
	case startsWithDate(text):
		if t, err := p.parseWritten(text); err != errNotTime { //nolint:errorlint // it is not wrapped, and this runs for every row
			return t, err
		}
	case strings.HasPrefix(text, "@"):
		v, err := tuple.StringValue(text).Convert(tuple.Tstamp)
		if err != nil {
			return 0, errNotTime
		}
		return v.Tstamp(), nil
	}
	if t, ok := plainEpoch(text); ok {
		return t, nil
	}
	if date, ok := splitOtherDate(text); ok {
		return p.parseOther(text, date)
	}
	return parseEpoch(text)
}

// plainEpoch is the fast path of parseEpoch for the years 2001 to 2286, when a count has ten digits of seconds.
func plainEpoch(text string) (tuple.Time, bool) {
	const secondDigits, nanoDigits = 10, 19
	if len(text) < secondDigits || text[0] == '0' {
		return 0, false
	}
	fraction, pointed := strings.CutPrefix(text[secondDigits:], ".")
	if len(fraction) > nanoDigits-secondDigits || !pointed && len(fraction)%3 != 0 {
		return 0, false
	}
	var n uint64
	for _, digits := range [...]string{text[:secondDigits], fraction} {
		for i := range len(digits) {
			if !isDigit(digits[i]) {
				return 0, false
			}
			n = 10*n + uint64(digits[i]-'0')
		}
	}
	return tuple.Time(n * uint64(powersOfTen[nanoDigits-secondDigits-len(fraction)])), true
}

func startsWithDate(text string) bool {
	return len(text) >= len(time.DateOnly) && (text[4] == '-' || text[4] == '/') && text[7] == text[4]
}

// twoDigits returns the number at text[i:i+2], or one too large for any part of a time.
func twoDigits(text string, i int) int64 {
	if i+2 > len(text) || !isDigit(text[i]) || !isDigit(text[i+1]) {
		return 100
	}
	return 10*int64(text[i]-'0') + int64(text[i+1]-'0')
}

// parseWritten reads RFC 3339, in which the T may be a space, and the zone, the seconds or the whole time of day may be missing.
func (p *timeParser) parseWritten(text string) (tuple.Time, error) {
	date, rest := text[:len(time.DateOnly)], text[len(time.DateOnly):]
	if date != p.date {
		day, err := time.Parse(time.DateOnly, strings.ReplaceAll(date, "/", "-"))
		if err != nil {
			return 0, errNotTime
		}
		p.date, p.midnight = strings.Clone(date), day.Unix()
	}
	seconds, nanoseconds := p.midnight, uint64(0)
	if rest != "" {
		hour, minute := twoDigits(rest, 1), twoDigits(rest, 4)
		if hour > 23 || minute > 59 || rest[3] != ':' || rest[0] != ' ' && rest[0]|0x20 != 't' {
			return 0, errNotTime
		}
		seconds, rest = seconds+3600*hour+60*minute, rest[len("T15:04"):]
		if second := twoDigits(rest, 1); second <= 60 && rest[0] == ':' {
			seconds, rest = seconds+second, rest[len(":05"):]
			if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && isDigit(rest[1]) {
				var fraction string
				fraction, rest = cutDigits(rest[1:])
				nanoseconds = scaleFraction(fraction, 9)
			}
		}
	}
	offset, err := p.zoneOffset(rest, seconds)
	if err != nil {
		return 0, err
	}
	if seconds < offset {
		return 0, errImpossibleTime
	}
	return combine(uint64(seconds-offset), 1e9, nanoseconds)
}

// zoneOffset returns the seconds by which a zone is ahead of UTC when its clocks show wall.
func (p *timeParser) zoneOffset(zone string, wall int64) (int64, error) {
	switch zone {
	case "Z", "z", " UTC", " GMT":
		return 0, nil
	case "":
		return p.localOffset(wall)
	}
	// A name may stand on either side of an offset, as in "GMT+0100" and "+0100 CET". Alone, most names are ambiguous.
	zone = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(zone, " "), "GMT"), "UTC")
	if offset, name, _ := strings.Cut(zone, " "); strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		zone = offset
	}
	sign, zone := cutSign(zone)
	hours, minutes := twoDigits(zone, 0), int64(0)
	if len(zone) > 2 {
		zone = strings.TrimPrefix(zone[2:], ":")
		minutes = twoDigits(zone, 0)
	}
	switch {
	case sign == "" || hours > 23 || minutes > 59 || len(zone) != 2:
		return 0, errNotTime
	case sign == "-":
		return -3600*hours - 60*minutes, nil
	default:
		return 3600*hours + 60*minutes, nil
	}
}

func (p *timeParser) localOffset(wall int64) (int64, error) {
	if p.location == nil {
		return 0, nil
	}
	offsetAt := func(unix int64) int64 {
		_, offset := time.Unix(unix, 0).In(p.location).Zone()
		return int64(offset)
	}
	const day = 24 * 60 * 60
	before, after := offsetAt(wall-day), offsetAt(wall+day)
	if before == after {
		return before, nil
	}
	switch early, late := offsetAt(wall-before) == before, offsetAt(wall-after) == after; {
	case early && late:
		return 0, errors.New("this local time comes twice, as the clocks go back; add its offset, or set TZ to the file's zone")
	case early:
		return before, nil
	case late:
		return after, nil
	default:
		return 0, errors.New("this local time is skipped as the clocks go forward; add its offset, or set TZ to the file's zone")
	}
}

// parseEpoch reads a count of time since 1970. Its magnitude determines the unit,
// as no two units overlap between 1973 and 2554.
func parseEpoch(text string) (tuple.Time, error) {
	d, ok := splitDecimal(text)
	if !ok {
		// After ten digits, a comma cannot be grouping them.
		d, ok = splitDecimal(strings.Replace(text, ",", ".", 1))
		if !ok || len(d.whole) < 10 {
			return 0, errNotTime
		}
	}
	if isCompactDate(text) {
		return 0, fmt.Errorf("%s is ambiguous: write a date as %s-%s-%s", text, text[:4], text[4:6], text[6:8])
	}
	d, ok = d.withoutExponent()
	whole, err := uint64(0), error(nil)
	if d.whole != "" {
		whole, err = strconv.ParseUint(d.whole, 10, 64)
	}
	switch {
	case !ok || err != nil || d.sign == "-":
		return 0, errImpossibleTime
	case whole < 1e11:
		return combine(whole, 1e9, scaleFraction(d.fraction, 9))
	case whole < 1e14:
		return combine(whole, 1e6, scaleFraction(d.fraction, 6))
	case whole < 1e17:
		return combine(whole, 1e3, scaleFraction(d.fraction, 3))
	default:
		return tuple.Time(whole), nil
	}
}

func isCompactDate(text string) bool {
	const layout = "20060102150405"
	if len(text) != 8 && len(text) != 12 && len(text) != 14 || text[:2] != "19" && text[:2] != "20" {
		return false
	}
	_, err := time.Parse(layout[:len(text)], text)
	return err == nil
}

// scaleFraction returns the first places digits after a point as a number.
func scaleFraction(digits string, places int) (n uint64) {
	for i := range places {
		n *= 10
		if i < len(digits) {
			n += uint64(digits[i] - '0')
		}
	}
	return n
}

func combine(units, unit, nanoseconds uint64) (tuple.Time, error) {
	overflow, t := bits.Mul64(units, unit)
	if overflow != 0 || t > math.MaxUint64-nanoseconds {
		return 0, errImpossibleTime
	}
	return tuple.Time(t + nanoseconds), nil
}
