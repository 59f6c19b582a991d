package rowfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// A Place is what a [Tail] must know to go on from the middle of a file. It can be saved as JSON.
type Place struct {
	Lines  int    `json:"lines,omitempty"`  // how many have been read
	JSON   bool   `json:"json,omitempty"`   // the file is JSON Lines
	Header string `json:"header,omitempty"` // the latest of a CSV file

	// These are what earlier rows have shown, for later ones that could be read in two ways.
	DateOrder dateOrder `json:"date_order,omitempty"`
	Marks     string    `json:"marks,omitempty"` // the decimal mark of each column of the table, or a space
}

// NextFile returns the place at the start of the file that replaces this one. That
// inherits the header, since a program whose log is cut short does not write it again.
func (p Place) NextFile() Place { return Place{Header: p.Header, DateOrder: p.DateOrder} }

// A Tail reads a growing file of CSV or JSON Lines, a piece at a time. A bad row never stops it.
type Tail struct {
	Place
	table    tuple.Table
	location *time.Location
	decoder  *Decoder
	csv      *Reader // nil until the file's layout is known
}

// BadRow is told of each row that a [Tail] leaves out. It may not keep the text.
type BadRow func(line int, text []byte, cause error)

// NewTail starts at a place in a file. Times that name no zone are in the given location.
func NewTail(name string, at Place, table tuple.Table, location *time.Location) *Tail {
	at.JSON = at.JSON || slices.Contains([]string{".jsonl", ".ndjson"}, strings.ToLower(filepath.Ext(name)))
	return &Tail{Place: at, table: table, location: location, decoder: NewDecoder(table, location)}
}

// Read adds to a batch the rows in the next piece of the file, and returns how many bytes it has used. The
// rest is a row that is not yet whole, and must start the next piece. If final is set, it uses them all.
func (t *Tail) Read(piece []byte, final bool, rows *tuple.Batch, bad BadRow) (used int) {
	if !final {
		piece = piece[:bytes.LastIndexByte(piece, '\n')+1]
	}
	text := bytes.TrimPrefix(piece, byteOrderMark)
	if len(text) == 0 {
		return len(piece)
	}
	if t.csv == nil && (t.Header == "" || t.Lines == 0) {
		t.JSON = t.JSON || startsLineWithObject(text)
	}
	unused := 0
	if t.JSON {
		t.eachLine(text, bad, func(line []byte) error {
			if line[0] != '{' && line[0] != '[' {
				return errors.New("bad JSON: expected an object")
			}
			t.decoder.r.times.findOrder = func() dateOrder { return t.DateOrder }
			return t.decoder.Append(rows, nil, line)
		})
		t.DateOrder = cmp.Or(t.decoder.r.times.order, t.DateOrder)
	} else if start, err := t.openCSV(text); err != nil {
		t.eachLine(text, bad, func([]byte) error { return withoutPlace(err) })
	} else {
		unused = len(text) - t.readCSV(text, start, final, rows, bad)
	}
	return len(piece) - unused
}

// startsLineWithObject looks at several lines, so that a bad one does not make JSON pass for CSV.
func startsLineWithObject(text []byte) bool {
	n := 0
	for line := range bytes.Lines(text) {
		if rest, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte("{")); ok && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`)) {
			return true
		}
		if n++; n == headRecords {
			break
		}
	}
	return false
}

// eachLine passes over blank lines and comments.
func (t *Tail) eachLine(text []byte, bad BadRow, take func(line []byte) error) {
	for line := range bytes.Lines(text) {
		t.Lines++
		if line = bytes.TrimSpace(line); len(line) > 0 && !startsComment(line) {
			if err := take(line); err != nil {
				bad(t.Lines, line, err)
			}
		}
	}
}

// openCSV makes the reader if there is none, and returns the offset of the first row in the text.
func (t *Tail) openCSV(text []byte) (start int, err error) {
	if t.csv != nil {
		return 0, nil
	}
	var r *Reader
	if t.Lines == 0 || t.Header == "" {
		if r, err = t.bind(text, 0); r != nil && r.origin != nil {
			start = min(int(r.origin.offset), len(text))
		}
		if r != nil && r.layout.zeek != nil {
			t.Header = string(text[:start])
		}
	}
	if t.Header != "" && (t.Lines > 0 && r == nil || r != nil && r.layout.headerless) {
		start = 0
		r, err = t.bind(append([]byte(t.Header), text...), 1)
	}
	if r != nil && r.origin != nil {
		t.noteHeader(r) // even one that does not fit the table, or the rows under it would be taken by position
	}
	if err == nil {
		t.csv = r
	}
	return start, err
}

func (t *Tail) bind(head []byte, headerLine int) (*Reader, error) {
	if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		return nil, errors.New("this is UTF-16 or compressed, and must be plain UTF-8")
	}
	// A buffer cannot be read again, so the reader looks only at the piece that it is given later.
	r, err := NewReader("rows.csv", bytes.NewBuffer(head), Options{Location: t.location, HeaderLine: headerLine, isRequest: true})
	if err != nil {
		return nil, err
	}
	if r.csv == nil {
		return nil, errors.New("expected CSV, or a JSON object on each line")
	}
	r.in.onlyUTF8 = true
	return r, r.Bind(t.table)
}

func (t *Tail) noteHeader(r *Reader) {
	l := &r.layout
	if l.zeek != nil || l.headerless && l.headerLine == 0 {
		return
	}
	names := make([]string, l.width)
	for i := range names {
		names[i] = `"` + strings.ReplaceAll(l.names[l.fieldAt(i)], `"`, `""`) + `"`
	}
	t.Header = strings.Join(names, string(rune(r.csv.separator))) + "\n"
}

// shareMarks tells the reader and the place of the decimal marks that only the other knows.
func (t *Tail) shareMarks(r *Reader) {
	marks := fmt.Appendf(nil, "%-*s", len(r.columns), t.Marks)
	for i := range r.fields {
		switch f := &r.fields[i]; {
		case f.column < 0 || f.column >= len(marks):
		case f.mark != 0:
			marks[f.column] = byte(f.mark)
		case marks[f.column] != ' ':
			f.mark = decimalMark(marks[f.column])
		}
	}
	t.Marks = strings.TrimRight(string(marks), " ")
}

func (t *Tail) readCSV(text []byte, start int, final bool, rows *tuple.Batch, bad BadRow) (used int) {
	r, before := t.csv, rows.Len()
	in := &input{buf: text, pos: start, start: position{t.Lines + 1, 1}, isRequest: true, onlyUTF8: true, growing: true}
	if final {
		in.err = io.EOF
	}
	r.in = in
	if r.times.order == unknownOrder {
		r.times.findOrder = func() dateOrder { return cmp.Or(r.findDateOrder(), t.DateOrder) }
	}
	t.shareMarks(r)
	for in.pos < len(text) {
		err := r.next(false)
		if errors.Is(err, errStalled) || errors.Is(err, io.EOF) {
			break
		}
		from := in.pos
		if err != nil {
			in.pos = min(lineEnd(text, from)+1, len(text))
		} else {
			row := rows.Extend(1)
			if err, from = r.convert(rows, row), r.recordStart(); err != nil {
				truncate(rows, row)
			}
		}
		if err != nil {
			bad(in.lineOf(from), bytes.TrimSpace(text[from:in.pos]), withoutPlace(err))
		}
	}
	if used = in.pos; final {
		used = len(text)
	}
	t.Lines += bytes.Count(text[:used], []byte("\n"))
	t.noteHeader(r)
	t.shareMarks(r)
	t.DateOrder = cmp.Or(r.times.order, t.DateOrder)
	if t.Header == "" && rows.Len() == before {
		t.csv = nil // That may have been a title, with the header yet to come.
	}
	return used
}
