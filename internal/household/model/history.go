package model

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/smallsort"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// maxSlots bounds the slots with no traffic that a history is filled with.
const maxSlots = 10_000

// What the rows of a history are for. Each is also the kind of such a [Share].
const (
	ByDevice = "device"
	ByPerson = "person"
	ByLine   = "line"
	ByTotal  = "total"
)

// The other kinds of [Share].
const (
	shareOthers      = "others"      // of the devices past the limit
	shareNobody      = "nobody"      // of the devices that have no person
	shareUnaccounted = "unaccounted" // of the router itself, and of overhead
)

// Groupings lists what the rows of a history can be for.
func Groupings() []string { return []string{ByDevice, ByPerson, ByLine, ByTotal} }

// A HistoryQuery chooses a part of history.
type HistoryQuery struct {
	Who []string // as a user types them; none is the household
	Per string   // one of [HistoryPeriods]; "" is day
	By  string   // one of [Groupings]; "" is device
	Range
	Last int // if not 0, only so many slots, up to the range's end
}

// Check refuses a query that no household would take.
func (q HistoryQuery) Check() error {
	switch {
	case q.Per != "" && !slices.Contains(HistoryPeriods(), q.Per):
		return diag.Usagef("per is hour, day or month, not %.40q", q.Per)
	case q.By != "" && !slices.Contains(Groupings(), q.By):
		return diag.Usagef("by is device, person, line or total, not %.40q", q.By)
	case q.Last < 0 || q.Last > maxSlots:
		return diag.Usagef("last is from 1 to %d, not %d", maxSlots, q.Last)
	}
	return q.Range.Check()
}

// A History is who used what in a run of hours, days or months.
type History struct {
	Zone   string        `json:"zone"`
	Per    string        `json:"per"`
	By     string        `json:"by"`
	Volume               // in all
	Slots  []HistorySlot `json:"slots"`  // oldest first, with the empty ones
	Rows   []HistoryRow  `json:"rows"`   // by slot, and then the heaviest first; they add up to their slot
	Totals []Share       `json:"totals"` // over all the slots, the heaviest first

	zone *time.Location
}

// A HistorySlot is a slot with all that was used in it.
type HistorySlot struct {
	Slot
	Volume
}

// A HistoryRow is a share of one slot.
type HistoryRow struct {
	Slot int `json:"slot"` // an index
	Share
}

// A Share is what one device, person or line has used, or a rest that is none's.
type Share struct {
	Subject
	Volume
}

// A Subject says whose a [Share] is.
type Subject struct {
	Kind   string `json:"kind"`
	Who    string `json:"who"` // "" unless it is a device, a person or a line
	Label  string `json:"label"`
	Person string `json:"person"` // whose it was at the time
	MAC    string `json:"macaddr"`
}

// History is up to the second, and writes nothing to disk.
func (m *Model) History(ctx context.Context, q HistoryQuery) (*History, error) {
	if err := q.Check(); err != nil {
		return nil, err
	}
	v, err := m.Read(ctx)
	if err != nil {
		return nil, err
	}
	wanted, err := m.selectWhos(ctx, v, q.Who)
	if err != nil {
		return nil, err
	}
	return m.history(ctx, v, wanted, q)
}

// Settle returns once all traffic so far has been given to its device and written to the tables.
func (m *Model) Settle(ctx context.Context) error {
	if err := m.requireHousehold(ctx); err != nil {
		return err
	}
	// The first request releases the flows that wait for their device, and the second saves those too.
	return cmp.Or(m.saveCounts(ctx), m.saveCounts(ctx), m.refreshMembers(ctx))
}

// A timeline finds the slots of one length of period.
type timeline struct {
	months
	period string
}

func (t timeline) at(instant time.Time) Slot {
	if t.period == perMonth {
		return t.around(instant)
	}
	return t.slotAt(t.period, instant)
}

// back returns up to so many slots that end after from and start before before, the newest first.
func (t timeline) back(from, before time.Time, most int) (slots []Slot) {
	for end := before; end.After(from) && len(slots) < most; end = slots[len(slots)-1].Start {
		slots = append(slots, t.at(end.Add(-1)))
	}
	return slots
}

func (m *Model) history(ctx context.Context, v *View, wanted selection, q HistoryQuery) (*History, error) {
	h := &History{Zone: v.Calendar.ZoneName, Per: cmp.Or(q.Per, perDay), By: cmp.Or(q.By, ByDevice), Slots: []HistorySlot{}, Rows: []HistoryRow{}, zone: v.Zone}
	calendar, err := m.readMonths(ctx, v)
	if err != nil {
		return nil, err
	}
	from, before, err := calendar.bounds(q.Range, v.Now)
	if err != nil {
		return nil, err
	}
	slots := timeline{calendar, h.Per}
	end := cmp.Or(before, slots.at(v.Now).End)
	if last := slots.back(from, end, q.Last); len(last) > 0 {
		from, before = last[len(last)-1].Start, end
	} else if !from.IsZero() {
		from = slots.at(from).Start
	}
	shares, err := m.sharesBySlot(ctx, v, slots, wanted, h.By, from, cmp.Or(before, afterAllRows()))
	if err != nil {
		return nil, err
	}

	starts := smallsort.Sorted(maps.Keys(shares), time.Time.Compare)
	if from.IsZero() {
		from = cmp.Or(append(starts, end)...)
	}
	for _, slot := range slots.back(from, end, maxSlots) {
		starts = append(starts, slot.Start)
	}
	smallsort.Sort(starts, time.Time.Compare)
	totals := map[Subject]Volume{}
	for _, start := range slices.CompactFunc(starts, time.Time.Equal) {
		slot := HistorySlot{Slot: slots.at(start)}
		for _, share := range heaviestFirst(shares[start]) {
			h.Rows = append(h.Rows, HistoryRow{len(h.Slots), share})
			slot.Volume, totals[share.Subject] = slot.plus(share.Volume), totals[share.Subject].plus(share.Volume)
		}
		h.Slots, h.Volume = append(h.Slots, slot), h.plus(slot.Volume)
	}
	h.Totals = heaviestFirst(totals)
	return h, nil
}

// sharesBySlot returns the shares of each slot that has any, by its start.
func (m *Model) sharesBySlot(ctx context.Context, v *View, slots timeline, wanted selection, by string, from, before time.Time) (map[time.Time]map[Subject]Volume, error) {
	entries, err := m.readEntries(ctx, v, slots.period, from, before)
	if err != nil {
		return nil, err
	}
	shares := map[time.Time]map[Subject]Volume{}
	add := func(start time.Time, subject Subject, volume Volume) {
		if by == ByTotal {
			subject = Subject{Kind: ByTotal, Label: "Total"}
		}
		if shares[start] == nil {
			shares[start] = map[Subject]Volume{}
		}
		shares[start][subject] = shares[start][subject].plus(volume)
	}
	for _, e := range entries {
		// The household is its lines, or else its devices and the rest: never both.
		if wanted.has(e.who, e.person) && (e.isLine() == (by == ByLine) || e.isLine() && !wanted.everyone) {
			add(e.start, v.subjectOfEntry(e, by), e.Volume)
		}
	}
	if !wanted.everyone || by == ByLine {
		return shares, nil
	}
	rest := unaccounted(entries)
	if slots.period == perMonth && len(rest) > 0 {
		daily, err := m.readEntries(ctx, v, perDay, from, slots.at(before.Add(-1)).End)
		if err != nil {
			return nil, err
		}
		rest = unaccountedByMonth(slots.months, entries, daily)
	}
	for start, volume := range rest {
		if volume.Total() > 0 {
			add(start, Subject{Kind: shareUnaccounted, Label: "Router and overhead"}, volume)
		}
	}
	return shares, nil
}

func (v *View) subjectOfEntry(e entry, by string) Subject {
	switch {
	case e.isLine():
		return Subject{Kind: ByLine, Who: e.who, Label: strings.TrimPrefix(e.who, linePrefix)}
	case by == ByPerson && e.person == "":
		return Subject{Kind: shareNobody, Label: "Nobody's devices"}
	case by == ByPerson:
		return Subject{Kind: ByPerson, Who: Person(e.person), Label: e.person, Person: e.person}
	case e.who == "":
		return Subject{Kind: shareOthers, Label: "other devices"}
	default:
		return Subject{Kind: ByDevice, Who: e.who, Label: v.Label(e.who), Person: e.person, MAC: e.who}
	}
}

func heaviestFirst(volumes map[Subject]Volume) []Share {
	shares := make([]Share, 0, len(volumes))
	for subject, volume := range volumes {
		shares = append(shares, Share{subject, volume})
	}
	smallsort.Sort(shares, func(a, b Share) int {
		return cmp.Or(cmp.Compare(b.Total(), a.Total()), strings.Compare(a.Who, b.Who), strings.Compare(a.Person, b.Person), strings.Compare(a.Kind, b.Kind))
	})
	return shares
}

// Export returns the rows as the exact formats have them, which [Model.Import] reads back.
func (h *History) Export() *tuple.Batch { return h.tabulate(timeValue) }

// spreadsheet is [History.Export] for people to read. In UTC, a day east of Greenwich would seem to start on the one before.
func (h *History) spreadsheet() *tuple.Batch {
	return h.tabulate(func(start time.Time) tuple.Value { return tuple.StringValue(start.In(h.zone).Format(time.RFC3339)) })
}

func (h *History) tabulate(startValue func(time.Time) tuple.Value) *tuple.Batch {
	text := tuple.StringValue
	lines := make([][]tuple.Value, len(h.Rows))
	for i, r := range h.Rows {
		slot := h.Slots[r.Slot]
		lines[i] = []tuple.Value{
			startValue(slot.Start), text(slot.Date), text(r.Label), text(r.Person), text(r.MAC), tuple.IntValue(r.Down), tuple.IntValue(r.Up),
			text(r.Kind), text(h.Per), text(h.Zone),
		}
	}
	return output.Tabulate("start,date,name,person,macaddr,down,up,kind,period,zone", lines)
}
