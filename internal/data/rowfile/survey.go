package rowfile

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hwcache/hwcache/tuple"
)

// A survey gathers statistics on the cells of each field, from which its type and the rows' time are inferred.
type survey struct {
	reader *Reader
	times  *timeParser
	fields []*fieldSurvey // in order of appearance
	of     []*fieldSurvey // by the reader's field; JSON keys that differ only in case share one, until a row has both
	rows   int64
	fileTraits

	clock     *rowClock // if set, order describes its times
	order     Order
	onlyOrder bool // the fields are of no interest
}

type fileTraits struct {
	shared        bool // some keys share a fieldSurvey
	arrays        bool // some JSON rows are arrays, which have no names
	headerChanged bool
	zeek          *zeekFormat
}

type fieldSurvey struct {
	fieldTraits
	fieldCounts
}

// fieldTraits are what one cell can show of a field. They change only a few times in a file.
type fieldTraits struct {
	field
	name, label string
	isText      bool // that is settled, and its values are no longer classified

	nonFinite      bool   // holds NaN or an infinity
	tooWide        bool   // holds an integer beyond 64 bits
	firstWide      string // an integer that a real would round, and its line
	firstNonNumber string // quoted in a warning if most other cells are numbers

	suggestsTime bool
	badTime      string // what is wrong with the first cell that is not a usable time
	hasClock     bool   // a date has a time of day
	isClock      bool   // its first value is a time of day alone
	unreadTimes  bool   // its first value looks like a time, in a form that cannot be read
}

// fieldCounts are what the pieces of a file add up to.
type fieldCounts struct {
	cells      int64
	values     int64 // cells that are not empty
	nulls      int64
	noValues   int64 // values such as n/a
	classified int64 // the other values, until isText is set
	numbers    int64

	times      int64 // cells that are dates, or recent counts since 1970 under a name that suggests a time
	counts     int64 // numbers under such a name that could be counts since 1970, recent or not
	countOrder Order
}

func (c *fieldCounts) merge(later *fieldCounts) {
	c.cells += later.cells
	c.values += later.values
	c.nulls += later.nulls
	c.noValues += later.noValues
	c.classified += later.classified
	c.numbers += later.numbers
	c.times += later.times
	c.counts += later.counts
	c.countOrder.merge(later.countOrder)
}

func newSurvey(r *Reader) *survey { return &survey{reader: r, times: &r.times} }

func (s *survey) find(is func(label string) bool) *fieldSurvey {
	if i := slices.IndexFunc(s.fields, func(f *fieldSurvey) bool { return is(f.label) }); i >= 0 {
		return s.fields[i]
	}
	return nil
}

func (s *survey) labelled(want string) *fieldSurvey {
	return s.find(func(label string) bool { return strings.EqualFold(label, want) })
}

// finish takes in the fields of a header that has no rows, and lets go of the reader.
func (s *survey) finish() {
	s.addNewFields()
	if s.zeek == nil {
		s.zeek = s.reader.layout.zeek
	}
	s.reader, s.times = nil, nil
}

func (s *survey) addNewFields() {
	r := s.reader
	names := r.fieldNames()
	labels := r.labels(names)
	for i := len(s.of); i < len(names); i++ {
		f := s.labelled(labels[i])
		s.shared = s.shared || f != nil
		if f == nil {
			f = &fieldSurvey{fieldTraits: fieldTraits{name: names[i], label: labels[i], suggestsTime: suggestsTime(labels[i])}}
			if f.mark, f.pointIsUsual = r.sample.markOf(i), r.pointIsUsual(); r.json != nil {
				f.mark = '.'
			}
			s.fields = append(s.fields, f)
		}
		s.of = append(s.of, f)
	}
}

// separateKeys gives a key its own statistics if the current row also has the one that it shares them with.
func (s *survey) separateKeys() {
	r := s.reader
	for _, c := range r.cells {
		if int(c.field) >= len(s.of) {
			continue
		}
		f, name := s.of[c.field], r.fieldNames()[c.field]
		if f.name != name && slices.ContainsFunc(r.cells, func(other cell) bool {
			return other.field != c.field && int(other.field) < len(s.of) && s.of[other.field] == f
		}) {
			own := &fieldSurvey{fieldTraits: fieldTraits{field: field{mark: '.'}, name: name, label: name}}
			s.of[c.field], s.fields = own, append(s.fields, own)
		}
	}
}

func (s *survey) visit() {
	r := s.reader
	s.rows++
	if len(s.of) < len(r.fieldNames()) {
		s.addNewFields()
	}
	if s.shared {
		s.separateKeys()
	}
	s.arrays = s.arrays || r.json != nil && r.json.positional
	s.headerChanged, s.zeek = r.layout.changed, r.layout.zeek
	var timeCell *cell
	var t tuple.Time
	if s.clock != nil {
		if at, c, err := r.timeOf(s.clock, s.times); err == nil {
			s.order.add(at)
			if s.clock.timeOfDay.label == "" {
				t, timeCell = at, c
			}
		}
	}
	if s.onlyOrder {
		return
	}
	for i := range r.cells {
		switch c := &r.cells[i]; {
		case int(c.field) >= len(s.of):
		case c == timeCell:
			s.addCell(c, t)
		default:
			s.addCell(c, 0)
		}
	}
}

// addCell takes in a cell. If t is not zero, it is the cell's value as a time.
func (s *survey) addCell(c *cell, t tuple.Time) {
	f := s.of[c.field]
	switch f.cells++; {
	case c.kind == nullCell:
		f.nulls++
	case c.start == c.end && c.kind != jsonString:
	case t != 0 && f.typ == tuple.Tstamp && startsWithDate(s.reader.textOf(c)):
		f.values, f.classified, f.times = f.values+1, f.classified+1, f.times+1 // this spares parsing it again
		f.hasClock = f.hasClock || len(withoutMidnight(s.reader.textOf(c))) > len("2006-01-02")
	default:
		f.add(s, c, t)
	}
}

// add is addCell for a cell that is not empty.
func (f *fieldSurvey) add(s *survey, c *cell, t tuple.Time) {
	f.values++
	if f.typ == tuple.String && f.values > surveyRecords {
		f.isText = true
		return
	}
	r := s.reader
	text := r.textOf(c)
	typ := f.classifyPlain(text)
	if typ == tuple.Null {
		switch {
		case text == "" || meansNoValue(text):
			f.noValues++
			return
		case isNonFinite(text):
			f.nonFinite = true
			return
		}
		typ = f.classify(s, c, text)
	}
	f.classified++
	isNumber := typ == tuple.Int || typ == tuple.Real
	if isNumber || typ == tuple.String && isAmount(text) {
		f.numbers++
	}
	if isNumber && f.suggestsTime {
		var err error
		if t == 0 {
			t, err = s.times.parse(text)
		}
		if err == nil {
			f.addCount(t)
		}
	}
	if !isNumber && f.firstNonNumber == "" {
		f.firstNonNumber = describe(r, c)
	}
	if typ == tuple.String && f.badTime == "" {
		f.badTime, f.isClock = describe(r, c)+" is not a time", f.classified == 1 && isClock(text)
		f.unreadTimes = f.classified == 1 && resemblesTime(f.label, text)
	}
	f.typ = widerType(f.typ, typ)
}

// widerType returns the narrowest type that holds the values of two. Null stands for no values.
func widerType(a, b tuple.Type) tuple.Type {
	switch {
	case a == tuple.Null || b == tuple.Null || a == b:
		return max(a, b)
	case a == tuple.Int && b == tuple.Real, a == tuple.Real && b == tuple.Int:
		return tuple.Real
	default:
		return tuple.String
	}
}

func describe(r *Reader, c *cell) string {
	return fmt.Sprintf("%.60q on line %d", r.textOf(c), r.in.lineOf(c.offset()))
}

func (f *fieldSurvey) addCount(t tuple.Time) {
	f.counts++
	f.countOrder.add(max(t, 1))
	if isRecent(t) {
		f.times++
	}
}

// classifyPlain is the fast path of classify, for short numbers. It returns Null for anything else.
func (f *fieldSurvey) classifyPlain(text string) tuple.Type {
	if n, ok := plainInt(text); ok && !isWide(n) {
		return tuple.Int
	}
	if _, ok := plainReal(text, f.mark); ok {
		return tuple.Real
	}
	return tuple.Null
}

// classify returns the narrowest type that holds a cell.
func (f *fieldSurvey) classify(s *survey, c *cell, text string) tuple.Type {
	r := s.reader
	if isDate(text) {
		f.times++
		f.hasClock = f.hasClock || strings.Contains(withoutMidnight(text), ":")
		_, err := s.times.parse(text)
		if err == nil {
			return tuple.Tstamp
		}
		if f.badTime == "" && !errors.Is(err, errNotTime) {
			f.badTime = fmt.Sprintf("on line %d, %v", r.in.lineOf(c.offset()), err)
		}
		return tuple.String
	}
	if c.kind == jsonNested || c.kind == jsonString && !isDecimal(text) {
		return tuple.String
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return tuple.Bool
	}
	plain, err := f.number(text, false)
	if errors.Is(err, errNotNumber) || isCode(text) {
		return tuple.String
	} else if err != nil {
		return tuple.Real // an ambiguous number, to be reported when its row is read
	}
	if _, err := strconv.ParseFloat(plain, 64); err != nil {
		return tuple.String
	} else if strings.ContainsAny(plain, ".eE") {
		return tuple.Real
	}
	n, err := strconv.ParseInt(plain, 10, 64)
	f.tooWide = f.tooWide || err != nil
	if f.firstWide == "" && (err != nil || isWide(n)) {
		f.firstWide = describe(r, c)
	}
	return tuple.Int
}

func (f *fieldSurvey) columnType() tuple.Type {
	switch {
	case f.typ == tuple.Real, f.typ == tuple.Int && f.nonFinite:
		return tuple.Real
	case f.nonFinite, f.tooWide, f.typ == tuple.Null:
		return tuple.String
	default:
		return f.typ
	}
}

// isAmount reports whether text would be a number without its currency sign or per cent sign.
func isAmount(text string) bool {
	bare := strings.TrimFunc(text, func(r rune) bool { return r == '%' || unicode.In(r, unicode.Sc, unicode.Zs) })
	if bare == "" || !isDigit(bare[len(bare)-1]) || bare == text || isCode(bare) {
		return false
	}
	_, ok := impliedMark(bare)
	return ok
}

func isWide(n int64) bool { return n > 1<<53 || n < -1<<53 }

// isCode reports whether text only looks like a number, and would lose something as one: a postcode, a telephone number, an address.
func isCode(text string) bool {
	sign, unsigned := cutSign(text)
	digits, rest := cutDigits(unsigned)
	return len(digits) > 1 && digits[0] == '0' || sign == "+" && len(digits) > 6 && rest == "" || isAddress(text)
}

func isAddress(text string) bool {
	if strings.Count(text, ".") != 3 {
		return false
	}
	_, err := netip.ParseAddr(text)
	return err == nil
}
