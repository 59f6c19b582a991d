package rowfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

var betweenWords = strings.NewReplacer(" ", "", "\u00a0", "", "_", "", "-", "")

// normalizeName lower-cases a name and removes the separators between its words.
func normalizeName(name string) string { return strings.ToLower(betweenWords.Replace(name)) }

// withoutCommentMark returns "time" for the first name in a header such as "#time,bytes".
func withoutCommentMark(name string) string {
	if len(name) > 1 && name[0] == '#' && !strings.Contains(name, " ") {
		return name[1:]
	}
	return name
}

// labels returns the name by which each field is known. In CSV, a blank one is called
// after its position, as column3, and one that repeats another gets _2, _3 and so on.
func (r *Reader) labels(names []string) []string {
	if r.json != nil {
		return names
	}
	labels := slices.Clone(names)
	for i, name := range names {
		if _, isColumn := r.exactColumns[name]; i == 0 && !isColumn {
			labels[i] = withoutCommentMark(name)
		}
		if name == "" {
			labels[i] = fmt.Sprint("column", i+1)
		}
	}
	return distinct(labels)
}

// distinct adds a suffix to each name that repeats an earlier one, in any case.
func distinct(names []string) []string {
	uses := map[string]int{}
	for _, name := range names {
		uses[strings.ToLower(name)] = 0
	}
	for i, name := range names {
		key := strings.ToLower(name)
		for uses[key]++; uses[key] > 1; uses[key]++ {
			names[i] = fmt.Sprint(name, "_", uses[key])
			if _, taken := uses[strings.ToLower(names[i])]; !taken {
				break
			}
		}
	}
	return names
}

// columnFor returns the column for a field of the given name, or ignored.
func (r *Reader) columnFor(name string) int {
	if i, ok := r.exactColumns[name]; ok {
		return i
	}
	if i, ok := r.table.Schema.Index(name); ok {
		// Of the keys id and Id, the second has the column Id_2.
		for n := 2; r.json != nil && n <= len(r.columns); n++ {
			if renamed, ok := r.exactColumns[fmt.Sprint(name, "_", n)]; ok {
				return renamed
			}
		}
		return i
	}
	if strings.ContainsAny(name, " \u00a0") {
		if i, ok := r.normalized[normalizeName(name)]; ok {
			return i
		}
	}
	return ignored
}

// positionalNames returns names for the cells of a row that has none. If timed is
// set, the first cell is the row's time, as select * prints it.
func (r *Reader) positionalNames(timed bool) (names []string) {
	if timed {
		names = append(names, tuple.RowTime)
	}
	for _, column := range r.columns {
		names = append(names, column.Name)
	}
	return names
}

// bindNewFields finds the columns of the fields that have appeared since it was last called.
func (r *Reader) bindNewFields() {
	names := r.fieldNames()
	labels := r.labels(names)
	for i := len(r.fields); i < len(names); i++ {
		f := field{column: r.columnFor(labels[i])}
		isTime := r.clock != nil && r.clock.reads(labels[i])
		switch {
		case f.column != ignored:
		case isTime && r.timeStandsIn && !strings.EqualFold(labels[i], r.clock.timeOfDay.label):
			f.column, _ = r.table.TimeColumn()
		case isTime && r.keepsTimes:
		case tuple.NamesRowTime(labels[i]) && !r.keepsTimes && (r.options.Time == nil || !r.options.KeepTimes):
			r.ignoresTimes = true
		case r.sampledTypes && !tuple.NamesRowTime(labels[i]), names[i] == "" && (i >= len(r.sample.fields) || !r.sample.fields[i].filled):
			f.column = surplus
		default:
			r.warnIgnored(labels[i])
		}
		if f.column >= 0 {
			f.typ = r.columns[f.column].Type
		}
		if r.json != nil {
			f.mark = '.'
		}
		r.fields = append(r.fields, f)
	}
	r.settleMarks()
}

// checkHeader refuses a CSV header that names a column twice or lacks one.
func (r *Reader) checkHeader() error {
	names := r.layout.names
	taken := map[int]string{}
	for i, f := range r.fields {
		column := f.column
		if column < 0 {
			column = r.columnFor(names[i]) // it may be a repeat, whose label has a suffix
		}
		if other, twice := taken[column]; twice && column >= 0 {
			return r.in.errorAt(r.headerStart, "the header names one column twice, as %q and %q", other, names[i])
		}
		taken[column] = names[i]
	}
	for i, column := range r.columns {
		if _, named := taken[i]; !named && column.Required() {
			return r.in.errorAt(r.headerStart, "the header lacks the column %s of %s%s",
				output.Printable(column.Name), output.Printable(r.table.Schema.String()), r.nearName(column.Name, names))
		}
	}
	return nil
}

func (r *Reader) warnIgnored(name string) {
	r.ignored++
	switch {
	case r.ignored <= maxIgnoredWarnings:
		r.warnf("%.60q is left out, as the table has no such column%s", name, diag.Suggest(name, r.positionalNames(false)))
	case r.ignored == maxIgnoredWarnings+1:
		r.warnf("further fields are left out too")
	}
}

// nearName returns a hint if one of the file's names may be a misspelling of the column's.
func (r *Reader) nearName(column string, names []string) string {
	for _, name := range names {
		if r.columnFor(name) == ignored && diag.Suggest(name, []string{column}) != "" {
			return "; is " + output.Printable(name) + " meant to be it?"
		}
	}
	return ""
}
