package pattern

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/hwcache/hwcache/internal/data/strindex"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A matcher finds the matches of a program. It implements [exec.Machine].
type matcher struct {
	c         *exec.Context
	program   *Program
	states    []State
	variables []variable
	cells     *cells
	lags      []lag
	frame     []tuple.Value
	yield     exec.Step
	account   *exec.Account

	looksBack bool
	stateful  bool // Some condition reads a capture.
	apart     bool // Partial matches with different first rows have different futures.

	key        *exec.Keys
	numbers    exec.Numbers // of the partitions that hold something
	keys       *exec.Rows   // by number
	partitions []partition  // by number
	unnumbered partition    // stands for a partition that holds nothing
	deadlines  deadlines
	history    int   // the values in a partition's history
	held       int64 // bytes in all the partitions' slices
	uncharged  int   // the moves since the account was brought up to date
	row        int64 // the number of the present row, from 1

	// These are the workspace of one row.
	moves    []move
	before   []partial // the partial matches that the row finds
	group    int64     // numbers each set of partial matches within which equal ones are dropped
	reached  []int64   // for each state, the last group that moved to it
	collided bool      // Two of one group have moved to one state.
	seen     strindex.Index
	seenKey  []byte
}

type partition struct {
	partials []partial
	history  []tuple.Value // for each lag, a ring of its last values
	rows     int           // ever put in history
	queued   bool          // It is in matcher.deadlines.
}

func (p *partition) bytes() int64 {
	return int64(unsafe.Sizeof(partial{}))*int64(cap(p.partials)) + valueBytes*int64(len(p.history))
}

// A lag is a [Lag] at work.
type lag struct {
	Lag
	at    int // where its ring starts in a partition's history
	eval  expr.Eval
	value tuple.Value // of the present row
}

// ring returns the place in a partition's history that holds the lag of its next row, and then takes that row's value.
func (l *lag) ring(p *partition) *tuple.Value {
	if l.Offset == 1 {
		return &p.history[l.at]
	}
	return &p.history[l.at+p.rows%l.Offset]
}

// bytesPerMove is how much copied text counts as much as a move does towards the next check of memory.
const bytesPerMove = 256

const never = tuple.Time(math.MaxUint64)

func newMatcher(p *Program, context *exec.Context, yield exec.Step) *matcher {
	c := &context.Compiler
	m := &matcher{
		c: context, program: p, states: p.States, cells: newCells(p, c), frame: c.Frame, yield: yield, account: context.NewAccount(),
		key: context.NewKeys(plan.Values(p.Keys)), keys: context.NewRows(plan.Targets(p.Keys)),
		looksBack: p.looksBack(), apart: p.Overlap || p.Within > 0, reached: make([]int64, len(p.States)),
	}
	m.keys.Own = true
	m.stateful = slices.ContainsFunc(m.cells.captures, func(k *capture) bool { return k.tested })
	for number := range p.Variables {
		m.variables = append(m.variables, m.newVariable(number))
	}
	for _, l := range p.Lags {
		m.lags, m.history = append(m.lags, lag{Lag: l, at: m.history, eval: c.Compile(l.Value)}), m.history+l.Offset
	}
	m.unnumbered.history = make([]tuple.Value, m.history)
	return m
}

// Add moves a partition's partial matches on by the row in the frame, along with one that starts there.
func (m *matcher) Add(at tuple.Time) error {
	m.row++
	key, err := m.key.Encode()
	if err != nil {
		return m.c.Skip(err)
	}
	number, part := m.numbers.Find(key), &m.unnumbered
	if number >= 0 {
		part = &m.partitions[number]
	}
	fresh := partial{state: start, first: m.row, last: m.row, deadline: never}
	if m.program.Within > 0 {
		fresh.deadline = min(at.Add(m.program.Within), never-1)
	}
	m.before = append(append(m.before[:0], part.partials...), fresh)
	if err := m.loadLags(part); err != nil {
		return m.c.Skip(err)
	}
	if err := m.chooseMoves(m.before); err != nil {
		return m.c.Skip(err)
	}
	if number < 0 {
		if len(m.moves) == 0 && !m.looksBack {
			return nil
		}
		number = m.addPartition(key)
	}
	return m.step(number)
}

// step makes the moves that have been chosen for a partition.
func (m *matcher) step(number int) (err error) {
	part := &m.partitions[number]
	m.rememberLags(part)
	m.held -= part.bytes()
	part.partials, err = m.makeMoves(m.before, part.partials[:0])
	m.held += part.bytes()
	if len(part.partials) > MaxPartial {
		return m.c.Source.Errorf(m.program.Pos, "the pattern has %d partial matches in one partition, and the limit is %d; "+
			"add WITHIN, or make its conditions stricter", len(part.partials), MaxPartial)
	}
	if err != nil {
		err = m.c.Skip(err)
	}
	if err == nil {
		err = m.charge()
	}
	if err == nil {
		err = m.review(number, 0)
	}
	return err
}

// charge checks the query's memory and its time now and then.
func (m *matcher) charge() error {
	const movesPerCheck = 64
	m.uncharged += 1 + len(m.moves)
	if m.uncharged < movesPerCheck {
		return nil
	}
	work := m.uncharged
	m.uncharged = 0
	return cmp.Or(m.c.Tick(work), m.account.Set(m.bytes()))
}

func (m *matcher) loadLags(p *partition) (err error) {
	for i := range m.lags {
		l := &m.lags[i]
		m.frame[l.Slot] = *l.ring(p)
		if l.value, err = l.eval(); err != nil { // It can read only the lags before it.
			return err
		}
	}
	return nil
}

func (m *matcher) rememberLags(p *partition) {
	for i := range m.lags {
		l := &m.lags[i]
		place := l.ring(p)
		if l.Value.Type == tuple.String {
			l.value, m.held = function.Own(l.value), m.held+int64(len(l.value.Text())-len(place.Text()))
			m.uncharged += len(l.value.Text()) / bytesPerMove
		}
		*place = l.value
	}
	p.rows++
}

func (m *matcher) addPartition(key string) int {
	number, _ := m.numbers.Add(key)
	m.keys.Put(number, m.key.Values)
	m.uncharged += len(key) / bytesPerMove
	if number == len(m.partitions) {
		m.partitions = append(m.partitions, partition{history: make([]tuple.Value, m.history)})
		m.held += m.partitions[number].bytes()
	}
	return number
}

// review settles a partition. Then it waits for its next deadline or, if it has nothing to remember, frees it.
func (m *matcher) review(number int, now tuple.Time) error {
	err := m.settle(number, now)
	switch part := &m.partitions[number]; {
	case len(part.partials) == 0 && !m.looksBack:
		m.freePartition(number)
	case len(part.partials) > 0 && m.program.Within > 0 && !part.queued:
		part.queued = true
		m.deadlines.push(deadline{part.partials[0].deadline, number})
	}
	return err
}

// freePartition keeps the small slices of a partition, for the next one to have its number.
func (m *matcher) freePartition(number int) {
	const maxKept = 16
	part := &m.partitions[number]
	m.held -= textIn(part.history) + part.bytes()
	clear(part.history)
	if cap(part.partials) > maxKept {
		part.partials = nil
	}
	m.held += part.bytes()
	m.numbers.Remove(number)
	m.keys.Clear(number)
}

func (m *matcher) Advance(now tuple.Time) (err error) {
	for err == nil && len(m.deadlines) > 0 && m.deadlines[0].at <= now {
		due := m.deadlines.pop()
		// The entry may be left from partial matches that have ended, even those of an earlier partition of this number.
		part := &m.partitions[due.number]
		part.queued = false
		if len(part.partials) > 0 {
			err = m.review(due.number, due.at)
		}
	}
	return err
}

func (m *matcher) Due() (tuple.Time, bool) {
	if len(m.deadlines) == 0 {
		return 0, false
	}
	return m.deadlines[0].at, true
}

// Finish yields the matches that were waiting for more rows. One that ends in NOT has yet to have its time, and is no match.
func (m *matcher) Finish() (err error) {
	for number := 0; err == nil && !m.program.absent && number < len(m.partitions); number++ {
		err = m.settle(number, never)
	}
	return err
}

func (m *matcher) Reset() {
	for _, part := range m.partitions {
		for _, p := range part.partials {
			m.cells.release(p.cell)
		}
	}
	m.numbers.Reset()
	m.keys.Reset()
	m.partitions, m.deadlines, m.held = nil, nil, 0
}

func (m *matcher) bytes() int64 {
	const partitionBytes = int64(unsafe.Sizeof(partition{}) + unsafe.Sizeof(deadline{}))
	return m.held + partitionBytes*int64(cap(m.partitions)) + m.cells.bytes() + m.numbers.Bytes() + m.keys.Bytes()
}
