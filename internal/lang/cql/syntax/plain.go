package syntax

import (
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A PlainInsert is an INSERT whose values are all literals, which are lifted (extracted) from
// its text without the parser. Inserts that differ only in their literals have the same Head,
// so only the first of them needs parsing: see [PlainInsert.Target].
type PlainInsert struct {
	Head    string        // the text up to and including VALUES
	Values  []tuple.Value // of all rows; strings are slices of the text
	Ends    []int         // for each row, where it ends in Values
	Replace bool          // ON DUPLICATE KEY UPDATE

	text string

	// Values and Ends start in these arrays, so that a typical insert allocates nothing.
	firstValues [8]tuple.Value
	firstEnd    [1]int
}

// Lift reports whether text is one plain insert and nothing else, and if so
// makes p describe it. Do not copy p afterwards.
func (p *PlainInsert) Lift(text string, location *time.Location) bool {
	s := scanner{text: text}
	s.skipBlanks()
	return p.lift(&s, location) && !s.more()
}

// LiftAfter is like Lift, but skips the scanning of head, which is the Head of an
// earlier plain insert. It returns false if text does not start with head.
func (p *PlainInsert) LiftAfter(head, text string, location *time.Location) bool {
	s := scanner{text: text, offset: len(head)}
	if c := s.at(s.offset); head == "" || c != ' ' && c != '(' || text[:len(head)] != head {
		return false
	}
	return p.liftRows(&s, 0, location) && !s.more()
}

// Forget drops p's references to its text.
func (p *PlainInsert) Forget() {
	clear(p.firstValues[:min(len(p.Values), len(p.firstValues))])
	p.Head, p.Values, p.Ends, p.text = "", nil, nil, ""
}

// Statement returns what [ParseOne] would for the text that p was lifted from, with [Options.Lift].
func (p *PlainInsert) Statement(src diag.Source) Statement {
	r := newReader(src, Options{})
	r.skipBlanks()
	statement := r.describe(r.offset, r.offset+len(p.text))
	statement.Plain = p
	return statement
}

// Target parses the head of a statement that is a PlainInsert. The result has no rows.
func (s Statement) Target() (*ast.Insert, error) {
	head := diag.Source{Name: s.Source.Name, Text: s.Plain.Head + "(0)", Start: s.Pos}
	r := newReader(head, Options{})
	c := new(chunk)
	for t := r.next(); t.kind != g.CQLEOF && c.count <= maxTokens; t = r.next() {
		c.add(t, r.scanner)
	}
	if err := s.build(r.locator, joinLegacyNames(&r.scanner, c.tokens, nil), Options{}); err != nil {
		return nil, err
	}
	insert := s.Tree.(*ast.Insert)
	insert.Rows, insert.Replace = nil, s.Plain.Replace
	return insert, nil
}

// Locate returns the position of a value in a statement that is a PlainInsert, or
// of its row if column is -1. Rows and columns count from 0.
func (s Statement) Locate(row, column int) diag.Pos {
	rest := scanner{text: s.Text, offset: len(s.Plain.Head)}
	skipPast := func(kind, count int) {
		for count > 0 {
			if t := rest.next(); t.kind == kind || t.kind == g.CQLEOF {
				count--
			}
		}
	}
	skipPast(g.CQLOPEN, row+1)
	positions := locator{whole: s.Text, pos: s.Pos}
	if column < 0 {
		return positions.locate(rest.offset - 1)
	}
	skipPast(g.CQLCOMMA, column)
	return positions.locate(rest.next().start)
}

// notPlainAt returns the offset at which the insert at start stops being plain.
func notPlainAt(text string, start int, location *time.Location) int {
	s := scanner{text, start}
	new(PlainInsert).lift(&s, location)
	s.skipBlanks()
	return s.offset
}

// lift reads a plain insert. If it fails, it leaves s where the text stopped being one.
func (p *PlainInsert) lift(s *scanner, location *time.Location) bool {
	start := s.offset
	return s.insertHead() && p.liftRows(s, start, location)
}

// liftRows reads what follows the head of the insert at start.
func (p *PlainInsert) liftRows(s *scanner, start int, location *time.Location) bool {
	p.Head, p.Values, p.Ends = s.text[start:s.offset], p.firstValues[:0], p.firstEnd[:0]
	var end int
	for more := true; more; more = end < len(s.text) && s.symbol(',') {
		if !p.liftRow(s, location) {
			return false
		}
		end = s.offset
	}
	p.Replace = end < len(s.text) && s.keyword("on")
	if p.Replace {
		if !s.keyword("duplicate") || !s.keyword("key") || !s.keyword("update") {
			return false
		}
		end = s.offset
	}
	p.text = s.text[start:end]
	return len(p.text) <= maxBytes
}

func (s *scanner) insertHead() bool {
	if !s.keyword("insert") || !s.keyword("into") || !s.name() {
		return false
	}
	if s.symbol('(') {
		for count, more := 0, true; more; count, more = count+1, s.symbol(',') {
			if count == maxColumns || !s.name() {
				return false
			}
		}
		if !s.symbol(')') {
			return false
		}
	}
	return s.keyword("values")
}

func (p *PlainInsert) liftRow(s *scanner, location *time.Location) bool {
	if !s.symbol('(') {
		return false
	}
	for len(p.Values) < maxValues {
		value, length := commonLiteral(s.text[s.offset:])
		s.offset += length
		if length == 0 {
			var ok bool
			if value, ok = s.literal(location); !ok {
				return false
			}
			s.skipBlanks()
		}
		p.Values = append(p.Values, value)
		if s.at(s.offset) != ',' {
			p.Ends = append(p.Ends, len(p.Values))
			return s.symbol(')')
		}
		s.offset++
	}
	return false
}

// commonLiteral is a fast path for the commonest values. It matches at most one space, then a short integer or
// a string without escapes, and then "," or ")". It returns a length of 0 for anything else.
func commonLiteral(text string) (value tuple.Value, length int) {
	const maxDigits = 18
	start := 0
	if len(text) < len("0)") {
		return value, 0
	} else if text[0] == ' ' {
		start++
	}
	end := start
	if mark := text[start]; mark == '\'' || mark == '"' {
		for end++; end < len(text) && text[end] != mark; end++ {
			if text[end] == '\n' {
				return value, 0
			}
		}
		value = tuple.StringValue(text[start+1 : end])
		end++
	} else {
		var n int64
		for ; end < len(text) && isDigit(text[end]); end++ {
			n = n*10 + int64(text[end]-'0')
		}
		value = tuple.IntValue(n)
		if end == start || end-start > maxDigits {
			return value, 0
		}
	}
	if end >= len(text) || text[end] != ',' && text[end] != ')' {
		return value, 0
	}
	return value, end
}

func (s *scanner) literal(location *time.Location) (tuple.Value, bool) {
	negative := s.symbol('-')
	s.skipBlanks()
	kind, end := s.match(s.offset)
	switch kind {
	case g.CQLINTEGER, g.CQLREAL:
	case g.CQLSTRING, g.CQLHEX_TIME, g.CQLDATE, g.CQLTRUE, g.CQLFALSE, g.CQLNULL:
		if negative {
			return tuple.Value{}, false
		}
	default:
		return tuple.Value{}, false
	}
	value, err := literal(kind, s.text[s.offset:end], negative, location)
	if err == nil {
		s.offset = end
	}
	return value, err == nil
}

// symbol moves past blanks, and past c if that comes next.
func (s *scanner) symbol(c byte) bool {
	if s.at(s.offset) != c || c == '-' {
		s.skipBlanks()
		if s.at(s.offset) != c {
			return false
		}
	}
	s.offset++
	return true
}

// keyword moves past blanks, and past a word, given in lower case, if that comes next.
func (s *scanner) keyword(word string) bool {
	s.skipBlanks()
	end := s.offset + len(word)
	if end > len(s.text) {
		return false
	}
	for i, c := range []byte(s.text[s.offset:end]) {
		if c|0x20 != word[i] {
			return false
		}
	}
	if s.at(end) != ' ' && s.wordEnd(end) != end {
		return false
	}
	s.offset = end
	return true
}

// name moves past what may be a name. The parser checks it later.
func (s *scanner) name() bool {
	s.skipBlanks()
	start := s.offset
	if s.at(start) == '`' {
		kind, end := s.quoted(start, g.CQLQUOTED_NAME)
		s.offset = end
		return kind == g.CQLQUOTED_NAME
	}
	if !isDigit(s.at(start)) {
		s.offset = s.legacyNameEnd(start)
	}
	return s.offset > start
}

// endsStatement reports whether a statement that has just been read may end here.
func (s scanner) endsStatement() bool {
	t := s.next()
	return t.kind == g.CQLEOF || t.kind == g.CQLSEMICOLON || startsStatement(t, s)
}
