package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// This process is the client, and its zone is not the server's.
func TestDatesAreInTheHouseholdsZoneAndNameIt(t *testing.T) {
	t.Parallel()
	p := startServe(t, []string{"TZ=Pacific/Kiritimati"}, "--household", "--http", "0")
	p.exec(p.dial(), "insert into Leases values ('"+tabletMAC+"', '192.168.1.20', 'tablet', 'add')",
		"insert into HistoryImports values ('day', timestamp '2026-03-01', '"+tabletMAC+"', '', 5, 0), ('month', timestamp '2026-03-01', '"+tabletMAC+"', '', 5, 0)")
	for _, per := range []string{"day", "month"} {
		p.do("history", "--per", per).shows(per+" (Pacific/Kiritimati)", "2026-03-01 ")
		p.do("history", "--per", per, "--format", "csv").shows(",2026-03-01,tablet,", ",Pacific/Kiritimati\n")
		if status, served := p.ask("read", "GET history?format=csv&per="+per); status != 200 || !strings.Contains(served, "\n2026-03-01T00:00:00+14:00,2026-03-01,tablet,") {
			t.Errorf("the route gives %d\n%s", status, served)
		} else if _, answer := p.ask("admin", "POST history/import "+served); !strings.Contains(answer, `"rows":1,"added":0`) {
			t.Errorf("importing that gives %s", answer)
		}
	}
	p.do("household", "settings", "--time-zone", "Asia/Kolkata")
	p.download("192.168.1.20", "2000")
	p.do("history", "--per", "hour", "--since", "1h").shows("hour (Asia/Kolkata)", ":00 ")
}

func TestHistoryHasPeopleAndTotals(t *testing.T) {
	t.Parallel()
	p := startWebHousehold(t)
	p.do("device", "group", "Alice", "tablet", "phone")
	file := filepath.Join(t.TempDir(), "nlbw-2026-03-01.csv")
	month := "mac\trx_bytes\ttx_bytes\n" + tabletMAC + "\t3000\t0\n" + phoneMAC + "\t1000\t500\n"
	p.check(os.WriteFile(file, []byte(month), 0o600))
	p.do("household", "import", file).shows("2 rows of nlbwmon's, from 2026-03-01 to 2026-03-01. 2 of them were new, and added 4 kB down and 500 B up.")
	p.do("household", "import", file).shows("History has them all already.")
	if status, answer := p.ask("admin", "POST history/import?date=2026-04-01 "+month); status != 200 || !strings.Contains(answer, `"added":2`) {
		t.Errorf("the import gives %d %s", status, answer)
	}
	if status, answer := p.ask("admin", "POST history/import "+month); status != 400 || !strings.Contains(answer, "which period") {
		t.Errorf("an import with no date gives %d %s", status, answer)
	}

	words := func(args ...string) string {
		_, rows, _ := strings.Cut(p.do(append([]string{"history", "--per", "month"}, args...)...).stdout, "-\n")
		return strings.Join(strings.Fields(rows), " ")
	}
	for got, want := range map[string]string{
		words("--by", "person"):                      "2026-03-01 Alice 4 kB 500 B 4.5 kB 2026-04-01 Alice 4 kB 500 B 4.5 kB total all 8 kB 1 kB 9 kB",
		words("--by", "total", "--since", "2026-04"): "2026-04-01 4 kB 500 B 4.5 kB",
		words("phone", "--until", "2026-03-31"):      "2026-03-01 phone Alice 1 kB 500 B 1.5 kB",
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	for _, line := range []string{"GET history?since=soon", "GET history?per=week", "GET history?last=0", "GET sites?minutes=5&since=today", "GET sites?limit=x"} {
		if status, answer := p.ask("read", line); status != 400 {
			t.Errorf("%s gives %d %s", line, status, answer)
		}
	}
}
