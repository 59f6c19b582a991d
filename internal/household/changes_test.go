package household

import (
	"errors"
	"fmt"
	"testing"

	"github.com/hwcache/hwcache/internal/household/model"
)

func (h *home) expectStale(err error) {
	h.Helper()
	if !errors.Is(err, model.ErrStale) {
		h.Errorf("got %v, want it to be refused as stale", err)
	}
}

func TestARepeatedTopUpIsAddedOnce(t *testing.T) {
	h := newHome(t, noon)
	h.setAllowance(tablet, `{"bytes": 100}`)
	topUp := fmt.Sprintf(`{"top_up": 5, "request_id": "a", "version": %q}`, h.fullView().Allowances[0].Version)
	h.setAllowance(tablet, topUp)
	h.setAllowance(tablet, topUp)
	h.restart(noon)
	h.setAllowance(tablet, topUp)
	h.setAllowance(tablet, `{"top_up": 2, "request_id": "b"}`)
	h.expect("select extra from Allowances", "7")
}

func TestAStaleFormNeitherOverwritesNorRevives(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setAllowance("tablet", `{"bytes": 100, "version": "new"}`)
	h.setSchedule("bedtime", `{"who": "Alice", "from": "21:00", "to": "07:00", "version": "new"}`)
	h.expectStale(h.tryAllowance("tablet", `{"bytes": 7, "version": "new"}`))
	h.expectStale(h.trySchedule("bedtime", `{"who": "Alice", "from": "20:00", "to": "07:00", "version": "new"}`))

	v := h.fullView()
	saveForms := func() {
		t.Helper()
		h.expectStale(h.tryAllowance(tablet, fmt.Sprintf(`{"id": %q, "bytes": 7, "version": %q}`, v.Allowances[0].ID, v.Allowances[0].Version)))
		h.expectStale(h.trySchedule("bedtime", fmt.Sprintf(`{"who": "household", "id": %q, "from": "20:00", "to": "07:00", "version": %q}`, v.Schedules[0].ID, v.Schedules[0].Version)))
		h.expectStale(h.tryDevice(phone, fmt.Sprintf(`{"name": "old", "version": %q}`, v.Devices[0].Version)))
		h.expectStale(h.tryDevice("Alice", fmt.Sprintf(`{"denied": false, "version": %q}`, v.Group("person:Alice").Version)))
	}
	h.flow(site, tabletIP, 50) // Traffic and time make nothing stale.
	h.jump("2026-03-10T22:00:00Z")
	if now := h.fullView(); now.Allowances[0].Version != v.Allowances[0].Version || now.Schedules[0].Version != v.Schedules[0].Version || now.Devices[1].Version != v.Devices[1].Version {
		t.Error("a version changed by itself")
	}

	h.setAllowance("tablet", `{"bytes": 200}`)
	h.setSchedule("bedtime", `{"to": "08:00"}`)
	h.setDevice("phone", `{"speed_limit": 1000}`)
	h.setDevice("Alice", `{"deny_seconds": 600}`)
	saveForms()
	h.expect("select bytes, to_time from Allowances, Schedules", "200 08:00")

	for _, table := range []string{"Allowances", "Schedules", "HouseholdRules", "Devices"} {
		h.exec("delete from %s", table)
	}
	saveForms()
	h.expect("select ipaddr from Allowances union all select id from Schedules union all select macaddr from Devices")
}

func TestARefusedChangeWritesNoneOfItsParts(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setAllowance("Alice", `{"bytes": 100}`)
	_, err := model.Local(h.Cache).ChangeDevices(t.Context(), []string{"phone", "tablet"}, decode[model.DeviceChange](h, `{"person": "Bob", "denied": true}`))
	h.refuses(err, "nobody is called")
	h.expect("select person, status from Devices order by macaddr", "Alice permit", " permit")
}

func TestAMistypedPersonTakesNoDeviceOutOfItsLimits(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setAllowance("Alice", `{"bytes": 100}`)
	h.refuses(h.tryDevice("tablet", `{"person": "Alcie"}`), "tablet would leave Alice's allowance for the month; did you mean Alice?")
	h.setDevice("phone", `{"person": "Bob"}`)
	h.setDevice("tablet", `{"person": "Alicia", "new_person": true}`)
	h.expect("select person from Devices order by macaddr", "Alicia", "Bob")
}
