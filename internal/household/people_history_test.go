package household

import (
	"testing"

	"github.com/hwcache/hwcache/internal/household/model"
)

func (h *home) give(mac, person string) {
	h.exec("update Devices set person = '%s' where macaddr = '%s'", person, mac)
	h.ticks(1)
}

func TestHistoryKeepsWhoseADeviceWas(t *testing.T) {
	h := newHome(t, noon)
	h.flow(site, tabletIP, 1) // while it is nobody's
	h.give(tablet, "Alice")
	h.flow(site, tabletIP, 20)
	h.give(tablet, "Bob")
	h.flow(site, tabletIP, 300)
	h.flow(site, phoneIP, 4000)
	for range 2 {
		h.expectHistory(model.HistoryQuery{By: model.ByPerson}, "2026-03-10 Nobody's devices 4000", "2026-03-10 Bob Bob 300", "2026-03-10 Alice Alice 21")
		h.expectHistory(model.HistoryQuery{Who: []string{"alice"}, Per: "month"}, "2026-03-01 2026-03-31 "+tablet+" Alice 21")
		h.expectHistory(model.HistoryQuery{Who: []string{tablet}, By: model.ByTotal}, "2026-03-10 Total 321")
		if people := h.usage().People; people["Alice"].Today.Down != 21 || people["Bob"].Month.Down != 300 {
			t.Errorf("the people have used %v", people)
		}
		_, err := model.Local(h.Cache).ForgetDevices(h.Context(), []string{tablet}, model.Guard{})
		if err != nil && h.usage().People["Bob"].Month.Down != 300 {
			t.Fatal(err)
		}
		h.restart("2026-03-10T13:00:00Z")
	}
}

func TestErasingAPersonErasesWhatTheyUsedOnADeviceThatTheyGaveAway(t *testing.T) {
	h := newHome(t, noon)
	h.set("keep_sites = true")
	h.give(tablet, "Alice")
	h.flow(site, tabletIP, 20)
	h.save()
	h.give(tablet, "Bob")
	h.flow(site, tabletIP, 300)
	_, err := model.Local(h.Cache).Erase(h.Context(), []string{"person:Alice"})
	h.must(err)
	h.expect("select distinct person, down from History", "Bob 300")
	h.expect("select distinct person, down from SiteHistory", "Bob 300")
}

func TestAMergedMACsPastGoesToItsDevice(t *testing.T) {
	h := newHome(t, noon)
	h.set("keep_sites = true")
	h.give(tablet, "Alice")
	h.flow(site, tabletIP, 1)
	h.flow(site, phoneIP, 20)
	h.save()
	h.flow(site, phoneIP, 300)
	_, err := model.Local(h.Cache).MergeDevice(h.Context(), phone, model.Merge{Into: tablet})
	h.must(err)
	h.expect("select distinct macaddr, person, down from History", tablet+" Alice 321")
	h.expect("select macaddr, sum(down) from SiteHistory group by 1", tablet+" 321")
}
