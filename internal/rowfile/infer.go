package rowfile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

// Infer returns columns for a table that can hold the file: its names, but for
// the row's time, each with the narrowest type that keeps all its values. A
// column of numbers with gaps is nullable. Call [Reader.Bind] afterwards.
//
// A regular file is read through once for this. Of a pipe only the first
// megabytes are seen, and a later value that does not fit is an error.
func (r *Reader) Infer() (*tuple.Schema, error) {
	if err := r.findNames(); err != nil {
		return nil, err
	}
	s := &survey{reader: r}
	if r.reopen == nil {
		r.inferred = true
		if err := r.lookAhead(math.MaxInt, s.visit); err != nil && s.rows == 0 {
			return nil, err
		}
	} else if err := s.readWholeFile(r); err != nil {
		return nil, err
	}
	schema, err := s.schema()
	if s.reader != r {
		r.warnings = append(r.warnings, s.reader.warnings...)
	}
	return schema, err
}

// findNames moves past the header of a CSV file, with no table to recognise it by.
func (r *Reader) findNames() error {
	if _, isCSV := r.scanner.(*csvScanner); !isCSV || r.names != nil {
		return nil
	}
	h := r.heads()[0]
	i := slices.IndexFunc(h.records, headRecord.namesTime)
	if i < 0 {
		i = h.firstFullRecord()
	}
	switch {
	case len(h.records) > 0 && strings.Contains(strings.Join(h.records[0].names, ""), "\x00"):
		return fmt.Errorf("%s: this is not text, so neither CSV nor JSON", r.in.name)
	case i < 0 && h.err != nil:
		return h.err
	case i < 0:
		return fmt.Errorf("%s: there is no header to make the table from; create the table first", r.in.name)
	case !h.records[i].namesTime() && slices.ContainsFunc(h.records[i].names, r.isValue):
		return r.in.errorAt(h.records[i].start, "this line holds values, not names to make the table from; add a header, or create the table first")
	}
	r.takeHeader(&h, i)
	return nil
}

// firstFullRecord passes over titles, notes such as "Exported:", and headings that span columns.
func (h *head) firstFullRecord() int {
	widths, usual := map[int]int{}, 0
	for _, record := range h.records {
		n := len(record.names)
		if widths[n]++; widths[n] > widths[usual] || widths[n] == widths[usual] && n > usual {
			usual = n
		}
	}
	return slices.IndexFunc(h.records, func(record headRecord) bool {
		return len(record.names) >= max(usual, 1) && !slices.Contains(record.names[1:], "") && !strings.HasSuffix(record.names[0], ":")
	})
}

// A survey gathers what the cells of each field look like.
type survey struct {
	reader *Reader
	fields []fieldSurvey
	rows   int64
	arrays bool // JSON rows have no names
}

type fieldSurvey struct {
	field
	values      int64 // cells that are not empty
	classified  int64 // a column of text needs no more looking at
	numbers     int64
	wide        bool   // holds an integer that a real would round
	nonFinite   bool   // holds NaN or an infinity
	firstOddity string // the first text, in case the rest are numbers
	likeDate    bool   // that text is a date in a form that is not read
}

// otherDate matches 31/01/2026, 1.31.2026 and 31 Jan 2026, with or without a time of day.
var otherDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d\d?[-./ ](\d\d?|\pL{3,9})[-./ ](19|20)\d\d($|[ ,T]+\d\d?:)`)
})

// readWholeFile surveys a second reading of r's file. Bad text ends it early, and r will report that in its place.
func (s *survey) readWholeFile(r *Reader) (err error) {
	if s.reader, err = NewReader(r.in.name, r.reopen(), Options{Location: r.times.location}); err != nil {
		return err
	}
	if err := s.reader.findNames(); err != nil {
		return err
	}
	s.reader.warnings = nil
	for err = s.reader.scan(false); err == nil; err = s.reader.scan(false) {
		s.visit()
	}
	if s.rows == 0 && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (s *survey) visit() {
	r := s.reader
	if r.repeatsHeader() {
		return
	}
	s.rows++
	scanner, isJSON := r.scanner.(*jsonScanner)
	s.arrays = s.arrays || isJSON && scanner.positional
	for i := range r.cells {
		c := &r.cells[i]
		for int(c.field) >= len(s.fields) {
			f := field{mark: r.marks.of(len(s.fields)), pointIsUsual: r.pointIsUsual()}
			if isJSON {
				f.mark = '.'
			}
			s.fields = append(s.fields, fieldSurvey{field: f})
		}
		if c.kind != jsonNull && (c.start < c.end || c.kind == jsonString) {
			s.fields[c.field].add(r, c)
		}
	}
}

func (f *fieldSurvey) add(r *Reader, c *cell) {
	if f.values++; f.typ == tuple.String && f.values > surveyRecords {
		return
	}
	text := r.in.text(c.start, c.end)
	if isNonFinite(text) {
		f.nonFinite = true
		return
	}
	typ := f.classify(r, c, text)
	f.classified++
	isNumber := typ == tuple.Int || typ == tuple.Real
	if isNumber || typ == tuple.String && isAmount(text, c) {
		f.numbers++
	}
	if !isNumber && f.firstOddity == "" {
		f.firstOddity = fmt.Sprintf("%.60q on line %d", text, r.in.lineOf(c.offset()))
		f.likeDate = otherDate().MatchString(text)
	}
	switch {
	case f.typ == tuple.Null || f.typ == typ:
		f.typ = typ
	case f.typ == tuple.Int && typ == tuple.Real, f.typ == tuple.Real && typ == tuple.Int:
		f.typ = tuple.Real
	default:
		f.typ = tuple.String
	}
}

// classify returns the narrowest type that keeps what a cell says.
func (f *fieldSurvey) classify(r *Reader, c *cell, text string) tuple.Type {
	if startsWithDate(text) {
		if _, err := r.times.parse(text); err == nil {
			return tuple.Tstamp
		}
	}
	if c.kind == jsonString || c.kind == jsonNested {
		return tuple.String
	}
	n, isInt := plainInt(text)
	if !isInt {
		if _, ok := plainReal(text, f.mark); ok {
			return tuple.Real
		}
		if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			return tuple.Bool
		}
		plain, err := f.number(text, false)
		if errors.Is(err, errNotNumber) || isCode(text, tuple.Int) {
			return tuple.String
		} else if err != nil {
			return tuple.Real // an ambiguous number, to be reported when its row is read
		}
		if _, err := strconv.ParseFloat(plain, 64); err == nil && strings.ContainsAny(plain, ".eE") {
			return tuple.Real
		}
		if n, err = strconv.ParseInt(plain, 10, 64); err != nil {
			return tuple.String
		}
	}
	f.wide = f.wide || isWide(n)
	return tuple.Int
}

// isAmount reports whether text is a number but for a currency sign, a per cent sign or JSON's quotes.
func isAmount(text string, c *cell) bool {
	bare := strings.TrimFunc(text, func(r rune) bool { return r == '%' || unicode.In(r, unicode.Sc, unicode.Zs) })
	if bare == "" || !isDigit(bare[len(bare)-1]) || bare == text && c.kind != jsonString || isCode(bare, tuple.Real) {
		return false
	}
	_, ok := shownMark(bare)
	return ok
}

func isWide(n int64) bool { return n > 1<<53 || n < -1<<53 }

// isCode reports whether text only looks like a number, and would lose something
// in a column of the given type: a postcode, a telephone number, an address, a long identifier.
func isCode(text string, typ tuple.Type) bool {
	if typ != tuple.Int && typ != tuple.Real {
		return false
	}
	sign, unsigned := cutSign(text)
	digits, rest := cutDigits(unsigned)
	if typ == tuple.Real && digits != "" && rest == "" {
		if n, err := strconv.ParseInt(text, 10, 64); err != nil || isWide(n) {
			return true
		}
	}
	return len(digits) > 1 && digits[0] == '0' || sign == "+" && len(digits) > 6 && rest == "" || isAddress(text)
}

func isAddress(text string) bool {
	if strings.Count(text, ".") != 3 {
		return false
	}
	_, err := netip.ParseAddr(text)
	return err == nil
}

func (s *survey) schema() (*tuple.Schema, error) {
	r, names := s.reader, s.reader.names
	scanner, isJSON := r.scanner.(*jsonScanner)
	if isJSON {
		names = scanner.keys.names
	}
	var columns []tuple.Column
	for i, name := range names {
		if name == "" || isTimeName(name) {
			continue
		}
		if slices.ContainsFunc(columns, func(c tuple.Column) bool { return strings.EqualFold(c.Name, name) }) {
			return nil, fmt.Errorf("%s: two fields are called %q, in one case or another; rename one, or create the table first", r.in.name, name)
		}
		var f fieldSurvey
		if i < len(s.fields) {
			f = s.fields[i]
		}
		typ := f.columnType()
		if typ == tuple.String && f.firstOddity != "" && 2*f.numbers > f.classified {
			r.warnf("column %s is text, not numbers, because of %s", output.Printable(name), f.firstOddity)
		} else if f.likeDate {
			r.warnf("column %s is text, not times, because of %s; write a date as 2026-01-31", output.Printable(name), f.firstOddity)
		}
		columns = append(columns, tuple.Column{Name: name, Type: typ, Nullable: f.values < s.rows && (isJSON || typ != tuple.String)})
	}
	if len(columns) == 0 || s.arrays {
		return nil, fmt.Errorf("%s: there are no names of columns to make the table from; create the table first", r.in.name)
	}
	return tuple.NewSchema(columns...), nil
}

func (f *fieldSurvey) columnType() tuple.Type {
	isReal := f.typ == tuple.Real || f.typ == tuple.Int && f.nonFinite
	switch {
	case isReal && !f.wide:
		return tuple.Real
	case isReal || f.nonFinite || f.typ == tuple.Null:
		return tuple.String
	default:
		return f.typ
	}
}
