package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	tabletMAC = "02:00:00:00:00:01"
	phoneMAC  = "02:00:00:00:00:02"
)

// startHousehold returns a server that knows a tablet, and a phone with a hostile name.
func startHousehold(t *testing.T) *serveProcess {
	t.Parallel()
	p := startServe(t, nil, "--household")
	p.do("query", "insert into Leases values ('"+tabletMAC+"', '192.168.1.20', 'tablet', 'add'), ('"+phoneMAC+"', '192.168.1.21', '=1+1', 'add')")
	p.do("household", "settings", "--time-zone", "Europe/London")
	return p
}

func (p *serveProcess) do(args ...string) outcome {
	p.t.Helper()
	return p.client(0, "", args...)
}

func (p *serveProcess) answers(query string, rows ...string) {
	p.t.Helper()
	_, got, _ := strings.Cut(p.do("query", "--format", "csv", query).stdout, "\n")
	if got = strings.TrimSpace(got); got != strings.Join(rows, "\n") {
		p.t.Errorf("%s\n got %q\nwant %q", query, got, rows)
	}
}

func (p *serveProcess) download(address, bytes string) {
	p.t.Helper()
	client := p.dial()
	p.exec(client, "insert into Flows values (6, '203.0.113.5', 443, '"+address+"', 50000, 1, "+bytes+")")
	p.check(client.Drain(p.ctx))
}

func (o outcome) shows(wants ...string) outcome {
	o.t.Helper()
	outcome{o.t, "", o.stdout}.says(wants...)
	return o
}

func TestAllowanceCommands(t *testing.T) {
	p := startHousehold(t)
	const all = "select ipaddr, bytes, period, action, rate, extra from Allowances order by 1"
	p.do("allowance", "list").prints("").says("There are no allowances")
	p.do("allowance", "set", "Tablet", "2GiB", "--per", "week", "--rate", "2Mbit").shows("2 GiB a week", "throttle to 2 Mbit/s").says("--enforce")
	p.download("192.168.1.20", "3e9")
	p.do("firewall", "list").shows("tablet", tabletMAC, "throttle")
	p.do("allowance", "top-up", "02-00-00-00-00-01", "2", "GB").shows("2 GiB a week + 2 GB", "3 GB (72%)")
	p.do("firewall", "list").prints("").says("Nobody")
	p.do("allowance", "set", "tablet", "1GB").shows("used up")
	p.answers(all, tabletMAC+",1000000000,week,throttle,250000,2000000000")
	p.do("allowance", "pause", "tablet", "--for", "2d").shows("paused until")
	p.do("allowance", "resume", "tablet").shows("used up")
	p.do("allowance", "list", "--format", "jsonl").shows(`"name":"tablet"`, `"used":3000000000,"state":"exceeded"`)
	p.do("allowance", "set", "192.168.1.21", "5MB").says("give its name or MAC")
	p.do("allowance", "set", "default", "0")

	p.client(1, "", "allowance", "set", "tablt", "1GB").says("did you mean tablet?")
	p.client(1, "", "allowance", "pause", phoneMAC).says("did you mean that of 192.168.1.21?")
	p.client(2, "", "allowance", "set", "tablet", "2").says("500MB")
	p.client(2, "", "allowance", "set", "tablet", "2GB", "--action", "warn", "--rate", "1Mbit").says("the action throttle")
	p.client(2, "", "allowance", "top-up", "default", "1GB").says("name the device")
	p.client(2, "", "allowance", "lst").says("did you mean list?")
	p.client(2, "", "household", "settings", "--time-zone", "London").says("Europe/London")
	p.client(2, "", "household", "settings", "--reset-day", "32").says("from 1 to 31")

	for range 2 { // their sum is capped, so that it cannot overflow
		p.do("allowance", "top-up", "tablet", "1000000TB").shows("+ 1000000 TB")
	}
	p.do("allowance", "remove", "tablet")
	p.answers(all, "192.168.1.21,5000000,month,block,125000,0", "default,0,month,block,125000,0")
}

func TestDeviceCommands(t *testing.T) {
	p := startHousehold(t)
	p.download("192.168.1.20", "2000")
	p.download("192.168.1.21", "1000")
	p.do("history", "--format", "csv").shows("start,date,name,person,macaddr,down,up,kind,period,zone\n", ",tablet,", `"'=1+1"`, phoneMAC+",1000,0,device,day,")

	p.do("device", "name", "192.168.1.21", "Alice's phone")
	p.do("device", "group", "Alice", "tablet")
	p.do("device", "group", "ALICE", "alice's phone")
	p.do("allowance", "set", "alice", "1GB")
	p.do("device", "deny", "Alice", "02:00:00:00:00:0F")
	p.do("device", "permit", "tablet")
	p.answers("select who from Restrictions order by 1", phoneMAC, "02:00:00:00:00:0f")
	p.do("device", "list").shows("Alice's phone  Alice   " + phoneMAC + "  192.168.1.21")
	if history := p.do("history", "tablet", "--per", "month").shows("2 kB").stdout; strings.Contains(history, "phone") {
		t.Errorf("the tablet's history:\n%s", history)
	}

	p.client(1, "", "device", "name", "tablet", "alice").says("already the name of person:Alice")
	p.client(2, "", "device", "name", "tablet", strings.Repeat("x", 101)).says("101 bytes, and the limit is 100")
	p.do("device", "name", "02:00:00:00:00:0f", strings.Repeat("x", 100))
	p.client(2, "", "device", "name", "tablet", "household").says("cannot be a name")
	p.do("query", "insert into Leases values ('02:00:00:00:00:03', '192.168.1.22', 'alice', 'add')")
	p.do("history")
	p.do("allowance", "top-up", "alice", "1GB").shows("Alice")
	p.do("device", "forget", "192.168.1.22")

	p.do("device", "ungroup", "person:alice")
	p.do("allowance", "remove", "alice").says("Removed")
}

func TestAReaderCanListAndNotChange(t *testing.T) {
	t.Parallel()
	p := startServe(t, nil, "--household", "--listen", "127.0.0.1:0")
	p.do("allowance", "set", "household", "1TB")
	reader := []string{"--server", p.printed["rpc"], "--token-file", filepath.Join(p.printed["data"], "read.token")}
	p.do(append(reader, "allowance", "list")...).shows("1 TB a month")
	p.do(append(reader, "history")...)
	p.client(1, "", append(reader, "allowance", "top-up", "household", "1GB")...)
	p.answers("select extra from Allowances", "0")
}

func TestTheHouseholdAcrossStops(t *testing.T) {
	p := startHousehold(t)
	data := p.printed["data"]
	p.do("allowance", "set", "tablet", "1GB")
	p.download("192.168.1.20", "7")
	p.terminate()

	p = startServe(t, nil, "--data", data)
	p.download("192.168.1.20", "100")
	p.answers("select u.bytes, sum(down) from BWUsage u, History where period = 'hour'", "7,7")
	p.client(1, "", "allowance", "list").says("--household")
	p.terminate()

	// Once the enforcer has acted, not even a crash loses the block or repeats its alert.
	p = startServe(t, nil, "--data", data, "--household")
	p.download("192.168.1.20", "1e9")
	for client := p.dial(); p.number(client, "select count(*) from Enforcer e, Restrictions r where e.tstamp > r.tstamp") == 0; {
		time.Sleep(10 * time.Millisecond)
	}
	p.kill()
	p = startServe(t, nil, "--data", data, "--household")
	p.answers("select who, id from Restrictions join Alerts using (who) where kind = 'exceeded'", tabletMAC+",3")
}

func TestEnforceNeedsAnInterface(t *testing.T) {
	t.Parallel()
	command := serveCommand(t, nil, "--household", "--enforce")
	if out, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), "add --interface") {
		t.Errorf("%v: %s", command.ProcessState, out)
	}
}
