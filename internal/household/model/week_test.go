package model

import "testing"

func TestTimesOfDayAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"21:00": "21:00", " 7:05": "07:05", "7.30": "07:30", "2100": "21:00", "21h30": "21:30", "21:00:00": "21:00", "21": "21:00", "0": "00:00", "24:00": "24:00",
		"9pm": "21:00", "9:30 PM": "21:30", "12am": "00:00", "12pm": "12:00", "Midnight": "00:00", "noon": "12:00",
		"9": "", "24:01": "", "7:60": "", "13pm": "", "0am": "", "": "", "7:5": "", "21:00:30": "", "-1:00": "",
	} {
		if got, err := parseTimeOfDay(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q is %q (%v), want %q", typed, got, err, want)
		}
	}
}

func TestDaysAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"mon-fri": "mon-fri", "Sun-Thu": "sun-thu", "sat,sun": "sat-sun", "Monday to Wednesday, fri": "mon-wed,fri", "tues thurs": "tue,thu", "mo – fr": "mon-fri",
		"weekdays": "mon-fri", "weekends": "sat-sun", "daily": "daily", "tue-mon": "daily", "wed-wed": "wed",
		"": "", "s": "", "mon-": "", "funday": "", "1-5": "", "mon-wed-fri": "",
	} {
		if days, err := parseDays(typed); FormatDays(days) != want || (err != nil) != (want == "") {
			t.Errorf("%q is %q (%v), want %q", typed, days, err, want)
		}
	}
}
