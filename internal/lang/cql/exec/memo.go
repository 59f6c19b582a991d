package exec

import (
	"math/bits"

	"github.com/hwcache/hwcache/internal/data/columnar"
)

// A memo saves working out the same answer, such as a row's group, for rows that have the same values. The
// first such row is handled the plain way, in its turn, so a memo changes no result, order or error.
//
// The recall methods set answers[k] for each selected row, and return how many they have set before any error.
// Their compute is given k, and its answer must not be negative. The tables hold answers plus 1, and 0 for none.
type compute func(k int) (int32, error)

// memoBuffers is about how many words a memo needs for each row of a chunk and column that it reads.
const memoBuffers = 6

func computeEach(answers []int32, compute compute) (done int, err error) {
	for k := range answers {
		if answers[k], err = compute(k); err != nil {
			return k, err
		}
	}
	return len(answers), nil
}

// recallDirect uses keys that are small enough to index a table.
func recallDirect(table []int32, keys []uint64, answers []int32, compute compute) (done int, err error) {
	for answers = answers[:len(keys)]; ; {
		done += recallKnown(table, keys[done:], answers[done:])
		if done == len(keys) {
			return done, nil
		}
		answer, err := compute(done)
		if err != nil {
			return done, err
		}
		table[keys[done]] = answer + 1
	}
}

// recallKnown stops at the first key that has no answer. With no call in its loop, all that it needs stays in registers.
//
//go:noinline
func recallKnown(table []int32, keys []uint64, answers []int32) int {
	answers = answers[:len(keys)]
	for k, key := range keys {
		if answers[k] = table[key] - 1; answers[k] < 0 {
			return k
		}
	}
	return len(keys)
}

// A wordMemo remembers an answer for each word of one column's dictionaries. Each block has its own, so an answer
// lasts beyond its block only if the word has a code from the stream's interner, as most have.
type wordMemo struct {
	byWord []int32 // for the present block, and then for NULL
	codes  []uint64
	byCode []codedAnswer // by the low bits of the code

	words, nulls []uint64 // of the selected rows
}

type codedAnswer struct {
	code   uint64
	answer int32
}

func (m *wordMemo) forget()      { m.byCode = m.byCode[:0] }
func (m *wordMemo) bytes() int64 { return 16 * int64(cap(m.byCode)) }

// load starts on a packed chunk. It reports whether there is already an answer for every row.
func (m *wordMemo) load(chunk *columnar.Chunk, column int) (complete bool) {
	m.byWord = resized(m.byWord, chunk.Words(column)+1)
	clear(m.byWord)
	var span uint64
	if m.codes, span = chunk.WordCodes(column, m.codes); len(m.codes) == 0 {
		return false
	}
	if size := min(1<<bits.Len64(span), maxCodedAnswers); len(m.byCode) < size {
		m.byCode = resized(m.byCode, size)
		clear(m.byCode)
	}
	complete = !chunk.MayBeNull(column)
	for word, code := range m.codes {
		if known := m.slot(code); known.code == code {
			m.byWord[word] = known.answer
		} else {
			complete = false
		}
	}
	return complete
}

func (m *wordMemo) slot(code uint64) *codedAnswer { return &m.byCode[code&uint64(len(m.byCode)-1)] }

func (m *wordMemo) recall(chunk *columnar.Chunk, column int, selected, answers []int32, compute compute) (done int, err error) {
	if chunk.Batch() != nil {
		return computeEach(answers, compute)
	}
	if m.load(chunk, column) {
		for word := range m.byWord {
			m.byWord[word]--
		}
		chunk.Translate(column, selected, m.byWord, answers)
		return len(selected), nil
	}
	m.words = chunk.Gather(column, selected, m.words)
	if chunk.MayBeNull(column) {
		m.nulls = chunk.GatherNulls(column, selected, m.nulls)
		for k, isNull := range m.nulls {
			m.words[k] = max(m.words[k], isNull*uint64(len(m.byWord)-1))
		}
	}
	done, err = recallDirect(m.byWord, m.words, answers, compute)
	for word, code := range m.codes {
		if answer := m.byWord[word]; answer != 0 {
			*m.slot(code) = codedAnswer{code, answer}
		}
	}
	return done, err
}
