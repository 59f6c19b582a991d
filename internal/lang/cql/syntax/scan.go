package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
)

// A scanner splits text into tokens. It never fails: invalid text becomes an ILLEGAL token. To look ahead, copy it.
type scanner struct {
	text   string
	offset int
}

// at returns the byte at i, or 0 past the end.
func (s *scanner) at(i int) byte {
	if uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

func (s scanner) peek() int { return s.next().kind }

func (s *scanner) next() token {
	s.skipBlanks()
	start := s.offset
	kind, end := s.match(start)
	s.offset = end
	return token{kind, start, end}
}

func (s *scanner) match(i int) (kind, end int) {
	switch c := s.at(i); {
	case i == len(s.text):
		return g.CQLEOF, i
	case isDigit(c) || c == '.' && isDigit(s.at(i+1)):
		return s.number(i)
	case c == '"':
		return s.legacyString(i)
	case c == '\'':
		return s.quoted(i, g.CQLSTRING)
	case c == '`':
		return s.quoted(i, g.CQLQUOTED_NAME)
	case c == '@':
		return s.hexTime(i)
	case c == '/' && s.at(i+1) == '*':
		return g.CQLILLEGAL, len(s.text) // a closed comment would have been skipped
	}
	if end := s.wordEnd(i); end > i {
		return wordKind(s.text[i:end]), end
	}
	for _, op := range operators {
		if strings.HasPrefix(s.text[i:], op.text) {
			return op.kind, i + len(op.text)
		}
	}
	_, size := utf8.DecodeRuneInString(s.text[i:])
	return g.CQLILLEGAL, i + size
}

// skipBlanks moves past white space and comments.
func (s *scanner) skipBlanks() {
	if s.at(s.offset) == ' ' {
		s.offset++
	}
	if c := s.at(s.offset); c <= '/' && c != '(' || c >= utf8.RuneSelf {
		s.skipMoreBlanks()
	}
}

func (s *scanner) skipMoreBlanks() {
	for s.offset < len(s.text) {
		rest := s.text[s.offset:]
		switch c := rest[0]; {
		case c == ' ' || '\t' <= c && c <= '\r':
			s.offset++
		case c == '#' || (c == '-' || c == '/') && s.at(s.offset+1) == c:
			s.offset = s.lineEnd(s.offset)
		case c == '/' && s.at(s.offset+1) == '*':
			length := strings.Index(rest[2:], "*/")
			if length < 0 {
				return
			}
			s.offset += length + len("/**/")
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(rest)
			if !unicode.IsSpace(r) {
				return
			}
			s.offset += size
		default:
			return
		}
	}
}

func (s *scanner) lineEnd(i int) int {
	if length := strings.IndexAny(s.text[i:], "\r\n"); length >= 0 {
		return i + length
	}
	return len(s.text)
}

// wordEnd returns the end of the letters, digits and underscores at i.
func (s *scanner) wordEnd(i int) int {
	for i < len(s.text) {
		c := s.text[i]
		if isLetter(c) || isDigit(c) {
			i++
			continue
		}
		if c < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(s.text[i:])
		if !unicode.In(r, unicode.Letter, unicode.Mark) {
			break
		}
		i += size
	}
	return i
}

func (s *scanner) digitsEnd(i int) int {
	for isDigit(s.at(i)) {
		i++
	}
	return i
}

func (s *scanner) hexEnd(i int) int {
	for isHex(s.at(i)) {
		i++
	}
	return i
}

// groupsEnd matches each separator in turn, with digits after it. It returns 0 if they are not there.
func (s *scanner) groupsEnd(i int, separators string) int {
	for j := range len(separators) {
		if s.at(i) != separators[j] || !isDigit(s.at(i+1)) {
			return 0
		}
		i = s.digitsEnd(i + 1)
	}
	return i
}

// number matches anything that starts with a digit: a number, a date or an IPv4 address.
func (s *scanner) number(start int) (kind, end int) {
	kind, end = g.CQLINTEGER, s.digitsEnd(start)
	switch s.at(end) {
	case 'x', 'X':
		if s.text[start:end] == "0" && isHex(s.at(end+1)) {
			return kind, s.hexEnd(end + 1)
		}
	case '/':
		if dateEnd := s.groupsEnd(end, "//:::"); dateEnd > 0 {
			return g.CQLDATE, dateEnd
		}
	case '.':
		if addressEnd := s.groupsEnd(end, "..."); addressEnd > 0 {
			return g.CQLADDRESS, addressEnd
		}
		kind, end = g.CQLREAL, s.digitsEnd(end+1)
	}
	if toLower(s.at(end)) == 'e' {
		digits := end + 1
		if sign := s.at(digits); sign == '+' || sign == '-' {
			digits++
		}
		if isDigit(s.at(digits)) {
			return g.CQLREAL, s.digitsEnd(digits)
		}
	}
	return kind, end
}

func (s *scanner) hexTime(start int) (kind, end int) {
	end = s.hexEnd(start + 1)
	if s.at(end) != '@' {
		return g.CQLILLEGAL, end
	}
	if end+1-start != len("@0123456789abcdef@") {
		return g.CQLILLEGAL, end + 1
	}
	return g.CQLHEX_TIME, end + 1
}

// legacyString matches "...", which has no escapes and ends at a line feed. The original's programs have carriage returns in it.
func (s *scanner) legacyString(start int) (kind, end int) {
	for end = start + 1; end < len(s.text) && s.text[end] != '\n'; end++ {
		if s.text[end] == '"' {
			return g.CQLSTRING, end + 1
		}
	}
	return g.CQLILLEGAL, end
}

// quoted matches text between two quote marks, in which a doubled mark stands for one.
//
// The text may span lines, but then a blank or punctuation must follow it. Otherwise an unclosed quote would
// pair with the opening quote of a later statement, and swap code and strings for the rest of the script.
func (s *scanner) quoted(start, wanted int) (kind, end int) {
	closing := s.closingMark(start)
	if closing < 0 {
		return g.CQLILLEGAL, s.lineEnd(start)
	}
	next := s.at(closing + 1)
	if next <= ' ' || strings.IndexByte(",);|]", next) >= 0 || !strings.ContainsAny(s.text[start:closing], "\r\n") {
		return wanted, closing + 1
	}
	return g.CQLILLEGAL, s.lineEnd(start)
}

// closingMark returns the offset of the quote mark that closes the one at start, or -1.
func (s *scanner) closingMark(start int) int {
	mark := s.text[start]
	for i := start + 1; i < len(s.text); i++ {
		switch {
		case s.text[i] != mark:
		case s.at(i+1) == mark:
			i++
		default:
			return i
		}
	}
	return -1
}

// unquote returns what a STRING or QUOTED_NAME token holds.
func unquote(text string) string {
	mark, inner := text[:1], text[1:len(text)-1]
	if strings.IndexByte(inner, mark[0]) < 0 {
		return inner
	}
	return strings.ReplaceAll(inner, mark+mark, mark)
}
