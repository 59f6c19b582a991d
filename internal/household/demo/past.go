package demo

import (
	"context"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household/demo/simulation"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/tuple"
)

const (
	pastMonths    = 5
	hourlyHistory = 14 * 24 * time.Hour // how far back the past is kept hour by hour
	siteDays      = 29

	mainLine, backupLine = "wan0", "wwan0"
	overheadPart         = 40 // The lines carry one more byte for so many of the devices', as in line.gapl.
)

// A volume is what one device did in one hour.
type volume struct {
	hour        time.Time
	mac, person string
	down, up    int64
}

// A past is volumes in order of time, up to the present hour.
type past []volume

func startOf(period string, t time.Time) time.Time {
	switch year, month, day := t.Date(); period {
	case "month":
		return time.Date(year, month, 1, 0, 0, 0, 0, t.Location())
	case "day":
		return time.Date(year, month, day, 0, 0, 0, 0, t.Location())
	default:
		return t
	}
}

func inventPast(now time.Time) (p past) {
	random, known := rand.New(rand.NewPCG(1, 0)), residents()
	activity := map[string]float64{} // how busy each device is on the day
	for hour := startOf("month", now).AddDate(0, -pastMonths, 0); !hour.After(now); hour = hour.Add(time.Hour) {
		for _, d := range simulation.Devices() {
			r, ok := known[d.Name]
			if !ok {
				continue
			}
			if hour.Hour() == 0 || activity[d.Name] == 0 {
				activity[d.Name] = 0.5 + random.Float64()
			}
			down := r.daily * r.share(hour) * activity[d.Name] * (0.4 + 1.2*random.Float64()) * min(now.Sub(hour).Hours(), 1)
			person := r.person
			if r.formerPerson != "" && hour.Before(now.AddDate(0, -2, -10)) {
				person = r.formerPerson
			}
			p = append(p, volume{hour, macOf(d), person, 1 + int64(down), int64(down * r.upShare)})
		}
	}
	for _, a := range allowances() {
		if a.usedToday != 0 {
			scale := float64(a.usedToday) / float64(p.used(a))
			for u := range p.charged(a) {
				u.down, u.up = int64(float64(u.down)*scale), int64(float64(u.up)*scale)
			}
		}
	}
	return p
}

// share is the part of a usual day's traffic that falls in an hour: a bell around the peak, on a trickle.
func (r resident) share(hour time.Time) float64 {
	const spread, trickle = 2.5, 0.003
	distance := math.Remainder(float64(hour.Hour()-r.peak), 24) / spread
	share := trickle + math.Exp(-distance*distance/2)/(spread*math.Sqrt(2*math.Pi))
	switch weekend := hour.Weekday() == time.Saturday || hour.Weekday() == time.Sunday; {
	case weekend && r.person == "Parents":
		return share / 4
	case weekend:
		return share * 1.4
	default:
		return share
	}
}

// charged yields the volumes that count against an allowance in its present period.
func (p past) charged(a allowance) iter.Seq[*volume] {
	return func(yield func(*volume) bool) {
		start := startOf(a.period, p[len(p)-1].hour)
		for i := range p {
			if u := &p[i]; !u.hour.Before(start) && (a.person == "" || a.person == u.person) && !yield(u) {
				return
			}
		}
	}
}

func (p past) used(a allowance) (bytes int64) {
	for u := range p.charged(a) {
		if a.person == "" {
			bytes += u.onTheLine().down + u.onTheLine().up
		} else {
			bytes += u.down + u.up
		}
	}
	return bytes
}

func (u volume) onTheLine() volume {
	u.down, u.up = u.down+u.down/overheadPart, u.up+u.up/overheadPart
	return u
}

// A row is the key of a row of history.
type row struct {
	period      string
	start       tuple.Time
	who, person string
}

// write hands the past to household_history as an import does. Three days ago the main line failed for an evening.
func (p past) write(ctx context.Context, c *cache.Cache) error {
	now, sums := p[len(p)-1].hour, map[row]model.Volume{}
	add := func(period, who, person string, u volume) {
		key := row{period, tuple.TimeOf(startOf(period, u.hour)), who, person}
		sums[key] = model.Volume{Down: sums[key].Down + u.down, Up: sums[key].Up + u.up}
	}
	outage := startOf("day", now.AddDate(0, 0, -3))
	for _, u := range p {
		line := mainLine
		if startOf("day", u.hour).Equal(outage) && u.hour.Hour() >= 18 {
			line = backupLine
		}
		for _, period := range model.HistoryPeriods() {
			if period != "hour" || now.Sub(u.hour) <= hourlyHistory {
				add(period, u.mac, u.person, u)
				add(period, "line:"+line, "", u.onTheLine())
			}
		}
	}
	table, _ := c.Table("HistoryImports")
	rows, text := tuple.NewBatch(table.Schema), tuple.StringValue
	for key, sum := range sums {
		if err := rows.Append(0, text(key.period), tuple.TstampValue(key.start), text(key.who), text(key.person), tuple.IntValue(sum.Down), tuple.IntValue(sum.Up)); err != nil {
			return err
		}
	}
	if _, err := c.Insert(ctx, table.Name, rows); err != nil {
		return err
	}
	return p.writeSites(ctx, c, sums)
}

// writeSites divides each device's latest days among its sites, each of which gets about half of what is left.
func (p past) writeSites(ctx context.Context, c *cache.Cache, sums map[row]model.Volume) error {
	sitesOf := map[string][]string{}
	for _, d := range simulation.Devices() {
		sitesOf[macOf(d)] = residents()[d.Name].sites
	}
	table, _ := c.Table("SiteHistory")
	rows, text := tuple.NewBatch(table.Schema), tuple.StringValue
	oldest := tuple.TimeOf(startOf("day", p[len(p)-1].hour).AddDate(0, 0, -siteDays))
	for key, left := range sums {
		sites := sitesOf[key.who]
		if key.period != "day" || key.start < oldest || sites == nil {
			continue
		}
		random := rand.New(rand.NewPCG(uint64(key.start), uint64(left.Down)))
		for _, site := range append(sites, "") {
			part := left
			if site != "" {
				share := 0.35 + 0.45*random.Float64()
				site, part = site+".example", model.Volume{Down: int64(float64(left.Down) * share), Up: int64(float64(left.Up) * share)}
			}
			left = model.Volume{Down: left.Down - part.Down, Up: left.Up - part.Up}
			id := fmt.Sprintf("@%016x@ %s %s %s", uint64(key.start), key.who, site, strings.ToLower(key.person)) // as household_sites makes it
			if err := rows.Append(0, text(id), tuple.TstampValue(key.start), text(key.who), text(key.person), text(site), tuple.IntValue(part.Down), tuple.IntValue(part.Up)); err != nil {
				return err
			}
		}
	}
	_, err := c.Insert(ctx, table.Name, rows)
	return err
}
