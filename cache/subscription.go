package cache

import (
	"context"
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/tuple"
)

// SubscribeOptions says where a [Subscription] starts. The zero value starts with the next event.
type SubscribeOptions struct {
	// From is the sequence number of the first event wanted, to resume an earlier subscription
	// of the same [Cache.Epoch]. Events are numbered from 1.
	From uint64
	// Snapshot starts with the rows that the table holds, and goes on with no gap or overlap.
	// It is an error together with From.
	Snapshot bool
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
	cache *Cache
	table *table

	// Guarded by Cache.mu.
	held        []*tuple.Batch // what is left of a persistent table's snapshot
	position    uint64
	snapshotEnd uint64
	closed      bool
}

var errUnsubscribed = rewordedError{ErrClosed, "the subscription is closed"}

// Subscribe follows a table, a named stream, or the sends of an automaton that has no OnSend.
// If an automaton has exactly that name, it comes before a table. ctx bounds only the start.
func (c *Cache) Subscribe(ctx context.Context, name string, options SubscribeOptions) (*Subscription, error) {
	if err := c.usable(ctx); err != nil {
		return nil, err
	}
	if options.Snapshot && options.From != 0 {
		return nil, errors.New("a subscription can start with a snapshot or resume, but not both")
	}
	t, err := c.topic(name)
	if err != nil {
		return nil, err
	}
	s, held, err := c.subscribe(t, options)
	if err == nil && options.Snapshot && t.Persistent {
		s.held = held.batches()
	}
	return s, err
}

func (c *Cache) topic(name string) (*table, error) {
	automaton := c.findWorker(automatonKind, name)
	if automaton != nil && automaton.sends != nil {
		return automaton.sends, nil
	}
	t, err := c.lookup(name)
	switch {
	case !errors.Is(err, ErrNotFound):
		return t, err
	case automaton != nil:
		return nil, fmt.Errorf("the automaton %s sends only to the client that registered it; save it to let others watch", name)
	default:
		return nil, notFound("table or automaton", name, append(c.workerNames(automatonKind), c.TableNames()...))
	}
}

func (c *Cache) subscribe(t *table, options SubscribeOptions) (*Subscription, heldRows, error) {
	// With the rows locked, no write is half done.
	t.mu.Lock()
	defer t.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()

	s := &Subscription{cache: c, table: t, position: t.ring.Next()}
	var held heldRows
	switch {
	case options.From > t.ring.Next():
		return nil, held, fmt.Errorf("cannot resume %s at event %d: the next is number %d", t.Name, options.From, t.ring.Next())
	case options.From != 0:
		s.position = options.From
	case options.Snapshot && t.Persistent:
		held = c.holdRows(t, c.readClock(0).Now)
	case options.Snapshot:
		s.position, s.snapshotEnd = t.ring.Oldest(), t.ring.Next()
	}
	t.observed.Store(true)
	t.watchers++
	return s, held, nil
}

func (c *Cache) hasReaders(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.tables[tableKey(name)]
	return t != nil && (t.subscribers.any() || t.watchers > 0)
}

// Schema returns the columns of the topic, or nil for an automaton's sends.
func (s *Subscription) Schema() *tuple.Schema {
	if s.table.Schema == sendSchema {
		return nil
	}
	return s.table.Schema
}

// Next returns some events. If it must wait for them, it fails when ctx ends, and may be called again.
// It fails for good with [ErrClosed] once the subscription is closed, and after the last
// event with ErrClosed if the cache is, or with [ErrNotFound] if the topic is gone.
func (s *Subscription) Next(ctx context.Context) (Events, error) {
	c, t := s.cache, s.table
	c.mu.Lock()
	if err := s.wait(ctx); err != nil {
		c.mu.Unlock()
		return Events{}, err
	}
	if len(s.held) > 0 {
		events := Events{Seq: s.position, Rows: s.held[0], Snapshot: true}
		s.held[0], s.held = nil, s.held[1:]
		c.mu.Unlock()
		return events, nil
	}
	first := max(s.position, t.ring.Oldest())
	events := Events{Seq: first, Lost: first - s.position, Snapshot: first < s.snapshotEnd}
	block := t.ring.BlockAt(first)
	end := block.End()
	if events.Snapshot {
		end = min(end, s.snapshotEnd)
	}
	s.position = end
	c.mu.Unlock()

	rows := block.Rows(int(first-block.Seq), int(end-block.Seq), nil, tuple.NewBatch(t.Schema))
	if t.Schema != sendSchema {
		events.Rows = rows
		return events, nil
	}
	var err error
	events.Sends, err = decodeSends(t.Name, rows)
	return events, err
}

// wait needs Cache.mu.
func (s *Subscription) wait(ctx context.Context) error {
	for t := s.table; ; {
		switch {
		case s.closed:
			return errUnsubscribed
		case len(s.held) > 0 || max(s.position, t.ring.Oldest()) < t.ring.Next():
			return nil
		case s.cache.life.Err() != nil:
			return ErrClosed
		case t.dropped.Load() && t.Schema == sendSchema:
			return rewordedError{ErrNotFound, "the automaton " + t.Name + " has stopped"}
		case t.dropped.Load():
			return t.gone()
		case t.arrived == nil:
			t.arrived = make(chan struct{})
		}
		if err := s.cache.sleepOn(ctx, t.arrived); err != nil {
			return err
		}
	}
}

// Position returns the sequence number of the next event, from which another subscription can resume.
// One that is part of the way through a snapshot must start afresh instead.
func (s *Subscription) Position() uint64 {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	return s.position
}

// Lag returns how many events have happened that Next has not yet returned.
func (s *Subscription) Lag() uint64 {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	return s.table.ring.Next() - s.position
}

// Close ends the subscription, and any call of Next that waits.
func (s *Subscription) Close() error {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	if !s.closed {
		s.closed, s.held = true, nil
		s.table.watchers--
		broadcast(&s.table.arrived)
	}
	return nil
}
