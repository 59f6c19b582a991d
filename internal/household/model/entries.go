package model

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/tuple"
)

// A Volume is bytes, or bytes a second, from and to the Internet.
type Volume struct {
	Down int64 `json:"down"`
	Up   int64 `json:"up"`
}

// Total returns both directions together.
func (v Volume) Total() int64 { return v.Down + v.Up }

func (v Volume) plus(w Volume) Volume { return Volume{v.Down + w.Down, v.Up + w.Up} }

// beyond returns by how much v exceeds w in each direction, if it does.
func (v Volume) beyond(w Volume) Volume { return Volume{max(v.Down-w.Down, 0), max(v.Up-w.Up, 0)} }

func (v Volume) atLeast(w Volume) Volume { return Volume{max(v.Down, w.Down), max(v.Up, w.Up)} }

func volumeOf(r row) Volume { return Volume{r.integer("down"), r.integer("up")} }

// sumsOfBytes selects the sums of down and up. Like the automata's they stop at a petabyte, and so cannot overflow.
const sumsOfBytes = `cast(min(sum(cast(max(down, 0) as real)), 1e15) as integer) as down, cast(min(sum(cast(max(up, 0) as real)), 1e15) as integer) as up`

// An entry is a row of History or of LineHistory.
type entry struct {
	period string
	start  time.Time
	who    string // a MAC, "" for the devices past the limit, or linePrefix and a line's name
	person string // whose the device was
	Volume
}

func (e entry) isLine() bool { return strings.HasPrefix(e.who, linePrefix) }

// afterAllRows is later than any row.
func afterAllRows() time.Time { return time.Date(2500, 1, 1, 0, 0, 0, 0, time.UTC) }

func timeValue(t time.Time) tuple.Value { return tuple.TstampValue(tuple.TimeOf(t)) }

// One select reads the tables with what the automaton has yet to write to them, so no byte is seen twice.
const entriesQuery = `
	with saved as (select max(tstamp) as at from HistorySaves where name = 'History')
	select true as stored, start, macaddr as who, person, down, up from History where period = ? and start >= ? and start < ?
	union all select true, start, 'line:' || line, '', down, up from LineHistory where period = ? and start >= ? and start < ?
	union all select false, now(), macaddr, '', ` + sumsOfBytes + ` from Traffic where tstamp >= ? and tstamp > (select at from saved) group by macaddr
	union all select false, now(), 'line:' || line, '', ` + sumsOfBytes + ` from LineTraffic where tstamp >= ? and tstamp > (select at from saved) group by line`

// readEntries returns the entries of a period that start in a span of time. They are up to the second, and the present slot may have several for one who.
func (m *Model) readEntries(ctx context.Context, v *View, period string, from, before time.Time) ([]entry, error) {
	const leeway = 12 * time.Hour // for rows that startOfRow moves
	present, _ := v.Calendar.Period(period, v.Now)
	hour, _ := v.Calendar.Period(perHour, v.Now) // The automaton saves at the end of each.
	stored := []tuple.Value{tuple.StringValue(period), timeValue(from.Add(-leeway)), timeValue(before.Add(leeway))}
	entries, err := selectRows(ctx, m, func(r row) entry {
		e := entry{period: period, start: present, who: r.text("who"), person: v.ownerOf(r.text("who"), r.text("person")), Volume: volumeOf(r)}
		if r.value("stored").Bool() {
			e.start = v.Calendar.startOfRow(period, r.value("start").Tstamp().UTC())
		}
		return e
	}, entriesQuery, slices.Concat(stored, stored, []tuple.Value{timeValue(hour), timeValue(hour)})...)
	return slices.DeleteFunc(entries, func(e entry) bool { return e.start.Before(from) || !e.start.Before(before) || e.Total() == 0 }), err
}

// ownerOf returns whose some traffic is, given the person that was recorded with it. What was nobody's is the present owner's.
func (v *View) ownerOf(mac, recorded string) string {
	if d := v.byMAC[mac]; recorded == "" && d != nil {
		return d.Person
	}
	spelled, _ := v.person(recorded)
	return spelled
}

// readMonths returns the months that have rows, and the present one.
func (m *Model) readMonths(ctx context.Context, v *View) (months, error) {
	starts, err := selectRows(ctx, m, func(r row) time.Time { return v.Calendar.startOfRow(perMonth, r.value("start").Tstamp().UTC()) },
		"select start from History where period = 'month' union select start from LineHistory where period = 'month'")
	present, _ := v.Calendar.Period(perMonth, v.Now)
	return v.Calendar.monthsStarting(append(starts, present)), err
}

// unaccounted returns, by the start of each period, what the lines carried beyond what the devices used.
func unaccounted(entries []entry) map[time.Time]Volume {
	carried, used := map[time.Time]Volume{}, map[time.Time]Volume{}
	for _, e := range entries {
		if e.isLine() {
			carried[e.start] = carried[e.start].plus(e.Volume)
		} else {
			used[e.start] = used[e.start].plus(e.Volume)
		}
	}
	for start := range carried {
		carried[start] = carried[start].beyond(used[start])
	}
	return carried
}

// unaccountedByMonth also adds up the days, since the line may have been metered for only a part of a month.
func unaccountedByMonth(calendar months, monthly, daily []entry) map[time.Time]Volume {
	rest, ofDays := unaccounted(monthly), map[time.Time]Volume{}
	for day, volume := range unaccounted(daily) {
		month := calendar.around(day).Start
		ofDays[month] = ofDays[month].plus(volume)
	}
	for month := range rest {
		rest[month] = rest[month].atLeast(ofDays[month])
	}
	return rest
}

// A selection is whose history is wanted.
type selection struct {
	everyone      bool
	whos          map[string]bool // MACs, lines, and people in lower case
	onlyOwnerless bool            // Only what a device used while it had no person counts.
}

func (v *View) selectionOf(who string) selection {
	s := selection{whos: map[string]bool{}}
	s.add(v, who)
	return s
}

func (s selection) has(who, person string) bool {
	if s.onlyOwnerless && person != "" {
		return false
	}
	return s.everyone || s.whos[who] || person != "" && s.whos[strings.ToLower(Person(person))]
}

func (s *selection) add(v *View, who string) {
	switch KindOf(who) {
	case KindHousehold:
		s.everyone = true
	case KindPerson:
		s.whos[strings.ToLower(who)] = true
	default:
		s.whos[who] = true
		for _, d := range v.Members(who) {
			s.whos[d.MAC] = true
		}
	}
}

// selectWhos reads what a user has typed, where nothing means the household. It also finds a person who is left only in history.
func (m *Model) selectWhos(ctx context.Context, v *View, typed []string) (selection, error) {
	s := selection{everyone: len(typed) == 0, whos: map[string]bool{}}
	for _, text := range typed {
		who, err := v.identify(text)
		if errors.Is(err, ErrNotFound) {
			who, err = m.findInHistory(ctx, text, err)
		}
		if err != nil {
			return s, err
		}
		if kind := KindOf(who); kind == KindDefault || kind == KindAddress && v.byMAC[who] == nil && len(v.Members(who)) == 0 {
			if who, err = m.findInHistory(ctx, who, refusef(ErrNotFound, "%s is not a device%s", output.Printable(who), listHint)); err != nil {
				return s, err
			}
		}
		s.add(v, who)
	}
	return s, nil
}

func (m *Model) findInHistory(ctx context.Context, typed string, otherwise error) (string, error) {
	found, err := selectRows(ctx, m, func(r row) string { return r.text("who") }, `
		select 'person:' || person as who from History where period = 'month' and person <> '' and lower(person) = lower(?)
		union select macaddr from History where period = 'month' and macaddr <> '' and macaddr = ?
		union select 'line:' || line from LineHistory where period = 'month' and 'line:' || line = ?
		union select 'line:' || line from LineCounters where 'line:' || line = ?`,
		tuple.StringValue(strings.TrimPrefix(typed, personPrefix)), tuple.StringValue(typed), tuple.StringValue(typed), tuple.StringValue(typed))
	if err != nil {
		return "", err
	}
	if len(found) == 0 {
		return "", otherwise
	}
	return found[0], nil
}
