package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hwcache/hwcache/tuple"
)

var unsentTable = tuple.Table{Name: "Unsent", Persistent: true, Schema: tuple.NewSchema(
	tuple.Column{Name: "id", Type: tuple.String},
	tuple.Column{Name: "notifier", Type: tuple.String},
	tuple.Column{Name: "place", Type: tuple.Int},
	tuple.Column{Name: "automaton", Type: tuple.String},
	tuple.Column{Name: "body", Type: tuple.String},
)}

// A sendQueue passes on automata's sends. They reach the disk only if they are held up, or the
// server stops, so that a talkative automaton with a working destination does not wear out the flash.
type sendQueue struct {
	n       *Notifier
	readers []*sendReader
	slots   chan struct{} // has a token for each send in the queue
	arrived chan struct{}

	mu    sync.Mutex
	queue []queued // the first is being delivered
	next  int64    // the place of the next to join it

	stored span // the places that Unsent has; only store uses it
}

// A queued send has a place in the queue, which is one more than that of the send before it.
type queued struct {
	message
	place int64
}

type span struct{ from, to int64 }

func openSendQueue(ctx context.Context, n *Notifier, automata []string) (*sendQueue, error) {
	s := &sendQueue{n: n, arrived: make(chan struct{}, 1)}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(automata))) {
		s.readers = append(s.readers, &sendReader{n: n, automaton: name, next: 1})
	}
	if err := n.cache.Create(ctx, unsentTable); err != nil {
		return nil, err
	}
	result, err := n.cache.Exec(ctx, "select id, automaton, body, place from Unsent where notifier = ? order by place", tuple.StringValue(n.to.kind()))
	if err != nil {
		return nil, err
	}
	rows := result.Rows
	s.slots = make(chan struct{}, max(maxQueuedSends, rows.Len()))
	for row := range rows.Len() {
		s.slots <- struct{}{}
		s.queue = append(s.queue, queued{message{id: rows.Text(row, 0), automaton: rows.Text(row, 1), body: []byte(rows.Text(row, 2))}, rows.Int(row, 3)})
		s.next = rows.Int(row, 3) + 1
	}
	s.stored = s.waiting()
	return s, nil
}

func (s *sendQueue) run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, r := range s.readers {
		running.Go(func() { r.follow(ctx, func(m message) bool { return s.add(ctx.Done(), m) }) })
	}
	running.Go(func() { s.keepStoring(ctx) })
	for ctx.Err() == nil {
		if m, ok := s.first(); !ok {
			select {
			case <-s.arrived:
			case <-ctx.Done():
			}
		} else if s.n.dispatch(ctx, sendsTask, m) {
			s.dropFirst()
		}
	}
}

// add waits for room, unless done is closed.
func (s *sendQueue) add(done <-chan struct{}, m message) bool {
	if !signal(s.slots) {
		select {
		case s.slots <- struct{}{}:
		case <-done:
			return false
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue, s.next = append(s.queue, queued{m, s.next}), s.next+1
	signal(s.arrived)
	return true
}

func (s *sendQueue) first() (m message, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		return m, false
	}
	return s.queue[0].message, true
}

func (s *sendQueue) dropFirst() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue[0], s.queue = queued{}, s.queue[1:]
	<-s.slots
}

// waiting returns the places of the sends in the queue.
func (s *sendQueue) waiting() span {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		return span{s.next, s.next}
	}
	return span{s.queue[0].place, s.next}
}

// keepStoring stores the queue whenever a send has waited in it for a whole pause.
func (s *sendQueue) keepStoring(ctx context.Context) {
	for before := s.waiting(); s.n.pause(ctx, storePause); before = s.waiting() {
		err := s.forgetDelivered(ctx)
		if err == nil && s.waiting().from < before.to {
			err = s.store(ctx)
		}
		s.n.tracker.setProblem(storeTask, err)
	}
}

// forgetDelivered writes even if ctx has ended.
func (s *sendQueue) forgetDelivered(ctx context.Context) error {
	from := min(s.waiting().from, s.stored.to)
	if from == s.stored.from {
		return nil
	}
	ctx, cancel := detach(ctx, storeTimeout)
	defer cancel()
	_, err := s.n.cache.Exec(ctx, "delete from Unsent where notifier = ? and place < ?", tuple.StringValue(s.n.to.kind()), tuple.IntValue(from))
	if err != nil {
		return fmt.Errorf("removing delivered sends from Unsent: %w", err)
	}
	s.stored.from = from
	return nil
}

// unstored returns the sends in the queue that are not in Unsent.
func (s *sendQueue) unstored() []queued {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.queue), func(q queued) bool { return q.place < s.stored.to })
}

// store writes to Unsent even if ctx has ended. It does so in batches, so that slow flash can finish each within its timeout.
func (s *sendQueue) store(ctx context.Context) error {
	for some := range slices.Chunk(s.unstored(), sendsPerWrite) {
		rows := tuple.NewBatch(unsentTable.Schema)
		for _, q := range some {
			_ = rows.Append(0, tuple.StringValue(q.id), tuple.StringValue(s.n.to.kind()), tuple.IntValue(q.place),
				tuple.StringValue(q.automaton), tuple.StringValue(string(q.body))) // The values match the schema, so this cannot fail.
		}
		writing, cancel := detach(ctx, storeTimeout)
		_, err := s.n.cache.Upsert(writing, unsentTable.Name, rows)
		cancel()
		if err != nil {
			return fmt.Errorf("keeping sends in Unsent: %w", err)
		}
		if s.stored.from == s.stored.to {
			s.stored.from = some[0].place
		}
		s.stored.to = some[len(some)-1].place + 1
	}
	return nil
}

// finish stores what run has left, with what the automata have sent since, and counts the rest as lost.
func (s *sendQueue) finish(ctx context.Context) error {
	if len(s.readers) > 0 {
		// An automaton that cannot catch up must not use all the time that there is for reading its ring.
		draining, cancel := context.WithTimeout(ctx, storeTimeout/5)
		_ = s.n.cache.Drain(draining)
		cancel()
	}
	now := make(chan struct{})
	close(now)
	for _, r := range s.readers {
		if left := r.finish(ctx, func(m message) bool { return s.add(now, m) }); left > 0 {
			s.n.tracker.countLost(left, fmt.Sprintf("the server stopped with more than %d sends undelivered", maxQueuedSends))
		}
	}
	err := errors.Join(s.forgetDelivered(ctx), s.store(ctx))
	if left := len(s.unstored()); left > 0 {
		s.n.tracker.countLost(int64(left), "they could not be stored when the server stopped")
	}
	return err
}
