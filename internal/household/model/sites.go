package model

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/smallsort"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

const (
	siteDays = 30 // for which household_sites keeps the totals by site

	usualSites, maxSites       = 50, 1000
	usualRequests, maxRequests = 15, 1000
	hostsOfASite               = 10
)

// A SitesQuery chooses whose sites to rank, and over what time. With no time it is today.
type SitesQuery struct {
	Who []string // as a user types them; none is the household
	Range
	Limit int // how many sites to name; 0 is 50
}

// Check refuses a query that no household would take.
func (q SitesQuery) Check() error {
	if q.Limit < 0 || q.Limit > maxSites {
		return diag.Usagef("the limit is from 1 to %d, not %d", maxSites, q.Limit)
	}
	return q.Range.Check()
}

// Sites says where traffic went.
type Sites struct {
	Zone     string    `json:"zone"`
	From     time.Time `json:"from,omitzero"`      // when the records begin, if that is later than was asked
	FromDate string    `json:"from_date,omitzero"` // the same in the household's zone
	Kept     bool      `json:"kept"`               // whether daily totals are kept on disk
	Volume             // in all
	Sites    []Site    `json:"sites"` // the heaviest first, and then the rest as one
}

// A Site is a registered domain, or all those of a service, or an address that had no name.
type Site struct {
	Site  string `json:"site"` // "" is all the others
	Label string `json:"label"`
	Volume
	Hosts []Host `json:"hosts"` // the heaviest of those that are still in memory
}

// A Host is one of a site's names.
type Host struct {
	Host string `json:"host"`
	Volume
}

// A visit is a sum of SiteTraffic or SiteHistory.
type visit struct {
	mac, person, name string
	Volume
}

// Sites reads the seconds that are in memory or, where they hold more of the time asked for, the days that are on disk.
func (m *Model) Sites(ctx context.Context, q SitesQuery) (*Sites, error) {
	if err := q.Check(); err != nil {
		return nil, err
	}
	v, err := m.Read(ctx)
	if err != nil {
		return nil, err
	}
	wanted, whoErr := m.selectWhos(ctx, v, q.Who)
	calendar, monthsErr := m.readMonths(ctx, v)
	if q.Range == (Range{}) {
		q.Since = "today"
	}
	from, before, rangeErr := calendar.bounds(q.Range, v.Now)
	settings, settingsErr := m.Settings(ctx)
	if err := cmp.Or(whoErr, monthsErr, rangeErr, settingsErr); err != nil {
		return nil, err
	}
	records, err := m.readVisits(ctx, v, from, cmp.Or(before, afterAllRows()))
	if err != nil {
		return nil, err
	}

	s := &Sites{Zone: v.Calendar.ZoneName, Kept: settings != nil && settings.KeepSites}
	if records.begin.After(from) {
		s.From, s.FromDate = records.begin, records.begin.In(v.Zone).Format(hourLayout)
	}
	isUnwanted := func(one visit) bool { return !wanted.has(one.mac, v.ownerOf(one.mac, one.person)) }
	s.rank(slices.DeleteFunc(slices.Clone(records.sites), isUnwanted), slices.DeleteFunc(records.hosts, isUnwanted), cmp.Or(q.Limit, usualSites))
	return s, nil
}

type visitRecords struct {
	sites []visit   // which give the totals
	hosts []visit   // which are in memory
	begin time.Time // when those of sites do
}

// A row with no host has been erased.
const (
	visitsInMemory = `select macaddr, person, host as name, ` + sumsOfBytes + ` from SiteTraffic where host <> '' and tstamp >= ? and tstamp < ?`
	visitsOnDisk   = `
		select macaddr, person, site as name, ` + sumsOfBytes + ` from SiteHistory where start >= ? and start < ? group by 1, 2, 3
		union all ` + visitsInMemory + ` and tstamp > (select max(tstamp) from HistorySaves where name = 'SiteHistory') group by 1, 2, 3`
)

func (m *Model) readVisits(ctx context.Context, v *View, from, before time.Time) (records visitRecords, err error) {
	visitOf := func(r row) visit { return visit{r.text("macaddr"), r.text("person"), r.text("name"), volumeOf(r)} }
	begins, err := m.exec(ctx, `select (select tstamp from SiteTraffic limit 1) as memory, (select min(start) from SiteHistory) as disk`)
	if err != nil {
		return records, err
	}
	records.begin = cmp.Or(row{begins.Rows, 0}.time("memory"), v.Now)
	records.hosts, err = selectRows(ctx, m, visitOf, visitsInMemory+" group by 1, 2, 3", timeValue(from), timeValue(before))
	records.sites = records.hosts

	// The disk has only whole days, which are no answer about an hour.
	firstDay, _ := v.Calendar.Period(perDay, from)
	diskBegins := row{begins.Rows, 0}.time("disk")
	wholeDays := from.IsZero() || firstDay.Equal(from) || v.Now.Sub(from) > 24*time.Hour && before.Sub(from) > 24*time.Hour
	if err != nil || diskBegins.IsZero() || !wholeDays {
		return records, err
	}
	const leeway = 12 * time.Hour // A day may start at another zone's midnight.
	days, err := selectRows(ctx, m, visitOf, visitsOnDisk, timeValue(firstDay.Add(-leeway)), timeValue(before.Add(-leeway)), timeValue(from), timeValue(before))
	if sumOfVisits(days) > sumOfVisits(records.hosts) {
		records.sites, records.begin = days, diskBegins
	}
	return records, err
}

func sumOfVisits(visits []visit) (bytes int64) {
	for _, one := range visits {
		bytes += one.Total()
	}
	return bytes
}

func (s *Sites) rank(visits, hosts []visit, limit int) {
	bySite, byHost := map[service]Volume{}, map[service]map[string]Volume{}
	for _, one := range visits {
		site := serviceOf(one.name)
		bySite[site], s.Volume = bySite[site].plus(one.Volume), s.plus(one.Volume)
	}
	for _, one := range hosts {
		site := serviceOf(one.name)
		if byHost[site] == nil {
			byHost[site] = map[string]Volume{}
		}
		byHost[site][one.name] = byHost[site][one.name].plus(one.Volume)
	}

	delete(bySite, serviceOf(""))
	s.Sites = []Site{}
	rest := s.Volume
	for _, site := range heaviest(bySite, limit, func(s service) string { return s.site }) {
		named := Site{Site: site.site, Label: site.label, Volume: bySite[site], Hosts: []Host{}}
		for _, host := range heaviest(byHost[site], hostsOfASite, func(host string) string { return host }) {
			named.Hosts = append(named.Hosts, Host{host, byHost[site][host]})
		}
		s.Sites, rest = append(s.Sites, named), rest.beyond(named.Volume)
	}
	if rest.Total() > 0 {
		s.Sites = append(s.Sites, Site{Label: "Other sites", Volume: rest, Hosts: []Host{}})
	}
}

// heaviest returns up to so many keys, the heaviest first and ties by name.
func heaviest[K comparable](volumes map[K]Volume, most int, name func(K) string) []K {
	keys := smallsort.Sorted(maps.Keys(volumes), func(a, b K) int {
		return cmp.Or(cmp.Compare(volumes[b].Total(), volumes[a].Total()), strings.Compare(name(a), name(b)))
	})
	return keys[:min(most, len(keys))]
}

// A SiteRequest is one request to a site, with the device that made it at the time.
type SiteRequest struct {
	Time   time.Time `json:"time"`
	MAC    string    `json:"macaddr"`
	Label  string    `json:"label"`
	Person string    `json:"person"`
	Host   string    `json:"host"`
	URI    string    `json:"uri"`
}

// SiteRequests returns the latest requests of some devices or people, the newest first. A limit of 0 is 15.
func (m *Model) SiteRequests(ctx context.Context, typed []string, limit int) ([]SiteRequest, error) {
	if limit < 0 || limit > maxRequests {
		return nil, diag.Usagef("the limit is from 1 to %d, not %d", maxRequests, limit)
	}
	v, err := m.Read(ctx)
	if err != nil {
		return nil, err
	}
	wanted, err := m.selectWhos(ctx, v, typed)
	if err != nil {
		return nil, err
	}
	limit = cmp.Or(limit, usualRequests)
	requests, err := selectRows(ctx, m, func(r row) SiteRequest {
		mac := r.text("macaddr")
		return SiteRequest{r.time("at"), mac, v.Label(mac), v.ownerOf(mac, r.text("person")), r.text("host"), r.text("uri")}
	}, "select tstamp as at, macaddr, person, host, uri from SiteRequests [partition by macaddr, person rows "+tuple.IntValue(int64(limit)).String()+"] order by tstamp desc")
	requests = slices.DeleteFunc(requests, func(r SiteRequest) bool { return r.Host == "" || !wanted.has(r.MAC, r.Person) })
	return requests[:min(limit, len(requests))], err
}
