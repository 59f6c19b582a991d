package machine

import (
	"unsafe"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// Short computed strings share an array of arenaBytes, so that a key costs no allocation.
	// Like a batch's text, it is never overwritten, and whatever keeps a string copies it.
	arenaBytes   = 4 << 10
	maxArenaText = arenaBytes / 8
	// maxWordText is room for the text of any int, bool or tstamp, and of a real that is not huge.
	maxWordText = 32
)

// identify runs the builtin Identifier. With as many parts as the key of an associated table has columns, it
// gives that table's form of the key, in which ('a|b', 'c') and ('a', 'b|c') differ, and a real keeps all its digits.
func (m *Machine) identify(in *instruction) error {
	isReal := len(in.list) == 1 && in.list[0].kind == bytecode.Real
	for i := 0; (len(in.list) > 1 || isReal) && i < len(m.tables); i++ {
		if t := &m.program.Tables[i]; t.KeyLen() == len(in.list) && (!isReal || t.Schema.Column(0).Type == tuple.Real) {
			return m.rowKey(in)
		}
	}
	return m.join(in, builtin.KeySeparator)
}

func (m *Machine) rowKey(in *instruction) error {
	m.values = m.values[:0]
	for _, s := range in.list {
		m.values = append(m.values, s.value())
	}
	var room [maxArenaText]byte
	key := builtin.AppendKey(room[:0], m.values)
	text, err := m.textBuffer(int64(len(key)))
	if err == nil {
		in.a.setText(m.finishText(append(text, key...)))
	}
	return err
}

// join runs the builtins String and Identifier.
func (m *Machine) join(in *instruction, separator string) error {
	list, size := in.list, int64(0)
	for _, s := range list {
		if s.kind.IsText() {
			size += int64(len(s.text) + len(separator))
		} else {
			size += maxWordText
		}
	}
	text, err := m.textBuffer(size)
	if err != nil {
		return err
	}
	for i, s := range list {
		if i > 0 {
			text = append(text, separator...)
		}
		text = builtin.AppendText(text, s.value())
	}
	in.a.setText(m.finishText(text))
	return nil
}

// textBuffer returns an empty buffer for about size bytes, to fill and give to finishText.
func (m *Machine) textBuffer(size int64) ([]byte, error) {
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
