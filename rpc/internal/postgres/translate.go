package postgres

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
)

// A translation is a statement with CQL's spellings in place of those that only PostgreSQL has.
type translation struct {
	source string // the client's text
	text   string
	params []int   // for each question mark, the index of its parameter: 0 for $1
	shifts []shift // in order; the first is at the start of text
}

// A shift says that the text from one offset on is the client's from another on, up to the next shift.
type shift struct{ text, source int }

// A translator makes a translation in one pass.
type translator struct {
	translation
	tokens lexer.Scanner
	out    strings.Builder
	copied int // how much of the source is in out

	depth  int
	epochs []int // the depths of the calls of extract(epoch FROM ...) that are open
}

// respellings are the phrases that CQL spells in another way. None is valid CQL as it stands.
var respellings = []struct {
	phrase []string
	cql    string
}{
	{[]string{"timestamp", "with", "time", "zone"}, "timestamp"},
	{[]string{"timestamp", "without", "time", "zone"}, "timestamp"},
	{[]string{"character", "varying"}, "varchar"},
	{[]string{"::", "numeric"}, "::real"},
	{[]string{"::", "decimal"}, "::real"},
	{[]string{"public", "."}, ""},
	{[]string{"pg_catalog", "."}, ""},
}

// translate reads from a token to the end of its source.
func translate(tokens lexer.Scanner) (translation, error) {
	t := &translator{tokens: tokens, copied: tokens.Start}
	t.source, t.shifts = tokens.Source, []shift{{0, tokens.Start}}
	end := tokens.Start
	for s := &t.tokens; s.Kind != lexer.End; {
		// Comments nest in PostgreSQL, and not in CQL.
		if end = max(end, t.copied); end < s.Start && strings.Contains(t.source[end:s.Start], "/*") {
			t.replace(end, s.Start, " ")
		}
		end = s.End
		if err := t.step(); err != nil {
			return translation{}, err
		}
	}
	end = max(end, t.copied)
	if t.text = t.source[tokens.Start:end]; len(t.shifts) > 1 {
		t.text = t.out.String() + t.source[t.copied:end]
	}
	return t.translation, nil
}

// replace puts other text in place of the source from start up to end.
func (t *translator) replace(start, end int, with string) {
	t.out.WriteString(t.source[t.copied:start])
	t.out.WriteString(with)
	t.copied = end
	t.shifts = append(t.shifts, shift{t.out.Len(), end})
}

// replacePhrase replaces the tokens that come next, if they are these.
func (t *translator) replacePhrase(with string, phrase ...string) bool {
	s, start := &t.tokens, t.tokens.Start
	if !s.Take(phrase...) {
		return false
	}
	if s.Kind != lexer.End && t.source[s.Start-1] <= ' ' {
		with += " "
	}
	t.replace(start, s.Start, with)
	return true
}

// step translates one token or a few, and moves past them.
func (t *translator) step() error {
	s := &t.tokens
	switch s.Kind {
	case lexer.Param:
		n, err := strconv.Atoi(s.Text()[1:])
		if err != nil || n < 1 || n > maxParams {
			return s.Expected("a parameter from $1 to $" + strconv.Itoa(maxParams))
		}
		t.params = append(t.params, n-1)
		t.replace(s.Start, s.End, "?")
	case lexer.String:
		t.translateString()
		return nil
	case lexer.Quoted:
		if next := s.Peek(); s.Value() == "public" && next.Is(".") {
			t.replace(s.Start, next.End, "")
			*s = next
		}
	case lexer.Unclosed:
		return &lexer.Error{Code: syntaxError, Message: "this quote or comment is never closed", Offset: s.Start}
	case lexer.Word, lexer.Symbol:
		if s.Is("#", "//") { // CQL would drop the rest of the line, where PostgreSQL has an operator.
			return &lexer.Error{Code: syntaxError, Message: "there is no such operator; a comment starts with --", Offset: s.Start}
		}
		if t.translatePhrase() {
			return nil
		}
	}
	s.Next()
	return nil
}

func (t *translator) translatePhrase() bool {
	s := &t.tokens
	switch {
	case s.Is("("):
		t.depth++
	case s.Is(")"):
		if last := len(t.epochs) - 1; last >= 0 && t.epochs[last] == t.depth {
			t.epochs = t.epochs[:last]
			t.replace(s.Start, s.End, " AS integer) / 1e9)")
		}
		t.depth--
	case t.replacePhrase("(CAST(", "extract", "(", "epoch", "from"): // PostgreSQL's has the fraction, and also takes an interval.
		t.depth++
		t.epochs = append(t.epochs, t.depth)
		return true
	case s.Is("time_bucket"):
		if ahead := s.Peek(); ahead.Take("(") && ahead.Kind == lexer.String {
			if after := ahead.Peek(); after.Is(",") {
				t.replace(s.Start, ahead.Start, "time_bucket(INTERVAL ")
				*s = ahead
				return true
			}
		}
	default:
		for _, r := range respellings {
			if t.replacePhrase(r.cql, r.phrase...) {
				return true
			}
		}
	}
	return false
}

// translateString also reads the casts with which drivers write values in place of parameters.
func (t *translator) translateString() {
	s := &t.tokens
	literal, after := *s, s.Peek()
	prefix, value := "", literal.Value()
	switch {
	case after.Take("::", "interval"):
		prefix = "INTERVAL "
		length, err := parseInterval(value)
		if asCQL, notCQL := syntax.ParseDuration(value); err == nil && (notCQL != nil || asCQL != length) {
			value = fmt.Sprint(int64(length), " ns")
		}
	case after.Take("::", "date"):
		prefix = "TIMESTAMP "
		if len(value) > len(time.DateOnly) && value[4] == '-' && value[7] == '-' {
			value = value[:len(time.DateOnly)]
		}
	case s.Text()[0] == '\'' && !strings.ContainsAny(s.Text(), "\r\n"):
		*s = after
		return
	}
	// CQL wants a blank after a string of several lines.
	t.replace(literal.Start, after.Start, prefix+lexer.Quote("'", value)+" ")
	*s = after
}

// position returns the place in the client's text of a line and a column of the translation.
func (t *translation) position(line, column int) int {
	offset := 0
	for ; line > 1; line-- {
		offset += strings.IndexAny(t.text[offset:], "\r\n") + 1
		if offset > 0 && strings.HasPrefix(t.text[offset-1:], "\r\n") {
			offset++
		}
	}
	within := len(t.text) - offset
	for i := range t.text[offset:] {
		if column--; column <= 0 {
			within = i
			break
		}
	}
	offset += within
	last := t.shifts[0]
	for _, s := range t.shifts {
		if s.text <= offset {
			last = s
		}
	}
	return positionAt(t.source, last.source+offset-last.text)
}
