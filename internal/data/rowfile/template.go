package rowfile

import (
	"math"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A template is the fast path for rows that are written like the one before: with the same text between their cells, be that
// commas or JSON's keys. It scans, surveys and converts plain numbers and text in one step, and hands other cells to the
// usual code. It leaves the reader as that code would, and changes nothing for a row that does not fit.
//
// A template lasts for one run of rows, during which the window stands still.
type template struct {
	slots []slot
	end   literal // after the last cell
	stops [2]byte // the characters that can end a bare cell, besides those of a line's end

	time    *slot   // has the row's time; nil if nothing needs that
	numbers []*slot // the plain slots that fill columns
	texts   []*slot
	others  []*slot
	missing []int // the columns that no slot fills

	// These outlast a run.
	irregular     map[int32]bool // the fields that have had a cell which was not plain
	pause, paused int            // how many rows to read the usual way after a short run, and how many of those are left
}

// A slot is the place of one cell in a template.
type slot struct {
	before literal
	plain  tuple.Type // Int, Real or String if the template converts the cell itself, or else Null
	cell   cell       // in the current row
	bits   uint64     // its value, if it is a plain number
	column int        // as in [field]
	mark   decimalMark
}

// readAlike reads the rows that are written like the current one, which must have been a good row, while they fit
// in a batch. If rows is nil, it only surveys them. After an error, the last of rows is unfinished.
func (r *Reader) readAlike(rows *tuple.Batch, maxRows, maxBytes int) (err error) {
	t := &r.template
	if t.paused--; t.paused >= 0 || r.options.noTemplates {
		return nil
	}
	limit := len(r.in.buf)
	if r.ahead != nil {
		limit = r.ahead.nextStop(r.in)
	}
	var n int64
	if t.build(r, rows != nil) {
		for ; err == nil && r.in.pos < limit && (rows == nil || rows.Len() < maxRows && rows.Size() <= maxBytes); n++ {
			at, ok := t.match(r)
			if !ok {
				break
			}
			if r.running != nil {
				t.survey(r.running, at)
			}
			if rows != nil {
				err = t.convert(r, rows, at)
			}
		}
		t.count(r, n)
	}
	if t.pause = min(2*t.pause+1, maxTemplatePause); n >= minTemplateRun {
		t.pause = 0
	}
	t.paused = t.pause
	return err
}

// build makes the template from the current row, and reports whether there can be one.
func (t *template) build(r *Reader, converts bool) bool {
	survey := r.running
	if len(r.cells) == 0 || r.layout.zeek != nil || r.json != nil && r.json.positional || survey != nil && survey.shared ||
		converts && r.inferred && len(r.cells) < r.layout.width {
		return false
	}
	timeCell, ok := r.timeCell(converts)
	if !ok {
		return false
	}
	t.slots = slices.Grow(t.slots[:0], len(r.cells))[:len(r.cells)]
	t.time, t.numbers, t.texts, t.others, t.missing = nil, t.numbers[:0], t.texts[:0], t.others[:0], t.missing[:0]
	if t.stops = [2]byte{',', '}'}; r.csv != nil {
		t.stops = [2]byte{r.csv.separator, r.csv.separator}
	}
	from := r.recordStart()
	for i := range r.cells {
		c, s := &r.cells[i], &t.slots[i]
		if int(c.field) >= len(r.fieldNames()) || converts && r.fields[c.field].column == surplus ||
			timeCell != nil && c != timeCell && c.field == timeCell.field {
			return false
		}
		*s = slot{before: newLiteral(r.in.text(int32(from), int32(c.offset()))), cell: cell{field: c.field}}
		from = int(c.end) + int(c.start) - c.offset() // after any closing quote
		if c == timeCell {
			t.time = s
		}
		t.choosePlain(r, s, converts)
		switch {
		case s.plain == tuple.Null:
			t.others = append(t.others, s)
		case s.column < 0:
		case s.plain == tuple.String:
			t.texts = append(t.texts, s)
		default:
			t.numbers = append(t.numbers, s)
		}
	}
	t.end = newLiteral(r.in.text(int32(from), int32(r.in.pos)))
	for i := range r.filled {
		if converts && r.filled[i] != r.records {
			t.missing = append(t.missing, i)
		}
	}
	return true
}

// timeCell returns the cell of the current row that gives its time, or nil if none is needed.
// It reports false unless one cell does so for both the reader and its survey.
func (r *Reader) timeCell(converts bool) (c *cell, ok bool) {
	var clocks []*rowClock
	if converts {
		clocks = append(clocks, r.clock)
	}
	if r.running != nil {
		clocks = append(clocks, r.running.clock)
	}
	for i, clock := range clocks {
		var own *cell
		if clock != nil {
			if own = clock.clone().time.find(r); own == nil || clock.timeOfDay.label != "" {
				return nil, false
			}
		}
		if i > 0 && own != c {
			return nil, false
		}
		c = own
	}
	return c, c == nil || !converts || r.timeColumn < 0 || r.fields[c.field].column == r.timeColumn
}

// choosePlain gives a slot the type of its column, if its plain cells would also teach the survey nothing but counts.
func (t *template) choosePlain(r *Reader, s *slot, converts bool) {
	s.column = ignored
	if converts {
		f := &r.fields[s.cell.field]
		s.plain, s.column, s.mark = f.typ, f.column, f.mark
	}
	if survey := r.running; survey != nil && !survey.onlyOrder {
		f := survey.of[s.cell.field]
		if s.column < 0 {
			s.plain, s.mark = f.typ, f.mark
		}
		if f.typ != s.plain || f.typ == tuple.Real && f.mark != s.mark || f.typ == tuple.String && !f.isText || f.suggestsTime && s != t.time {
			s.plain = tuple.Null
		}
	} else if s.column < 0 && s == t.time {
		s.plain = tuple.Int // it is worth trying for a count since 1970
	}
	if t.irregular[s.cell.field] || s.plain != tuple.Int && s.plain != tuple.Real && s.plain != tuple.String {
		s.plain = tuple.Null
	}
}

// match moves past the next record and returns its time, if it fits the template.
func (t *template) match(r *Reader) (at tuple.Time, ok bool) {
	in, buf := r.in, r.in.buf
	start, ok := r.scanner.nextRecord(buf, in.pos)
	if !ok {
		return 0, false
	}
	i := start
	for k := range t.slots {
		s := &t.slots[k]
		if !s.before.starts(buf[i:]) {
			return 0, false
		}
		i += len(s.before.text)
		if s.plain == tuple.Int {
			word := wordAt(buf, i)
			n := leadingDigits(word)
			if n > 0 && (byte(word) != '0' || n == 1) {
				if s.bits = digitsValue(word, n); n == 8 {
					word = wordAt(buf, i+8)
					if more := min(leadingDigits(word), 7); more > 0 { // a real holds 15 digits exactly
						s.bits, n = s.bits*uint64(powersOfTen[more])+digitsValue(word, more), 8+more
					}
				}
				if next := buf[i+n]; next == t.stops[0] || next == t.stops[1] || next == '\n' {
					s.cell.start, s.cell.end = int32(i), int32(i+n)
					i += n
					continue
				}
			}
		}
		if i, ok = t.matchCell(r, s, i); !ok {
			return 0, false
		}
	}
	if !t.end.starts(buf[i:]) || i-start >= maxRecordBytes/2 {
		return 0, false
	}
	first, last := &t.slots[0].cell, &t.slots[len(t.slots)-1].cell
	if r.csv != nil && r.layout.isSuspect(r.textOf(first), r.textOf(last)) {
		return 0, false
	}
	if t.time != nil {
		if at, ok = t.time.plainTime(r); !ok {
			return 0, false
		}
	}
	if r.csv != nil {
		r.csv.start = first.offset()
	} else {
		r.json.start = start
	}
	in.pos = i + len(t.end.text)
	return at, true
}

// matchCell takes the cell at offset i, and returns the offset after it.
func (t *template) matchCell(r *Reader, s *slot, i int) (end int, ok bool) {
	buf, c := r.in.buf, &s.cell
	switch {
	case s.plain == tuple.Null:
		*c = cell{field: c.field}
		end, err := r.scanner.scanCell(r.in, i, c)
		return end, err == nil
	case s.plain == tuple.String && buf[i] == '"':
		end = skipPlain(buf, i+1, '"', '\\')
		c.start, c.end, c.kind = int32(i+1), int32(end), csvQuoted
		ok, end = end < len(buf) && buf[end] == '"' && end > i+1 && buf[i+1] != '\'', end+1
	default:
		end = skipPlain(buf, i, t.stops[0], t.stops[1])
		c.start, c.end, c.kind = int32(i), int32(end), csvBare
		switch text := r.textOf(c); s.plain {
		case tuple.Int:
			n, isPlain := plainInt(text)
			s.bits, ok = uint64(n), isPlain && !isWide(n)
		case tuple.Real:
			x, isPlain := plainReal(text, s.mark)
			s.bits, ok = math.Float64bits(x), isPlain
		default:
			ok = r.csv != nil && text != "" && text[0] != ' ' && text[0] != '\'' && text[len(text)-1] != ' ' && end < len(buf) && r.csv.ends[buf[end]]
		}
	}
	if !ok && end+literalSlack < len(buf) {
		if t.irregular == nil {
			t.irregular = map[int32]bool{}
		}
		t.irregular[c.field] = true
	}
	return end, ok
}

// plainTime returns the time in a slot, if it is in a form that does not depend on the file's other dates.
func (s *slot) plainTime(r *Reader) (tuple.Time, bool) {
	text := r.textOf(&s.cell)
	switch {
	case s.plain == tuple.Int && text[0] != '-' && len(text) == len("1767607200"):
		return tuple.Time(s.bits * 1e9), true
	case s.plain == tuple.Int && text[0] != '-' && len(text) == len("1767607200000"):
		return tuple.Time(s.bits * 1e6), true
	case startsWithDate(text):
		at, err := r.times.parseWritten(text)
		return at, err == nil && at != 0
	default:
		return plainEpoch(text)
	}
}

// survey is [survey.visit] for a row that has matched, apart from what count adds later.
func (t *template) survey(s *survey, at tuple.Time) {
	if t.time != nil {
		s.order.add(at)
	}
	if s.onlyOrder {
		return
	}
	for _, other := range t.others {
		if other == t.time {
			s.addCell(&other.cell, at)
		} else {
			s.addCell(&other.cell, 0)
		}
	}
	if t.time != nil && (t.time.plain == tuple.Int || t.time.plain == tuple.Real) {
		if f := s.of[t.time.cell.field]; f.suggestsTime {
			f.addCount(at)
		}
	}
}

// count adds a run of n rows to the counts of the reader and its survey.
func (t *template) count(r *Reader, n int64) {
	r.layout.rows += n
	if r.running == nil {
		return
	}
	r.running.rows += n
	for i := range t.slots {
		if s := &t.slots[i]; s.plain != tuple.Null && !r.running.onlyOrder {
			counts := fieldCounts{cells: n, values: n}
			if s.plain != tuple.String {
				counts.classified, counts.numbers = n, n
			}
			r.running.of[s.cell.field].merge(&counts)
		}
	}
}

// convert is [Reader.convert] for a row that has matched.
func (t *template) convert(r *Reader, rows *tuple.Batch, at tuple.Time) error {
	r.records++
	row := rows.Extend(1)
	cells, stride := rows.Cells()
	cells = cells[row*stride:]
	cells[0] = uint64(at)
	for _, s := range t.numbers {
		cells[1+s.column] = s.bits
	}
	for _, s := range t.texts {
		rows.SetText(row, s.column, r.textOf(&s.cell))
	}
	for _, s := range t.others {
		switch {
		case s.column < 0:
		case s == t.time && r.columns[s.column].Type == tuple.Tstamp:
			rows.SetBits(row, s.column, uint64(at))
		default:
			if err := r.setCell(rows, row, &r.fields[s.cell.field], &s.cell); err != nil {
				return r.cellError(s.column, &s.cell, err)
			}
		}
	}
	for _, column := range t.missing {
		rows.Set(row, column, r.columns[column].Default)
	}
	r.noteLine()
	return nil
}
