package syntax

import (
	"strconv"
	"strings"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/gapl/internal/grammar"
	"github.com/hwcache/hwcache/tuple"
)

func (b *builder) literal(token antlr.Token, sign string) tuple.Value {
	text := sign + token.GetText()
	refuse := func(bad bool, why string) {
		if bad {
			b.refuse(token, "%.40s %s", text, why)
		}
	}
	switch token.GetTokenType() {
	case grammar.GAPLLexerINT:
		n, err := strconv.ParseInt(text, 10, 64)
		refuse(err != nil, "does not fit an int, which has 64 bits and a sign")
		return tuple.IntValue(n)
	case grammar.GAPLLexerHEX:
		bits, err := strconv.ParseUint(text[2:], 16, 64)
		refuse(err != nil, "does not fit an int, which has 64 bits")
		return tuple.IntValue(int64(bits))
	case grammar.GAPLLexerREAL:
		f, err := strconv.ParseFloat(text, 64)
		refuse(err != nil, "does not fit a real")
		return tuple.RealValue(f)
	case grammar.GAPLLexerTSTAMP:
		digits := strings.Trim(text, "@")
		bits, err := strconv.ParseUint(digits, 16, 64)
		refuse(err != nil || len(digits) != 16, "is not a tstamp, which has exactly 16 hex digits")
		return tuple.TstampValue(tuple.Time(bits))
	case grammar.GAPLLexerSTRING:
		return tuple.StringValue(unescape(text[1 : len(text)-1]))
	case grammar.GAPLLexerNULL:
		return tuple.Value{}
	default:
		return tuple.BoolValue(token.GetTokenType() == grammar.GAPLLexerTRUE)
	}
}

func unescape(quoted string) string {
	text := make([]byte, 0, len(quoted))
	for i := 0; i < len(quoted); i++ {
		c := quoted[i]
		if c == '\\' {
			i++
			c = quoted[i]
			if control := strings.IndexByte("bfnrt", c); control >= 0 {
				c = "\b\f\n\r\t"[control]
			}
		}
		text = append(text, c)
	}
	return string(text)
}
