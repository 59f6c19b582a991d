package syntax

import (
	"slices"
	"strings"

	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
	"github.com/hwcache/hwcache/tuple"
)

// joinLegacyNames merges the tokens of each name that contains "." or "-", which the
// original cache allowed. Such a run of tokens is a name where only a name is valid, and
// wherever it spells a column of a table that the statement names.
func joinLegacyNames(s *scanner, tokens []token, catalog tuple.Catalog) []token {
	statement := tokens[0].kind
	var tables []string
	tokens = joinRuns(s, tokens, func(before []token, run string) bool {
		if len(before) == 0 {
			return false
		}
		switch before[len(before)-1].kind {
		case g.CQLFROM:
			if len(before) > 1 && before[len(before)-2].kind == g.CQLDISTINCT {
				return false
			}
		case g.CQLJOIN, g.CQLINTO, g.CQLTABLE, g.CQLUPDATE, g.CQLSTREAM, g.CQLPERSISTENTTABLE, g.CQLEXISTS:
		default:
			return statement == g.CQLREGISTER || statement == g.CQLUNREGISTER
		}
		tables = append(tables, run)
		return true
	})
	selects := slices.ContainsFunc(tokens, func(t token) bool { return t.kind == g.CQLSELECT })
	if !selects && (statement == g.CQLCREATE || statement == g.CQLINSERT) {
		inValues := false
		return joinRuns(s, tokens, func(before []token, run string) bool {
			inValues = inValues || statement == g.CQLINSERT && len(before) > 2 && strings.EqualFold(run, "values") &&
				before[len(before)-1].kind != g.CQLOPEN && before[len(before)-1].kind != g.CQLCOMMA
			return !inValues && len(before) > 0 &&
				(before[len(before)-1].kind == g.CQLOPEN || before[len(before)-1].kind == g.CQLCOMMA)
		})
	}
	var columns map[string]bool // built on demand, since most statements have no such names
	return joinRuns(s, tokens, func(_ []token, run string) bool {
		if catalog == nil || !strings.ContainsAny(run, ".-") {
			return false
		}
		if columns == nil {
			columns = columnsOf(catalog, tables)
		}
		return columns[strings.ToLower(run)]
	})
}

func columnsOf(catalog tuple.Catalog, tables []string) map[string]bool {
	columns, seen := make(map[string]bool), make(map[*tuple.Schema]bool)
	for _, name := range tables {
		if table, ok := catalog.Table(name); ok && !seen[table.Schema] {
			seen[table.Schema] = true
			for _, column := range table.Schema.Columns() {
				columns[strings.ToLower(column.Name)] = true
			}
		}
	}
	return columns
}

// joinRuns passes each word to isName, together with any words attached to it by "." or "-",
// and merges the tokens of each run that it accepts. It reuses the slice.
func joinRuns(s *scanner, tokens []token, isName func(before []token, run string) bool) []token {
	joined := tokens[:0]
	for i := 0; i < len(tokens); {
		first, next := tokens[i], i+1
		if isWord(first.kind) {
			end := s.legacyNameEnd(first.start)
			for next < len(tokens) && tokens[next].end <= end {
				next++
			}
			if tokens[next-1].end == end && isName(joined, s.text[first.start:end]) && next > i+1 {
				joined, i = append(joined, token{g.CQLWORD, first.start, end}), next
				continue
			}
		}
		joined, i = append(joined, tokens[i:next]...), next
	}
	return joined
}

// legacyNameEnd returns the end of the run of words at i that are joined by single dots or hyphens.
func (s *scanner) legacyNameEnd(i int) int {
	end := s.wordEnd(i)
	for end > i && (s.at(end) == '.' || s.at(end) == '-') {
		next := s.wordEnd(end + 1)
		if next == end+1 {
			break
		}
		end = next
	}
	return end
}
