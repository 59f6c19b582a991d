package continuous

import (
	"cmp"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/tuple"
)

// A backlog holds the rows that are ahead of the watermark.
type backlog struct {
	pieces  []lists.Queue[waitingPiece] // by input
	bytes   int64
	added   int64
	account *exec.Account
}

// A piece is some rows of a batch.
type piece struct {
	rows     *tuple.Batch
	from, to int
	seq      uint64 // the number of the batch's first row in its stream, or 0 if that is not known
}

func (p piece) part(from, to int) piece { return piece{p.rows, from, to, p.seq} }
func (p piece) time() tuple.Time        { return p.rows.Time(p.from) }

type waitingPiece struct {
	piece
	bytes  int64
	number int64 // counts through all the inputs
}

func newBacklog(r *Running) backlog {
	return backlog{pieces: make([]lists.Queue[waitingPiece], len(r.plan.inputs)+len(r.plan.inner)), account: r.c.NewAccount()}
}

func (b *backlog) add(input int, added piece) error {
	const pieceBytes = 128
	b.added++
	p := waitingPiece{added, pieceBytes + int64(added.rows.Size())*int64(added.to-added.from)/int64(added.rows.Len()), b.added}
	b.pieces[input].Push(p)
	b.bytes += p.bytes
	return b.charge()
}

func (b *backlog) pop(input int) waitingPiece {
	p := b.pieces[input].Pop()
	b.bytes -= p.bytes
	return p
}

func (b *backlog) charge() error { return b.account.Set(b.bytes) }

// A merger drives a query with no slide that needs the rows of its several inputs in order of time.
// A named stream's rows, for one, come later than those of the streams that it is made from.
type merger struct {
	*arrivals
	waiting backlog
	err     error // from a rewind, which cannot return one
}

func (m *merger) push(input int, p piece) error {
	if p.from == p.to || m.err != nil {
		return m.err
	}
	return m.waiting.add(input, p)
}

// earliest returns the input whose next row comes first, or none, and the time before which its rows come before any other's.
func (m *merger) earliest() (input int, until tuple.Time) {
	var first *waitingPiece
	input, until = none, never
	for i := range m.waiting.pieces {
		if m.waiting.pieces[i].Len() == 0 {
			continue
		}
		p := m.waiting.pieces[i].At(0)
		if first == nil || cmp.Or(cmp.Compare(p.time(), first.time()), cmp.Compare(p.number, first.number)) < 0 {
			p, first, input = first, p, i
		}
		if p != nil {
			until = min(until, p.time())
		}
	}
	if first != nil {
		until = max(until, first.time().Add(1))
	}
	return input, until
}

func (m *merger) due() tuple.Time {
	if input, _ := m.earliest(); input != none {
		return min(m.arrivals.due(), m.waiting.pieces[input].At(0).time().Add(1))
	}
	return m.arrivals.due()
}

// release runs the rows that come before a time.
func (m *merger) release(watermark tuple.Time) (err error) {
	if m.err != nil {
		return m.err
	}
	for input, until := m.earliest(); input != none && err == nil; input, until = m.earliest() {
		p := m.waiting.pieces[input].At(0)
		rows, from := p.rows, p.from
		to := columnar.FirstAt(rows, from, p.to, min(until, watermark))
		if to == from {
			break
		}
		if p.from = to; to == p.to {
			m.waiting.pop(input)
		}
		err = m.run(input, rows, from, to)
	}
	return cmp.Or(err, m.flush(), m.waiting.charge())
}

func (m *merger) advance(watermark tuple.Time) error {
	if err := m.release(watermark); err != nil {
		return err
	}
	return m.arrivals.advance(watermark)
}

func (m *merger) finish() error {
	if err := m.release(never); err != nil {
		return err
	}
	return m.arrivals.finish()
}

func (m *merger) rewind(now tuple.Time) {
	m.err = m.release(never)
	m.arrivals.rewind(now)
}
