package model

import (
	"cmp"
	"context"
	"strings"
	"time"
)

// Rates returns the rates of the last 5 seconds, by MAC.
func (m *Model) Rates(ctx context.Context) (map[string]Volume, error) {
	entries, err := selectRows(ctx, m, rateOf, "select macaddr as who, sum(down) / 5 as down, sum(up) / 5 as up from Traffic [range 5 seconds] group by macaddr")
	rates := map[string]Volume{}
	for _, e := range entries {
		rates[e.who] = e.Volume
	}
	return rates, err
}

func rateOf(r row) entry { return entry{who: r.text("who"), Volume: volumeOf(r)} }

// A Use is what someone has used lately.
type Use struct {
	Today Volume `json:"today"`
	Month Volume `json:"month"`
	Rate  Volume `json:"rate"` // over the last 10 seconds
}

// Usage is what everyone has used today and this month. Whoever is missing from a map has used nothing.
type Usage struct {
	Zone    string `json:"zone"`
	Today   Slot   `json:"today"`
	Month   Slot   `json:"month"`
	Metered bool   `json:"metered"` // a line's counters are being read, and the household's total is theirs

	Household   Use            `json:"household"`
	Unaccounted Use            `json:"unaccounted"` // what the lines carried beyond what the devices used
	Devices     map[string]Use `json:"devices"`     // by MAC, also of those that are no longer listed
	People      map[string]Use `json:"people"`
	Lines       map[string]Use `json:"lines"`
}

const ratesQuery = `
	select macaddr as who, sum(down) / 10 as down, sum(up) / 10 as up from DeviceRates [range 10 seconds] group by macaddr
	union all select 'line:' || line, sum(down / 10.0)::integer, sum(up / 10.0)::integer from LineTraffic [range 10 seconds] where not missed group by line`

// Usage is up to the second, and writes nothing to disk.
func (m *Model) Usage(ctx context.Context) (*Usage, error) {
	v, err := m.Read(ctx)
	if err != nil {
		return nil, err
	}
	today, month := v.Calendar.slotAt(perDay, v.Now), v.Calendar.slotAt(perMonth, v.Now)
	daily, dailyErr := m.readEntries(ctx, v, perDay, month.Start, today.End)
	monthly, monthlyErr := m.readEntries(ctx, v, perMonth, month.Start, month.End)
	rates, ratesErr := selectRows(ctx, m, rateOf, ratesQuery)
	if err := cmp.Or(dailyErr, monthlyErr, ratesErr); err != nil {
		return nil, err
	}

	u := &Usage{Zone: v.Calendar.ZoneName, Today: today, Month: month, Devices: map[string]Use{}, People: map[string]Use{}, Lines: map[string]Use{}}
	u.Unaccounted = Use{
		Today: unaccounted(daily)[today.Start],
		Month: unaccountedByMonth(months{Calendar: v.Calendar}, monthly, daily)[month.Start],
		Rate:  unaccounted(rates)[time.Time{}],
	}
	u.Household = u.Unaccounted
	for _, e := range daily {
		if e.start.Equal(today.Start) {
			u.add(e, Use{Today: e.Volume})
		}
	}
	for _, e := range monthly {
		u.add(e, Use{Month: e.Volume})
	}
	for _, e := range rates {
		e.person = v.ownerOf(e.who, "")
		u.Metered = u.Metered || e.isLine()
		u.add(e, Use{Rate: e.Volume})
	}
	return u, nil
}

func (u Use) plus(more Use) Use {
	return Use{u.Today.plus(more.Today), u.Month.plus(more.Month), u.Rate.plus(more.Rate)}
}

func (u *Usage) add(e entry, use Use) {
	if line, ok := strings.CutPrefix(e.who, linePrefix); ok {
		u.Lines[line] = u.Lines[line].plus(use)
		return
	}
	u.Household = u.Household.plus(use)
	u.Devices[e.who] = u.Devices[e.who].plus(use)
	if e.person != "" {
		u.People[e.person] = u.People[e.person].plus(use)
	}
}
