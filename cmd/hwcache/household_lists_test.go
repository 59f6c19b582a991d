package main

import (
	"strings"
	"testing"
)

func TestListsNameTheZoneAndTellNamesakesApart(t *testing.T) {
	const zone = "Pacific/Marquesas" // in which no machine that runs this is likely to be
	p := startHousehold(t)
	p.exec(p.dial(), "insert into Leases values ('02:00:00:00:00:03', '192.168.1.3', 'iPad', 'add'), ('02:00:00:00:00:04', '192.168.1.4', 'iPad', 'add')")
	p.do("household", "settings", "--time-zone", zone)
	p.do("allowance", "set", "default", "0")
	p.do("device", "deny", "tablet", "--for", "1h")
	for subject, want := range map[string]string{"device": "iPad (00:04)", "allowance": "copied to each new device", "firewall": "tablet"} {
		list := p.do(subject, "list")
		list.says(zone)
		if !strings.Contains(list.stdout, want) || strings.Contains(list.stdout, "NULL") {
			t.Errorf("want %q, and no NULL, in:\n%s", want, list.stdout)
		}
	}
}
