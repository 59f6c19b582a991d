package rowfile

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestTimes(t *testing.T) {
	london, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	for want, texts := range map[string][]string{
		"2026-01-05T10:00:03.25Z": {
			"2026-01-05T10:00:03.25Z", "2026-01-05 10:00:03.250", "2026/01/05 10:00:03,25 UTC", "2026-01-05t15:30:03.25+05:30",
			"2026-01-05 11:00:03.25 +0100", "2026-01-05 05:00:03.2500000001-05", "1767607203.25", "1767607203,25",
			"1767607203250", "1767607203250000", "1767607203250000000", "1.76760720325e9",
		},
		"2026-06-30T23:00:00Z": {"2026-07-01", "2026-07-01 00:00", "2026-06-30T22:59:60Z"},
		"1970-01-01T00:00:05Z": {"5", "@000000012a05f200@"},
		"not a time":           {"", "soon", "2026-02-30", "2026-01-05T24:00:00Z", "2026-01-05T10", "2026-01-05 10:00 CET", "2026-01-05 10:00+1", "05.01.26", "1,234"},
		"outside the years":    {"1969-12-31T23:59:59Z", "9999-12-31", "-1", "99999999999", "1e30"},
		"is ambiguous":         {"20260105", "20260105100003"},
		"comes twice":          {"2026-10-25 01:30"},
		"is skipped":           {"2026-03-29 01:30"},
	} {
		for _, text := range texts {
			parser := timeParser{location: london}
			parsed, err := parser.parse(text)
			got := parsed.String()
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, want) {
				t.Errorf("%q: got %s, want %s", text, got, want)
			}
		}
	}
}
