package continuous

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/tuple"
)

// A member is a sliding aggregate that may share its work. It holds the rows of the slice in progress. They
// are the newest of their stream, and the same for all the family, so they are not charged to the query.
type member struct {
	*flow
	tap    *tap
	shares *Shares
	seats  []*seat
	merged atomic.Int64 // counts the summaries that it has taken

	// These describe the slice in progress, if any rows are held.
	held  []piece
	seat  *seat
	id    sliceID
	until tuple.Time
	text  int // the bytes of text that the rows pin
}

// Share lets the query's sliding aggregates share their work with those of other queries, until ctx ends.
// sharesOf returns the Shares of an input. Call it before any row comes, and use [Running.PushNumbered].
func (r *Running) Share(ctx context.Context, sharesOf func(input int) *Shares) {
	for _, t := range r.taps {
		if !t.columnar || t.input >= len(r.plan.inputs) {
			continue
		}
		m := &member{flow: &r.flow, tap: t, shares: sharesOf(t.input), seats: seats(t, r.plan.slide)}
		if len(m.seats) > 0 {
			t.member = m
		}
		for _, seat := range m.seats {
			m.shares.join(seat, r.settings.Budget)
			context.AfterFunc(ctx, func() { m.shares.leave(seat) })
		}
	}
}

// take holds some rows, and adds those of each slice that they complete.
func (m *member) take(p piece) error {
	for p.from < p.to {
		number := p.seq + uint64(p.from)
		if len(m.held) > 0 && (p.seq == 0 || number != m.id.end || p.time() >= m.until) {
			if err := m.flush(); err != nil {
				return err
			}
		}
		if len(m.held) == 0 {
			m.seat, _ = m.shares.largest(m.seats)
			if m.seat == nil || p.seq == 0 {
				return m.tap.addRows(p)
			}
			m.id, m.until = sliceID{first: number, from: p.time()}, m.shares.cutAfter(m.seat.family, p.time())
		}
		room := int(maxSliceRows - number%maxSliceRows)
		end := columnar.FirstAt(p.rows, p.from+1, min(p.to, p.from+room), m.until)
		m.hold(p.part(p.from, end))
		p.from = end
		if m.id.end%maxSliceRows == 0 || len(m.held) == maxSlicePieces || m.text > maxSliceText {
			if err := m.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *member) hold(p piece) {
	text := p.rows.TextBytes()
	m.text += len(text)
	if len(m.held) > 0 { // The batches of one block have the same text, as far as it goes.
		if before := m.held[len(m.held)-1].rows.TextBytes(); len(text) > 0 && len(before) > 0 && &before[0] == &text[0] {
			m.text -= len(before)
		}
	}
	m.held, m.id.end, m.id.to = append(m.held, p), p.seq+uint64(p.to), p.rows.Time(p.to-1)
}

// flush adds the rows that are held to the aggregate. It does nothing if m is nil.
func (m *member) flush() error {
	if m == nil || len(m.held) == 0 {
		return nil
	}
	defer func() {
		clear(m.held)
		m.held, m.text = m.held[:0], 0
	}()
	if m.id.end-m.id.first >= minSliceRows {
		if s := m.shares.summary(m.seat.family, m.id, m.maxSharedBytes(), m.summarise); s != nil && s.mergeInto(m.tap.sliding, m.seat.bound) {
			m.merged.Add(1)
			return m.charge()
		}
	}
	for _, p := range m.held {
		if err := m.tap.addRows(p); err != nil {
			return err
		}
	}
	return nil
}

func (m *member) maxSharedBytes() int64 { return min(maxSharedBytes, m.settings.MaxBytes/4) }

// describe returns a line for EXPLAIN, or nothing if m shares with nobody. Any goroutine may call it.
func (m *member) describe() []string {
	seat, members := m.shares.largest(m.seats)
	if seat == nil {
		return nil
	}
	return []string{fmt.Sprintf("the aggregate over %s shares its work with %d others; partial results taken: %d", m.tap.scan.Table.Name, members-1, m.merged.Load())}
}
