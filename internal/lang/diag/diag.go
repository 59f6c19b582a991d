// Package diag is the one format for an error at a place in source text, shared
// by GAPL, CQL and the machine that runs them.
package diag

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// maxExcerpt is how many characters of a long line an error quotes.
const maxExcerpt = 160

// Pos is a place in source text. Both parts count from 1, and columns count characters.
// A line ends in LF, CRLF or CR.
type Pos struct{ Line, Column int32 }

// Source is a named text, or a part of one.
type Source struct {
	Name, Text string
	Start      Pos // where Text begins in the whole; zero if it is the whole
}

// Error is a message about a place in a source.
type Error struct {
	File    string
	Line    int
	Column  int
	Message string
	Excerpt string // the source line and, below it, a caret; may be empty
}

// Error returns "file:line:column: message" and, on the next lines, the excerpt.
func (e *Error) Error() string {
	text := fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
	if e.Excerpt == "" {
		return text
	}
	return text + "\n" + e.Excerpt
}

// Errorf returns an error at pos.
func (s Source) Errorf(pos Pos, format string, args ...any) *Error {
	line, column := int(pos.Line-max(s.Start.Line-1, 0)), int(pos.Column)
	if line == 1 {
		column -= int(max(s.Start.Column-1, 0))
	}
	return &Error{
		File:    s.Name,
		Line:    int(pos.Line),
		Column:  int(pos.Column),
		Message: fmt.Sprintf(format, args...),
		Excerpt: excerpt(s.line(line), column),
	}
}

func (s Source) line(number int) string {
	rest := s.Text
	for ; number > 0 && rest != ""; number-- {
		end := strings.IndexAny(rest, "\r\n")
		if end < 0 {
			end = len(rest)
		}
		if number == 1 {
			return rest[:end]
		}
		rest = strings.TrimPrefix(strings.TrimPrefix(rest[end:], "\r"), "\n")
	}
	return ""
}

func excerpt(line string, column int) string {
	if strings.TrimSpace(line) == "" {
		return ""
	}
	shown := []rune(line)
	caret := min(max(column-1, 0), len(shown))
	if len(shown) > maxExcerpt {
		start := max(caret-maxExcerpt/2, 0)
		shown, caret = shown[start:min(start+maxExcerpt, len(shown))], caret-start
	}
	indent := []rune(strings.Repeat(" ", caret))
	for i, r := range shown {
		switch {
		case r == '\t' && i < caret:
			indent[i] = r
		case r != '\t' && (r < ' ' || r >= 0x7f && r < 0xa0):
			shown[i] = utf8.RuneError // a control character could drive the terminal
		}
	}
	return "  " + string(shown) + "\n  " + string(indent) + "^"
}
