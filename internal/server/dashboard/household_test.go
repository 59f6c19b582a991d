package dashboard

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/household/notify"
)

func TestTheHouseholdsPages(t *testing.T) {
	visitHomes(t, []namedVisit{
		{"a device's page has any day's use and sites", lookBackAtADevice},
		{"lists, alerts and history link to the pages", followLinks},
		{"a person is blocked for a time, and the page says why", blockAPerson},
		{"several allowances, of data and of time", setSeveralAllowances},
		{"a schedule", setABedtime},
		{"a speed limit and an exemption", limitSpeed},
		{"a request for more is granted, and another declined", answerRequests},
		{"a test alert", sendATestAlert},
		{"a new MAC is merged", mergeAPhone},
		{"a forgotten device keeps its past, and an erased one does not", forgetAndErase},
		{"the line has a row for the router", seeTheLine},
		{"the switch for sites", keepSites},
		{"an export is imported once", importAnExport},
	})
}

func lookBackAtADevice(v visit) {
	check(v.t, v.model().ChangeSettings(v.t.Context(), model.SettingsChange{KeepSites: new(true)}))
	v.download(tablet, 70, "www.films.example")
	v.download(television, 500, "other.example")
	v.wait(24 * time.Hour)
	v.download(tablet, 5, "a.games.example")
	v.download(tablet, 3, "cdn.games.example")

	v.revisit("devices/" + macOf(tablet))
	v.see("h1", "Tablet")
	v.seeOnly(".tile:is(.history, .calendar) p", "8 MB|78 MB")
	v.see(".history h2", "78 MB in March 2026")
	v.click("label", "Day")
	v.see(".history h2", "8 MB today")
	v.click("summary", "games.example")
	v.seeOnly(".ranking details > .spread", "a.games.example 5 MB|cdn.games.example 3 MB")
	v.click("button", "Previous day")
	v.see(".history h2", "70 MB on Sat, Mar 14, 2026")
	v.seeOnly(".ranking .title", "films.example")
	v.click("label", "Month")
	v.click("button", "Previous month")
	v.see(".history h2", "0 B in February 2026")

	v.click("label", "Year")
	v.see(".history h2", "78 MB in 12 months")
	v.script("document.querySelector('.history .plot').focus()")
	v.press(kb.End + kb.Enter)
	v.see(".history h2", "78 MB in March 2026")
	v.press(kb.Home + strings.Repeat(kb.ArrowRight, 13) + kb.Enter)
	v.see(".history h2", "70 MB on Sat, Mar 14, 2026")
}

func followLinks(v visit) {
	v.allow("Ann", 10, "day")
	v.download(tablet, 20, "films.example")
	for _, link := range [][4]string{
		{"devices", "td a", "Phone", "Phone"}, {"devices", "h2 a", "Ann", "Ann"}, {"allowances", "h2 a", "Ann", "Ann"},
		{"alerts", ".alerts a", "Ann", "Ann"}, {"alerts", ".alerts a", "Television", "Television"},
		{"history", "td a", "Tablet", "Tablet"}, {"sites", "#requests a", "Tablet", "Tablet"},
	} {
		v.revisit(link[0])
		v.click(link[1], link[2])
		v.seeOnly("h1", link[3])
	}
	v.revisit("people/%E0")
	v.see("main", "No such person")
}

func blockAPerson(v visit) {
	v.revisit("people/ann")
	v.click("button", "Block Ann")
	v.click("label", "Other")
	v.fill("[name=length]", "2.5")
	v.submit()
	v.see(".verdict", "Lifts at 2:30 PM GMT+9")

	v.change(television, model.DeviceChange{Person: new("Ann")})
	v.revisit("devices/" + macOf(television))
	v.see(".verdict", "Ann")
	v.click(".verdict button", "Unblock all")
	v.seeNo(".verdict", "")
	v.expectRows("select who from Restrictions", "")
}

func setSeveralAllowances(v visit) {
	v.download(phone, 542, "films.example")
	v.revisit("people/Ann")
	for _, choice := range []string{"Month", "Day", "Time online"} {
		v.click("button", "Set an allowance")
		v.click("dialog label", choice)
		v.submit()
	}
	v.see(".allowance", "542 MB of 2 GB this month")
	v.see(".allowance", "542 MB of 2 GB today")
	v.see(".allowance", "2 h online a day")
	v.click("button", "Top up Ann (time online)")
	v.submit()
	v.see(".allowance", "of 2 h 30 min today")

	v.click("button", "Set an allowance")
	v.click("dialog [type=submit]", "")
	v.see("dialog [role=alert]", "Ann")
	v.expectRows("select count(*) from Allowances", "3")
}

func setABedtime(v visit) {
	v.revisit("schedules")
	v.click("button", "Set a schedule")
	v.choose("[name=who]", "Ann")
	v.click("[type=checkbox]", "Fri")
	v.submit()
	v.expectRows("select name, from_time, to_time, days from Schedules", `Bedtime,21:00,07:00,"mon,tue,wed,thu,sat,sun"`)
	v.see(".schedule", "Sat to Thu")
	v.see(".schedule", "Starts at 9:00 PM GMT+9")

	v.wait(10 * time.Hour)
	v.revisit("devices/" + macOf(phone))
	v.see(".verdict", "Lifts at 7:00 AM GMT+9")
	v.click(".verdict button", "Pause")
	v.submit()
	v.seeNo(".verdict", "")
	v.click("button", "Resume Bedtime")
	v.see(".schedule", "On now")
	v.click("button", "Edit Bedtime")
	v.click("label", "Slow down")
	v.submit()
	v.see(".verdict h2", "slowed to 1 Mbit/s")
	v.click("button", "Remove Bedtime")
	v.submit()
	v.see("main", "No allowance or schedule covers Phone")
}

func limitSpeed(v visit) {
	v.allow("household", 1, "month")
	v.download(phone, 2, "films.example")
	v.revisit("devices/" + macOf(television))
	v.see(".verdict h2", "blocked")
	v.click(".page-header button", "Edit")
	v.click("label", "Exempt")
	v.submit()
	v.seeNo(".verdict", "")
	v.click("button", "Speed limit")
	v.fill("[name=megabits]", "4")
	v.submit()
	v.see(".verdict h2", "slowed to 4 Mbit/s")
	v.click(".verdict button", "Lift")
	v.seeNo(".verdict", "")
}

func answerRequests(v visit) {
	v.allow("Tablet", 1, "day")
	v.allow("Phone", 1, "day")
	for _, device := range []int{tablet, phone} {
		v.download(device, 2, "films.example")
		check(v.t, v.model().AskForMore(v.t.Context(), macOf(device), markupName))
	}
	v.see(".attention q", markupName)
	v.click("button", "Decline Phone")
	v.click("button", "Grant Tablet")
	v.fill("[name=bytes]", "200")
	v.submit()
	v.seeNo(".attention", "")
	v.expectRows("select state from RequestsForMore order by macaddr", "granted\ndeclined")
	v.expectRows("select who from Restrictions", macOf(phone))
}

func sendATestAlert(v visit) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gone" {
			http.NotFound(w, r)
		}
	}))
	defer receiver.Close()
	var destinations notify.Destinations
	for service, path := range map[notify.Service]string{notify.Ntfy: "/home", notify.Slack: "/gone"} {
		to, err := notify.Webhook(notify.WebhookOptions{Service: service, URL: receiver.URL + path})
		check(v.t, err)
		_, err = notify.Open(v.t.Context(), v.cache, to, notify.Options{})
		check(v.t, err)
		destinations = append(destinations, to)
	}
	answer, err := model.ServeCalls(v.t.Context(), v.cache, destinations)
	check(v.t, err)
	var answering sync.WaitGroup
	answering.Go(func() { _ = answer(v.t.Context()) }) // a failure shows in the browser
	v.t.Cleanup(answering.Wait)

	v.revisit("settings")
	v.click("button", "Send a test")
	v.click("dialog [type=submit]", "")
	v.see("dialog .good", "ntfy took it")
	v.see("dialog .bad", "404")
}

func mergeAPhone(v visit) {
	const randomMAC = "6a:00:00:00:00:01"
	v.exec("update Devices set hostname = 'anns-phone' where macaddr = ?", macOf(phone))
	v.wait(time.Hour)
	v.exec("insert into Leases values (?, '192.168.1.99', 'anns-phone', 'add')", randomMAC)
	v.wait(10 * time.Second)
	v.revisit("devices")
	v.see("td", "Seen before?192.168.1.99 · random MAC")
	v.click("td a", "anns-phone")
	v.see(".attention", "This may be Phone with a new MAC")
	v.click(".attention button", "Merge")
	v.submit()
	v.seeOnly("h1", "Phone")
	v.click("button", "Separate "+randomMAC)
	v.submit()
	v.seeNo(".facts", randomMAC)
}

func forgetAndErase(v visit) {
	for _, device := range []int{tablet, phone} {
		v.download(device, 70, "films.example")
		v.revisit("devices/" + macOf(device))
		v.click("button", "Forget")
		if device == phone {
			v.click("label", "Also erase")
		}
		v.submit()
		v.seeOnly("h1", "Devices")
	}
	v.expectRows("select distinct macaddr from History", macOf(tablet))
	v.revisit("devices/" + macOf(tablet))
	v.see("main", "No such device")
	v.see(".history h2", "70 MB")
}

func seeTheLine(v visit) {
	v.exec("insert into LineTraffic (line, down, up) values ('wan0', 100000000, 0)")
	v.download(tablet, 90, "films.example")
	v.revisit("overview")
	v.see(".tile.history", "100 MB")
	v.see("tr", "Line wan0")
	v.revisit("history")
	v.seeOnly("td .title, td b", "Tablet|90 MB|Router and overhead|10 MB")
	v.click("label", "People")
	v.seeOnly("td .title, td b", "Ann|90 MB|Router and overhead|10 MB")
}

func keepSites(v visit) {
	v.revisit("settings")
	v.see(".badge", "Not kept")
	v.click("button", "Keep them")
	v.see("dialog", "kept for 30 days")
	v.submit()
	v.download(tablet, 1, "films.example")
	v.wait(time.Hour)
	v.expectRows("select site from SiteHistory", "films.example")
	v.click("button", "Stop keeping them")
	v.submit()
	v.see(".badge", "Not kept")
	v.expectRows("select site from SiteHistory", "")
}

func importAnExport(v visit) {
	v.download(tablet, 70, "films.example")
	v.revisit("settings")
	v.see("a", "Export days")
	file := v.fetchExport("Export days")
	v.exec("delete from History")
	for _, outcome := range []string{"Added 70 MB", "Nothing was new"} {
		v.click("button", "Import")
		v.script(`const chosen = new DataTransfer();
			chosen.items.add(new File([` + quote(file) + `], 'days.csv'));
			document.querySelector('[type=file]').files = chosen.files`)
		v.click("dialog [type=submit]", "")
		v.see("dialog", outcome)
		v.click("button", "Close")
	}
	v.expectRows("select down from History where period = 'day'", "70000000")
}
