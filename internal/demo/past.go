package demo

import (
	"context"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/simulation"
	"github.com/hwcache/hwcache/tuple"
)

const (
	pastMonths  = 5
	hourlyReach = 14 * 24 * time.Hour // how far back the past is kept hour by hour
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
	mood := map[string]float64{} // how busy each device is on the day
	for hour := startOf("month", now).AddDate(0, -pastMonths, 0); !hour.After(now); hour = hour.Add(time.Hour) {
		for _, d := range simulation.Devices() {
			r, ok := known[d.Name]
			if !ok {
				continue
			}
			if hour.Hour() == 0 || mood[d.Name] == 0 {
				mood[d.Name] = 0.5 + random.Float64()
			}
			down := r.daily * r.share(hour) * mood[d.Name] * (0.4 + 1.2*random.Float64()) * min(now.Sub(hour).Hours(), 1)
			p = append(p, volume{hour, macOf(d), r.person, 1 + int64(down), int64(down * r.upShare)})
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
		bytes += u.down + u.up
	}
	return bytes
}

// write fills History, with the keys that household_history uses, so that it adds the present to the same rows.
func (p past) write(ctx context.Context, c *cache.Cache) error {
	const down, up = 4, 5 // columns
	table, _ := c.Table("History")
	rows, rowOf := tuple.NewBatch(table.Schema), map[string]int{}
	text, whole := tuple.StringValue, tuple.IntValue
	for _, u := range p {
		for _, period := range []string{"hour", "day", "month"} {
			if period == "hour" && p[len(p)-1].hour.Sub(u.hour) > hourlyReach {
				continue
			}
			start := tuple.TimeOf(startOf(period, u.hour))
			id := fmt.Sprintf("%s @%016x@ %s", period, uint64(start), u.mac)
			if row, ok := rowOf[id]; ok {
				rows.SetInt(row, down, rows.Int(row, down)+u.down)
				rows.SetInt(row, up, rows.Int(row, up)+u.up)
				continue
			}
			rowOf[id] = rows.Len()
			if err := rows.Append(0, text(id), text(period), tuple.TstampValue(start), text(u.mac), whole(u.down), whole(u.up)); err != nil {
				return err
			}
		}
	}
	_, err := c.Insert(ctx, table.Name, rows)
	return err
}
