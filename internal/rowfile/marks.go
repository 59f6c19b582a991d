package rowfile

import (
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// marks holds what the first rows of a CSV file show of its decimal marks.
type marks struct {
	shown  []mark // by each field's first telling cell
	isText []bool // such a field says nothing of the others, though a cell of it may look like 12,5
	agreed mark   // by all that show one and are not text
}

func (m *marks) of(field int) mark {
	if field < len(m.shown) && m.shown[field] != 0 {
		return m.shown[field]
	}
	return m.agreed
}

func (m *marks) agree() {
	var votes []mark
	for i, shown := range m.shown {
		if shown != 0 && !m.isText[i] && !slices.Contains(votes, shown) {
			votes = append(votes, shown)
		}
	}
	if m.agreed = 0; len(votes) == 1 {
		m.agreed = votes[0]
	}
}

// surveyMarks looks ahead for numbers such as 12,5, which settle how to read those such as 1,234.
func (r *Reader) surveyMarks() (m marks) {
	_ = r.lookAhead(surveyRecords, func() {
		for i, c := range r.cells {
			if i == len(m.shown) {
				m.shown, m.isText = append(m.shown, 0), append(m.isText, false)
			}
			if text := r.in.text(c.start, c.end); text != "" && !m.isText[i] {
				shown, ok := shownMark(text)
				if m.isText[i] = !ok || isAddress(text); !m.isText[i] && m.shown[i] == 0 {
					m.shown[i] = shown
				}
			}
		}
	})
	m.agree()
	return m
}

// settleMarks gives each field its mark, now that the table says which of them are text.
func (r *Reader) settleMarks() {
	for i, f := range r.fields[:min(len(r.fields), len(r.marks.isText))] {
		if f.column >= 0 {
			r.marks.isText[i] = f.typ == tuple.String
		}
	}
	r.marks.agree()
	for i := range r.fields {
		r.fields[i].mark, r.fields[i].pointIsUsual = r.marks.of(i), r.pointIsUsual()
	}
}

// pointIsUsual is false for semicolons, which spreadsheets write where the decimal mark is a comma.
func (r *Reader) pointIsUsual() bool {
	s, isCSV := r.scanner.(*csvScanner)
	return !isCSV || s.separator != ';'
}
