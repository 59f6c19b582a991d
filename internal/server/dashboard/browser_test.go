package dashboard

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household"
)

const (
	laptop     = "02:00:00:00:00:21"
	markupName = `<img src=x onerror="ran=1">`
	markupHost = `<b id=made>evil</b>.example`
	markupPath = `/"><script>ran=1</script>`
)

// TestInChromium runs a sequence of steps in one browser. Each step depends on the earlier ones.
func TestInChromium(t *testing.T) {
	browser, s := openBrowser(t), openSite(t, cache.Options{})
	step := func(name string, steps func(visit)) {
		if !t.Run(name, func(t *testing.T) { steps(visit{s, t, browser}) }) {
			t.FailNow()
		}
	}
	step("sign in", signIn)
	step("a plain server", lookAroundAPlainServer)
	step("console", useTheConsole)
	step("automata", writeAnAutomaton)
	startHousehold(visit{s, t, browser})
	step("live data", seeLiveData)
	step("traffic that is not counted", seeAMeterProblem)
	step("markup is text", seeMarkupAsText)
	step("devices", editADevice)
	step("allowances", manageAnAllowance)
	step("the keyboard", useTheKeyboard)
	step("a lost server", surviveAServerRestart)
	step("a phone", fitAPhone)
	step("the reading token", browseAsAReader)
	step("many devices", listManyDevices)
	step("modules", checkModules)

	s = openSite(t, cache.Options{}) // A new site, so that every count starts from zero.
	step("limits of results", limitResults)
	step("limits of the graph", limitTheGraph)
	step("limits of lists", limitLists)
}

func seeAMeterProblem(v visit) {
	v.exec("insert into MeterProblems values ('totals', 'totals', ?, 'Turn off hardware offloading.')", markupName+" is missing")
	v.see(".banner", markupName+" is missing. Turn off hardware offloading.")
	v.exec("delete from MeterProblems")
	v.seeNo(".banner", "is missing")
}

func signIn(v visit) {
	v.load("#token=wrong")
	v.see("[role=alert]", "The token is wrong.")
	v.expect("location.hash", "")
	v.press(adminToken + kb.Enter)
	v.see(".session", "Admin")
	v.click("button", "Sign out")
	v.see("h1", "Sign in")
	v.load("")
	v.see("h1", "Sign in")

	v.load("#token=" + adminToken)
	v.see(".session", "Admin")
	v.expect("navigation.entries().map(entry => new URL(entry.url).hash).filter(hash => hash.includes('token')).join()", "")
}

func lookAroundAPlainServer(v visit) {
	inUse := len(v.cache.Status().Tables)
	for _, page := range [][2]string{
		{"Devices", "hwcache serve --household"}, {"Sites", "No requests seen"}, {"Wi-Fi", "monitor mode"},
		{"Console", "Flows"}, {"Automata", "No automata yet"}, {"Data flow", "Nothing flows yet"},
	} {
		v.open(page[0])
		v.see("main", page[1])
	}
	if now := v.cache.Status().Tables; len(now) != inUse {
		v.t.Errorf("looking created standard tables, which a script could then not define: %v", now)
	}
}

func useTheConsole(v visit) {
	v.open("Console")
	v.run("create table Readings (room varchar, n integer)")
	v.see("#output", "Done")
	v.run("insert into Readings values ('attic', 9223372036854775807)")
	v.see("#output", "Changed 1 row")
	v.run("select room, n from Readings")
	v.see("#output td", "9223372036854775807")

	v.run("select\n  '😀', rom from Readings")
	v.see(".editor-error", "Line 2, column 8")
	v.expect("document.querySelector('.faulty mark').textContent", "rom")
	v.expect("(area => area.value.slice(area.selectionStart))(document.activeElement)", "rom from Readings")

	v.run("select istream(room) from Readings")
	v.see("#output", "Streaming")
	v.exec("insert into Readings values ('cellar', 1)")
	v.see("#output td", "cellar")
	v.click("button", "Stop")
	v.see("#output", "Stopped")

	v.exec("create table Long (text varchar)")
	for range 10 {
		v.exec("insert into Long values (?)", strings.Repeat("x", 1<<20))
	}
	v.run("select text from Long")
	v.see("#output h2", "of more than")
	v.see("#output td", "more characters")
}

func writeAnAutomaton(v visit) {
	const source = "subscribe r to Readings;\nbehavior {\n    send('%s', r.%s);\n}"
	v.open("Automata")
	v.click("a", "New automaton")
	v.fill("[name=name]", "rooms")
	v.fill("textarea", fmt.Sprintf(source, "first", "rom"))
	v.see(".editor-error", "Line 3") // The error appears while typing.
	v.see(".faulty", "send('first', r.rom);")
	v.click("button", "Register")
	v.seeNo("[aria-busy=true]", "")
	v.see(".editor-error", "rom")

	v.fill("textarea", fmt.Sprintf(source, "first", "room"))
	v.see(".toolbar", "Compiles")
	v.click("button", "Register")
	v.see(".facts", "Running")
	v.exec("insert into Readings values ('hall', 2)")
	v.see("#sends td", "first, hall")

	v.fill("textarea", fmt.Sprintf(source, "second", "room"))
	v.click("button", "Replace")
	v.see(".toast", "Replaced rooms")
	v.exec("insert into Readings values ('porch', 3)")
	v.see("#sends td", "second, porch")

	v.open("Data flow")
	v.click(".node.automaton", "rooms: from Readings")
	v.click("button", "Remove")
	v.submit()
	v.see("main", "No automata yet")
}

// startHousehold simulates a laptop that downloads 8 Mbit/s until the test ends.
func startHousehold(v visit) {
	check(v.t, household.Install(v.t.Context(), v.cache))
	v.exec("insert into Leases values (?, '192.168.1.21', ?, 'add')", laptop, markupName)
	v.exec("insert into Urls values (6, '192.168.1.21', 50000, '203.0.113.9', 80, ?, ?, 1)", markupHost, markupPath)
	v.exec("insert into Links values (?, -71, 10, 100, 5000)", laptop)
	var sender sync.WaitGroup
	sender.Go(func() {
		const perSecond, bytes = 10, 100_000
		for tick := time.Tick(time.Second / perSecond); v.t.Context().Err() == nil; <-tick {
			if _, err := v.cache.Exec(context.Background(), fmt.Sprintf("insert into Flows values (6, '203.0.113.9', 80, '192.168.1.21', 50000, 70, %d)", bytes)); err != nil {
				v.t.Error(err)
			}
		}
	})
	v.t.Cleanup(sender.Wait)
}

func seeLiveData(v visit) {
	v.open("Overview")
	v.see(".tile.down", "Mbit/s")
	v.see(".tile.up", "0 bit/s")
	v.see(".rates .down", "Mbit/s")
	drawn := evaluate[string](v, "document.querySelector('.plot .line').getAttribute('d')")
	await[bool](v, "document.querySelector('.plot .line').getAttribute('d') !== "+quote(drawn))
	v.click(".plot", "")
	v.press(kb.End)
	v.see(".readout", "Mbit/s")
	v.open("Wi-Fi")
	v.see("tr", "Fair-71 dBm10%")
}

func seeMarkupAsText(v visit) {
	for _, page := range [][3]string{
		{"Devices", "td", markupName}, {"Sites", ".ranking", markupHost}, {"Sites", "#requests", markupHost + markupPath}, {"Alerts", ".alerts", markupName},
	} {
		v.open(page[0])
		v.see(page[1], page[2])
		v.expect("[document.querySelectorAll('main :is(img, script, #made)').length, 'ran' in window].join()", "0,false")
	}
}

func editADevice(v visit) {
	const name = "Ann's laptop'; drop table Devices; --"
	v.open("Devices")
	v.click("td a", markupName)
	v.click("button", "Name it")
	v.choose("[name=person]", "Someone new")
	v.fill("[name=newcomer]", "Ann")
	v.fill("[name=name]", "Household")
	v.press(kb.Enter)
	v.see("dialog [role=alert]", "cannot be a name")
	v.expectRows("select count(*) from Devices where person = 'Ann'", "0") // A save is never half done.
	v.fill("[name=name]", name)
	v.submit()
	v.expectRows("select name, person from Devices", `"`+name+`",Ann`)
	v.see(".subtitle a", "Ann")

	v.click("button", "Block "+name)
	v.click("label", "No end")
	v.submit()
	v.see(".verdict", "Would be blocked")
	v.click("button", "Unblock "+name)
	v.seeNo(".verdict", "")

	v.exec("update Devices set status = 'denied'") // the original cache's word
	v.click(".verdict button", "Unblock")
	v.seeNo(".verdict", "")
	v.expectRows("select status from Devices", "permit")
}

func manageAnAllowance(v visit) {
	const allowances = "select bytes, period, action, rate, extra, paused > now() from Allowances"
	v.open("Allowances")
	v.see(".notice", "not enforced")
	v.click("button", "Set an allowance")
	v.choose("[name=who]", "An address")
	v.fill("[name=address]", "laptop")
	v.press(kb.Enter)
	v.see("dialog [role=alert]", `No device or person is called "laptop"`)
	v.click("button", "Cancel")

	v.click("button", "Set an allowance")
	v.choose("[name=who]", "Ann")
	v.fill("[name=bytes]", "0.5")
	v.choose("[name=bytes_unit]", "MiB")
	v.submit()
	v.expectRows(allowances, "524288,day,block,125000,0,false")
	v.see(".allowance", "Used up")
	v.see(".toast", "Ann")

	v.click("button", "Top up Ann")
	v.fill("[name=amount]", "-1")
	v.press(kb.Enter)
	v.see("dialog [role=alert]", "is from 0")
	v.fill("[name=amount]", "500")
	v.submit()
	v.see(".allowance", "of 501 MB today")
	v.click("button", "Pause Ann")
	v.submit()
	v.see(".allowance .badge", "Paused")

	v.click("button", "Edit Ann")
	v.click("label", "Week")
	v.click("label", "Slow down")
	v.fill("[name=megabits]", "2")
	v.submit()
	v.expectRows(allowances, "524288,week,throttle,250000,500000000,false") // A replaced allowance is no longer paused.
	v.click("button", "Pause Ann")
	v.submit()
	v.click("button", "Resume Ann")
	v.seeNo(".allowance .badge", "Paused")

	v.open("Settings")
	v.click("button", "Edit the calendar")
	v.fill("[name=reset_day]", "32")
	v.press(kb.Enter)
	v.see("dialog [role=alert]", "The reset day is from 1 to 31")
	v.fill("[name=reset_day]", "31")
	v.submit()
	v.expectRows("select reset_day, week_start, warn_percent from Household", "31,1,80")

	v.open("Allowances")
	v.click("button", "Remove Ann")
	v.submit()
	v.see("main", "No allowances yet")
	v.expectRows(allowances, "")
}

func useTheKeyboard(v visit) {
	const focus = "document.activeElement.title || document.activeElement.name || document.activeElement.textContent"
	v.load("")
	v.see(".tile", "")
	v.press(kb.Tab)
	v.expect(focus, "Skip to the page")
	v.press(kb.Tab + kb.Tab + kb.Enter)
	v.see("td", "Ann's laptop")
	v.press(kb.Tab + kb.Tab + kb.Tab + kb.Enter) // past the search field and the person, to the first device
	v.see("h1", "Ann's laptop")
	v.press(kb.Tab + kb.Tab + kb.Tab + kb.Enter) // past the person and Block, to Edit
	v.see("dialog", "Ann's laptop")
	v.expect(focus, "name")
	v.press(kb.Escape)

	v.exec("update Devices set name = 'Ann''s laptop'")
	v.seeNo("h1", "drop table")
	v.expect(focus, "Edit") // The focus survived the redraw.
}

func surviveAServerRestart(v visit) {
	v.open("Overview")
	check(v.t, v.server.Close())
	v.see(".banner", "Lost the server")
	v.listen(v.t)
	v.seeNo(".banner", "Lost the server")
	v.exec("insert into Leases values ('02:00:00:00:00:22', '192.168.1.22', 'newcomer', 'add')")
	v.see(".toast", "newcomer") // The event stream has resumed too.
}

func fitAPhone(v visit) {
	v.do("shrink", chromedp.EmulateViewport(320, 640))
	defer v.do("grow", chromedp.EmulateViewport(1280, 800))
	for _, page := range [][2]string{
		{"Devices", "td"}, {"Allowances", ".notice"}, {"Schedules", ".notice"}, {"History", "td"}, {"Settings", ".facts"},
		{"Sites", ".ranking"}, {"Wi-Fi", "td"}, {"Alerts", ".alerts"},
		{"Console", ".table-list li"}, {"Automata", "td"}, {"Data flow", ".node"}, {"Overview", ".ranking"},
	} {
		v.click(".tabs button", "More")
		v.open(page[0])
		v.see(page[1], "")
		v.expect("[document.documentElement.scrollWidth <= innerWidth, document.querySelector('main > [role=alert]').textContent].join()", "true,")
	}
}

func browseAsAReader(v visit) {
	v.exec("insert into Allowances (ipaddr, bytes) values ('household', 1e12)")
	v.load("#token=" + readToken)
	v.see(".session", "Read-only")
	v.see(".ranking", markupHost)
	v.open("Allowances")
	v.see(".allowance", "Whole household")
	v.seeNo("main button", "")
	v.open("Devices")
	v.click("td a", "Ann's laptop")
	v.see(".facts", laptop)
	v.seeNo("main button:not(.stepper *)", "")
	v.open("Settings")
	v.see(".facts", "day 31")
	v.seeNo("main button", "")
	v.open("Automata")
	v.click("a", "household_devices")
	v.see("textarea[readonly]", "")
	v.seeNo("main button", "")
	v.open("Console")
	v.run("delete from Allowances")
	v.see(".editor-error", "")
	v.expectRows("select ipaddr from Allowances", "household")
}

func listManyDevices(v visit) {
	for n := range 100 {
		v.exec("insert into Devices (macaddr, person) values (?, 'Guests')", fmt.Sprintf("02:00:00:00:01:%02x", n))
	}
	v.open("Devices")
	v.see("td", "newcomer")
	v.seeNo("td", "01:63")
	v.click("button", "Show 2 more")
	v.see("td", "01:63")
	v.fill("[type=search]", "NEWC")
	v.seeNo("h2", "Guests")
	v.see("td", "newcomer")
}

// checkModules tests pure JavaScript functions on cases that the browser steps do not cover.
func checkModules(v visit) {
	for _, c := range []struct{ module, expression, want string }{
		{"lib/format.js", "[0, 999, 999_500, 2e9, 2 ** 31].map(m.size).join().replaceAll('\u00a0', ' ')", "0 B,999 B,1 MB,2 GB,2.15 GB"},
		{"lib/api.js", `JSON.stringify(m.parseJSON('["a\\" 12345678901234567", -9007199254740993, 0.12345678901234568, 1e300]'))`,
			`["a\" 12345678901234567","-9007199254740993",0.12345678901234568,1e+300]`},
		{"develop/layout.js", // a cycle, and an edge that skips a column
			"m.layOut([...'cba'], ['ab', 'bc', 'cb', 'ac'].map(([from, to]) => ({from, to}))).columns.map(c => c.map(p => p.id ?? '-').sort().join('')).join()", "a,-b,c"},
		{"household/dates.js", "[m.addDays('2024-03-01', -1), m.addMonths('2026-01', -11), m.slotName('month', {date: '2026-01-31', last_date: '2026-02-27'})].join('|').replace(/\\s/g, ' ')",
			"2024-02-29|2025-02|Jan 31 – Feb 27, 2026"},
	} {
		v.expect(fmt.Sprintf("import('/%s').then(m => %s)", c.module, c.expression), c.want)
	}
}
