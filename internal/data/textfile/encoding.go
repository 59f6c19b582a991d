package textfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Encoding is that of text with no byte-order mark. The zero value is UTF-8. A pointer to one is a flag's value.
type Encoding struct {
	name     string
	encoding encoding.Encoding
}

// decoder is the one place where bytes become text. A byte-order mark overrides the encoding, and is dropped.
// Bytes that should be UTF-8 and are not come through unchanged, so that a parser can say where they are.
func (e Encoding) decoder() transform.Transformer {
	var unmarked transform.Transformer = transform.Nop
	if e.encoding != nil {
		unmarked = e.encoding.NewDecoder()
	}
	return unicode.BOMOverride(unmarked)
}

// Decode returns a file's text in UTF-8.
func (e Encoding) Decode(file io.Reader) io.Reader { return transform.NewReader(file, e.decoder()) }

// Keeps reports whether a file that starts with head needs no decoding, which spares a large one two copies.
// No byte-order mark starts with an ASCII character.
func (e Encoding) Keeps(head string) bool {
	return e.encoding == nil && head != "" && head[0] < utf8.RuneSelf
}

// Decode is [Encoding.Decode] for UTF-8.
func Decode(file io.Reader) io.Reader { return Encoding{}.Decode(file) }

// DecodeBytes is [Decode] for a file that is in memory.
func DecodeBytes(file []byte) ([]byte, error) {
	text, _, err := transform.Bytes(Encoding{}.decoder(), file)
	return text, err
}

// commonSpellings turns the names that people use into those of package charmap, without spaces.
var commonSpellings = strings.NewReplacer(" ", "", "-", "", "_", "", "cp125", "windows125", "cp", "ibmcodepage", "latin1", "iso88591")

// Set chooses an encoding by its name, in any case.
func (e *Encoding) Set(name string) error {
	spell := func(name string) string { return commonSpellings.Replace(strings.ToLower(name)) }
	known := map[string]encoding.Encoding{
		"utf8":    nil,
		"usascii": nil,
		"utf16":   unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"utf16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	}
	for _, table := range charmap.All {
		known[spell(fmt.Sprint(table))] = table
	}
	found, ok := known[spell(name)]
	if !ok {
		return errors.New("expected utf-8, utf-16le, utf-16be, or a code page such as windows-1252 or iso-8859-2")
	}
	e.name, e.encoding = name, found
	return nil
}

// String returns the name that was set.
func (e *Encoding) String() string { return e.name }

// Type names the kind of value in a command's help.
func (*Encoding) Type() string { return "encoding" }
