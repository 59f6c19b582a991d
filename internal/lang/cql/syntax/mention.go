package syntax

import (
	"strings"

	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
)

// These functions look ahead in a script whose statements cannot be bound yet, because the tables
// that they name may not exist. They go by tokens alone, so they ignore comments and strings.

// MayRead reports whether a script may select from a table. It can err only towards true.
func MayRead(script, table string) bool {
	s, afterFrom := scanner{text: script}, false
	for t := s.next(); t.kind != g.CQLEOF; t = s.next() {
		if afterFrom && s.spells(t, table) {
			return true
		}
		if t.kind != g.CQLOPEN {
			afterFrom = t.kind == g.CQLFROM || t.kind == g.CQLJOIN || t.kind == g.CQLCOMMA
		}
	}
	return false
}

// Creates reports whether a script has a CREATE statement for a table.
func Creates(script, table string) bool {
	s, inCreate := scanner{text: script}, false
	for t := s.next(); t.kind != g.CQLEOF; t = s.next() {
		if inCreate && s.spells(t, table) {
			return true
		}
		switch t.kind {
		case g.CQLPERSISTENT, g.CQLPERSISTENTTABLE, g.CQLTABLE, g.CQLSTREAM, g.CQLIF, g.CQLNOT, g.CQLEXISTS, g.CQLOR, g.CQLREPLACE:
		default:
			inCreate = t.kind == g.CQLCREATE
		}
	}
	return false
}

// HasTimeWindow reports whether a script may put a window of time on a table, directly or around a subquery.
func HasTimeWindow(script, table string) bool {
	const far = 4 // a window comes this soon after its table, with AS and an alias between them
	s, sinceTable, named := scanner{text: script}, far, false
	for t := s.next(); t.kind != g.CQLEOF; t = s.next() {
		switch sinceTable++; {
		case s.spells(t, table), named && t.kind == g.CQLCLOSE:
			sinceTable, named = 0, true
		case t.kind == g.CQLSEMICOLON:
			sinceTable, named = far, false
		case t.kind == g.CQLCOMMA, t.kind == g.CQLJOIN, t.kind == g.CQLFROM:
			sinceTable = far
		case t.kind == g.CQLOPEN_SQUARE && sinceTable < far:
			switch s.next().kind {
			case g.CQLROWS, g.CQLPARTITION, g.CQLLAST:
			default:
				if s.next().kind != g.CQLUNBOUNDED {
					return true
				}
			}
		}
	}
	return false
}

// spells reports whether t is the name, or begins it if the name contains "." or "-".
func (s *scanner) spells(t token, name string) bool {
	text := s.text[t.start:t.end]
	if t.kind == g.CQLQUOTED_NAME {
		return strings.EqualFold(unquote(text), name)
	}
	if !isWord(t.kind) {
		return false
	}
	// Looking only as far as the name's length keeps a long run of "a-a-a..." from taking quadratic time.
	near := scanner{text: s.text[t.start:min(t.start+len(name)+1, len(s.text))]}
	return strings.EqualFold(text, name) || strings.EqualFold(near.text[:near.legacyNameEnd(0)], name)
}
