package dashboard

import (
	"fmt"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/internal/household/model"
)

// The devices of a home, by number. Ann has the first two.
const (
	tablet = iota + 1
	phone
	television
)

const mb = 1_000_000

func macOf(device int) string { return fmt.Sprintf("00:00:5e:00:53:%02x", device) }

func addressOf(device int) string { return fmt.Sprint("192.168.1.", 10+device) }

// visitHomes is visitEach for a household in Tokyo, where it is noon on Saturday 14 March 2026 until a test moves the clock.
// For the browser it is still Friday.
func visitHomes(t *testing.T, visits []namedVisit) {
	t.Helper()
	visitEach(t, func(t *testing.T) *site {
		t.Helper()
		clock := cache.NewManualClock(time.Date(2026, 3, 14, 3, 0, 0, 0, time.UTC))
		v := visit{site: openSite(t, cache.Options{Clock: clock}), t: t}
		v.clock = clock
		check(t, household.Install(t.Context(), v.cache))
		check(t, v.model().ChangeSettings(t.Context(), model.SettingsChange{Zone: new("Asia/Tokyo")}))
		v.meet(tablet, "Tablet", "Ann")
		v.meet(phone, "Phone", "Ann")
		v.meet(television, "Television", "")
		v.wait(10 * time.Second) // for the devices to be announced
		return v.site
	}, visits)
}

func (v visit) model() *model.Model { return model.Local(v.cache) }

func (v visit) settle() {
	v.t.Helper()
	check(v.t, v.cache.Drain(v.t.Context()))
	check(v.t, household.Save(v.t.Context(), v.cache))
}

// wait moves the clock on, and lets its last seconds tick.
func (v visit) wait(length time.Duration) {
	v.t.Helper()
	const ticks = 2
	v.settle()
	v.clock.Add(length - ticks*time.Second)
	for range ticks {
		check(v.t, v.cache.Drain(v.t.Context()))
		v.clock.Add(time.Second)
	}
	v.settle()
}

func (v visit) meet(device int, name, person string) {
	v.t.Helper()
	v.exec("insert into Leases values (?, ?, '', 'add')", macOf(device), addressOf(device))
	v.settle()
	v.change(device, model.DeviceChange{Name: &name, Person: &person, NewPerson: true})
}

func (v visit) change(device int, c model.DeviceChange) {
	v.t.Helper()
	_, err := v.model().ChangeDevices(v.t.Context(), []string{macOf(device)}, c)
	check(v.t, err)
}

// download has a device fetch so many megabytes from a host.
func (v visit) download(device, megabytes int, host string) {
	v.t.Helper()
	remote := fmt.Sprint("203.0.113.", len(host))
	v.exec("insert into Urls values (6, ?, 50000, ?, 443, ?, '', 1)", addressOf(device), remote, host)
	v.exec(fmt.Sprintf("insert into Flows values (6, ?, 443, ?, 50000, 1, %d)", megabytes*mb), remote, addressOf(device))
	v.wait(2 * time.Second)
}

func (v visit) allow(who string, megabytes int64, period string) {
	v.t.Helper()
	_, err := v.model().ChangeAllowance(v.t.Context(), who, model.AllowanceChange{Bytes: new(megabytes * mb), Period: &period})
	check(v.t, err)
	v.wait(2 * time.Second)
}

// texts returns a JavaScript expression for the text of each visible element that matches, joined by bars.
func texts(selector string) string {
	return `[...document.querySelectorAll(` + quote(selector) + `)].filter(e => e.checkVisibility()).map(e => e.innerText.replace(/\s+/g, ' ').trim()).join('|')`
}

// seeOnly waits until these are the texts of the elements that match.
func (v visit) seeOnly(selector, want string) {
	v.t.Helper()
	await[bool](v, texts(selector)+" === "+quote(want))
}

// fetchExport returns the file behind a link.
func (v visit) fetchExport(link string) string {
	v.t.Helper()
	return evaluate[string](v, "fetch("+find("a[download]", link)+".href).then(response => response.text())")
}
