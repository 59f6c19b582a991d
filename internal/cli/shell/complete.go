package shell

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/smallsort"
)

const statementWords = "alter create delete drop explain insert select show unregister update with"

const clauseWords = `all and archived as asc between boolean by capacity case cast contains cross default desc
	distinct dstream duplicate else end except exists false from full group having hours in inner integer intersect
	interval into is istream join key last lateness left like limit millis minutes not now null offset on or order outer
	overload partition persistent primary range real right rows rstream seconds select set since slide stream table
	tables then time timestamp true tstamp unbounded union using values varchar when where
	avg count first max min stddev sum wtime`

// A catalog finds the names that complete a word.
type catalog struct {
	tables  []string
	columns func(table string) []string
}

// complete returns what could replace the last word of before, which is the
// statement up to the cursor. The rest of the statement may name tables too.
func (c catalog) complete(before, after string) []string {
	head, word := before[:wordStart(before)], before[wordStart(before):]
	earlier := splitWords(head)
	var choices []string
	switch trimmed := strings.TrimSpace(head); {
	case trimmed == "" || strings.HasSuffix(trimmed, ";"):
		choices = inCaseOf(word, statementWords)
	case strings.HasSuffix(head, ".") && len(earlier) > 0:
		choices = c.columnsOf(earlier[len(earlier)-1:])
		if choices == nil { // an alias
			choices = c.columnsOf(splitWords(before + after))
		}
	case len(earlier) > 0 && precedesTable(earlier[len(earlier)-1]) && !strings.HasSuffix(trimmed, "("):
		choices = slices.Clone(c.tables)
	default:
		choices = c.columnsOf(splitWords(before + after))
		if choices == nil {
			choices = c.columnsOf(c.tables)
		}
		if word != "" {
			choices = append(choices, inCaseOf(word, clauseWords)...)
		}
	}
	choices = slices.DeleteFunc(choices, func(choice string) bool {
		return !strings.HasPrefix(strings.ToLower(choice), strings.ToLower(word))
	})
	smallsort.Sort(choices, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return slices.CompactFunc(choices, strings.EqualFold)
}

// columnsOf returns the columns of those words that are tables.
func (c catalog) columnsOf(words []string) (columns []string) {
	for _, table := range c.tables {
		if slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, table) }) {
			columns = append(columns, c.columns(table)...)
		}
	}
	return columns
}

func precedesTable(word string) bool {
	return slices.Contains([]string{"from", "join", "into", "update", "table", "stream"}, strings.ToLower(word))
}

// inCaseOf splits a list of keywords, and capitalizes them if word is in capitals.
func inCaseOf(word, keywords string) []string {
	if word != strings.ToLower(word) && word == strings.ToUpper(word) {
		keywords = strings.ToUpper(keywords)
	}
	return strings.Fields(keywords)
}

// commonPrefix returns the start that all the choices share, in any case.
func commonPrefix(choices []string) string {
	prefix := []rune(choices[0])
	for _, choice := range choices[1:] {
		for !strings.HasPrefix(strings.ToLower(choice), strings.ToLower(string(prefix))) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	return string(prefix)
}

// quoted puts a name in backticks unless it is a single word.
func quoted(name string) string {
	if wordEnd(name) == len(name) {
		return name
	}
	return output.QuoteName(name)
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !inWord(r) })
}

// wordStart returns where the word that ends text begins.
func wordStart(text string) int { return len(strings.TrimRightFunc(text, inWord)) }

// wordEnd returns where the word that begins text ends.
func wordEnd(text string) int { return len(text) - len(strings.TrimLeftFunc(text, inWord)) }
