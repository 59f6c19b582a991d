package syntax

import (
	"strings"
	"sync"
	"time"

	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
)

// A token is a part of the scanner's text. Its kind is one of the grammar's token types.
type token struct{ kind, start, end int }

// operators lists longer spellings before their prefixes.
var operators = []struct {
	text string
	kind int
}{
	{",", g.CQLCOMMA}, {"(", g.CQLOPEN}, {")", g.CQLCLOSE}, {";", g.CQLSEMICOLON}, {"?", g.CQLPARAM}, {".", g.CQLDOT},
	{"[", g.CQLOPEN_SQUARE}, {"]", g.CQLCLOSE_SQUARE}, {"{", g.CQLOPEN_CURLY}, {"}", g.CQLCLOSE_CURLY}, {"::", g.CQLCOLONS},
	{"==", g.CQLEQ}, {"=", g.CQLEQ}, {"!=", g.CQLNE}, {"<>", g.CQLNE},
	{"<=", g.CQLLE}, {"<<", g.CQLSHIFT_LEFT}, {"<", g.CQLLT}, {">=", g.CQLGE}, {">>", g.CQLSHIFT_RIGHT}, {">", g.CQLGT},
	{"+=", g.CQLPLUS_EQ}, {"+", g.CQLPLUS}, {"-=", g.CQLMINUS_EQ},
	{"->>", g.CQLLONG_ARROW}, {"->", g.CQLARROW}, {"-", g.CQLMINUS},
	{"*", g.CQLSTAR}, {"/", g.CQLSLASH}, {"%", g.CQLPERCENT},
	{"||", g.CQLBARS}, {"|", g.CQLBAR}, {"&", g.CQLAMPERSAND}, {"~", g.CQLTILDE},
}

// units are the words for lengths of time. Each may also end in s.
var units = map[string]time.Duration{
	"nanosecond": time.Nanosecond, "microsecond": time.Microsecond,
	"millisecond": time.Millisecond, "milli": time.Millisecond,
	"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": day, "week": 7 * day,
}

const day = 24 * time.Hour

// keywords gives the kind of each special word, by its spelling in lower case.
var keywords = sync.OnceValue(func() map[string]int {
	kinds := make(map[string]int)
	for kind, name := range g.NewCQL(nil).SymbolicNames {
		if kind >= g.CQLAND {
			kinds[strings.ToLower(name)] = kind
		}
	}
	for unit := range units {
		kinds[unit], kinds[unit+"s"] = g.CQLUNIT, g.CQLUNIT
	}
	return kinds
})

func wordKind(word string) int {
	var lower [len("persistenttable")]byte
	if len(word) > len(lower) {
		return g.CQLWORD
	}
	for i := range len(word) {
		lower[i] = toLower(word[i])
	}
	if kind, ok := keywords()[string(lower[:len(word)])]; ok {
		return kind
	}
	return g.CQLWORD
}

func isWord(kind int) bool       { return kind == g.CQLWORD || kind >= g.CQLUNIT }
func isReserved(kind int) bool   { return g.CQLAND <= kind && kind <= g.CQLWITH }
func isClauseWord(kind int) bool { return g.CQLARCHIVED <= kind && kind <= g.CQLUSING }

func isSetOperator(kind int) bool {
	return kind == g.CQLUNION || kind == g.CQLEXCEPT || kind == g.CQLINTERSECT
}

func toLower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func isDigit(c byte) bool   { return c-'0' < 10 }
func isLetter(c byte) bool  { return c|0x20-'a' < 26 || c == '_' }
func isHex(c byte) bool     { return isDigit(c) || c|0x20-'a' < 6 }
func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }
