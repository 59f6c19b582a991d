package machine

import (
	"fmt"

	"github.com/hwcache/hwcache/internal/data/strindex"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
)

const (
	// minCompacted is the size below which a map keeps the room that removals leave.
	minCompacted = 64
	// The memos of a program's maps take at most this part of its memory.
	memoShare = 64
)

// A dict is a GAPL map.
type dict struct {
	index     strindex.Index
	values    column // indexed by the numbers that the index gives the keys
	keyBytes  int64
	last      int  // the entry found last, or -1
	plain     bool // turns the shortcuts off, for tests
	lastAudit mark
}

// find returns the number of a key, or -1.
func (m *Machine) find(d *dict, key *slot) int {
	number, known := d.index.Recall(key.code())
	if !known {
		if growth := d.index.MemoGrowth(); growth > 0 {
			m.growMemo(d, growth)
		}
		number = d.index.Learn(key.code(), key.text)
	}
	d.last = number
	return number
}

// findAgain is find for a key that was probably the last one, as in lookup after hasEntry.
func (m *Machine) findAgain(d *dict, key *slot) int {
	if number, known := d.index.Recall(key.code()); known {
		return number
	}
	if d.last >= 0 && d.index.Key(d.last) == key.text && !d.plain {
		return d.last
	}
	return m.find(d, key)
}

// growMemo lets a map remember more lookups, if there is memory to spare.
func (m *Machine) growMemo(d *dict, growth int64) {
	if d.plain || m.memoBytes+growth > m.maxBytes/memoShare || m.charged+growth > m.checkAt && m.resizeAccount(m.charged+growth) != nil {
		d.index.DeclineGrowth()
		return
	}
	d.index.GrowMemo()
	m.memoBytes, m.charged = m.memoBytes+growth, m.charged+growth
}

// entries returns the numbers that are in use.
func (d *dict) entries() []int {
	numbers := make([]int, 0, d.index.Len())
	empty := d.index.Find("") // A number that is not in use has the empty key too.
	for number := range d.values.len() {
		if d.index.Key(number) != "" || number == empty {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// add adds a key that is absent.
func (d *dict) add(key string) int {
	d.last, _ = d.index.Add(key)
	d.keyBytes += int64(len(key))
	if d.last == d.values.len() {
		d.values.extend(1)
	}
	return d.last
}

// compact gives back memory once three quarters of it is unused.
func (d *dict) compact() {
	if size := d.values.len(); size < minCompacted || d.index.Len() > size/4 {
		return
	}
	var index strindex.Index
	numbers := d.entries()
	for _, number := range numbers {
		index.AddBorrowed(d.index.Key(number))
	}
	d.index, d.last = index, -1
	d.values = d.values.pick(len(numbers), len(numbers), func(i int) int { return numbers[i] })
}

func (m *Machine) newMap(in *instruction) {
	m.charged += dictBytes
	m.noteFreedMemory()
	in.a.ref = &dict{values: column{kind: bytecode.Kind(in.number)}, last: -1, plain: m.program.Plain}
}

func (m *Machine) queryMap(in *instruction) error {
	switch d, ok := in.b.ref.(*dict); {
	case !ok:
		return nullError(bytecode.Map)
	case in.op == bytecode.MapSize:
		in.a.setInt(int64(d.index.Len()))
	default:
		in.a.setBool(m.find(d, in.c) >= 0)
	}
	return nil
}

func (m *Machine) lookup(in *instruction) error {
	d, ok := in.b.ref.(*dict)
	if !ok {
		return nullError(bytecode.Map)
	}
	key := in.c.text
	number := m.findAgain(d, in.c)
	if number < 0 {
		return fmt.Errorf("the map has no key %.60q", key)
	}
	return m.load(in.a, in.want, &d.values, number)
}

func (m *Machine) insert(in *instruction) error {
	d, ok := in.a.ref.(*dict)
	if !ok {
		return nullError(bytecode.Map)
	}
	number, value := m.findAgain(d, in.b), in.c
	// Most inserts replace a number, or a sequence that holds no text, and so need no memory.
	if number >= 0 && value.kind == d.values.kind && !d.plain {
		if value.kind.IsWord() {
			d.values.words[number] = value.bits
			return nil
		}
		if q, ok := value.ref.(*sequence); ok && value.kind == bytecode.Sequence && q.owned == len(q.values) && m.charged <= m.checkAt {
			q.inContainer = true
			m.assign(&d.values.refs[number], q)
			return nil
		}
	}
	return m.put(d, in.b.text, number, m.promoteFor(&d.values, value))
}

// put stores a value for a key, whose number is -1 if it is absent.
func (m *Machine) put(d *dict, key string, number int, value *slot) error {
	var extra int64
	if number < 0 {
		extra = entryBytes + d.values.width() + int64(len(key))
	}
	if err := m.reserveElement(&d.values, value, extra); err != nil {
		return err
	}
	if value.kind == bytecode.Sequence {
		if err := m.ownForContainer(value.ref.(*sequence)); err != nil {
			return err
		}
	}
	if number < 0 {
		number = d.add(key)
	}
	m.store(&d.values, number, value)
	return nil
}

func (m *Machine) remove(in *instruction) error {
	d, ok := in.a.ref.(*dict)
	if !ok {
		return nullError(bytecode.Map)
	}
	m.removeKey(d, in.b.text)
	d.compact()
	return nil
}

func (m *Machine) removeKey(d *dict, key string) {
	if number := d.index.Remove(key); number >= 0 {
		d.keyBytes, d.last = d.keyBytes-int64(len(key)), -1
		m.erase(&d.values, number)
		m.noteFreedMemory()
	}
}

// frequent is one step of the Misra-Gries algorithm.
func (m *Machine) frequent(in *instruction) error {
	d, ok := in.a.ref.(*dict)
	if !ok {
		return nullError(bytecode.Map)
	}
	if d.values.kind != bytecode.Int {
		return fmt.Errorf("frequent needs a map of int, found one of %v", d.values.kind)
	}
	key, k, counts := in.b.text, in.c.int(), d.values.words
	if number := m.find(d, in.b); number >= 0 {
		counts[number]++
		return nil
	}
	if int64(d.index.Len())+1 < k {
		return m.put(d, key, -1, &slot{kind: bytecode.Int, bits: 1})
	}
	m.spend(int64(len(counts)) * wordBytes)
	empty := d.index.Find("")
	for number := range counts {
		if key := d.index.Key(number); key != "" || number == empty {
			counts[number]--
			if int64(counts[number]) <= 0 {
				m.removeKey(d, key)
			}
		}
	}
	d.compact()
	return nil
}
