package main

import (
	"path/filepath"
	"strings"
	"testing"
)

const householdCounts = "select bytes, (select sum(down) from History where period = 'month') from BWUsage"

func TestTheHouseholdRefusesImpossibleFlows(t *testing.T) {
	p := startHousehold(t)
	p.do("allowance", "set", "tablet", "1kB")
	for _, bytes := range []string{"1000", "4611686018427387904", "4611686018427387904"} {
		p.download("192.168.1.20", bytes)
	}
	p.eventually(p.dial(), "select sum(down), last(down) from LineRate", "1000 0")
	p.terminate()

	p = startServe(t, nil, "--data", p.printed["data"], "--household")
	p.answers(householdCounts, "1000,1000")
	p.answers("select who, total from Restrictions, RefusedRows", tabletMAC+",2")
	p.answers("select message contains 'over 10 TB' from Alerts where kind = 'problem'", "true")
}

func TestTheHouseholdsBackupIsWholeAndACrashIsReported(t *testing.T) {
	p := startHousehold(t)
	p.do("allowance", "set", "tablet", "1TB")
	p.download("192.168.1.20", "86")
	backup := filepath.Join(t.TempDir(), "backup")
	p.do("backup", backup)
	p.kill()

	p = startServe(t, nil, "--data", p.printed["data"], "--household")
	p.eventually(p.dial(), "select count(*) from Alerts where message contains 'did not stop cleanly'", "1")
	if !strings.Contains(p.log(), "may be missing from the counts") {
		t.Error(p.log())
	}
	p.download("192.168.1.20", "1000")
	p.terminate()

	p.do("restore", backup)
	startServe(t, nil, "--data", p.printed["data"]).answers(householdCounts, "86,86")
}
