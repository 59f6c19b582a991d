package machine

import (
	"strings"
	"unicode"
	"unsafe"

	"github.com/hwcache/hwcache/internal/pattern"
	"github.com/hwcache/hwcache/internal/valuetext"
)

const (
	// Short computed strings share an array of arenaBytes, so that a key costs no allocation.
	// Like a batch's text, it is never overwritten, and whatever keeps a string copies it.
	arenaBytes   = 4 << 10
	maxArenaText = arenaBytes / 8
	// maxWordText is room for the text of any int, bool or tstamp, and of a real that is not huge.
	maxWordText = 32
	// minMatchCost is how much dearer a byte is to match than to copy, for a small pattern.
	minMatchCost = 64
)

// join is String and Identifier.
func (m *Machine) join(in *instruction, separator string) error {
	list, size := in.list, int64(0)
	for _, s := range list {
		if s.kind.IsText() {
			size += int64(len(s.text) + len(separator))
		} else {
			size += maxWordText
		}
	}
	text, err := m.textRoom(size)
	if err != nil {
		return err
	}
	for i, s := range list {
		if i > 0 {
			text = append(text, separator...)
		}
		text = valuetext.Append(text, s.value())
	}
	in.a.setText(m.finishText(text))
	return nil
}

// textRoom returns an empty buffer for about size bytes, to fill and give to finishText.
func (m *Machine) textRoom(size int64) ([]byte, error) {
	if size > maxArenaText {
		if err := m.reserve(size); err != nil {
			return nil, err
		}
		return make([]byte, 0, size), nil
	}
	if int64(cap(m.arena)) <= size {
		m.charged += arenaBytes
		m.arena = make([]byte, 0, arenaBytes)
	}
	return m.arena, nil
}

func (m *Machine) finishText(text []byte) string {
	if unsafe.SliceData(text) == unsafe.SliceData(m.arena) {
		m.arena = text[len(text):]
	}
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// toLower leaves bytes that are not UTF-8 as they are.
func (m *Machine) toLower(in *instruction) error {
	source := in.b.text
	m.spend(int64(len(source)))
	if !strings.ContainsFunc(source, func(r rune) bool { return unicode.ToLower(r) != r }) {
		in.a.setText(source)
		return nil
	}
	text, err := m.textRoom(int64(len(source)))
	if err != nil {
		return err
	}
	in.a.setText(m.finishText(valuetext.AppendMapped(text, source, unicode.ToLower)))
	return nil
}

func (m *Machine) matches(in *instruction) (err error) {
	text, expression, cache := in.b.text, in.c.text, in.d
	compiled, ok := cache.ref.(*pattern.Regexp)
	if !ok || compiled.String() != expression {
		cache.ref = nil
		if compiled, err = m.compile(expression); err != nil {
			return err
		}
		cache.ref = compiled
	}
	if err := compiled.Admit(text); err != nil {
		return err
	}
	m.spend(int64(len(text)) * max(compiled.Steps, minMatchCost))
	in.a.setBool(compiled.MatchString(text))
	return nil
}

func (m *Machine) compile(expression string) (*pattern.Regexp, error) {
	if err := pattern.CheckLength(expression); err != nil {
		return nil, err
	}
	compiled, err := pattern.Compile(expression)
	if err != nil {
		return nil, err
	}
	return compiled, m.reserve(compiled.Bytes())
}
