package model

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/diag"
)

// This file reads times of day and days of the week as people type them.

var (
	timeOfDayPattern = regexp.MustCompile(`^(\d{1,2})(?:[:.h]?(\d\d)(?::00)?)? ?(am|pm)?$`)
	dayRangePattern  = regexp.MustCompile(`\s*(?:[-–]|\.\.| to )\s*`)
)

// parseTimeOfDay reads a time such as 21:00, 7.30 or 9pm, and returns it in the first form.
func parseTimeOfDay(typed string) (string, error) {
	text := strings.NewReplacer("midnight", "00:00", "noon", "12:00").Replace(strings.ToLower(strings.TrimSpace(typed)))
	parts := timeOfDayPattern.FindStringSubmatch(text)
	if parts == nil {
		return "", diag.Usagef("%.40q is not a time of day, such as 21:00 or 9pm", typed)
	}
	hour, _ := strconv.Atoi(parts[1])
	minute, _ := strconv.Atoi(parts[2])
	switch half := parts[3]; {
	case minute > 59 || 60*hour+minute > 24*60 || half != "" && (hour < 1 || hour > 12):
		return "", diag.Usagef("%.40q is not a time of day, such as 21:00 or 9pm", typed)
	case half == "" && parts[2] == "" && hour >= 1 && hour <= 12:
		return "", diag.Usagef("%q could be in the morning or the evening: write %[2]dam, %[2]dpm or %02[2]d:00", typed, hour)
	case half == "am":
		hour %= 12
	case half == "pm":
		hour = hour%12 + 12
	}
	return fmt.Sprintf("%02d:%02d", hour, minute), nil
}

// shortDays lists the days as a [Schedule] has them.
func shortDays() []string { return []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"} }

// parseDays reads a list of days and ranges, such as mon-fri, sat,sun or sun-thu.
func parseDays(typed string) ([]string, error) {
	text := strings.NewReplacer("weekdays", "mon-fri", "weekends", "sat-sun", "weekend", "sat-sun", "daily", "mon-sun", "all", "mon-sun").Replace(strings.ToLower(typed))
	chosen := map[string]bool{}
	for part := range strings.FieldsFuncSeq(dayRangePattern.ReplaceAllString(text, "-"), func(r rune) bool { return strings.ContainsRune(", ;", r) }) {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, last := dayNumber(from), dayNumber(to)
		if first < 0 || last < 0 {
			return nil, diag.Usagef("%.40q is not a day or a range of days, such as sat or mon-fri", part)
		}
		for n := range (last-first+7)%7 + 1 {
			chosen[shortDays()[(first+n)%7]] = true
		}
	}
	if len(chosen) == 0 {
		return nil, diag.Usagef("a schedule needs at least one day")
	}
	return slices.DeleteFunc(shortDays(), func(day string) bool { return !chosen[day] }), nil
}

// dayNumber returns the place in [shortDays] of the day whose name begins so, or -1.
func dayNumber(start string) int {
	for _, name := range Weekdays() {
		if len(start) >= 2 && strings.HasPrefix(name, start) {
			return slices.Index(shortDays(), name[:3])
		}
	}
	return -1
}

// FormatDays writes a schedule's days briefly, with ranges.
func FormatDays(days []string) string {
	week := shortDays()
	has := func(n int) bool { return slices.Contains(days, week[(n+7)%7]) }
	var parts []string
	for first := range week {
		if !has(first) || has(first-1) {
			continue
		}
		last := first
		for has(last + 1) {
			last++
		}
		parts = append(parts, strings.Join(slices.Compact([]string{week[first], week[last%7]}), "-"))
	}
	if len(parts) == 0 && has(0) {
		return "daily"
	}
	return strings.Join(parts, ",")
}
