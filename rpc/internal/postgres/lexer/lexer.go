// Package lexer splits SQL into tokens by PostgreSQL's rules. It also knows CQL's names in backticks.
package lexer

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Kind is a class of tokens.
type Kind uint8

// The kinds.
const (
	End      Kind = iota
	Word          // a keyword, or a name without quotes
	Quoted        // a name in double quotes or backticks
	String        // '...', E'...' or $tag$...$tag$
	Number        // and any letters that touch it
	Param         // $1
	Symbol        // an operator or a punctuation mark
	Unclosed      // a quote or a comment that runs to the end of the text
)

// A Scanner is at one token of a text. To look ahead, copy it.
type Scanner struct {
	Source     string
	Kind       Kind
	Start, End int // the token's offsets in Source
}

// New returns a scanner that is at the first token from an offset on.
func New(source string, offset int) Scanner { return Scanner{Source: source, End: offset}.Peek() }

// Peek returns a scanner that is one token further on.
func (s Scanner) Peek() Scanner {
	s.Next()
	return s
}

// Text returns the token as it is written.
func (s *Scanner) Text() string { return s.Source[s.Start:s.End] }

// Is reports whether the token is one of these words or symbols, in any case.
func (s *Scanner) Is(texts ...string) bool {
	for _, text := range texts {
		if (s.Kind == Word || s.Kind == Symbol) && len(text) == s.End-s.Start && strings.EqualFold(s.Text(), text) {
			return true
		}
	}
	return false
}

// IsName reports whether the token can be a name.
func (s *Scanner) IsName() bool { return s.Kind == Word || s.Kind == Quoted }

// Take moves past a sequence of words and symbols, if they all come next.
func (s *Scanner) Take(sequence ...string) bool {
	ahead := *s
	for _, text := range sequence {
		if !ahead.Is(text) {
			return false
		}
		ahead.Next()
	}
	*s = ahead
	return true
}

// TakeAny moves past the token if it is one of these.
func (s *Scanner) TakeAny(texts ...string) bool {
	found := s.Is(texts...)
	if found {
		s.Next()
	}
	return found
}

// TakeValue moves past the token, and returns its [Scanner.Value].
func (s *Scanner) TakeValue() string {
	defer s.Next()
	return s.Value()
}

// Value returns what the token stands for: a word in lower case, and a string or a name without its quotes.
func (s *Scanner) Value() string {
	text := s.Text()
	switch {
	case s.Kind == Word:
		return strings.ToLower(text)
	case s.Kind != String && s.Kind != Quoted:
		return text
	case text[0] == '$':
		tag := strings.IndexByte(text[1:], '$') + 2
		return text[tag : len(text)-tag]
	case text[0] == 'E' || text[0] == 'e':
		return unescapeString(text[2 : len(text)-1])
	default:
		return strings.ReplaceAll(text[1:len(text)-1], text[:1]+text[:1], text[:1])
	}
}

// Next moves to the next token.
func (s *Scanner) Next() {
	for s.Start = s.End; s.Start < len(s.Source); {
		rest := s.Source[s.Start:]
		if blank := blankLength(rest); blank > 0 {
			s.Start += blank
			continue
		}
		kind, length := match(rest)
		if length < 0 {
			kind, length = Unclosed, len(rest)
		}
		s.Kind, s.End = kind, s.Start+length
		return
	}
	s.Kind, s.End = End, s.Start
}

// blankLength measures the white space or the whole comment that text starts with.
func blankLength(text string) int {
	switch c := text[0]; {
	case c == ' ' || '\t' <= c && c <= '\r':
		return 1
	case strings.HasPrefix(text, "--"):
		return span(text, 0, func(c byte) bool { return c != '\n' && c != '\r' })
	case strings.HasPrefix(text, "/*"):
		for i, depth := 2, 1; i+1 < len(text); i++ {
			switch text[i : i+2] {
			case "/*":
				i, depth = i+1, depth+1
			case "*/":
				if i, depth = i+1, depth-1; depth == 0 {
					return i + 1
				}
			}
		}
	}
	return 0
}

// operators lists longer spellings before their prefixes.
var operators = []string{"!~*", "!~", "~*", "::", "<=", ">=", "<>", "!=", "||", "//"}

// match measures the token that text starts with. The length is negative if the token is never closed.
func match(text string) (_ Kind, length int) {
	c, next := text[0], byte(0)
	if len(text) > 1 {
		next = text[1]
	}
	switch {
	case c == '\'':
		return String, quotedLength(text, 0, false)
	case (c == 'E' || c == 'e') && next == '\'':
		return String, quotedLength(text, 1, true)
	case c == '"' || c == '`':
		return Quoted, quotedLength(text, 0, false)
	case c == '/' && next == '*':
		return Unclosed, -1
	case isDigit(c):
		return Number, span(text, 0, func(c byte) bool { return inWord(c) || c == '.' })
	case inWord(c):
		return Word, span(text, 0, inWord)
	case c == '$' && isDigit(next):
		return Param, span(text, 1, isDigit)
	case c == '$':
		if tag := span(text, 1, inWord) + 1; tag <= len(text) && text[tag-1] == '$' {
			if body := strings.Index(text[tag:], text[:tag]); body >= 0 {
				return String, tag + body + tag
			}
			return String, -1
		}
	}
	for _, operator := range operators {
		if c == operator[0] && strings.HasPrefix(text, operator) {
			return Symbol, len(operator)
		}
	}
	return Symbol, 1
}

func quotedLength(text string, opening int, escapes bool) int {
	mark := text[opening]
	for i := opening + 1; i < len(text); i++ {
		switch {
		case escapes && text[i] == '\\', text[i] == mark && i+1 < len(text) && text[i+1] == mark:
			i++
		case text[i] == mark:
			return i + 1
		}
	}
	return -1
}

func span(text string, i int, belongs func(byte) bool) int {
	for i < len(text) && belongs(text[i]) {
		i++
	}
	return i
}

func isDigit(c byte) bool { return c-'0' < 10 }
func inWord(c byte) bool  { return c|0x20-'a' < 26 || c == '_' || c >= utf8.RuneSelf || isDigit(c) }

const byteEscapes = `\\(?:[0-7]{1,3}|x[[:xdigit:]]{1,2}|(?s:.))`

var (
	byteEscape   = regexp.MustCompile(byteEscapes)
	stringEscape = regexp.MustCompile(`''|(?:\\u[[:xdigit:]]{4})+|\\U[[:xdigit:]]{8}|` + byteEscapes)
)

// Unescape replaces the escapes that COPY's text format shares with E'...', such as \n, \101 and \x41.
func Unescape(text string) string { return byteEscape.ReplaceAllStringFunc(text, escapedByte) }

func escapedByte(escape string) string {
	digits, base := escape[1:], 8
	if len(digits) > 1 && digits[0] == 'x' {
		digits, base = digits[1:], 16
	}
	if n, err := strconv.ParseUint(digits, base, 16); err == nil {
		return string([]byte{byte(n)})
	}
	if i := strings.IndexByte("bfnrtv", escape[1]); i >= 0 {
		return "\b\f\n\r\t\v"[i : i+1]
	}
	return escape[1:]
}

func unescapeString(text string) string {
	return stringEscape.ReplaceAllStringFunc(text, func(escape string) string {
		switch {
		case escape == "''":
			return "'"
		case len(escape) > 2 && escape[1] == 'U':
			n, _ := strconv.ParseInt(escape[2:], 16, 32)
			return string(rune(n))
		case len(escape) > 2 && escape[1] == 'u':
			var units []uint16 // Two may be a surrogate pair.
			for digits := range strings.SplitSeq(escape[2:], `\u`) {
				n, _ := strconv.ParseUint(digits, 16, 16)
				units = append(units, uint16(n))
			}
			return string(utf16.Decode(units))
		default:
			return escapedByte(escape)
		}
	})
}

// An Error is a mistake in SQL, with its SQLSTATE code.
type Error struct {
	Code    string
	Message string
	Offset  int // in the source, in bytes
}

func (e *Error) Error() string { return e.Message }

// Expected returns the syntax error of finding this token in place of something else.
func (s *Scanner) Expected(what string) *Error {
	found := strconv.Quote(s.Source[s.Start:min(s.End, s.Start+60)])
	if s.Kind == End {
		found = "the end of the statement"
	}
	return &Error{"42601", "expected " + what + ", found " + found, s.Start}
}

// Quote returns text between two marks, with any such mark in it doubled.
func Quote(mark, text string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }
