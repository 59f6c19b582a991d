package main

import (
	"strings"
	"testing"
)

func TestMetricsHaveDevicesPeopleAndAllowances(t *testing.T) {
	t.Parallel()
	p := startWebHousehold(t)
	p.do("device", "name", "tablet", "a\"b\\c} 1")
	p.do("device", "group", "Alice", tabletMAC)
	p.do("allowance", "set", "Alice", "1kB")
	p.do("allowance", "set", "Alice", "2h", "--per", "day")
	p.download("192.168.1.20", "2000")
	p.do("device", "permit", "phone") // which, like any change, brings the counts up to date
	status, page := p.ask("metrics", "GET /metrics")
	const device, allowance = `macaddr="` + tabletMAC + `",name="a\"b\\c} 1",person="Alice"}`, `who="person:Alice",name="Alice",period=`
	for _, want := range []string{
		"hwcache_household_up 1",
		`hwcache_household_month_bytes{direction="down"} 2000`,
		`hwcache_device_month_bytes{direction="down",` + device + " 2000",
		`hwcache_device_blocked{` + device + " 1",
		`hwcache_person_month_bytes{direction="up",person="Alice"} 0`,
		`hwcache_person_blocked{person="Alice"} 1`,
		`hwcache_allowance_used_bytes{id="person:Alice",` + allowance + `"month"} 2000`,
		`hwcache_allowance_exceeded{id="person:Alice",` + allowance + `"month"} 1`,
		`hwcache_allowance_allowed_seconds{id="person:Alice #2",` + allowance + `"day"} 7200`,
	} {
		if !strings.Contains(page, "\n"+want+"\n") {
			t.Fatalf("status %d, and no %s in:\n%s", status, want, page[strings.LastIndex(page, "hwcache_query"):])
		}
	}
}
