package antlrwall

import (
	"unicode/utf8"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/internal/lang/diag"
)

// A charStream reads a source in place. ANTLR's own copies it to runes, which
// takes four times the memory and destroys bytes that are not UTF-8.
type charStream struct {
	source diag.Source
	offset int
}

func newCharStream(source diag.Source) *charStream {
	return &charStream{source: source}
}

func (s *charStream) Consume() {
	_, size := utf8.DecodeRuneInString(s.source.Text[s.offset:])
	s.offset += size
}

// nonASCII stands for every character outside ASCII, which no rule may therefore name. ANTLR
// remembers its decisions only for ASCII, and would simulate the whole lexer for each of the others.
const nonASCII = 0x7f

// LA returns the nth character ahead, counting from 1. A lexer never looks back.
func (s *charStream) LA(n int) int {
	for _, r := range s.source.Text[s.offset:] {
		n--
		if n == 0 {
			return int(min(r, nonASCII))
		}
	}
	return antlr.TokenEOF
}

func (s *charStream) Mark() int             { return -1 }
func (s *charStream) Release(int)           {}
func (s *charStream) Index() int            { return s.offset }
func (s *charStream) Seek(offset int)       { s.offset = min(offset, s.Size()) }
func (s *charStream) Size() int             { return len(s.source.Text) }
func (s *charStream) GetSourceName() string { return s.source.Name }

// GetText includes the byte at stop.
func (s *charStream) GetText(start, stop int) string {
	end := min(stop+1, s.Size())
	return s.source.Text[min(start, end):end]
}

func (s *charStream) GetTextFromInterval(i antlr.Interval) string { return s.GetText(i.Start, i.Stop) }

func (s *charStream) GetTextFromTokens(start, stop antlr.Token) string {
	return s.GetText(start.GetStart(), stop.GetStop())
}
