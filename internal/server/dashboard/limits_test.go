package dashboard

import (
	"fmt"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household"
)

// insertEach inserts a row for each number from first to last.
func (v visit) insertEach(into, format string, first, last int) {
	v.t.Helper()
	var rows []string
	for n := first; n <= last; n++ {
		rows = append(rows, fmt.Sprintf(format, n))
	}
	v.exec("insert into " + into + " values " + strings.Join(rows, ","))
}

// revisit draws a page afresh, without waiting for it to poll.
func (v visit) revisit(path string, options ...string) {
	v.t.Helper()
	evaluate[bool](v, `import('/lib/server.js').then(m => m.server.refresh()).then(() => new Promise(resolve => {
		addEventListener('hashchange', () => resolve(true), {once: true});
		location.hash = '#/`+path+`?`+strings.Join(options, "&")+`&at=' + performance.now();
	}))`)
}

// expectCount waits for one of the elements to have some text, and then counts them.
func (v visit) expectCount(selector, text string, want int) {
	v.t.Helper()
	v.see(selector, text)
	v.expect("String(document.querySelectorAll("+quote(selector)+").length)", fmt.Sprint(want))
}

func limitResults(v visit) {
	v.exec("create table T (text varchar)")
	v.load("#token=" + adminToken)
	v.see(".session", "Admin")
	v.revisit("console")
	v.run("select istream(text) from T")
	v.see("#output", "Streaming")
	_, err := v.cache.Register(v.t.Context(), cache.AutomatonSpec{Name: "echo", Source: "subscribe t to T; behavior { send(t.text); }", Save: true})
	check(v.t, err)

	const rows = "#output tbody tr"
	v.insertEach("T", "('row %03d')", 1, 500)
	v.expectCount(rows, "row 500", 500)
	v.see("#output h2", "500 rows, newest first")
	v.exec("insert into T values ('row 501')")
	v.expectCount(rows, "row 501", 500)
	v.see("#output h2", "501 rows, the newest 500 shown")

	v.run("select text from T")
	v.see("#output h2", "The first 500 of 501 rows")
	v.expectCount(rows, "row 500", 500)
	v.run("select text from T [rows 500]")
	v.expectCount(rows, "row 501", 500)
	v.seeNo("#output h2", "The first")

	v.revisit("automata/edit", "name=echo")
	v.expectCount("#sends tbody tr", "row 501", 500)
	v.seeNo("#sends tbody tr", "row 001")

	v.expect(`import('/develop/results.js').then(m => [2000, 2001].map(n => [m.showValue('x'.repeat(n))].flat()
		.map(part => part.textContent ?? part.length).join('')).join())`, "2000,2000… and 1 more characters")

	// A real answer is padded to the exact size, and comes in one piece.
	const answer = `import('/lib/api.js').then(async m => {
		const text = await (await fetch('api/query', {method: 'POST', body: 'select text from T [rows 3]'})).text();
		const real = fetch, padded = text.replace(%q, 'x'.repeat(%d - text.length) + '$&');
		window.fetch = async () => (window.fetch = real, new Response(padded));
		const {rows, cut} = await m.execute({});
		return [rows.length, Boolean(cut)].join();
	})`
	v.expect(fmt.Sprintf(answer, "row 501", 8_388_608), "3,false")
	v.expect(fmt.Sprintf(answer, "row 501", 8_388_609), "2,true")
	v.expect(fmt.Sprintf(answer, "row 500", 8_389_608), "1,true")
}

func limitTheGraph(v visit) {
	const drawn = 2 // echo and T
	for n := range 200 {
		v.exec(fmt.Sprintf("create table T%d (n integer)", n))
	}
	draw := func(nodes int) {
		var source strings.Builder
		for n := range nodes - drawn - 1 {
			fmt.Fprintf(&source, "subscribe t%d to T%[1]d; ", n)
		}
		_, err := v.cache.Register(v.t.Context(), cache.AutomatonSpec{Name: "wide", Source: source.String() + "behavior { send(1); }", Save: true})
		check(v.t, err)
		v.revisit("graph")
	}
	draw(200)
	v.expectCount(".node", "wide", 200)
	v.seeNo(".notice", "Left out")
	check(v.t, v.cache.Unregister(v.t.Context(), "wide"))
	draw(201)
	v.see(".notice", "Left out 1 ")
	v.expectCount(".node", "echo", drawn)
}

func limitLists(v visit) {
	const rows = "main tbody tr"
	check(v.t, household.Install(v.t.Context(), v.cache))

	const alerts, alert = "Alerts (id, kind, who, name, message, used, allowed)", "(%d, 'warning', '', '', 'alert %03[1]d', 0, 0)"
	v.insertEach(alerts, alert, 1, 500)
	v.revisit("alerts")
	v.expectCount(".alerts li", "alert 001", 500)
	v.insertEach(alerts, alert, 501, 501)
	v.revisit("alerts")
	v.expectCount(".alerts li", "alert 501", 500)

	const devices, device = "Devices (macaddr, person)", "('device %03[1]d', 'person %03[1]d')"
	v.insertEach(devices, device, 1, 100)
	v.revisit("devices")
	v.expectCount(rows, "device 100", 100)
	v.seeNo("main button", " more")
	v.insertEach(devices, device, 101, 101)
	v.revisit("devices")
	v.see("main button", "Show 1 more")
	v.expectCount(rows, "device 100", 100)

	v.exec("update Devices set person = 'Guests' where macaddr > 'device 002'")
	v.revisit("devices")
	v.see("h2", "Guests")
	v.expectCount(rows, "device 001", 100)
}
