// Package syntax turns CQL text into the trees of package ast. Start at [Parse].
//
// A scanner splits the text into tokens, and finds where each statement ends. ANTLR then parses
// that statement alone, by the grammar in internal/grammar, and a builder converts its tree into
// ours; no ANTLR type is visible outside. So an error affects only one statement, and memory use
// depends on the largest statement, not on the script.
//
// ANTLR takes tens of microseconds, which is too slow for loading rows. An insert
// of plain literals can bypass it: see [PlainInsert].
//
// All functions are safe for concurrent use. Errors are *diag.Error.
package syntax

import (
	"errors"
	"iter"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Options say how to read a text.
type Options struct {
	Location *time.Location // of dates that name no zone; nil for UTC
	Catalog  tuple.Catalog  // tells a column named a-b from a subtraction; may be nil
	Lift     bool           // return an insert of plain literals as a PlainInsert
	Dialect  Dialect
	At       diag.Pos // if it is set, the place of every part of the tree
}

// A Statement is one statement of a text. Its strings are slices of that text.
type Statement struct {
	Tree   ast.Statement // exactly one of Tree and Plain is set
	Plain  *PlainInsert
	Text   string      // from its first token to its last
	Params int         // how many question marks it has
	Source diag.Source // the lines around it, which errors quote
	Pos    diag.Pos    // of its first token

	Dialect Dialect // in which Text was read

	Continuous bool // it has a SLIDE, a SESSION or a stream operator somewhere
}

// Parse yields the statements of src in order, and continues after an invalid one. It parses
// lazily, so each statement sees the changes that earlier ones made to the catalog.
func Parse(src diag.Source, options Options) iter.Seq2[Statement, error] {
	return func(yield func(Statement, error) bool) {
		r := newReader(src, options)
		for r.more() && yield(r.statement()) {
		}
	}
}

// ParseOne reads a text that must hold exactly one statement.
func ParseOne(src diag.Source, options Options) (Statement, error) {
	r := newReader(src, options)
	if !r.more() {
		return Statement{}, src.Errorf(r.locate(r.offset), "expected a statement, found end of text")
	}
	statement, err := r.statement()
	if err == nil && r.more() {
		return Statement{}, src.Errorf(r.locate(r.offset), "expected one statement, but a second starts here")
	}
	return statement, err
}

// IsFunctionName reports whether CQL can call a function of this name.
func IsFunctionName(name string) bool {
	s := scanner{text: name}
	if t := s.next(); !isWord(t.kind) || t.end-t.start < len(name) {
		return false
	}
	_, err := ParseOne(diag.Source{Text: "select " + name + "()"}, Options{})
	return err == nil
}

// A reader is a position in a script.
type reader struct {
	scanner
	locator
	name        string
	options     Options
	recovering  bool  // invalid lines are being read one at a time, since searching past each would take quadratic time
	rereadBytes int64 // scanned a second time during recovery
}

func newReader(src diag.Source, options Options) *reader {
	options.Lift = options.Lift && options.Dialect.MayLift(src.Text)
	start := diag.Pos{Line: max(src.Start.Line, 1), Column: max(src.Start.Column, 1)}
	return &reader{scanner: scanner{text: src.Text}, locator: locator{whole: src.Text, pos: start}, name: src.Name, options: options}
}

// more moves to the next statement, if there is one.
func (s *scanner) more() bool {
	for s.skipBlanks(); s.at(s.offset) == ';'; s.skipBlanks() {
		s.offset++
	}
	return s.offset < len(s.text)
}

func (r *reader) statement() (Statement, error) {
	start := r.offset
	if r.options.Lift {
		plain, ahead := new(PlainInsert), r.scanner
		if plain.lift(&ahead, r.options.Location) && ahead.endsStatement() {
			r.scanner = ahead
			statement := r.describe(start, start+len(plain.text))
			statement.Plain = plain
			return statement, nil
		}
	}
	c := r.split(r.recovering)
	lineTokens := c.firstLine(r.text)
	line := append([]token(nil), c.tokens[:lineTokens]...)
	before, strayAt := r.locator, c.tokens[lineTokens].start
	statement, err := r.parse(c)
	switch {
	case err == nil:
		r.recovering = false
		return statement, nil
	case lineTokens > 0 && r.rereadBytes <= maxRereads*int64(len(r.text)):
		r.rereadBytes += int64(c.end - line[lineTokens-1].end)
		r.locator = before
		first, lineErr := r.parse(&chunk{tokens: line, count: lineTokens, end: line[lineTokens-1].end})
		// A mistake after the stray line shows that the statement really has several lines.
		if failure, ok := errors.AsType[*diag.Error](err); !ok || failure.Line <= int(before.locate(strayAt).Line) {
			r.offset, r.recovering = line[lineTokens-1].end, true
			return first, lineErr
		}
	}
	r.skipBadLine(c)
	return Statement{}, err
}

func (r *reader) parse(c *chunk) (Statement, error) {
	statement := r.describe(c.tokens[0].start, c.end)
	positions := r.locator
	var err error
	switch {
	case c.deepest > maxBrackets:
		err = statement.Source.Errorf(positions.locate(c.tooDeep.start),
			"brackets are nested %d deep, and the limit is %d", c.deepest, maxBrackets)
	case len(statement.Text) > maxBytes:
		err = statement.Source.Errorf(statement.Pos,
			"this statement has %d bytes, and the limit is %d", len(statement.Text), maxBytes)
	case c.count > maxTokens && c.tokens[0].kind == g.CQLINSERT:
		err = statement.Source.Errorf(positions.locate(notPlainAt(r.text, c.tokens[0].start, r.options.Location)),
			"this insert has %d tokens, and the limit is %d unless it is well formed and has at most %d values, all literals",
			c.count, maxTokens, maxValues)
	case c.count > maxTokens:
		err = statement.Source.Errorf(statement.Pos, "this statement has %d tokens, and the limit is %d", c.count, maxTokens)
	default:
		tokens := joinLegacyNames(&r.scanner, c.tokens, r.options.Catalog)
		if statement.Dialect == Postgres {
			tokens = quotedAsNames(r.text, tokens)
		}
		err = statement.build(positions, tokens, r.options)
	}
	if err != nil {
		return Statement{}, err
	}
	return statement, nil
}

// describe returns the statement from start to end, unparsed. Its Source holds only what an error
// could quote, so that an error does not cost a search through a long script.
func (r *reader) describe(start, end int) Statement {
	pos := r.locate(start)
	from := max(start-maxContext, 0)
	from += lineStart(r.text[from:start])
	for from < start && !utf8.RuneStart(r.text[from]) {
		from++
	}
	to := min(end+maxContext, len(r.text))
	origin := diag.Pos{Line: pos.Line, Column: pos.Column - int32(utf8.RuneCountInString(r.text[from:start]))}
	return Statement{
		Text:    r.text[start:end],
		Source:  diag.Source{Name: r.name, Text: r.text[from:to], Start: origin},
		Pos:     pos,
		Dialect: r.options.Dialect,
	}
}

// A locator finds the line and column of offsets, which must come in order.
type locator struct {
	whole   string
	reached int
	pos     diag.Pos
}

func (l *locator) locate(offset int) diag.Pos {
	passed := l.whole[l.reached:offset]
	if strings.HasSuffix(passed, "\r") && strings.HasPrefix(l.whole[offset:], "\n") {
		passed = passed[:len(passed)-1] // the line ends with the line feed
	}
	if start := lineStart(passed); start > 0 {
		ends := strings.Count(passed, "\n")
		if returns := strings.Count(passed, "\r"); returns > 0 {
			ends += returns - strings.Count(passed, "\r\n")
		}
		l.pos, passed = diag.Pos{Line: l.pos.Line + int32(ends), Column: 1}, passed[start:]
	}
	l.pos.Column += int32(utf8.RuneCountInString(passed))
	l.reached = offset
	return l.pos
}

// lineStart returns where the last line of text begins.
func lineStart(text string) int {
	i := len(text)
	for i > 0 && !isLineEnd(text[i-1]) {
		i--
	}
	return i
}
