package exec

import "sync"

const (
	memoBits = 12
	// minMemoRows is the size of the smallest batch in which keys are likely to repeat.
	minMemoRows = 64
)

// A memo remembers the groups of the cells lately seen in one batch. Queries share them, as they are large.
type memo struct {
	entries [1 << memoBits]memoEntry
	batch   uint32 // counts the uses, so that nothing need be cleared between them
}

type memoEntry struct {
	bits  uint64
	group int32
	batch uint32
}

var memos = sync.Pool{New: func() any { return new(memo) }}

func borrowMemo() *memo {
	m := memos.Get().(*memo)
	if m.batch++; m.batch == 0 {
		*m = memo{batch: 1}
	}
	return m
}

func (m *memo) entry(bits uint64) *memoEntry {
	const golden = 0x9e3779b97f4a7c15
	return &m.entries[(bits^bits>>32)*golden>>(64-memoBits)]
}
