package cache

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/view"
	"github.com/hwcache/hwcache/tuple"
)

// SubscribeOptions says what a [Subscription] gets. The zero value gets each insert from now on.
type SubscribeOptions struct {
	// From is the sequence number of the first event wanted, to resume an earlier subscription
	// of the same [Cache.Epoch]. Events are numbered from 1.
	From uint64
	// Snapshot starts with the rows that the table holds, and goes on with no gap or overlap.
	// It is an error together with From.
	Snapshot bool

	// Changes follows every insert, update and delete of a persistent table, whoever makes it.
	// Each row has a column "_change" before the table's own, which holds [ChangeInsert],
	// [ChangeUpdate] or [ChangeDelete]. The rows of a snapshot are inserts. Changes have
	// sequence numbers of their own.
	//
	// If changes are lost, the subscription starts over: the Events whose Lost is not zero
	// begins a new snapshot, which has no rows if the table is empty. So a subscriber that
	// starts with a snapshot, and clears its copy at each loss, always catches up with the table.
	Changes bool

	// AddedColumns gives rows all the columns that the table has when they are read, so a batch may have more than
	// the one before. Otherwise they have those that it had at the start, whatever ALTER TABLE has added since.
	AddedColumns bool
}

// Events is a run of consecutive events. The receiver may keep it, but must not set a cell
// or a time of Rows, which may share the topic's memory.
type Events struct {
	Seq   uint64       // the sequence number of the first; for a persistent table's snapshot, of the next event
	Lost  uint64       // how many just before it were overwritten before they were read
	Rows  *tuple.Batch // from a table
	Sends []Send       // from an automaton

	Snapshot bool // they were there before the subscription
}

// A Subscription reads a topic's events from its ring, so it never slows a writer:
// when it falls a whole ring behind, it is told how many events it lost.
// Only one goroutine at a time may call Next.
type Subscription struct {
	table  *table // what was subscribed to
	source *table // whose ring it reads: the same, or the stream of the table's changelog
	width  int    // the most columns that it gives

	// Only Next uses these.
	whole, known *tuple.Schema // the source's columns when last seen, and the first width of them

	// Guarded by the commit lock.
	snapshot    *view.Reader // the rows of a persistent table that Next has yet to return; nil if there are none
	snapshotEnd uint64       // a stream's rows before this one were there at the start
	position    uint64
	closed      bool
}

var errUnsubscribed = errs.Reword(ErrClosed, "the subscription is closed")

// Subscribe follows a table, a named stream, or the sends of an automaton that has no OnSend.
// If an automaton has exactly that name, it comes before a table. ctx bounds only the start.
func (c *Cache) Subscribe(ctx context.Context, name string, options SubscribeOptions) (*Subscription, error) {
	if err := c.interrupted(ctx); err != nil {
		return nil, err
	}
	if options.Snapshot && options.From != 0 {
		return nil, errors.New("a subscription can start with a snapshot or resume, but not both")
	}
	find := c.findTopic
	if options.Changes {
		find = c.catalog.lookup
	}
	t, err := find(name)
	if err != nil {
		return nil, err
	}
	s := &Subscription{table: t, source: t}
	rows, err := s.open(options)
	if err != nil {
		return nil, err
	}
	if rows != nil {
		s.setSnapshot(rows.Reader())
	}
	return s, nil
}

func (c *Cache) findTopic(name string) (*table, error) {
	automaton := c.automata.find(name)
	if automaton != nil && automaton.sends != nil {
		return automaton.sends, nil
	}
	t, err := c.catalog.lookup(name)
	switch {
	case !errors.Is(err, ErrNotFound):
		return t, err
	case automaton != nil:
		return nil, fmt.Errorf("the automaton %s sends only to the client that registered it; save it to let others watch", name)
	default:
		return nil, errs.NotFound("table or automaton", name, append(c.automata.names(), c.TableNames()...))
	}
}

// open starts the subscription. It returns the rows of a persistent table if a snapshot is wanted, and otherwise nil.
func (s *Subscription) open(options SubscribeOptions) (*view.Persistent, error) {
	// While the rows are locked, no write is half done, so the snapshot and the position agree.
	t := s.table
	t.rowsMu.Lock()
	defer t.rowsMu.Unlock()
	if err := s.setPosition(options); err != nil || !options.Snapshot || !t.Persistent {
		return nil, err
	}
	return t.freezeRows(nil), nil
}

func (s *Subscription) setPosition(options SubscribeOptions) error {
	t := s.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if options.Changes {
		if !t.Persistent {
			return fmt.Errorf("%s is a %s, and only a persistent table has updates and deletes to follow", t.Name, t.kind())
		}
		s.source = t.recordChanges()
	}
	ring := s.source.ring
	s.width = s.source.Schema().Len()
	if options.AddedColumns {
		s.width = math.MaxInt
	}
	switch {
	case options.From > ring.Next():
		return fmt.Errorf("cannot resume %s at event %d: the next is number %d", t.Name, options.From, ring.Next())
	case options.From != 0:
		s.position = options.From
	case options.Snapshot && !t.Persistent:
		s.position, s.snapshotEnd = ring.Oldest(), ring.Next()
	default:
		s.position = ring.Next()
	}
	s.source.observed.Store(true)
	s.source.subscriptions++
	return nil
}

func (s *Subscription) followsChanges() bool { return s.source != s.table }

// hasLostChanges needs the commit lock.
func (s *Subscription) hasLostChanges() bool {
	return s.followsChanges() && s.position < s.source.ring.Oldest()
}

// Schema returns the columns of the topic, or nil for an automaton's sends. See [SubscribeOptions.AddedColumns].
func (s *Subscription) Schema() *tuple.Schema {
	if s.source.Schema() == sendSchema {
		return nil
	}
	return firstColumns(s.source.Schema(), s.width)
}

// columns is like Schema, and makes a new one only when the source's has changed.
func (s *Subscription) columns() *tuple.Schema {
	if whole := s.source.Schema(); whole != s.whole {
		s.whole, s.known = whole, firstColumns(whole, s.width)
	}
	return s.known
}

// Next returns some events. If it must wait for them, it fails when ctx ends, and may be called again.
// It fails for good with [ErrClosed] once the subscription is closed, and after the last
// event with ErrClosed if the cache is, or with [ErrNotFound] if the topic is gone.
func (s *Subscription) Next(ctx context.Context) (Events, error) {
	t := s.source
	t.mu.Lock()
	if err := s.wait(ctx); err != nil {
		t.mu.Unlock()
		return Events{}, err
	}
	if s.snapshot != nil {
		rows, position := s.snapshot.Next(), s.position
		s.setSnapshot(s.snapshot)
		t.mu.Unlock()
		if s.followsChanges() {
			rows = asInserts(rows, s.columns())
		}
		return Events{Seq: position, Rows: withColumns(rows, s.columns()), Snapshot: true}, nil
	}
	if s.hasLostChanges() {
		t.mu.Unlock()
		return s.startOver(), nil
	}
	first := max(s.position, t.ring.Oldest())
	events := Events{Seq: first, Lost: first - s.position, Snapshot: first < s.snapshotEnd}
	block := t.ring.BlockAt(first)
	end := block.End()
	if events.Snapshot {
		end = min(end, s.snapshotEnd)
	}
	s.position = end
	t.mu.Unlock()

	rows := block.Rows(int(first-block.Seq), int(end-block.Seq), nil, tuple.NewBatch(s.columns()))
	if t.Schema() != sendSchema {
		events.Rows = rows
		return events, nil
	}
	var err error
	events.Sends, err = decodeSends(t.Name, rows)
	return events, err
}

// startOver skips the changes that wait, and returns the start of a snapshot in their place.
func (s *Subscription) startOver() Events {
	t := s.table
	t.rowsMu.Lock()
	rows := t.freezeRows(nil)
	t.mu.Lock()
	next := s.source.ring.Next()
	t.mu.Unlock()
	t.rowsMu.Unlock()

	reader := rows.Reader()
	events := Events{Seq: next, Rows: asInserts(reader.Next(), s.columns()), Snapshot: true}
	t.mu.Lock()
	defer t.mu.Unlock()
	events.Lost = next - s.position
	s.position = next
	s.setSnapshot(reader)
	return events
}

// setSnapshot keeps a reader only while it has rows left, since it keeps the table's old pages in memory.
func (s *Subscription) setSnapshot(reader *view.Reader) {
	s.snapshot = nil
	if reader.More() {
		s.snapshot = reader
	}
}

// wait returns once Next has something to return. The caller holds the commit lock.
func (s *Subscription) wait(ctx context.Context) error {
	for t := s.source; ; {
		switch {
		case s.closed:
			return errUnsubscribed
		case s.snapshot != nil || s.hasLostChanges() || max(s.position, t.ring.Oldest()) < t.ring.Next():
			return nil
		case t.life.Err() != nil:
			return ErrClosed
		case s.table.dropped() && t.Schema() == sendSchema:
			return errs.Reword(ErrNotFound, "the automaton "+t.Name+" has stopped")
		case s.table.dropped():
			return t.errDropped()
		}
		if err := t.dispatcher.Sleep(ctx, &t.arrived); err != nil {
			return err
		}
	}
}

// Position returns the sequence number of the next event, from which another subscription can resume.
// One that is part of the way through a snapshot must start afresh instead.
func (s *Subscription) Position() uint64 {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	return s.position
}

// Lag returns how many events have happened that Next has not yet returned.
func (s *Subscription) Lag() uint64 {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	return s.source.ring.Next() - s.position
}

// Close ends the subscription, and any call of Next that waits.
func (s *Subscription) Close() error {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed, s.snapshot = true, nil
	s.source.subscriptions--
	if s.followsChanges() {
		s.table.changelog.abandonedAt = s.source.ring.Next()
	}
	s.source.arrived.Fire()
	return nil
}
