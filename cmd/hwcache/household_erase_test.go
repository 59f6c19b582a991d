package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// filesWith returns the files of the server's folder that hold a text, in any case.
func (p *serveProcess) filesWith(text string) (names []string) {
	entries, err := os.ReadDir(p.printed["data"])
	p.check(err)
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		content, err := os.ReadFile(filepath.Join(p.printed["data"], entry.Name()))
		if !errors.Is(err, fs.ErrNotExist) { // A draft of the good copy comes and goes.
			p.check(err)
		}
		if strings.Contains(strings.ToLower(string(content)), strings.ToLower(text)) {
			names = append(names, entry.Name())
		}
	}
	return names
}

const browse = "insert into Urls values (6, '%s', 5000, '203.0.113.9', 443, '%s', '', 1)"

func TestErasingLeavesNothing(t *testing.T) {
	const site = "secret-site.example"
	const mac, ipv4, ipv6, hostname, name, person = "02:00:00:00:ab:cd", "192.168.7.2", "fd00::7:2", "secret-host", "secret-name", "Secret-Person"
	for way, erase := range map[string]func(p *serveProcess){
		"command": func(p *serveProcess) {
			p.do("device", "erase", person).says("Erased " + person + ", " + name)
		},
		"route": func(p *serveProcess) {
			if status, answer := p.ask("admin", "DELETE devices/"+person+"?erase"); status != 200 || !strings.Contains(answer, name) {
				p.t.Errorf("%d %s", status, answer)
			}
		},
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			p := startWebHousehold(t)
			p.exec(p.dial(), fmt.Sprintf("insert into Leases values ('%s', '%s', '%s', 'add')", mac, ipv4, hostname),
				fmt.Sprintf("insert into Neighbours (macaddr, ipaddr) values ('%s', '%s')", mac, ipv6),
				"create persistent table Notes (id integer primary key, note varchar)",
				fmt.Sprintf("insert into Notes values (1, 'seen at %s.'), (2, '%s'), (3, 'kept'), (4, '[%s]:80')", ipv4, "02-00-00-00-AB-CD", ipv6))
			p.do("device", "name", hostname, name)
			p.do("device", "group", person, name)
			p.do("device", "deny", name, "phone")
			for _, who := range []string{name, person, ipv4, "tablet"} {
				p.do("allowance", "set", who, "1kB")
			}
			p.download(ipv4, "5000")
			p.download("192.168.1.20", "500")
			p.terminate() // which renews the good copy

			p = startServe(t, nil, "--data", p.printed["data"], "--household", "--http", "0")
			p.exec(p.dial(), "alter table Urls archived", fmt.Sprintf(browse, ipv4, site), fmt.Sprintf(browse, "192.168.1.20", "kept.example"))
			p.do("backup", filepath.Join(t.TempDir(), "backup")) // which writes the archive
			p.exec(p.dial(), fmt.Sprintf(browse, ipv6, site))
			p.do("allowance", "top-up", name, "1B")
			p.download(ipv4, "7000") // This is still in the automata's memory.
			// The log has the MAC too, unless a renewal of the good copy has just emptied it.
			if files := p.filesWith(mac); !slices.Contains(files, "hwcache.db") || !slices.Contains(files, "hwcache.db.good") {
				t.Fatalf("before erasing, the MAC is in: %s", files)
			}
			client := p.dial()
			alerts := p.number(client, "select last_alert from Household")

			erase(p)
			p.do("history")      // The automata write out all that they hold.
			var selects []string // Sys is the log, in which the enforcer may yet say that it has lifted the block.
			for _, table := range strings.Fields(p.do("query", "--format", "csv", "select name from hwcache.tables where name <> 'Sys'").stdout)[1:] {
				selects = append(selects, "select * from "+table)
			}
			everything := p.do("query", strings.Join(selects, ";")).stdout
			for _, text := range []string{mac, "02-00-00-00-AB-CD", ipv4, ipv6, hostname, name, person, site} {
				if files := p.filesWith(text); len(files) > 0 {
					t.Errorf("%s is still in %q", text, files)
				}
				if strings.Contains(strings.ToLower(everything), strings.ToLower(text)) {
					t.Errorf("%s is still in a table:\n%s", text, everything)
				}
			}
			if now := p.number(client, "select last_alert from Household"); now != alerts {
				t.Errorf("erasing raised %d alerts", now-alerts)
			}
			p.kill()
			p = startServe(t, nil, "--data", p.printed["data"], "--household")
			p.answers("select name, status from Devices order by 1", "phone,deny", "tablet,permit")
			p.answers("select ipaddr, u.bytes from Allowances join BWUsage u using (ipaddr)", tabletMAC+",500")
			p.answers("select macaddr, sum(down) from History where period = 'month' group by 1", tabletMAC+",500")
			p.answers("select note from Notes", "kept")
			p.answers("select host, count(*) from Urls group by 1 order by 1", `"",2`, "kept.example,1")
			if strings.Contains(p.log(), "damaged") {
				t.Errorf("the folder did not survive:\n%s", p.log())
			}
		})
	}
}

func TestErasingSparesOthersAndSaysWhatIsLeft(t *testing.T) {
	p := startHousehold(t)
	client := p.dial()
	p.exec(client, "insert into Leases values ('02:00:00:00:00:03', '192.168.1.2', 'kitchen', 'add')",
		"insert into Leases values ('02:00:00:00:00:04', '192.168.1.4', '02:00:00:00:00:03', 'add')",
		"create persistent table Rooms (room varchar primary key, sensor varchar)",
		"insert into Rooms values ('kitchen', '192.168.1.20'), ('hall', '10.192.168.1.2')")
	p.do("device", "deny", "192.168.1.4")
	p.client(1, "", "device", "erase", "kitchen", "household").says("not a device")
	p.client(1, "", "device", "erase", "kitchn").says("did you mean kitchen?")
	p.answers("select count(*) from Devices", "4")

	p.do("device", "erase", "kitchen").says("the table Rooms")
	p.answers("select macaddr, status from Devices order by 1", tabletMAC+",permit", phoneMAC+",permit", "02:00:00:00:00:04,deny")
	p.answers("select count(*) from Rooms", "2")

	p.do("device", "forget", "tablet")
	p.do("device", "erase", tabletMAC, "person:Nobody")
	p.answers("select count(*) from Alerts where who = '"+tabletMAC+"'", "0")
}

func TestErasingFollowsAnAddressFromHolderToHolder(t *testing.T) {
	p := startHousehold(t)
	client := p.dial()
	hold := func(mac, address, site string) {
		p.exec(client, fmt.Sprintf("insert into Leases values ('%s', '%s', '', 'add') on duplicate key update", mac, address),
			fmt.Sprintf(browse, address, site))
		p.download(address, "100")
	}
	const before, erased, after = "02:00:00:00:00:0a", "02:00:00:00:00:0b", "02:00:00:00:00:0c"
	hold(before, "192.168.1.50", "before.example")
	hold(erased, "192.168.1.50", "first.example")
	hold(after, "192.168.1.50", "after.example")
	hold(erased, "192.168.1.51", "second.example")
	p.do("device", "erase", erased)
	p.answers("select host, cnt from Urls", "before.example,1", `"",1`, "after.example,1", `"",1`)
}
