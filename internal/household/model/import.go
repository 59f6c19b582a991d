package model

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/household/imports"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Imported says what [Model.Import] has read, and what that changed.
type Imported struct {
	Format string   `json:"format"`
	Rows   int      `json:"rows"`  // each for one device or line, and one hour, day or month
	Added  int      `json:"added"` // of those, how many had more than history did
	Volume          // that history's months have gained
	First  string   `json:"first"` // the dates on which the first and the last row start
	Last   string   `json:"last"`
	Notes  []string `json:"notes"` // sentences on what was left out or is inexact
}

func (report *Imported) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(report.Notes, note) {
		report.Notes = append(report.Notes, note)
	}
}

// Import adds a file of nlbwmon's, of vnStat's or of our own to history. Where both have counted the same
// hour, day or month, the larger count stands, so a second import changes nothing. The name is for messages.
func (m *Model) Import(ctx context.Context, name string, content []byte, hints imports.Hints) (report *Imported, err error) {
	err = m.change(ctx, func(v *View) error {
		file, err := imports.Read(name, content, imports.Household{Zone: v.Zone, Lines: v.Lines}, hints)
		if err != nil {
			return diag.Usagef("%s", err)
		}
		report = &Imported{Format: file.Format, Notes: append([]string{}, file.Notes...)}
		if err := m.saveCounts(ctx); err != nil {
			return err
		}
		calendar, err := m.readMonths(ctx, v)
		if err != nil {
			return err
		}
		have, err := m.readAllEntries(ctx, v)
		if err != nil {
			return err
		}
		plan := importPlan{view: v, report: report, months: calendar, have: have}
		plan.merge(plan.entriesOf(file.Rows))
		return m.writeImport(ctx, v, &plan)
	})
	return report, err
}

// A cell is one device's or line's part of one hour, day or month.
type cell struct {
	period string
	start  time.Time
	who    string
}

func (at cell) isLine() bool { return strings.HasPrefix(at.who, linePrefix) }

// cells holds each cell's bytes by the person whose they were.
type cells map[cell]map[string]Volume

func (all cells) add(e entry) {
	at := cell{e.period, e.start, e.who}
	if all[at] == nil {
		all[at] = map[string]Volume{}
	}
	all[at][e.person] = all[at][e.person].plus(e.Volume)
}

func (all cells) sum(at cell) (sum Volume) {
	for _, volume := range all[at] {
		sum = sum.plus(volume)
	}
	return sum
}

func (m *Model) readAllEntries(ctx context.Context, v *View) (cells, error) {
	all := cells{}
	for _, period := range HistoryPeriods() {
		entries, err := m.readEntries(ctx, v, period, time.Time{}, afterAllRows())
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			all.add(e)
		}
	}
	return all, nil
}

// An importPlan works out which rows of history a file raises.
type importPlan struct {
	view   *View
	report *Imported
	months months
	have   cells           // history, with what has been planned so far
	raised map[cell]bool   // the cells that must be written
	lines  map[string]bool // all that history or the file has -> whether the file has it

	devicesGained, linesGained Volume
}

// entriesOf files a file's rows by the household's calendar and people.
func (p *importPlan) entriesOf(rows []imports.Row) cells {
	oldest := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) // household_history takes older rows for those of a clock that was not set
	file, v, misdated := cells{}, p.view, 0
	for _, r := range rows {
		if d := v.mergedInto(r.MAC); d != nil {
			r.MAC = d.MAC
		}
		e := entry{r.Period, v.Calendar.startOfRow(r.Period, r.Start), r.MAC, v.ownerOf(r.MAC, r.Person), Volume{r.Down, r.Up}}
		if r.Line != "" {
			e.who = linePrefix + r.Line
		}
		if e.start.After(v.Now) || e.start.Before(oldest) {
			misdated++
		} else if e.Total() > 0 {
			file.add(e)
			date := e.start.In(v.Zone).Format(time.DateOnly)
			p.report.First, p.report.Last = min(cmp.Or(p.report.First, date), date), max(p.report.Last, date)
		}
	}
	if misdated > 0 {
		p.report.note("Rows that are dated in the future or before 2000 were left out: %d.", misdated)
	}
	p.report.Rows = len(file)
	return file
}

// merge goes from hours to months, since a longer period must hold at least the sum of its parts.
func (p *importPlan) merge(file cells) {
	p.raised = map[cell]bool{}
	file = p.fitMonths(file)
	p.findLines(file)
	touched := map[cell]bool{}
	for _, period := range HistoryPeriods() {
		for at, parts := range file {
			if at.period == period {
				if p.raise(at, parts) {
					p.report.Added++
				}
				touched[p.parentOf(at)] = true
			}
		}
		sums := cells{}
		for at, parts := range p.have {
			if parent := p.parentOf(at); parent.period == period {
				for person, volume := range parts {
					sums.add(entry{period, parent.start, at.who, person, volume})
				}
			}
		}
		for _, at := range slices.Collect(maps.Keys(touched)) {
			if at.period != period {
				continue
			}
			parts := sums[at]
			if at.isLine() {
				parts = map[string]Volume{"": p.sumOf(sums, at)}
			}
			p.raise(at, parts)
			touched[p.parentOf(at)] = true
		}
	}
}

func (p *importPlan) findLines(file cells) {
	p.lines = map[string]bool{}
	note := func(all cells, inFile bool) {
		for at := range all {
			if at.isLine() {
				p.lines[at.who] = inFile
			}
		}
	}
	note(p.have, false)
	note(file, true)
}

// sumOf returns a cell's bytes. A line's include those of any other that may be the same one under another name:
// two are known to differ only if both are in the file, or both are metered.
func (p *importPlan) sumOf(all cells, at cell) Volume {
	sum := all.sum(at)
	if !at.isLine() {
		return sum
	}
	isMetered := func(line string) bool { return slices.Contains(p.view.Lines, strings.TrimPrefix(line, linePrefix)) }
	for other, inFile := range p.lines {
		if !inFile && (!isMetered(at.who) || !isMetered(other)) {
			sum = sum.plus(all.sum(cell{at.period, at.start, other}))
		}
	}
	return sum
}

// parentOf returns an hour's day and a day's month.
func (p *importPlan) parentOf(at cell) cell {
	switch at.period {
	case perHour:
		day, _ := p.months.Period(perDay, at.start)
		return cell{perDay, day, at.who}
	case perDay:
		return cell{perMonth, p.months.around(at.start).Start, at.who}
	default:
		return cell{}
	}
}

// raise brings a cell up to the sum of some parts, and reports whether it had less.
func (p *importPlan) raise(at cell, parts map[string]Volume) bool {
	missing := cells{at: parts}.sum(at).beyond(p.sumOf(p.have, at))
	if missing.Total() == 0 {
		return false
	}
	if at.period == perMonth && at.isLine() {
		p.linesGained = p.linesGained.plus(missing)
	} else if at.period == perMonth {
		p.devicesGained = p.devicesGained.plus(missing)
	}
	for _, person := range slices.Sorted(maps.Keys(parts)) {
		short := parts[person].beyond(p.have[at][person])
		more := Volume{min(short.Down, missing.Down), min(short.Up, missing.Up)}
		p.have.add(entry{at.period, at.start, at.who, person, more})
		missing = missing.beyond(more)
	}
	p.raised[at] = true
	return true
}

// fitMonths deals with a file whose months begin on another day than the household's. Those from before
// history's own keep their dates. The others are built from the file's days, if it has any.
func (p *importPlan) fitMonths(file cells) cells {
	inFile, hasDays := map[time.Time]bool{}, map[string]bool{}
	for at := range file {
		inFile[at.start] = inFile[at.start] || at.period == perMonth
		hasDays[at.who] = hasDays[at.who] || at.period == perDay
	}
	ownBegin, _ := p.months.Period(perMonth, p.view.Now)
	if i := slices.IndexFunc(p.months.starts, func(start time.Time) bool { return !inFile[start] }); i >= 0 && p.months.starts[i].Before(ownBegin) {
		ownBegin = p.months.starts[i]
	}
	starts := p.months.starts
	for start, isMonth := range inFile {
		if isMonth && start.Before(ownBegin) {
			starts = append(starts, start)
		}
	}
	p.months = p.months.monthsStarting(starts)

	fitted := cells{}
	for at, parts := range file {
		month := p.months.around(at.start)
		ownEnd := p.months.monthAfter(at.start)
		fits := at.period != perMonth || month.Start.Equal(at.start) && (inFile[month.End] || !ownEnd.After(month.End))
		if !fits && !hasDays[at.who] {
			p.report.note("The file's month from %s overlaps two of the household's, and has no days to divide it by. All of it is in the one from %s.",
				at.start.In(p.view.Zone).Format(time.DateOnly), month.Date)
		}
		for person, volume := range parts {
			switch {
			case fits:
				fitted.add(entry{at.period, at.start, at.who, person, volume})
			case month.Start.Equal(at.start) || !hasDays[at.who]:
				fitted.add(entry{perMonth, month.Start, at.who, person, volume.beyond(p.daysBetween(file, at.who, month.End, ownEnd))})
			}
		}
	}
	return fitted
}

func (p *importPlan) daysBetween(file cells, who string, from, before time.Time) (sum Volume) {
	for day := from; day.Before(before); _, day = p.months.Period(perDay, day) {
		sum = sum.plus(file.sum(cell{perDay, day, who}))
	}
	return sum
}

// writeImport hands the rows to household_history, which alone writes the tables, and then checks that they are there.
func (m *Model) writeImport(ctx context.Context, v *View, p *importPlan) error {
	const columns, rowsAtOnce = 6, 200
	var values []tuple.Value
	for at := range p.raised {
		for person, volume := range p.have[at] {
			values = append(values, tuple.StringValue(at.period), timeValue(at.start), tuple.StringValue(at.who), tuple.StringValue(person),
				tuple.IntValue(volume.Down), tuple.IntValue(volume.Up))
		}
	}
	for chunk := range slices.Chunk(values, columns*rowsAtOnce) {
		const oneRow = "(?, ?, ?, ?, ?, ?)"
		if _, err := m.exec(ctx, "insert into HistoryImports values "+oneRow+strings.Repeat(", "+oneRow, len(chunk)/columns-1), chunk...); err != nil {
			return err
		}
	}
	if err := m.askAutomata(ctx, "insert into HouseholdRequests values ('prune')"); err != nil {
		return err
	}
	kept, err := m.readAllEntries(ctx, v)
	lost := map[string]int{}
	for at := range p.raised {
		if kept[at] == nil {
			lost[at.period]++
		}
	}
	for _, period := range HistoryPeriods() {
		if lost[period] > 0 {
			p.report.note("History has no room for the oldest rows by %s: %d were not kept.", period, lost[period])
		}
	}
	p.report.Volume = p.devicesGained.atLeast(p.linesGained)
	slices.Sort(p.report.Notes)
	return err
}
