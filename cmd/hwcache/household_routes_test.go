package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/testing/compat"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// startWebHousehold is startHousehold with HTTP.
func startWebHousehold(t *testing.T) *serveProcess {
	p := startServe(t, nil, "--household", "--http", "0")
	p.exec(p.dial(), "insert into Leases values ('"+tabletMAC+"', '192.168.1.20', 'tablet', 'add'), ('"+phoneMAC+"', '192.168.1.21', 'phone', 'add')")
	p.do("household", "settings", "--time-zone", "UTC")
	return p
}

// ask sends a request such as `PATCH devices/tablet {"denied":true}` to the household's routes, with a role's token.
func (p *serveProcess) ask(role, line string, headers ...string) (status int, answer string) {
	p.t.Helper()
	parts := append(strings.SplitN(line, " ", 3), "")
	if !strings.HasPrefix(parts[1], "/") {
		parts[1] = "/api/household/" + parts[1]
	}
	request, err := http.NewRequestWithContext(p.ctx, parts[0], p.printed["http"]+parts[1], strings.NewReader(parts[2]))
	p.check(err)
	if role != "" {
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(readFile(p.t, filepath.Join(p.printed["data"], role+".token"))))
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	p.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	p.check(err)
	return response.StatusCode, string(body)
}

// householdState returns everything that a user sets.
func (p *serveProcess) householdState() (state string) {
	client := p.dial()
	defer client.Close()
	for _, query := range []string{
		"select macaddr, name, person, status from Devices order by 1",
		`select ipaddr, bytes, period, action, rate, extra, inherited, paused > now(), paused > now() + interval '3 hours' from Allowances order by 1`,
		"select zone, reset_day, week_start, warn_percent, save_seconds from Household",
		"select name, who, from_time, to_time, days, action, rate, paused > now() from Schedules order by 1, 2",
		"select who, denied > now(), permitted > now(), exempt > now(), speed_limit from HouseholdRules order by 1",
		"select who, action from Restrictions order by 1",
	} {
		rows := p.exec(client, query).Rows
		for row := range rows.Len() {
			state += fmt.Sprintln(rows.Values(row, nil))
		}
	}
	return state
}

// TestTheCommandsAndTheRoutesAgree does each thing to one server by a command, and to another by a route.
func TestTheCommandsAndTheRoutesAgree(t *testing.T) {
	t.Parallel()
	byCommand, byRoute := startWebHousehold(t), startWebHousehold(t)
	long := strings.Repeat("x", 100)
	for _, c := range []struct {
		command, request string // the command's words are divided by |
		exit, status     int
		sameWords        bool // the refusal is the model's, not that of a flag's or a size's parser
	}{
		{"device|name|tablet|" + long, `PATCH devices/tablet {"name":"` + long + `"}`, 0, 200, false},
		{"device|name|192.168.1.20| a/b ", `PATCH devices/192.168.1.20 {"name":" a/b "}`, 0, 200, false},
		{"device|name|A/B|tablet", `PATCH devices/A%2FB {"name":"tablet"}`, 0, 200, false},
		{"device|name|tablet|x" + long, `PATCH devices/tablet {"name":"x` + long + `"}`, 2, 400, true},
		{"device|name|tablet| ", `PATCH devices/tablet {"name":" "}`, 2, 400, true},
		{"device|name|tablet|Default", `PATCH devices/tablet {"name":"Default"}`, 2, 400, true},
		{"device|name|tablet|10.0.0.1", `PATCH devices/tablet {"name":"10.0.0.1"}`, 2, 400, true},
		{"device|name|phone|phone", `PATCH devices/phone {"name":"phone"}`, 0, 200, false},
		{"device|name|tablet|PHONE", `PATCH devices/tablet {"name":"PHONE"}`, 1, 409, true},
		{"device|name|tablt|slate", `PATCH devices/tablt {"name":"slate"}`, 1, 404, true},
		{"device|group|person:Ann|tablet", `PATCH devices/tablet {"person":"person:Ann"}`, 2, 400, true},
		{"device|group|Åsa|tablet", `PATCH devices/tablet {"person":"Åsa"}`, 0, 200, false},
		{"device|group|åSA|phone", `PATCH devices/phone {"person":"åSA"}`, 0, 200, false},
		{"device|name|Åsa|both", `PATCH devices/Åsa {"name":"both"}`, 1, 400, true},
		{"device|deny|åsa", `PATCH devices/åsa {"denied":true}`, 0, 200, false},
		{"device|deny|household|--for|2h", `PATCH devices/household {"deny_seconds":7200}`, 0, 200, false},
		{"device|permit|household", `PATCH devices/household {"denied":false}`, 0, 200, false},
		{"device|deny|default", `PATCH devices/default {"denied":true}`, 1, 404, true},
		{"device|limit|192.168.1.0/24|8kbit", `PATCH devices/192.168.1.0%2F24 {"speed_limit":1000}`, 0, 200, false},
		{"device|unlimit|192.168.1.0/24", `PATCH devices/192.168.1.0%2F24 {"speed_limit":0}`, 0, 200, false},
		{"device|exempt|phone", `PATCH devices/phone {"exempt":true}`, 0, 200, false},
		{"device|group|Asa|phone", `PATCH devices/phone {"person":"Asa"}`, 2, 400, true},
		{"schedule|set|quiet|phone|--from|0:00|--to|24:00|--rate|8kbit", `PATCH schedules/quiet {"who":"phone","from":"0:00","to":"24:00","rate":1000}`, 0, 200, false},
		{"schedule|set|quiet|phone|--days|funday", `PATCH schedules/quiet {"who":"phone","days":["funday"]}`, 2, 400, true},
		{"schedule|set|quiet|phone|--from|9", `PATCH schedules/quiet {"who":"phone","from":"9"}`, 2, 400, true},
		{"schedule|set|quiet|phone|--days|Fri-Mon", `PATCH schedules/quiet {"who":"phone","days":["fri","sat","sun","mon"]}`, 0, 200, false},
		{"schedule|pause|quiet|--for|2h", `PATCH schedules/quiet {"pause_seconds":7200}`, 0, 200, false},
		{"schedule|remove|quiet|tablet", `DELETE schedules/quiet?who=tablet`, 1, 404, true},
		{"schedule|remove|quiet", `DELETE schedules/quiet`, 0, 200, false},
		{"allowance|set|phone|1.5|hours|--used|10m", `PATCH allowances/phone {"seconds":5400,"used":600}`, 0, 200, false},
		{"allowance|set|phone|2h|--per|week", `PATCH allowances/phone {"seconds":7200,"period":"week"}`, 2, 400, true},
		{"allowance|top-up|phone|30m", `PATCH allowances/phone {"top_up_seconds":1800}`, 0, 200, false},
		{"allowance|remove|phone|--unit|time", `DELETE allowances/phone?unit=time`, 2, 400, false},
		{"allowance|remove|phone|--unit|seconds", `DELETE allowances/phone?unit=seconds`, 0, 200, false},
		{"device|deny|02-00-00-00-00-0F", `PATCH devices/02-00-00-00-00-0F {"denied":true}`, 0, 200, false},
		{"device|permit|phone", `PATCH devices/phone {"denied":false}`, 0, 200, false},
		{"device|ungroup|phone", `PATCH devices/phone {"person":""}`, 0, 200, false},
		{"device|forget|02:00:00:00:00:0f", `DELETE devices/02:00:00:00:00:0f`, 0, 200, false},
		{"device|forget|192.168.1.99", `DELETE devices/192.168.1.99`, 1, 404, true},

		{"allowance|top-up|phone|1GB", `PATCH allowances/phone {"top_up":1000000000}`, 1, 404, true},
		{"allowance|set|phone|0", `PATCH allowances/phone {"bytes":0}`, 0, 200, false},
		{"allowance|set|Åsa|2kB|--per|day|--rate|8kbit", `PATCH allowances/Åsa {"bytes":2000,"period":"day","rate":1000}`, 0, 200, false},
		{"allowance|set|Åsa|2kB|--action|warn|--rate|8kbit", `PATCH allowances/Åsa {"bytes":2000,"action":"warn","rate":1000}`, 2, 400, true},
		{"allowance|set|Åsa|2kB|--per|year", `PATCH allowances/Åsa {"bytes":2000,"period":"year"}`, 2, 400, false},
		{"allowance|set|Åsa|2kB|--action|ban", `PATCH allowances/Åsa {"bytes":2000,"action":"ban"}`, 2, 400, false},
		{"allowance|set|Åsa|2kB|--rate|0kbit", `PATCH allowances/Åsa {"bytes":2000,"rate":0}`, 2, 400, false},
		{"allowance|set|Åsa|2kB|--rate|81Gbit", `PATCH allowances/Åsa {"bytes":2000,"rate":10125000000}`, 2, 400, false},
		{"allowance|set|Åsa|1000001TB", `PATCH allowances/Åsa {"bytes":1000001000000000000}`, 2, 400, false},
		{"allowance|top-up|Åsa|1000000TB", `PATCH allowances/Åsa {"top_up":1000000000000000000}`, 0, 200, false},
		{"allowance|top-up|Åsa|1kB", `PATCH allowances/Åsa {"top_up":1000}`, 0, 200, false},
		{"allowance|top-up|--|Åsa|-1kB", `PATCH allowances/Åsa {"top_up":-1000}`, 2, 400, false},
		{"allowance|set|default|1kB", `PATCH allowances/default {"bytes":1000}`, 0, 200, false},
		{"allowance|top-up|default|1kB", `PATCH allowances/default {"top_up":1000}`, 2, 400, true},
		{"allowance|pause|default", `PATCH allowances/default {"paused":true}`, 2, 400, true},
		{"allowance|pause|phone|--for|2h", `PATCH allowances/phone {"pause_seconds":7200}`, 0, 200, false},
		{"allowance|pause|phone|--for|2500000h", `PATCH allowances/phone {"pause_seconds":9e9}`, 0, 200, false},
		{"allowance|pause|phone|--for|0s", `PATCH allowances/phone {"pause_seconds":0}`, 2, 400, false},
		{"allowance|resume|phone", `PATCH allowances/phone {"paused":false}`, 0, 200, false},
		{"allowance|pause|phone", `PATCH allowances/phone {"paused":true}`, 0, 200, false},
		{"allowance|remove|phone", `DELETE allowances/phone`, 0, 200, false},
		{"allowance|remove|phone", `DELETE allowances/phone`, 1, 404, true},

		{"household|settings|--time-zone|Asia/Tokyo|--reset-day|31|--week-start|sunday|--warn-percent|100|--save-every|1h",
			`PATCH settings {"zone":"Asia/Tokyo","reset_day":31,"week_start":0,"warn_percent":100,"save_seconds":3600}`, 0, 200, false},
		{"household|settings|--time-zone|Tokyo|--reset-day|2", `PATCH settings {"zone":"Tokyo","reset_day":2}`, 2, 400, true},
		{"household|settings|--reset-day|0", `PATCH settings {"reset_day":0}`, 2, 400, true},
		{"household|settings|--warn-percent|101", `PATCH settings {"warn_percent":101}`, 2, 400, true},
		{"household|settings|--save-every|3601s", `PATCH settings {"save_seconds":3601}`, 2, 400, true},
		{"household|settings|--save-every|1500ms", `PATCH settings {"save_seconds":1.5}`, 2, 400, false},
		{"household|settings|--week-start|someday", `PATCH settings {"week_start":7}`, 2, 400, false},
	} {
		before := byRoute.householdState()
		outcome := byCommand.client(c.exit, "", strings.Split(c.command, "|")...)
		status, answer := byRoute.ask("admin", c.request)
		if status != c.status {
			t.Fatalf("%s: got %d, want %d: %s", c.request, status, c.status, answer)
		}
		if c.sameWords {
			var refusal struct{ Error struct{ Message string } }
			byRoute.check(json.Unmarshal([]byte(answer), &refusal))
			outcome.says(refusal.Error.Message)
		}
		after := byRoute.householdState()
		if want := byCommand.householdState(); after != want {
			t.Fatalf("%s leaves\n%s\nand %s leaves\n%s", c.request, after, c.command, want)
		}
		if status != 200 && after != before {
			t.Fatalf("%s was refused, and changed\n%s\nto\n%s", c.request, before, after)
		}
	}
	byRoute.answers("select name, person, status from Devices order by macaddr", "tablet,Åsa,permit", `phone,"",permit`)
	byRoute.answers("select who from HouseholdRules where denied <> 0", "person:Åsa")
	byRoute.answers("select ipaddr, bytes, period, action, rate, extra from Allowances order by 1",
		"default,1000,month,block,125000,0", "person:Åsa,2000,day,throttle,1000,1000000000000000000")
}

// TestReleasedHouseholdRoutes guards each route's roles, statuses, error codes and keys.
func TestReleasedHouseholdRoutes(t *testing.T) {
	t.Parallel()
	p := startWebHousehold(t)
	p.do("allowance", "set", "household", "3kB", "--per", "day")
	p.download("192.168.1.20", "2000")
	var facts, routes []string
	for _, line := range []string{
		`PATCH devices/tablet {"name":"slate","person":"Ann","denied":true}`, `GET devices`, `DELETE devices/phone`,
		`PATCH allowances/Ann {"bytes":9,"period":"week","action":"throttle","rate":1,"top_up":1,"paused":true,"pause_seconds":600}`,
		`GET allowances`, `DELETE allowances/Ann`,
		`PATCH schedules/bedtime {"who":"Ann","from":"0:00","to":"0:00","days":["daily"],"action":"block"}`, `GET schedules`, `GET restrictions`,
		`DELETE schedules/bedtime?version=old`, `DELETE schedules/bedtime`,
		`PATCH settings {"zone":"UTC","reset_day":1,"week_start":1,"warn_percent":80,"save_seconds":60}`, `GET settings`,
		`PATCH devices/slate {}`, `PATCH devices/slate {"nme":"x"}`, `PATCH devices/slate {"name":"ann"}`, `DELETE allowances/slate`, `POST devices {}`,
		`GET usage`, `GET history?per=month`, `GET sites`, `GET sites/requests`, `POST history/import?date=2026-03-01 mac,rx_bytes,tx_bytes`,
		`DELETE devices/slate?erase`,
	} {
		before := p.householdState()
		guest, _ := p.ask("", line)
		reader, _ := p.ask("read", line)
		otherSite, _ := p.ask("admin", line, "Sec-Fetch-Site", "cross-site")
		if after := p.householdState(); after != before {
			t.Errorf("%s changed the household without an admin's say:\n%s", line, after)
		}
		admin, answer := p.ask("admin", line)
		facts = append(facts, fmt.Sprintf("%s gives %d with no token, %d to a reader, %d to another site and %d to an admin", line, guest, reader, otherSite, admin))
		var decoded any
		p.check(json.Unmarshal([]byte(answer), &decoded))
		name, _, _ := strings.Cut(line, " {\"zone")
		facts = append(facts, shapeOf(fmt.Sprintf("%.40s answers ", name), decoded)...)
	}
	for _, route := range model.Local(nil).Routes() {
		routes = append(routes, regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(route.Pattern, func(name string) string {
			return strings.ToUpper(strings.Trim(name, "{}"))
		}))
	}
	manual := readFile(t, filepath.Join(testenv.Checkout(t), "docs", "reference", "http-household.md"))
	var documented []string
	for _, match := range regexp.MustCompile("(?m)^\\| `([A-Z]+ /api/household/[^`]*)`").FindAllStringSubmatch(manual, -1) {
		documented = append(documented, match[1])
	}
	slices.Sort(documented)
	slices.Sort(routes)
	if !slices.Equal(documented, routes) {
		t.Errorf("http-household.md has %q, and the server %q", documented, routes)
	}
	// Whether an allowance runs out before midnight depends on the time of day.
	facts = slices.DeleteFunc(facts, func(fact string) bool { return strings.Contains(fact, ".runs_out") })
	compat.Hold(t, "testdata/released/household-routes.txt", append(facts, routes...))
}

// shapeOf lists the keys of a JSON value with their types, and the code of an error.
func shapeOf(path string, value any) (facts []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			facts = append(facts, shapeOf(path+"."+key, member)...)
		}
	case []any:
		for _, element := range value {
			facts = append(facts, shapeOf(path+"[]", element)...)
		}
	default:
		if strings.HasSuffix(path, ".code") {
			return []string{fmt.Sprint(path, " ", value)}
		}
		return []string{path + " as " + map[string]string{"string": "text", "float64": "a number", "bool": "a boolean"}[fmt.Sprintf("%T", value)]}
	}
	return facts
}

func TestTheRoutesSayWhenThereIsNoHousehold(t *testing.T) {
	t.Parallel()
	p := startServe(t, nil, "--http", "0")
	for _, line := range []string{"GET devices", "GET settings", `PATCH allowances/household {"bytes":1}`} {
		if status, answer := p.ask("admin", line); status != 404 || !strings.Contains(answer, "--household") {
			t.Errorf("%s: %d %s", line, status, answer)
		}
	}
}
