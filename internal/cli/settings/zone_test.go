package settings

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestARuleKeepsTheSameTimeAsItsZone(t *testing.T) {
	for name, rule := range map[string]string{
		"Europe/London":    "GMT0BST,M3.5.0/1,M10.5.0",
		"America/New_York": "EST5EDT,M3.2.0,M11.1.0",
		"Australia/Sydney": "AEST-10AEDT,M10.1.0,M4.1.0/3",
		"America/Santiago": "<-04>4<-03>,M9.1.6/24,M4.1.6/24",
		"Asia/Kathmandu":   "<+0545>-5:45",
		"UTC":              "UTC0",
	} {
		want, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		got := zoneFromRule(rule)
		if got == nil {
			t.Fatalf("%s was refused", rule)
		}
		for at := time.Date(2023, 12, 1, 0, 0, 0, 0, time.UTC); at.Year() < 2025; at = at.Add(time.Hour) {
			if got, want := at.In(got).String(), at.In(want).String(); got != want {
				t.Fatalf("%s: got %s, want %s", rule, got, want)
			}
		}
	}
}

func TestWhichSettingCounts(t *testing.T) {
	const unset = "unset"
	for _, c := range []struct {
		name, variable, ruleFile string
		hasZoneFile              bool
		want                     string // It is empty if Go's own choice of zone should stand.
	}{
		{name: "OpenWrt", variable: unset, ruleFile: "JST-9\n", want: "JST"},
		{name: "OpenWrt with zone files", variable: unset, ruleFile: "JST-9\n", hasZoneFile: true},
		{name: "nothing", variable: unset},
		{name: "a damaged file", variable: unset, ruleFile: "JST-9JDT,M13\n"},
		{name: "a rule in TZ", variable: "IST-5:30", ruleFile: "JST-9\n", hasZoneFile: true, want: "IST"},
		{name: "a name in TZ", variable: "Europe/Paris", ruleFile: "JST-9\n"},
		{name: "a name that looks like a rule", variable: "Etc/GMT+5"},
		{name: "a path in TZ", variable: ":/etc/zone1"},
		{name: "a path without its colon", variable: "/etc/zone1"},
		{name: "an empty TZ", variable: "", ruleFile: "JST-9\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("TZ", c.variable)
			if c.variable == unset {
				os.Unsetenv("TZ")
			}
			file := func(exists bool, text string) string {
				path := filepath.Join(t.TempDir(), "file")
				if exists {
					if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
						t.Fatal(err)
					}
				}
				return path
			}
			got := ""
			if zone := findZone(file(c.hasZoneFile, ""), file(c.ruleFile != "", c.ruleFile)); zone != nil {
				got, _ = time.Now().In(zone).Zone()
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
