package rowfile

import (
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

func isTimeName(name string) bool {
	return strings.EqualFold(name, "tstamp") || strings.EqualFold(name, "timestamp")
}

var betweenWords = strings.NewReplacer(" ", "", "\u00a0", "", "_", "", "-", "")

// squash drops what people put between the words of a name, and its case.
func squash(name string) string { return strings.ToLower(betweenWords.Replace(name)) }

// columnFor returns where a field of the given name goes.
func (r *Reader) columnFor(name string) int {
	if name == "" {
		return ignored
	}
	if i, ok := r.schema.Index(name); ok {
		return i
	}
	if isTimeName(name) {
		return rowTime
	}
	if strings.ContainsAny(name, " \u00a0") {
		if i, ok := r.squashed[squash(name)]; ok {
			return i
		}
	}
	return ignored
}

func (r *Reader) newField(column int, m mark) field {
	r.timed = r.timed || column == rowTime
	if column < 0 {
		return field{column: column}
	}
	return field{column: column, typ: r.columns[column].Type, mark: m}
}

// positionalFields maps the cells of a row that has no names. One cell too many is the row's time, as select * shows it.
func (r *Reader) positionalFields(timed bool, m mark) []field {
	var fields []field
	if timed {
		fields = append(fields, r.newField(rowTime, m))
	}
	for i := range r.columns {
		fields = append(fields, r.newField(i, m))
	}
	return fields
}

// jsonFields returns the fields of the current record, adding any keys that are new.
func (r *Reader) jsonFields(s *jsonScanner) []field {
	if s.positional {
		if r.byPosition == nil {
			r.byPosition = r.positionalFields(len(r.cells) == len(r.columns)+1 && r.leadsWithTime(), '.')
		}
		return r.byPosition
	}
	for _, name := range s.keys.names[len(r.fields):] {
		column := r.columnFor(name)
		if column == ignored && r.inferred {
			column = surplus
		} else if column == ignored {
			r.warnIgnored(name)
		}
		r.fields = append(r.fields, r.newField(column, '.'))
	}
	return r.fields
}

// leadsWithTime reports whether the current record starts with a date, or with a number that can only be a recent time.
func (r *Reader) leadsWithTime() bool {
	if len(r.cells) == 0 {
		return false
	}
	return r.isRecentTime(r.in.text(r.cells[0].start, r.cells[0].end))
}

func (r *Reader) isRecentTime(text string) bool {
	const from, to = 1e18, 4e18 // 2001 to 2096
	t, err := r.times.parse(text)
	return err == nil && (startsWithDate(text) || t >= from && t < to)
}

func (r *Reader) warnIgnored(name string) {
	switch r.ignored++; {
	case r.ignored <= maxIgnoredWarnings:
		names := make([]string, len(r.columns))
		for i, column := range r.columns {
			names[i] = column.Name
		}
		r.warnf("%.60q is left out, as the table has no such column%s", name, diag.Suggest(name, names))
	case r.ignored == maxIgnoredWarnings+1:
		r.warnf("further fields are left out too")
	}
}

// nearName points out a name of the file that may be a misspelling of a column's.
func (r *Reader) nearName(column string, names []string) string {
	for _, name := range names {
		if r.columnFor(name) == ignored && diag.Suggest(name, []string{column}) != "" {
			return "; is " + output.Printable(name) + " meant to be it?"
		}
	}
	return ""
}

// FirstTimes returns the times of the first few rows that have one. It
// consumes nothing and needs no table, so call it before [Reader.Bind].
func (r *Reader) FirstTimes() []tuple.Time {
	timeField, skip := 0, 0
	if _, isCSV := r.scanner.(*csvScanner); isCSV {
		head := r.heads()[0]
		r.scanner = head.scanner
		if skip = slices.IndexFunc(head.records, headRecord.namesTime) + 1; skip > 0 {
			timeField = slices.IndexFunc(head.records[skip-1].names, isTimeName)
		}
	}
	var times []tuple.Time
	seen := 0
	_ = r.lookAhead(skip+headRecords, func() {
		seen++
		s, isJSON := r.scanner.(*jsonScanner)
		i := timeField
		switch {
		case isJSON && !s.positional:
			i = slices.IndexFunc(r.cells, func(c cell) bool { return isTimeName(s.keys.names[c.field]) })
		case skip == 0 && (len(times) < seen-1 || !r.leadsWithTime()):
			return
		}
		if seen > skip && i >= 0 && i < len(r.cells) {
			if t, _ := r.rowTime(&r.cells[i]); t != 0 {
				times = append(times, t)
			}
		}
	})
	return times
}
