package rowfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/tuple"
)

// NoTime is the name in [Options.Time] which says that the rows have no times of their own.
const NoTime = "none"

// Timing describes the times of a file's rows.
type Timing struct {
	Field   string // gives each row its time; empty if none does
	Column  string // is the column of type tstamp that holds the same, if there is one
	Chosen  string // the name in [Options.Time] that chose the field, if one did
	Implied bool   // the field was chosen for being the only one with times
	Doubt   string // why no field gives the time, though the file has times; it reads after the file's name

	Order
}

// Order describes the times of a file's first rows, or of them all.
type Order struct {
	Earliest, Latest tuple.Time
	Unordered        bool // a row is earlier than one before it
	Whole            bool // all the rows were seen
}

func (o *Order) add(t tuple.Time) { o.merge(Order{Earliest: t, Latest: t}) }

func (o *Order) merge(later Order) {
	if later.Earliest == 0 {
		return
	}
	if o.Earliest == 0 || later.Earliest < o.Earliest {
		o.Earliest = later.Earliest
	}
	o.Unordered, o.Latest = o.Unordered || later.Unordered || later.Earliest < o.Latest, max(o.Latest, later.Latest)
}

// A rowClock finds the time in a row. That is in one cell, or in two for a date and a time of day.
type rowClock struct {
	time, timeOfDay cellFinder
	implied         bool
}

// A cellFinder finds a field by its label in one record after another.
type cellFinder struct {
	label string
	field int32 // the one that last had the label
}

func newRowClock(label, timeOfDay string, implied bool) *rowClock {
	return &rowClock{cellFinder{label: label, field: -1}, cellFinder{label: timeOfDay, field: -1}, implied}
}

func (c *rowClock) clone() *rowClock {
	if c == nil {
		return nil
	}
	return new(*c)
}

func (c *rowClock) reads(label string) bool {
	return strings.EqualFold(label, c.time.label) || c.timeOfDay.label != "" && strings.EqualFold(label, c.timeOfDay.label)
}

func (c *rowClock) equal(other *rowClock) bool {
	return c != nil && other != nil && c.time.label == other.time.label && c.timeOfDay.label == other.timeOfDay.label
}

// find returns the field's cell in the current row, or nil.
func (f *cellFinder) find(r *Reader) *cell {
	for i := range r.cells {
		if r.cells[i].field == f.field {
			return &r.cells[i]
		}
	}
	labels := r.labels(r.fieldNames())
	for i, c := range r.cells {
		if int(c.field) < len(labels) && strings.EqualFold(labels[c.field], f.label) {
			f.field = c.field
			return &r.cells[i]
		}
	}
	return nil
}

var errNoTime = errors.New("it is missing")

// timeOf returns the time of the current row, and the cell that has it if there is one.
func (r *Reader) timeOf(clock *rowClock, times *timeParser) (tuple.Time, *cell, error) {
	c := clock.time.find(r)
	if c == nil || c.kind == nullCell {
		return 0, c, errNoTime
	}
	if clock.timeOfDay.label == "" {
		if t, err := times.parse(r.textOf(c)); err == nil {
			return max(t, 1), c, nil // 0 means no time, so the first instant of 1970 becomes 1
		}
	}
	text, err := r.in.cellText(c)
	if text = strings.TrimSpace(text); err != nil {
		return 0, c, err
	} else if text == "" || meansNoValue(text) {
		return 0, c, errNoTime
	}
	if date := withoutMidnight(text); clock.timeOfDay.label != "" && !strings.Contains(date, ":") {
		rest := clock.timeOfDay.find(r)
		if rest == nil || rest.start == rest.end {
			return 0, c, errNoTime
		}
		text = date + " " + r.textOf(rest)
	}
	t, err := times.parse(text)
	return max(t, 1), c, explainTime(text, err)
}

// setTime gives the current row its time. A row without one is bad, since any time that it got would be wrong.
func (r *Reader) setTime(rows *tuple.Batch, row int) error {
	if r.timeColumn >= 0 {
		if t := rows.Tstamp(row, r.timeColumn); t != 0 {
			rows.SetTime(row, t)
			return nil
		}
	}
	t, c, err := r.timeOf(r.clock, &r.times)
	if err == nil {
		r.warnIfSerialDate(t)
		rows.SetTime(row, t)
		if column, ok := r.table.TimeColumn(); ok && r.clock.timeOfDay.label != "" { // So far it has only the date.
			rows.Set(row, column, tuple.TstampValue(t))
		}
		return nil
	}
	at, advice := r.recordStart(), ""
	if c != nil {
		at = c.offset()
	}
	if !r.in.isRequest && r.table.Time == "" && (r.clock.implied || errors.Is(err, errNoTime) || errors.Is(err, errImpossibleTime)) {
		advice = " (--time " + NoTime + " reads the file without its times)"
	}
	return r.in.errorAt(at, "the row's time, %s: %v%s", output.Printable(r.clock.time.label), err, advice)
}

// chooseClock applies the rule for which field is the rows' time, to what a survey has seen.
// It returns nil if none is, with the reason if the file has times all the same.
func (r *Reader) chooseClock(s *survey) (_ *rowClock, doubt string) {
	if column, ok := r.table.TimeColumn(); ok {
		if i := slices.IndexFunc(s.fields, func(f *fieldSurvey) bool { return r.columnFor(f.label) == column }); i >= 0 {
			return newRowClock(s.fields[i].label, s.timeOfDayFor(s.fields[i]), false), ""
		}
	}
	for _, name := range r.options.Time {
		if f := s.find(func(label string) bool { return normalizeName(label) == normalizeName(name) }); f != nil {
			return newRowClock(f.label, s.timeOfDayFor(f), false), ""
		}
	}
	if slices.Contains(r.options.Time, NoTime) {
		return nil, ""
	}
	if f := s.find(tuple.NamesRowTime); f != nil && (f.values > 0 || s.rows == 0) {
		return newRowClock(f.label, s.timeOfDayFor(f), false), ""
	}
	if _, ok := r.table.TimeColumn(); ok {
		return nil, ""
	}
	return s.onlyColumnOfTimes()
}

func (s *survey) onlyColumnOfTimes() (_ *rowClock, doubt string) {
	var found, counters []*fieldSurvey
	for _, f := range s.fields {
		if 2*f.times > f.classified {
			found = append(found, f)
		} else if 2*f.numbers > f.classified && isPlainTimeName(f.label) {
			counters = append(counters, f)
		}
	}
	// Small numbers under such a name may be durations, so they are trusted only if they never fall.
	if len(found) == 0 && len(counters) == 1 {
		f := counters[0]
		if f.counts == s.rows && (!f.countOrder.Unordered && !strings.EqualFold(f.label, "date") || strings.EqualFold(strings.TrimPrefix(f.label, "@"), "ts")) {
			return newRowClock(f.label, "", true), ""
		}
		return nil, fmt.Sprintf("has numbers under %s that may not be counts since 1970; if they are, give --time %[1]s", output.Printable(f.label))
	}
	switch unread := slices.IndexFunc(s.fields, func(f *fieldSurvey) bool { return f.unreadTimes }); {
	case len(found) == 0 && unread >= 0:
		f := s.fields[unread]
		return nil, fmt.Sprintf("may have times under %s, but %s; write them as 2026-01-31 09:30:00, or give --time %s", output.Printable(f.label), f.badTime, NoTime)
	case len(found) == 0:
		return nil, ""
	case len(found) > 1:
		names := make([]string, len(found))
		for i, f := range found {
			names[i] = output.Printable(f.label)
		}
		return nil, fmt.Sprintf("has several columns of times (%s); choose one with --time", strings.Join(names, ", "))
	case found[0].badTime != "":
		return nil, fmt.Sprintf("has times under %s, but %s; mend that, or give --time %[1]s and --bad-rows", output.Printable(found[0].label), found[0].badTime)
	case found[0].times < s.rows:
		return nil, fmt.Sprintf("has times under %s, but not in every row; mend that, or give --time %[1]s and --bad-rows", output.Printable(found[0].label))
	}
	date := found[0]
	timeOfDay := s.timeOfDayFor(date)
	if f := s.possibleTimeOfDay(date); f != nil && timeOfDay == "" {
		return nil, fmt.Sprintf("has dates under %s, and perhaps their times of day under %s; name that column Time and write it as 09:30, "+
			"or give --time %[1]s for the dates alone", output.Printable(date.label), output.Printable(f.label))
	}
	return newRowClock(date.label, timeOfDay, true), ""
}

// timeOfDayFor returns the label of the field that completes a field of dates, as in "Date,Time", or "".
func (s *survey) timeOfDayFor(date *fieldSurvey) string {
	if f := s.possibleTimeOfDay(date); f != nil && f.isClock && namesTimeOfDay(f.label) {
		return f.label
	}
	return ""
}

// possibleTimeOfDay returns a field that has the name of a time of day or, if it comes right after the dates, the form of one.
func (s *survey) possibleTimeOfDay(date *fieldSurvey) *fieldSurvey {
	if date.hasClock || date.typ != tuple.Tstamp {
		return nil
	}
	for _, name := range timeOfDayNames {
		if i := slices.IndexFunc(s.fields, func(f *fieldSurvey) bool { return bareName(f.label) == name && (f.isClock || f.unreadTimes) }); i >= 0 {
			return s.fields[i]
		}
	}
	if next := slices.Index(s.fields, date) + 1; next < len(s.fields) && s.fields[next].isClock {
		return s.fields[next]
	}
	return nil
}

// timeOfDayNames is in order of preference. Beside a Start Time, a column called Time is a duration.
var timeOfDayNames = strings.Fields("starttime time timeofday localtime uhrzeit zeit heure hora ora tijd tid godzina hour")

func namesTimeOfDay(label string) bool { return slices.Contains(timeOfDayNames, bareName(label)) }
func bareName(label string) string     { return normalizeName(strings.Trim(label, "<>")) }

// withoutMidnight undoes what a spreadsheet adds to a date.
func withoutMidnight(date string) string {
	for _, midnight := range [...]string{" 00:00:00", "T00:00:00", " 00:00"} {
		date = strings.TrimSuffix(date, midnight)
	}
	return date
}

func isPlainTimeName(name string) bool {
	return slices.Contains([]string{"ts", "time", "timestamp", "datetime", "date", "epoch", "unixtime"}, normalizeName(strings.TrimPrefix(name, "@")))
}

// suggestsTime reports whether a count since 1970 is a time under a name, as under ts, event_time or createdAt.
func suggestsTime(name string) bool {
	var words []string
	start, previous := 0, rune(0)
	for i, r := range name + " " {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			words, start = append(words, strings.ToLower(strings.TrimFunc(name[start:i], func(r rune) bool { return !unicode.IsLetter(r) }))), i
		}
		previous = r
	}
	return slices.ContainsFunc(words, isPlainTimeName) || len(words) > 1 && words[len(words)-1] == "at"
}

// isRecent reports whether a time is from 2001 to 2096, when its count has ten digits of seconds and is like few other numbers.
func isRecent(t tuple.Time) bool { return t >= 1e18 && t < 4e18 }

func (r *Reader) isRecentTime(text string) bool {
	t, err := (&timeParser{}).parse(text)
	return isDate(text) || err == nil && isRecent(t)
}

// settleTime chooses the field that gives the rows their times, once there is a table.
func (r *Reader) settleTime() {
	r.clock, r.keepsTimes, r.timeStandsIn, r.timeColumn = nil, false, false, -1
	if !r.options.KeepTimes && r.table.Time == "" {
		return
	}
	if r.survey == nil {
		r.survey = newSurvey(r)
		_, _ = r.peekRows(timeRecords, r.survey.visit)
		r.survey.finish()
	}
	if r.clock, r.doubt = r.chooseClock(r.survey); r.clock == nil {
		return
	}
	r.keepsTimes = true
	column := r.columnFor(r.clock.time.label)
	if own, ok := r.table.TimeColumn(); ok && column != own {
		r.timeStandsIn = true
	} else if column >= 0 && r.columns[column].Type == tuple.Tstamp && r.columns[column].Default.IsNull() && r.clock.timeOfDay.label == "" {
		r.timeColumn = column
	}
}

// Timing describes the rows' times. Call it after [Reader.Infer] or [Reader.Bind], and before [Reader.Next].
// It looks no further than the first batch, unless Infer has read the whole file. After [Reader.Guess] it is part of the guess.
func (r *Reader) Timing() Timing {
	if r.clock == nil {
		return Timing{Doubt: r.doubt}
	}
	timing := Timing{Field: r.clock.time.label, Implied: r.clock.implied}
	if i := slices.IndexFunc(r.options.Time, func(name string) bool { return normalizeName(name) == normalizeName(timing.Field) }); i >= 0 {
		timing.Chosen = r.options.Time[i]
	}
	if f := r.survey.find(func(label string) bool { return label == timing.Field }); f.columnType() == tuple.Tstamp &&
		f.values == r.survey.rows && r.clock.timeOfDay.label == "" && !tuple.NamesRowTime(f.label) {
		timing.Column = f.label
	}
	if r.clock.equal(r.survey.clock) {
		timing.Order = r.survey.order
		return timing
	}
	timing.Whole, _ = r.peekRows(batchRows, func() {
		if t, _, err := r.timeOf(r.clock, &r.times); err == nil {
			timing.add(t)
		}
	})
	return timing
}

// OrderCheck returns a function that reads a regular file of timed rows through, for their order. Any goroutine
// may call it, while r is in use. It stops without an error at text that is malformed, as r will report that.
func (r *Reader) OrderCheck() func(context.Context) (Order, error) {
	start, columns, clock := r.origin, r.columns, newRowClock(r.clock.time.label, r.clock.timeOfDay.label, false)
	exactColumns := r.exactColumns
	return func(ctx context.Context) (order Order, err error) {
		again, err := start.open()
		if err != nil {
			return order, err
		}
		again.columns, again.exactColumns = columns, exactColumns
		s := again.startSurvey(clock)
		s.onlyOrder = true
		_ = again.surveyRest(ctx)
		return s.order, context.Cause(ctx)
	}
}
