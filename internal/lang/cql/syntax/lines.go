package syntax

import (
	"strings"

	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
)

// A LineBuffer collects CQL a line at a time, as a shell reads it, and tells where a statement is
// sure to end. It scans each line once. The zero value is empty, and it is for one goroutine.
type LineBuffer struct {
	text       strings.Builder
	last       int    // the kind of the last token; 0 if there is none
	terminated bool   // that token ends a statement
	opener     string // what began the comment or the quotation that is still open
}

// Add appends a line, including its line ending.
func (b *LineBuffer) Add(line string) {
	b.text.WriteString(line)
	if b.opener != "" {
		// Repeating the opener restores the scanner's state without rescanning the lines since.
		line = b.opener + "\n" + line
		b.opener = ""
	}
	s := scanner{text: line}
	for t := s.next(); t.kind != g.CQLEOF; t = s.next() {
		b.opener = s.unclosed(t)
		if b.opener != "" {
			return
		}
		// A double-quoted string cannot span lines, so one that is left open does not hide a semicolon.
		endsInSemicolon := strings.HasSuffix(strings.TrimSpace(line[t.start:t.end]), ";")
		b.last, b.terminated = t.kind, endsInSemicolon
	}
}

// unclosed returns the opening mark of t if it is a comment or a quotation that a later line could close.
func (s *scanner) unclosed(t token) string {
	switch text := s.text[t.start:t.end]; {
	case t.kind != g.CQLILLEGAL:
		return ""
	case strings.HasPrefix(text, "/*"):
		return "/*"
	case (text[0] == '\'' || text[0] == '`') && s.closingMark(t.start) < 0:
		return text[:1]
	default:
		return ""
	}
}

// Len returns the size of the text in bytes.
func (b *LineBuffer) Len() int { return b.text.Len() }

// String returns the text.
func (b *LineBuffer) String() string { return b.text.String() }

// Blank reports whether the text holds only white space and complete comments.
func (b *LineBuffer) Blank() bool { return b.last == 0 && b.opener == "" }

// Terminated reports whether the text ends with a semicolon, apart from white space and comments.
func (b *LineBuffer) Terminated() bool { return b.terminated && b.opener == "" }

// EndsBefore reports whether line can only begin another statement.
func (b *LineBuffer) EndsBefore(line string) bool {
	if b.last == 0 || b.opener != "" {
		return false
	}
	s := scanner{text: strings.TrimLeft(line, " \t")}
	switch kind, _ := s.match(0); kind {
	case g.CQLINSERT, g.CQLDELETE:
		return true
	case g.CQLCREATE:
		return b.last != g.CQLEXPLAIN
	case g.CQLUPDATE:
		return b.last != g.CQLKEY
	default:
		return false
	}
}

// OneLine returns the text with a single space in place of each run of white space and comments.
func (b *LineBuffer) OneLine() string {
	var line strings.Builder
	s, previousEnd := scanner{text: b.String()}, 0
	for t := s.next(); t.kind != g.CQLEOF && s.unclosed(t) != "/*"; t = s.next() {
		if line.Len() > 0 && t.start > previousEnd {
			line.WriteByte(' ')
		}
		line.WriteString(s.text[t.start:t.end])
		previousEnd = t.end
	}
	return line.String()
}
