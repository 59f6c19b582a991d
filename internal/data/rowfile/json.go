package rowfile

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// A jsonScanner reads rows that are objects or arrays. They follow one another,
// as in JSON Lines, or are the elements of one array.
type jsonScanner struct {
	keys       *keyTable
	enclosed   bool // within the array of rows
	needsComma bool
	positional bool // the last record was an array
	start      int  // of the last record
}

// A keyTable numbers the keys of a file as they appear.
type keyTable struct {
	names  []string
	fields map[string]int32 // by the key as it is written
	// next[f+1] is the key that last followed field f. Rows mostly repeat their keys, so this saves scanning and hashing them.
	next []keyGuess
	// byPosition has the fields of the values in a row that is an array.
	byPosition []int32
}

type keyGuess struct {
	written string // with its quotes
	field   int32
}

func newJSONScanner() *jsonScanner {
	return &jsonScanner{keys: &keyTable{fields: map[string]int32{}, next: make([]keyGuess, 1)}}
}

func (s *jsonScanner) fork() scanner {
	fork := *s
	return &fork
}

func skipSpace(buf []byte, i int) int {
	for i < len(buf) && buf[i] <= ' ' && (buf[i] == ' ' || buf[i] == '\n' || buf[i] == '\r' || buf[i] == '\t') {
		i++
	}
	return i
}

// unexpected returns the error for whatever is at offset i, which may be the end of the window.
func unexpected(in *input, i int, wanted string) error {
	switch {
	case i < len(in.buf) && (utf8.FullRune(in.buf[i:]) || in.atEnd()):
		found, _ := utf8.DecodeRune(in.buf[i:])
		return in.errorAt(i, "bad JSON: expected %s, but found %q", wanted, found)
	case in.atEnd():
		return in.errorAt(len(in.buf), "bad JSON: expected %s, but the text ends", wanted)
	default:
		return errIncomplete
	}
}

func (s *jsonScanner) scan(in *input, cells []cell) ([]cell, error) {
	for buf := in.buf; ; in.pos++ {
		in.pos = skipSpace(buf, in.pos)
		if in.pos == len(buf) && in.atEnd() && !s.enclosed {
			return cells, io.EOF
		}
		var c byte
		if in.pos < len(buf) {
			c = buf[in.pos]
		}
		switch {
		case (c == '{' || c == '[' && (s.enclosed || !opensRows(buf, in.pos))) && !s.needsComma:
			return s.scanRow(in, cells)
		case c == ']' && s.enclosed:
			s.enclosed, s.needsComma = false, false
		case c == ',' && s.needsComma:
			s.needsComma = false
		case startsComment(buf[in.pos:]):
			s.start = in.pos
			return in.scanComment(in.pos, cells, func([]byte) bool { return true })
		case c == '/' && in.pos+1 == len(buf) && !in.atEnd():
			return cells, errIncomplete
		case s.needsComma:
			return cells, unexpected(in, in.pos, "',' or ']'")
		case c == '[':
			s.enclosed = true
		default:
			return cells, unexpected(in, in.pos, "an object or an array")
		}
	}
}

func (s *jsonScanner) nextRecord(buf []byte, i int) (int, bool) {
	if i = skipSpace(buf, i); !s.needsComma {
		return i, true
	}
	return skipSpace(buf, i+1), i < len(buf) && buf[i] == ','
}

func (*jsonScanner) scanCell(in *input, i int, c *cell) (int, error) { return scanValue(in, i, c) }

// opensRows reports whether the bracket at offset i holds rows, and not the values of one.
func opensRows(buf []byte, i int) bool {
	i = skipSpace(buf, i+1)
	return i < len(buf) && (buf[i] == '{' || buf[i] == '[' || buf[i] == ']')
}

func (s *jsonScanner) scanRow(in *input, cells []cell) (_ []cell, err error) {
	buf := in.buf
	s.start, s.positional = in.pos, buf[in.pos] == '['
	closer, wanted := byte('}'), "',' or '}'"
	if s.positional {
		closer, wanted = ']', "',' or ']'"
	}
	i := skipSpace(buf, in.pos+1)
	for field := int32(-1); i == len(buf) || buf[i] != closer; {
		if s.positional {
			field++
		} else if field, i, err = s.keys.scanKey(in, i, field); err != nil {
			return cells, err
		}
		if len(cells) == maxFields {
			return cells, in.errorAt(i, "the row has over %d values, which is the limit", maxFields)
		}
		cells = append(cells, cell{field: field})
		if i, err = scanValue(in, i, &cells[len(cells)-1]); err != nil {
			return cells, err
		}
		i = skipSpace(buf, i)
		if i < len(buf) && buf[i] == ',' {
			i = skipSpace(buf, i+1)
		} else if i == len(buf) || buf[i] != closer {
			return cells, unexpected(in, i, wanted)
		}
	}
	in.pos, s.needsComma = i+1, s.enclosed
	return cells, nil
}

// scanKey reads a key and its colon, and returns its field and the offset of its value.
func (k *keyTable) scanKey(in *input, i int, previous int32) (int32, int, error) {
	guess := k.next[previous+1]
	if guess.written == "" || !strings.HasPrefix(in.text(int32(i), int32(len(in.buf))), guess.written) {
		var err error
		if guess, err = k.find(in, i); err != nil {
			return 0, 0, err
		}
		k.next[previous+1] = guess
	}
	i = skipSpace(in.buf, i+len(guess.written))
	if i == len(in.buf) || in.buf[i] != ':' {
		return 0, 0, unexpected(in, i, "':'")
	}
	return guess.field, skipSpace(in.buf, i+1), nil
}

func (k *keyTable) find(in *input, i int) (keyGuess, error) {
	if i == len(in.buf) || in.buf[i] != '"' {
		return keyGuess{}, unexpected(in, i, "a key in double quotes")
	}
	var key cell
	end, err := scanString(in, i, &key)
	if err != nil {
		return keyGuess{}, err
	}
	if size := key.end - key.start; size > maxKeyBytes {
		return keyGuess{}, in.errorAt(i, "the key takes %d bytes, and the limit is %d", size, maxKeyBytes)
	}
	written := strings.Clone(in.text(int32(i), int32(end)))
	field, known := k.fields[written]
	if !known {
		if len(k.names) >= maxFields {
			return keyGuess{}, in.errorAt(i, "the file has over %d distinct keys, which is the limit", maxFields)
		}
		if !utf8.ValidString(written) {
			return keyGuess{}, in.errorAt(i, "%v", in.notUTF8())
		}
		field = k.add(in.fieldName(&key))
		k.fields[written] = field
	}
	return keyGuess{written, field}, nil
}

// add returns a new field.
func (k *keyTable) add(name string) int32 {
	k.names, k.next = append(k.names, name), append(k.next, keyGuess{})
	return int32(len(k.names) - 1)
}

// scanValue completes c with the value at offset i, and returns the offset after it.
func scanValue(in *input, i int, c *cell) (int, error) {
	buf, start := in.buf, i
	if i < len(buf) && buf[i] == '"' {
		return scanString(in, i, c)
	}
	for i < len(buf) && isDigit(buf[i]) {
		i++
	}
	digits := i
	for i < len(buf) && (buf[i]|0x20-'a' < 26 || isDigit(buf[i]) || buf[i] == '.' || buf[i] == '-' || buf[i] == '+') {
		i++
	}
	c.start, c.end, c.kind = int32(start), int32(i), jsonBare
	switch word := in.text(c.start, c.end); {
	case i == len(buf) && !in.atEnd():
		return 0, errIncomplete
	case i == start && i < len(buf) && (buf[i] == '{' || buf[i] == '['):
		return scanNested(in, c)
	case i == start:
		return 0, unexpected(in, i, "a value")
	case i == digits, word == "true", word == "false", isDecimal(word), isNonFinite(word):
		return i, nil
	case word == "null":
		c.kind = nullCell
		return i, nil
	default:
		return 0, in.errorAt(start, "bad JSON: %.60q is not a value; text needs double quotes", word)
	}
}

// plainInString marks the bytes that stand for themselves in a string.
var plainInString = func() (plain [256]bool) {
	for c := range plain {
		plain[c] = c >= ' ' && c != '"' && c != '\\'
	}
	return plain
}()

func scanString(in *input, i int, c *cell) (int, error) {
	buf := in.buf
	c.kind, c.start = jsonString, int32(i+1)
	for i++; ; i += 2 {
		for i < len(buf) && plainInString[buf[i]] {
			i++
		}
		if i >= len(buf) || buf[i] < ' ' {
			return 0, unexpected(in, i, "a closing quote")
		}
		if buf[i] == '"' {
			c.end = int32(i)
			return i + 1, nil
		}
		c.escaped = true
	}
}

// scanNested completes c with the array or object that starts it, as text.
func scanNested(in *input, c *cell) (i int, err error) {
	buf, depth := in.buf, 0
	for i = int(c.start); depth > 0 || i == int(c.start); i++ {
		if i == len(buf) {
			return 0, unexpected(in, i, "a closing bracket")
		}
		switch buf[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			if i, err = scanString(in, i, new(cell)); err != nil {
				return 0, err
			}
			i--
		}
	}
	c.kind, c.end = jsonNested, int32(i)
	if !json.Valid(buf[c.start:i]) {
		return 0, in.errorAt(int(c.start), "bad JSON within this value, or it is nested over 10000 deep")
	}
	return i, nil
}

// unescapeJSON decodes the contents of a JSON string.
func unescapeJSON(written string) (text string, err error) {
	if json.Unmarshal([]byte(`"`+written+`"`), &text) != nil {
		return "", errors.New(`bad JSON: the string has an unknown escape; write a backslash as \\`)
	}
	return text, nil
}
