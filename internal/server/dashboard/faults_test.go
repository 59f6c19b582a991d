package dashboard

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/hwcache/hwcache/internal/household/model"
)

func TestTheHouseholdsPagesDoNotMislead(t *testing.T) {
	visitHomes(t, []namedVisit{
		{"an export has the household's dates", exportEastOfUTC},
		{"times are the household's, and named", seeAResetTime},
		{"today is empty after midnight", passMidnight},
		{"a card does not say that it will last when that is moot", seeVerdictsOnCards},
		{"a dialog shows progress, and Cancel withdraws it", cancelASave},
		{"a top-up whose reply is lost is added once", retryATopUp},
		{"a stale dialog neither overwrites nor revives", saveStaleDialogs},
		{"alerts raised while hidden are unread", missAnAlert},
		{"Wi-Fi keeps the known devices", crowdTheAir},
		{"history keeps every device apart", useManyDevices},
		{"filters outlast a reload", reloadFilters},
		{"a phone shows use", seeUseOnAPhone},
		{"a long name pushes nothing off a phone", fitALongName},
		{"devices that are named alike differ", tellNamesakesApart},
	})
}

func exportEastOfUTC(v visit) {
	v.download(tablet, 70, "films.example")
	v.revisit("history")
	for _, span := range [][3]string{{"Month", "in March", "2026-03-14"}, {"Year", "12 months", "2026-03-01"}} {
		v.click("label", span[0])
		v.see(".history h2", span[1])
		rows, err := csv.NewReader(strings.NewReader(v.fetchExport("Export"))).ReadAll()
		check(v.t, err)
		if date := rows[1][slices.Index(rows[0], "date")]; date != span[2] || !slices.Contains(rows[1], "Asia/Tokyo") {
			v.t.Errorf("the export of a %s is %q, and should be of %s in Asia/Tokyo", span[0], rows, span[2])
		}
	}
}

func seeAResetTime(v visit) {
	v.allow("Ann", 100, "day")
	v.allow("household", 100, "month")
	v.revisit("allowances")
	v.see(".allowance", "Resets at 12:00 AM GMT+9, in 12 hours")
	v.see(".allowance", "Resets on Apr 1")
	v.see(".zone", "Asia/Tokyo")
}

func passMidnight(v visit) {
	v.download(tablet, 70, "films.example")
	v.seeOnly(".tile:is(.history, .calendar) p", "70 MB|70 MB")
	v.wait(12 * time.Hour)
	v.seeOnly(".tile:is(.history, .calendar) p", "0 B|70 MB")
}

func seeVerdictsOnCards(v visit) {
	v.meet(4, "Spare", "Bob")
	v.allow("Bob", 100, "day")
	v.change(4, model.DeviceChange{Person: new("")})
	v.allow("Tablet", 100_000, "day")
	v.allow("Ann", 1, "day")
	v.download(phone, 2, "films.example")
	v.revisit("allowances")
	v.see(".allowance[aria-label^=Bob]", "no device")
	v.see(".allowance[aria-label^=Tablet]", "Blocked")
	v.seeNo(".allowance", "Should last")
}

func cancelASave(v visit) {
	v.revisit("devices/" + macOf(tablet))
	v.click(".page-header button", "Edit")
	v.fill("[name=name]", "Renamed")
	release := v.hold("devices/")
	v.click("dialog [type=submit]", "")
	v.see("dialog [aria-busy=true]", "Save")
	v.click("button", "Cancel")
	v.see(".toast", "Cancelled")
	release()
	v.click("button", "Block Tablet") // A later change, which the first would have preceded.
	v.submit()
	v.expectRows("select name from Devices where macaddr = ?", "Tablet", macOf(tablet))
}

func retryATopUp(v visit) {
	v.allow("Ann", 100, "day")
	v.revisit("allowances")
	v.click("button", "Top up Ann")
	v.script(`const real = fetch;
		window.fetch = async (address, options) => {
			const answer = await real(address, options);
			if (options.method !== 'PATCH') return answer;
			window.fetch = real;
			throw new TypeError('the reply was lost');
		}`)
	v.click("dialog [type=submit]", "")
	v.see("dialog [role=alert]", "safe to try again")
	v.expectRows("select extra from Allowances", "500000000")
	v.submit()
	v.see(".toast", "Ann has 500 MB extra")
	v.expectRows("select extra from Allowances", "500000000")
}

func saveStaleDialogs(v visit) {
	refused := func() {
		v.click("dialog [type=submit]", "")
		v.seeNo("dialog [type=submit]", "")
		v.see("dialog [role=alert]", " ")
		v.click("button", "Cancel")
	}
	v.allow("Ann", 100, "day")
	v.revisit("allowances")
	v.click("button", "Edit Ann")
	v.allow("Ann", 300, "day")
	refused()
	v.expectRows("select bytes from Allowances", "300000000")

	v.see(".allowance", "300 MB a day")
	v.click("button", "Edit Ann")
	v.exec("delete from Allowances")
	refused()
	v.expectRows("select bytes from Allowances", "")

	v.revisit("devices/" + macOf(tablet))
	v.click(".page-header button", "Edit")
	v.fill("[name=name]", "Revived")
	_, err := v.model().ForgetDevices(v.t.Context(), []string{macOf(tablet)}, model.Guard{})
	check(v.t, err)
	refused()
	v.expectRows("select name from Devices order by name", "Phone\nTelevision")
}

func missAnAlert(v visit) {
	v.revisit("alerts")
	v.see(".alerts", "Television")
	v.seeNo(".unread", "")
	v.setHidden(true)
	v.meet(4, "Doorbell", "")
	v.wait(10 * time.Second)
	v.revisit("console")
	v.setHidden(false)
	v.see(".menu .unread", "1")
	v.expect("document.title", "(1) Console · hwcache")
	v.reload()
	v.see(".menu .unread", "1")
	v.open("Alerts")
	v.expectCount(".alerts .fresh", "Doorbell", 1)
	v.seeNo(".unread", "")
}

func crowdTheAir(v visit) {
	v.insertEach("Links", "('02:00:00:00:0%03[1]d', -50, 0, %[1]d, 1)", 2, 102) // The higher the number, the busier.
	v.exec("insert into Links values (?, -60, 0, 1, 1)", macOf(tablet))
	v.revisit("wifi")
	v.expectCount("main tbody tr", "Tablet", 101)
	v.seeNo("td", ":0002")
	v.see(".footnote", "Left out 1 quieter transmitter,")
}

func useManyDevices(v visit) {
	const devices = 9
	for device := 1; device <= devices; device++ {
		if device > television {
			v.meet(device, fmt.Sprint("Device ", device), "")
		}
		v.download(device, 100-device, "films.example")
	}
	v.revisit("history", "span=day")
	v.expectCount("path.bars", "", devices)
	v.expect("String(new Set([...document.querySelectorAll('path.bars')].map(bars => getComputedStyle(bars).color)).size)", fmt.Sprint(devices))
	v.see("tr", "Device 9")
}

func reloadFilters(v visit) {
	v.download(tablet, 70, "films.example")
	v.download(television, 500, "other.example")
	v.wait(24 * time.Hour)
	v.revisit("history")
	v.choose("select", "Tablet")
	v.click("label", "Day")
	v.click("button", "Previous day")
	v.see(".history h2", "70 MB on Sat")
	v.reload()
	v.see(".history h2", "70 MB on Sat")
	v.see("select", "Tablet")
	v.expect("document.querySelector('select').value", macOf(tablet))

	v.revisit("sites")
	v.choose("select", "Ann")
	v.click("label", "Yesterday")
	v.reload()
	v.seeOnly(".ranking .title", "films.example")
	v.expect("document.querySelector('input:checked').value", "yesterday")
}

func (v visit) usePhone() {
	v.do("shrink", chromedp.EmulateViewport(320, 640))
	v.t.Cleanup(func() { v.do("grow", chromedp.EmulateViewport(1280, 800)) })
}

func seeUseOnAPhone(v visit) {
	v.download(tablet, 70, "films.example")
	v.usePhone()
	v.revisit("devices")
	v.seeOnly("tr[data-key='"+macOf(tablet)+"'] .number", "70 MB today 70 MB month")
}

// offScreen is a JavaScript expression for the controls that reach past the side of the screen, and whether the page does.
const offScreen = `[...document.querySelectorAll('main :is(button, select, input, .button, .badge), dialog, dialog *')]
	.filter(e => e.checkVisibility() && e.getBoundingClientRect().right > 320).map(e => e.cloneNode().outerHTML).join() +
	(document.documentElement.scrollWidth > 320 ? ' and the page' : '')`

func fitALongName(v visit) {
	name, person := strings.Repeat("W", 40), strings.Repeat("M", 40)
	v.change(tablet, model.DeviceChange{Name: &name, Person: &person, NewPerson: true})
	v.allow(name, 1, "day")
	v.allow(person, 1, "month")
	_, err := v.model().ChangeSchedule(v.t.Context(), name, model.ScheduleChange{Who: &person, From: new("09:00"), To: new("17:00")})
	check(v.t, err)
	v.download(tablet, 2, strings.Repeat("w", 60)+".example")
	v.exec("insert into Links values (?, -60, 0, 1, 1)", macOf(tablet))
	v.usePhone()
	for _, path := range []string{"overview", "devices", "allowances", "schedules", "history", "sites", "wifi", "alerts", "people/" + person, "devices/" + macOf(tablet)} {
		v.revisit(path)
		v.see("main :is(h2, .title, a.name)", name)
		v.expect(quote(path)+"+"+offScreen, path)
	}
	for _, control := range []string{"Block W", "Set an allowance", "Set a schedule", "Top up W", "Merge into another", "Forget"} {
		v.click("button", control)
		v.see("dialog [type=submit]", "")
		v.expect(quote(control)+"+"+offScreen, control)
		v.click("button", "Cancel")
	}
}

func tellNamesakesApart(v visit) {
	for _, device := range []int{4, 5} {
		v.exec("insert into Leases values (?, ?, 'iPhone', 'add')", macOf(device), addressOf(device))
		v.download(device, device, "films.example")
	}
	v.revisit("devices", "find=iphone")
	v.seeOnly("td .name", "iPhone (53:04)|iPhone (53:05)")
	v.revisit("history")
	v.seeOnly("td .name", "iPhone (53:05)|iPhone (53:04)")
	v.see("select", "iPhone (53:04)iPhone (53:05)")
}
