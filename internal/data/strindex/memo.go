package strindex

import (
	"unsafe"

	"github.com/hwcache/hwcache/tuple"
)

// The sizes of a memo, in answers.
const (
	minAnswers = 64
	maxAnswers = 8 << 10
)

// A Memo is what an [Index] has lately answered for keys that came with a [tuple.Code]. It holds no text.
// Its fields are exported for machine code, which does what [Index.Recall] does.
type Memo struct {
	Answers []Answer // by the low bits of the code; its length is 0 or a power of 2
	// An answer holds while it has the first stamp if its key was present, and the second if it was absent.
	// So a removal changes the first, and an addition the second. Neither is 0 while there are answers.
	Stamps [2]uint32

	conflicts int // how often a code has found its place taken, since the memo last grew
}

// An Answer is the number of the key that has a code, or -1.
type Answer struct {
	Code   tuple.Code
	Number int32
	Stamp  uint32
}

// The indexes of [Memo.Stamps].
const (
	present = iota
	absent
)

// forget makes the answers of one kind stale.
func (m *Memo) forget(kind int) {
	m.Stamps[kind]++
	if m.Stamps[kind] == 0 {
		clear(m.Answers)
		m.Stamps[kind] = 1
	}
}

// Recall returns what [Index.Find] would for the key with a code, if it remembers that.
func (x *Index) Recall(code tuple.Code) (number int, known bool) {
	m := &x.Memo
	if at := uint(code) & uint(len(m.Answers)-1); at < uint(len(m.Answers)) {
		a := &m.Answers[at]
		return int(a.Number), a.Code == code && a.Stamp == m.Stamps[uint32(a.Number)>>31]
	}
	return 0, false
}

// FindCoded is [Index.Find] for a key that may have a code. It lets the memo grow.
func (x *Index) FindCoded(code tuple.Code, key string) int {
	if number, known := x.Recall(code); known {
		return number
	}
	if x.MemoGrowth() > 0 {
		x.GrowMemo()
	}
	return x.Learn(code, key)
}

// Learn is [Index.Find], and remembers the answer if the key has a code and there is a memo.
func (x *Index) Learn(code tuple.Code, key string) int {
	number, m := x.Find(key), &x.Memo
	switch {
	case code <= 1:
	case len(m.Answers) == 0:
		m.conflicts = min(m.conflicts+1, 4*maxAnswers)
	default:
		a := &m.Answers[uint(code)&uint(len(m.Answers)-1)]
		if a.Code != code && a.Code != 0 {
			m.conflicts = min(m.conflicts+1, 4*maxAnswers)
		}
		*a = Answer{code, int32(number), m.Stamps[uint32(number)>>31]}
	}
	return number
}

// MemoBytes returns the memory that the memo takes.
func (x *Index) MemoBytes() int64 { return int64(len(x.Memo.Answers)) * int64(unsafe.Sizeof(Answer{})) }

// MemoGrowth returns the bytes that [Index.GrowMemo] would add, if enough lookups have missed to be worth them, and else 0.
func (x *Index) MemoGrowth() int64 {
	size := len(x.Memo.Answers)
	if added := max(size, minAnswers); x.Memo.conflicts >= 2*added && size < maxAnswers {
		return int64(added) * int64(unsafe.Sizeof(Answer{}))
	}
	return 0
}

// GrowMemo gives the index a memo, or doubles the one that it has.
func (x *Index) GrowMemo() {
	x.Memo = Memo{Answers: make([]Answer, max(2*len(x.Memo.Answers), minAnswers)), Stamps: [2]uint32{1, 1}}
}

// DeclineGrowth puts off the memo's growth until as many lookups have missed again.
func (x *Index) DeclineGrowth() { x.Memo.conflicts = 0 }
