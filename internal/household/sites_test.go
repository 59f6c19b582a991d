package household

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/household/model"
)

func (h *home) askFor(from, to, host string) {
	h.exec("insert into Urls values (6, '%s', 50000, '%s', 443, '%s', '', 1)", from, to, host)
}

// visit has the tablet download from a host.
func (h *home) visit(host string, bytes int) {
	h.askFor(tabletIP, site, host)
	h.flow(site, tabletIP, bytes)
}

// expectSites compares a ranking, whose lines are each a label, its bytes and its hosts.
func (h *home) expectSites(q model.SitesQuery, want ...string) {
	h.Helper()
	sites, err := model.Local(h.Cache).Sites(h.Context(), q)
	h.must(err)
	var got []string
	for _, s := range sites.Sites {
		line := fmt.Sprint(s.Label, " ", s.Total())
		for _, host := range s.Hosts {
			line += " " + host.Host
		}
		got = append(got, line)
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		h.Errorf("%+v\n got %q\nwant %q", q, got, want)
	}
}

func of(who string) model.SitesQuery { return model.SitesQuery{Who: []string{who}} }

func TestAFlowIsNamedByItsOwnDevicesRequestAtTheTime(t *testing.T) {
	h := newHome(t, noon)
	h.visit("games.example", 80)
	h.askFor(phoneIP, site, "news.example")
	h.flow(site, phoneIP, 3)
	h.flow(site, tabletIP, 5)
	h.visit("school.example", 2)
	h.flow(site6, phoneIP, 1)
	h.askFor(tabletIP, site6, "private.example") // which must not name the phone's flow
	h.ticks(5)
	h.expectSites(of(tablet), "games.example 85 games.example", "school.example 2 school.example")
	h.expectSites(of(phone), "news.example 3 news.example", site6+" 1 "+site6)
}

func TestARequestStaysWithItsDeviceWhenTheAddressMovesOn(t *testing.T) {
	h := newHome(t, noon)
	h.visit("games.example", 80)
	h.meet(phone, tabletIP)
	h.flow(site, tabletIP, 3)
	h.ticks(5)
	h.expectSites(of(phone), site+" 3 "+site)
	for who, want := range map[string]int{tablet: 1, phone: 0, "household": 1} {
		requests, err := model.Local(h.Cache).SiteRequests(h.Context(), []string{who}, 0)
		if err != nil || len(requests) != want || want == 1 && requests[0].MAC != tablet {
			t.Errorf("the requests of %s: %v, %v", who, requests, err)
		}
	}
}

func TestNamesComeFromDNSOverAnyAddressOrAMomentLate(t *testing.T) {
	const tablet6 = "2001:db8:1::10"
	h := newHome(t, noon)
	h.meet(tablet, tablet6)
	h.exec("insert into Dns values ('%s', 'Video.Example', '%s', 60)", tabletIP, site6)
	h.flow(site6, tablet6, 9)
	h.flow(site, tabletIP, 4)
	h.askFor(tabletIP, site, "late.example:8080")
	h.ticks(5)
	h.expectSites(of(tablet), "video.example 9 video.example", "late.example 4 late.example")
}

func TestHostsAreGroupedIntoSitesAndServices(t *testing.T) {
	h := newHome(t, noon)
	h.give(tablet, "Alice")
	for host, bytes := range map[string]int{
		"rr1.googlevideo.com": 500, "i.ytimg.com": 40, "youtubei.googleapis.com": 1, "fonts.googleapis.com": 3,
		"www.shop.co.uk": 70, "img.shop.co.uk": 30, "www.other.co.uk": 2,
	} {
		h.visit(host, bytes)
	}
	h.ticks(5)
	h.expectSites(model.SitesQuery{Who: []string{"Alice"}, Limit: 2},
		"YouTube 541 rr1.googlevideo.com i.ytimg.com youtubei.googleapis.com", "shop.co.uk 100 www.shop.co.uk img.shop.co.uk", "Other sites 5")
}

func TestDailyTotalsBySite(t *testing.T) {
	yesterday := model.SitesQuery{Range: model.Range{Since: "yesterday", Until: "yesterday"}}
	h := newHome(t, "2026-03-09T12:00:00Z")
	h.visit("before.example", mb)
	h.restart("2026-03-09T13:00:00Z")
	h.expect("select count(*) from SiteHistory", "0")

	h.set("keep_sites = true")
	h.visit("a.films.example", 3*mb)
	h.visit("b.films.example", mb)
	h.visit("small.example", 10)
	h.flow(site6, tabletIP, mb) // An address is never written.
	h.restart(noon)
	h.expectSites(yesterday, "films.example 4000000", "Other sites 1000010")

	h.visit("a.films.example", mb)
	h.restart("2026-03-10T13:00:00Z")
	h.visit("c.films.example", 7)
	for range 2 { // before it is saved, and after
		h.ticks(5)
		h.expectSites(model.SitesQuery{}, "films.example 1000007 c.films.example")
		h.expectSites(model.SitesQuery{Range: model.Range{Since: "10m"}}, "films.example 7 c.films.example")
		h.save()
	}

	h.jump("2026-04-07T12:00:00Z")
	h.expect("select count(distinct start) from SiteHistory", "2")
	h.jump("2026-04-08T12:00:00Z")
	h.expect("select count(distinct start) from SiteHistory", "1")
}

func TestDailyTotalsBySiteLeaveNoTrace(t *testing.T) {
	off := false
	for name, remove := range map[string]func(h *home) error{
		"switched off": func(h *home) error {
			return model.Local(h.Cache).ChangeSettings(h.Context(), model.SettingsChange{KeepSites: &off})
		},
		"no browsing": func(h *home) error { return RecordServer(h.Context(), h.Cache, true) },
		"erased": func(h *home) error {
			_, err := model.Local(h.Cache).Erase(h.Context(), []string{tablet})
			return err
		},
	} {
		h := newHome(t, noon)
		onDisk := func() (found bool) {
			files, _ := filepath.Glob(filepath.Join(h.dir, "*.db*"))
			return slices.ContainsFunc(files, func(file string) bool { return strings.Contains(h.read(file), "secret.example") })
		}
		h.set("keep_sites = true")
		h.visit("secret.example", mb)
		h.restart(noon)
		h.visit("secret.example", mb)
		before := onDisk()
		h.must(remove(h))
		h.restart(noon)
		if !before || onDisk() {
			t.Errorf("%s: the site was on disk before: %v, and after: %v", name, before, onDisk())
		}
	}
}

func TestDailyTotalsBySiteAreBounded(t *testing.T) {
	h := startHome(t, "", noon)
	h.set("keep_sites = true")
	var requests, flows []string
	for n := range 400 {
		remote := fmt.Sprintf("203.0.%d.%d", 113+n/256, n%256)
		requests = append(requests, fmt.Sprintf("(6, '%s', 1, '%s', 443, 'site%d.example', '', 1)", tabletIP, remote, n))
		flows = append(flows, fmt.Sprintf("(6, '%s', 443, '%s', 1, 1, NBYTES)", remote, tabletIP))
	}
	h.exec("insert into Urls values %s", strings.Join(requests, ","))
	day := func(bytes string) {
		h.exec("insert into Flows values %s", strings.ReplaceAll(strings.Join(flows, ","), "NBYTES", bytes))
		h.clock.Add(24 * time.Hour)
		h.save()
	}
	day("1000000")
	h.expect("select count(*), sum(down) from SiteHistory", "301 400000000")
	for range 28 {
		day("20000000")
	}
	h.expect("select count(*) from SiteHistory", "10000")
}
