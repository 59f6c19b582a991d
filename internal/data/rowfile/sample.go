package rowfile

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/hwcache/hwcache/tuple"
)

// A sample is what the first rows of a CSV file show of its fields.
type sample struct {
	fields []fieldSample
	rows   int64
	agreed decimalMark // the mark that all the fields of numbers share, or 0
	usual  decimalMark // the one that goes with the separator
}

type fieldSample struct {
	filled  bool
	isValue bool        // its first cell is a number, a time or an address
	isText  bool        // such a field has no vote on the decimal mark, though a cell of it may look like 12,5
	shown   decimalMark // that of its first unambiguous cell
	sum     float64
}

func (s *sample) markOf(field int) decimalMark {
	if field < len(s.fields) && s.fields[field].shown != 0 {
		return s.fields[field].shown
	}
	return s.agreed
}

func (s *sample) agree() {
	var votes []decimalMark
	for _, f := range s.fields {
		if f.shown != 0 && !f.isText && !slices.Contains(votes, f.shown) {
			votes = append(votes, f.shown)
		}
	}
	s.agreed = 0
	if len(votes) == 1 {
		s.agreed = votes[0]
	}
}

// holdsValues reports whether the rows hold anything but words, so that a line of words alone stands out.
func (s *sample) holdsValues() bool {
	return slices.ContainsFunc(s.fields, func(f fieldSample) bool { return f.isValue })
}

// takeSample looks ahead, above all for numbers such as 12,5, which settle how to read those such as 1,234.
func (r *Reader) takeSample() {
	s := &r.sample
	if s.usual = '.'; !r.pointIsUsual() {
		s.usual = ','
	}
	_, _ = r.peekRows(surveyRecords, func() {
		s.rows++
		for len(s.fields) < len(r.layout.names) {
			s.fields = append(s.fields, fieldSample{})
		}
		for i := range r.cells {
			c := &r.cells[i]
			text := r.textOf(c)
			if int(c.field) >= len(s.fields) || text == "" || s.fields[c.field].isText || meansNoValue(text) {
				continue
			}
			f := &s.fields[c.field]
			if !f.filled {
				f.filled, f.isValue = true, r.isValue(text)
			}
			shown, ok := impliedMark(text)
			if f.isText = !ok || isAddress(text); !f.isText {
				f.shown = cmp.Or(f.shown, shown)
				amount, _ := amountOf(text, cmp.Or(f.shown, s.usual))
				f.sum += amount
			}
		}
	})
	s.agree()
}

func amountOf(text string, m decimalMark) (float64, bool) {
	if x, ok := plainReal(text, m); ok {
		return x, true
	}
	plain, ok := normalizeNumber(text, m)
	x, err := strconv.ParseFloat(plain, 64)
	return x, ok && err == nil
}

// isSum reports whether text could be the sum of a field over the file's first rows. If those are more than
// the sample has, it need only be larger than the sample's sum, which no ordinary row is.
func (s *sample) isSum(field int, text string, rows int64) bool {
	if field >= len(s.fields) || s.fields[field].isText || s.fields[field].sum == 0 {
		return false
	}
	const rounding = 0.001 // a spreadsheet adds up more digits than it shows
	sum := s.fields[field].sum
	x, ok := amountOf(text, cmp.Or(s.fields[field].shown, s.usual))
	return ok && (math.Abs(x-sum) <= rounding*math.Abs(sum) || rows > s.rows && math.Abs(x) > math.Abs(sum))
}

// settleMarks gives each field its decimal mark, once the table has shown which fields are text.
func (r *Reader) settleMarks() {
	s := r.sample
	s.fields = slices.Clone(s.fields)
	for i, f := range r.fields[:min(len(r.fields), len(s.fields))] {
		if f.column >= 0 {
			s.fields[i].isText = f.typ == tuple.String
		}
	}
	s.agree()
	for i := range r.fields {
		if f := &r.fields[i]; f.mark == 0 {
			f.mark, f.pointIsUsual = s.markOf(i), r.pointIsUsual()
		}
	}
}

// pointIsUsual is false for a file with semicolons, which spreadsheets write where the decimal mark is a comma.
func (r *Reader) pointIsUsual() bool { return r.csv == nil || r.csv.separator != ';' }
