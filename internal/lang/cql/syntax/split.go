package syntax

import (
	"slices"
	"strings"

	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
)

// A chunk is the tokens of one statement, found without parsing it. Finding the end first stops the
// next statement from being read as an alias, and stops an error from spreading to it.
type chunk struct {
	tokens     []token // the first maxTokens+1
	count, end int
	terminated bool // by a semicolon

	open     []int // the index of each open bracket's token; the first maxBrackets
	depth    int
	deepest  int
	tooDeep  token // the first bracket past the limit
	awaiting []int // the depth of each WITH or INSERT that still expects a query
	previous int
	inItems  bool // between the outermost SELECT and its FROM
}

// split reads a statement and its semicolon, if it has one. With byLine, text that
// does not begin a statement is read one line at a time.
func (s *scanner) split(byLine bool) *chunk {
	c, ahead := new(chunk), *s
	first := ahead.next()
	byLine = byLine && first.kind != g.CQLOPEN && !startsStatement(first, ahead)
	for {
		before := *s
		t := s.next()
		switch {
		case t.kind == g.CQLSEMICOLON:
			c.terminated = true
			return c
		case t.kind == g.CQLEOF, c.count > 0 && (c.endsBefore(t, *s) || byLine && startsStrayLine(t, s.text)):
			*s = before
			return c
		}
		c.add(t, *s)
	}
}

// endsBefore reports whether t starts another statement. The scanner rest is positioned after t.
func (c *chunk) endsBefore(t token, rest scanner) bool {
	if c.count == 1 && c.previous == g.CQLEXPLAIN {
		return false // "explain delete ..." must never run the delete
	}
	switch t.kind {
	case g.CQLSELECT, g.CQLWITH:
		switch c.previous {
		case g.CQLOPEN, g.CQLAS, g.CQLALL, g.CQLDISTINCT:
			return false
		}
		return !isSetOperator(c.previous) && !c.awaitsQuery()
	case g.CQLDELETE:
		// The word may be meant as a column, with the query's own FROM to follow.
		if c.inItems && (!startsLine(t, rest.text) || !endsOperand(c.previous)) {
			return false
		}
	case g.CQLUPDATE:
		if c.previous == g.CQLDO && c.tokens[0].kind == g.CQLINSERT {
			return false
		}
		if last := len(c.tokens) - 1; c.previous == g.CQLKEY && last > 0 && c.tokens[last-1].kind == g.CQLDUPLICATE {
			return false
		}
	}
	inWith := c.tokens[0].kind == g.CQLWITH && c.awaitsQuery()
	return !inWith && startsStatement(t, rest)
}

func endsOperand(kind int) bool {
	switch kind {
	case g.CQLCLOSE, g.CQLNULL, g.CQLTRUE, g.CQLFALSE:
		return true
	default:
		return kind <= g.CQLPARAM || isWord(kind) && !isReserved(kind)
	}
}

func (c *chunk) awaitsQuery() bool {
	return len(c.awaiting) > 0 && c.awaiting[len(c.awaiting)-1] == c.depth
}

// startsStatement reports whether t looks like the first word of a statement. The scanner rest is positioned after t.
func startsStatement(t token, rest scanner) bool {
	followedBy := func(kinds ...int) bool { return slices.Contains(kinds, rest.peek()) }
	switch t.kind {
	case g.CQLSELECT, g.CQLWITH:
		return true
	case g.CQLINSERT:
		return startsLine(t, rest.text) || followedBy(g.CQLINTO)
	case g.CQLDELETE:
		return startsLine(t, rest.text) || followedBy(g.CQLFROM)
	case g.CQLUPDATE:
		return startsLine(t, rest.text) || rest.skipShortName() && rest.keyword("set")
	case g.CQLCREATE:
		return startsLine(t, rest.text) || followedBy(g.CQLTABLE, g.CQLSTREAM, g.CQLVIEW, g.CQLOR, g.CQLPERSISTENT, g.CQLPERSISTENTTABLE)
	case g.CQLDROP, g.CQLALTER:
		return followedBy(g.CQLTABLE, g.CQLSTREAM, g.CQLVIEW)
	case g.CQLSHOW:
		return followedBy(g.CQLTABLE, g.CQLTABLES)
	case g.CQLEXPLAIN:
		return followedBy(g.CQLSELECT, g.CQLWITH, g.CQLCREATE, g.CQLSTREAM)
	case g.CQLREGISTER:
		return followedBy(g.CQLSTRING)
	case g.CQLUNREGISTER:
		return followedBy(g.CQLINTEGER, g.CQLSTRING) || followedBy(g.CQLWORD, g.CQLQUOTED_NAME) && startsLine(t, rest.text)
	default:
		return false
	}
}

func startsLine(t token, text string) bool {
	before := strings.TrimRight(text[:t.start], " \t")
	return before != "" && isLineEnd(before[len(before)-1])
}

// skipShortName is like name, but looks only a bounded distance ahead. Otherwise
// "update-update-..." would take quadratic time.
func (s *scanner) skipShortName() bool {
	const lookahead = 2*maxNameBytes + len("``") // each byte may be a doubled backtick
	s.skipBlanks()
	near := scanner{s.text[:min(len(s.text), s.offset+lookahead)], s.offset}
	found := near.name()
	s.offset = near.offset
	return found
}

// skipBadLine skips the rest of an invalid statement's last line, up to a
// semicolon, since it may belong to that statement.
func (s *scanner) skipBadLine(bad *chunk) {
	for !bad.terminated && s.peek() != g.CQLEOF {
		ahead := *s
		if strings.ContainsAny(s.text[bad.end:ahead.next().start], "\r\n") {
			return
		}
		bad = s.split(true)
	}
}

func (c *chunk) add(t token, rest scanner) {
	c.previous, c.end = t.kind, t.end
	switch t.kind {
	case g.CQLOPEN, g.CQLOPEN_SQUARE:
		if next := rest.next().kind; t.kind == g.CQLOPEN && (next == g.CQLSELECT || next == g.CQLWITH || next == g.CQLVALUES && rest.peek() == g.CQLOPEN) {
			t.kind = g.CQLQUERY_OPEN
		}
		c.openBracket(t)
	case g.CQLCLOSE, g.CQLCLOSE_SQUARE:
		c.closeBracket(rest)
	case g.CQLWITH, g.CQLINSERT:
		if !c.awaitsQuery() && c.depth <= maxBrackets {
			c.awaiting = append(c.awaiting, c.depth)
		}
	case g.CQLSELECT:
		c.inItems = c.inItems || c.depth == 0
		c.queryBegins()
	case g.CQLFROM:
		c.inItems = c.inItems && c.depth > 0
	case g.CQLVALUES:
		if c.depth == 0 && c.count > 2 && c.tokens[0].kind == g.CQLINSERT {
			c.queryBegins()
		}
	}
	c.count++
	if len(c.tokens) <= maxTokens {
		c.tokens = append(c.tokens, t)
	}
}

func (c *chunk) queryBegins() {
	if c.awaitsQuery() {
		c.awaiting = c.awaiting[:len(c.awaiting)-1]
	}
}

func (c *chunk) openBracket(t token) {
	if t.kind == g.CQLQUERY_OPEN && c.count > 0 && c.tokens[len(c.tokens)-1].kind != g.CQLAS {
		c.queryBegins()
	}
	c.depth++
	if c.depth <= maxBrackets {
		c.open = append(c.open, c.count)
	} else if c.deepest == maxBrackets {
		c.tooDeep = t
	}
	c.deepest = max(c.deepest, c.depth)
}

func (c *chunk) closeBracket(rest scanner) {
	if c.depth == 0 {
		return
	}
	c.depth--
	if c.depth >= maxBrackets {
		return
	}
	opener := c.open[c.depth]
	c.open = c.open[:c.depth]
	// Only the set operator shows that the outer bracket of "((select ...) union" holds a query.
	if 0 < opener && opener < len(c.tokens) && c.tokens[opener].kind == g.CQLQUERY_OPEN &&
		c.tokens[opener-1].kind == g.CQLOPEN && isSetOperator(rest.peek()) {
		c.tokens[opener-1].kind = g.CQLQUERY_OPEN
	}
}

// firstLine returns the number of tokens on the first line, if the chunk may be a one-line
// statement followed by a line that is not CQL. Otherwise it returns 0.
func (c *chunk) firstLine(text string) int {
	if c.terminated {
		return 0
	}
	hasWhere := false
	for i, t := range c.tokens {
		if i == 0 || !strings.ContainsAny(text[c.tokens[i-1].end:t.start], "\r\n") {
			hasWhere = hasWhere || t.kind == g.CQLWHERE
			continue
		}
		// The invalid line might be a mistyped WHERE, and running the first line alone would change every row.
		first := c.tokens[0].kind
		risky := (first == g.CQLUPDATE || first == g.CQLDELETE) && !hasWhere
		if risky || !startsStrayLine(t, text) {
			return 0
		}
		return i
	}
	return 0
}

// startsStrayLine reports whether t begins an unindented line, and is not the kind of token that continues a statement.
func startsStrayLine(t token, text string) bool {
	plain := isWord(t.kind) && !isReserved(t.kind) && !isClauseWord(t.kind)
	return (plain || t.kind == g.CQLILLEGAL) && isLineEnd(text[t.start-1])
}
