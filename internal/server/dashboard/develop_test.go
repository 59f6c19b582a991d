package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hwcache/hwcache/cache"
)

const (
	queryBytes  = 2 << 20
	editorText  = "document.querySelector('textarea').value"
	firstColumn = "[...document.querySelectorAll('#output tbody td:first-child')].map(cell => cell.textContent)"
)

func TestTheDevelopersPages(t *testing.T) {
	open := func(t *testing.T) *site {
		t.Helper()
		v := visit{site: openSite(t, cache.Options{QueryBytes: queryBytes}), t: t}
		v.exec("create table T (name varchar, n integer)")
		return v.site
	}
	visitEach(t, open, []namedVisit{
		{"a long ordered result starts at its top", orderALongLiveResult},
		{"streamed rows are newest first within a batch", streamABatch},
		{"a failing query keeps its rows and leaves no node", failAQuery},
		{"CSV has the rows on the screen", saveCSV},
		{"a double click writes once", clickTwice},
		{"a slow query clears the last result", runASlowQuery},
		{"typing is never lost", keepTyping},
		{"a draft is not put over another source", outliveADraft},
		{"a stale Replace asks first", replaceFromAStalePage},
		{"a fault is marked, and its automaton can be removed", removeAFaultedAutomaton},
		{"the graph shows stopped streams and whole names", drawStoppedAndLongNames},
		{"hidden tabs leave connections free", streamInManyTabs},
		{"completion", completeNames},
		{"a chart", chartAResult},
	})
}

func (v visit) stream(cql string) {
	v.t.Helper()
	v.revisit("console")
	v.run(cql)
	v.see("#output", "Streaming")
}

func (v visit) register(spec cache.AutomatonSpec) {
	v.t.Helper()
	_, err := v.cache.Register(v.t.Context(), spec)
	check(v.t, err)
}

func sender(text string) string { return "subscribe t to T;\nbehavior {\n    send(" + text + ");\n}" }

func orderALongLiveResult(v visit) {
	v.stream("select name, sum(n) as total from T [range 1 hour slide 1 second] group by name order by total desc")
	v.insertEach("T", "('group %03d', %[1]d)", 1, 800)
	v.see("#output h2", "the first 500 of the newest 800 shown")
	v.expect(firstColumn+".filter((_, i) => i % 499 === 0).join()", "group 800,group 301")
}

func streamABatch(v visit) {
	v.stream("select istream(n) from T -- in no order by anything")
	v.insertEach("T", "('', %d)", 1, 3)
	v.insertEach("T", "('', %d)", 4, 5)
	v.see("#output h2", "5 rows")
	v.expect(firstColumn+".join()", "5,4,3,2,1")
}

func failAQuery(v visit) {
	v.stream("select istream(name, n + 9223372036854775806) from T")
	v.exec("insert into T values ('fits', 1)")
	v.see("#output td", "fits")
	v.exec("insert into T values ('overflows', 2)")
	v.see("#output .badge", "Failed")
	v.see(".editor-error", "overflow")
	v.see("#output td", "fits")
	v.revisit("graph")
	v.see("main", "Nothing flows yet")
}

func saveCSV(v visit) {
	v.exec(`insert into T values ('=1+1', -1), ('say "a,b"', 9223372036854775807), ('', 0), ('plain text', 2)`)
	const query = "select name, nullif(n, 0) as n from T"
	v.revisit("console")
	v.run(query)
	v.see("#output h2", "4 rows")
	want := evaluate[string](v, "fetch('api/query?format=csv', {method: 'POST', body: "+quote(query)+"}).then(answer => answer.text())")
	v.exec("insert into T values ('later', 5)")
	v.script("URL.createObjectURL = file => (window.saved = file, 'javascript:'); HTMLAnchorElement.prototype.click = () => {}")
	v.click("button", "CSV")
	v.expect("saved.text()", want)

	v.stream("select istream(name) from T")
	v.exec("insert into T values ('live', 6)")
	v.see("#output td", "live")
	v.click("button", "CSV")
	v.expect("saved.text()", "name\nlive\n")
}

func clickTwice(v visit) {
	v.revisit("console")
	v.fill("textarea", "insert into T values ('once', 1)")
	v.click("button", "Run")
	v.see("#output", "Changed 1 row")
	v.click("button", "Run", chromedp.ClickCount(2))
	v.run("select count(*) from T")
	v.see("#output td", "1")

	v.exec("create table Starts (n integer)")
	v.revisit("automata/edit")
	v.fill("[name=name]", "starter")
	v.fill("textarea", "subscribe t to T; initialization { publish('Starts', 1); } behavior { send(1); }")
	release := v.hold("automata/")
	v.click("button", "Register")
	v.click("button[aria-busy=true]", "Register")
	release()
	v.see(".facts", "Running")
	v.expectRows("select count(*) from Starts", "1")
}

func runASlowQuery(v visit) {
	v.revisit("console")
	v.run("select 'earlier'")
	v.see("#output td", "earlier")
	release := v.hold("query")
	v.run("insert into T values ('once', 1)")
	v.see("#output", "Running…")
	v.seeNo("#output", "earlier")
	v.press(kb.Enter, kb.ModifierCtrl)
	release()
	v.see("#output", "Changed 1 row")
	v.expectRows("select count(*) from T", "1")
}

func keepTyping(v visit) {
	v.revisit("console", "cql=select+1")
	v.see(".code", "select 1")
	v.fill("textarea", "select 'half typed")
	v.click(".table-list button", "name varchar\nn integer")
	v.see("#output", "select * from T")
	v.expect(editorText, "select 'half typed")
	v.reload()
	v.see(".code", "half typed")
	v.click("button", "Top receivers")
	v.script("document.execCommand('undo')")
	v.expect(editorText, "select 'half typed")

	v.revisit("automata/edit")
	v.fill("[name=name]", "unfinished")
	v.reload()
	v.see("textarea", "")
	v.expect("document.querySelector('[name=name]').value", "unfinished")
}

func outliveADraft(v visit) {
	v.register(cache.AutomatonSpec{Name: "a", Source: sender("1"), Save: true})
	v.revisit("automata/edit", "name=a")
	v.fill("textarea", sender("'draft'"))
	check(v.t, v.cache.Unregister(v.t.Context(), "a"))
	v.register(cache.AutomatonSpec{Name: "a", Source: sender("2"), Save: true})
	v.revisit("automata/edit", "name=a")
	v.see(".code", "send(2)")
	v.click("button", "Bring them back")
	v.expect(editorText, sender("'draft'"))
}

func replaceFromAStalePage(v visit) {
	const source = "select source = ? from hwcache.automata"
	v.register(cache.AutomatonSpec{Name: "a", Source: sender("1"), Save: true})
	v.revisit("automata/edit", "name=a")
	v.fill("textarea", sender("'mine'"))
	v.register(cache.AutomatonSpec{Name: "a", Source: sender("'theirs'"), Save: true})
	v.click("button", "Replace")
	v.see("dialog", "a has been changed since you opened it")
	v.expectRows(source, "true", sender("'theirs'"))
	v.submit()
	v.expectRows(source, "true", sender("'mine'"))
}

func removeAFaultedAutomaton(v visit) {
	v.register(cache.AutomatonSpec{Name: "unsaved", Source: sender("'" + strings.Repeat("long ", 20) + "', 1 / t.n")})
	v.exec("insert into T values ('', 0)")
	check(v.t, v.cache.Drain(v.t.Context()))
	v.revisit("automata/edit", "name=unsaved")
	v.see(".faulty", "1 / t.n")
	v.see(".editor-error", "Line 3")
	v.expect("(box => String(box.scrollWidth <= box.clientWidth))(document.querySelector('.fault'))", "true")
	v.click("button", "Remove")
	v.submit()
	v.see("main", "No automata yet")
}

func drawStoppedAndLongNames(v visit) {
	const long = "temperatures_of_the_upper_floor_"
	v.exec("create stream " + long + "east as select istream(distinct name) from T [range 1 hour]")
	v.exec("create stream " + long + "west as select istream(n + 9223372036854775807 as n) from T")
	for _, letter := range "abcde" {
		v.exec("insert into T values (?, 0)", strings.Repeat(string(letter), queryBytes/4))
	}
	v.exec("insert into T values ('overflows', 1)")
	check(v.t, v.cache.Drain(v.t.Context()))
	v.revisit("graph")
	v.see(".node.stopped text", long+"east")
	v.see(".node:not(.stopped)", long+"west")
	v.see(".node:not(.stopped) .detail", "1 fault")
	v.expect(`String([...document.querySelectorAll('.node')].every(node =>
		node.querySelector('text').getBBox().width < node.querySelector('rect').getBBox().width))`, "true")
}

// Further streams in this page stand for other tabs: the locks are the whole origin's, and a tab takes seconds to open.
func streamInManyTabs(v visit) {
	v.stream("select istream(name) from T")
	v.setHidden(true)
	v.exec("insert into T values ('while hidden', 1)")
	v.see("#output td", "while hidden")
	v.setHidden(false)

	v.expect(`import('/lib/events.js').then(m => Promise.all([1, 2, 3].map(() => new Promise(start =>
		m.followSparingly([['query', 'select istream(n) from T']], new AbortController().signal, {start}))))).then(() => 'started')`, "started")
	const streams = `fetch('api/status').then(answer => answer.json()).then(({queries}) => queries.length === %d)`
	v.until(fmt.Sprintf(streams, 4))
	v.setHidden(true)
	v.until(fmt.Sprintf(streams, 2))
	v.setHidden(false)
	v.until(fmt.Sprintf(streams, 4))
}

func completeNames(v visit) {
	v.exec("create table Readings (room varchar, `order` integer, celsius real, centre real)")
	v.revisit("console")
	v.see(".table-list", "Readings")
	v.fill("textarea", "select * from readi")
	v.press(kb.Tab + " where ce")
	v.expect("[...document.querySelectorAll('[role=option]')].map(option => option.textContent).join()", "celsiusreal,centrereal")
	v.press(kb.ArrowDown + kb.Tab + " < ord")
	v.click("[role=option]", "order")
	v.press(" and room = 'ro")
	v.seeNo("[role=option]", "")
	v.expect(editorText, "select * from Readings where centre < `order` and room = 'ro")
}

func chartAResult(v visit) {
	v.exec("create table Readings (at tstamp, room varchar, celsius real)")
	for i, celsius := range []float64{-4.5, 2, 8} {
		v.exec(fmt.Sprintf("insert into Readings values ('2026-01-0%dT12:00:00Z', 'shed', %v), ('2026-01-0%[1]dT13:00:00Z', 'hall', 20)", i+1, celsius))
	}
	v.revisit("console")
	v.run("select at, room, celsius from Readings")
	v.click("label", "Chart")
	v.see(".legend", "shedhall")
	v.expect("[...document.querySelectorAll('.grid')].map(line => line.textContent).join()", "-10,0,10,20,30")
	v.click(".plot", "")
	v.press(kb.Home)
	v.see(".readout", "shed-4.5")
}
