package household

import (
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/household/model"
)

// tablesWith returns the tables and streams in which a cell holds a text, in any case.
func (h *home) tablesWith(text string) (names []string) {
	for _, table := range h.Status().Tables {
		rows := h.exec("select * from %s", table.Name)
		var cells strings.Builder
		for row := range rows.Len() {
			for _, value := range rows.Values(row, nil) {
				cells.WriteString(value.String() + "\n")
			}
		}
		if strings.Contains(strings.ToLower(cells.String()), strings.ToLower(text)) {
			names = append(names, table.Name)
		}
	}
	return names
}

func TestErasingAPersonLeavesNothingOfWhatTheyDidOnAnyDevice(t *testing.T) {
	const newMAC, newIP = "06:00:00:00:00:0c", "192.168.1.12"
	h := newFamily(newHome(t, noon))
	m := model.Local(h.Cache)
	browse := func(address, host string) {
		h.exec("insert into Urls values (6, '%s', 5000, '%s', 443, '%s', '', 1)", address, site, host)
		h.flow(site, address, mb)
		h.ticks(5)
	}
	h.set("keep_sites = true")
	h.setDevice("phone", `{"person": "Alice"}`)
	h.meet(newMAC, newIP)
	browse(newIP, "secret-first.example")
	_, err := m.MergeDevice(t.Context(), newMAC, model.Merge{Into: "tablet"})
	h.must(err)
	browse(phoneIP, "secret-second.example")
	h.setSchedule("secret lessons", `{"who": "tablet", "from": "00:00", "to": "24:00"}`)
	h.setAllowance("Alice", `{"bytes": 1}`)
	h.must(m.AskForMore(t.Context(), tablet, "a secret wish"))
	h.must(m.AskForMore(t.Context(), phone, "another secret"))
	h.setDevice("phone", `{"person": "Bob", "new_person": true}`)
	h.ticks(1)
	browse(phoneIP, "kept.example")
	h.exec(`insert into HouseholdChanges values ('cut short', '[{"cql": "insert into HouseholdRules (who, speed_limit) values (?, 5)", "params": ["%s"]}]')`, tablet)

	_, err = m.Erase(t.Context(), []string{"Alice"})
	h.must(err)
	h.ticks(6)
	h.save()
	for _, text := range []string{"Alice", "secret", "tablet", tablet, tabletIP, newMAC, newIP} {
		if tables := h.tablesWith(text); len(tables) > 0 {
			t.Errorf("%s is still in %q", text, tables)
		}
	}
	sites, err := m.Sites(t.Context(), model.SitesQuery{})
	h.must(err)
	requests, err := m.SiteRequests(t.Context(), nil, 0)
	h.must(err)
	if sites.Total() != mb || len(requests) != 1 || requests[0].Host != "kept.example" {
		t.Errorf("what is left is %+v and %+v, and should be Bob's alone", sites, requests)
	}
}
