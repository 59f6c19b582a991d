package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

var unsentTable = tuple.Table{Name: "Unsent", Persistent: true, Schema: tuple.NewSchema(
	tuple.Column{Name: "id", Type: tuple.String},
	tuple.Column{Name: "notifier", Type: tuple.String},
	tuple.Column{Name: "place", Type: tuple.Int},
	tuple.Column{Name: "automaton", Type: tuple.String},
	tuple.Column{Name: "body", Type: tuple.String},
)}

// A sendLane passes on automata's sends. They reach the disk only if the server stops
// before they are delivered, so that a talkative automaton does not wear out the flash.
type sendLane struct {
	n       *Notifier
	readers []*sendReader
	stored  []message // in Unsent; these go first
	head    []message // the one that has left the queue and is not yet delivered, if any
	queue   chan message
}

func openSendLane(ctx context.Context, n *Notifier, automata []string) (*sendLane, error) {
	s := &sendLane{n: n, queue: make(chan message, maxQueuedSends)}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(automata))) {
		s.readers = append(s.readers, &sendReader{n: n, automaton: name, next: clients.Position{Seq: 1}})
	}
	if err := n.client.Create(ctx, unsentTable); err != nil {
		return nil, err
	}
	result, err := n.client.Exec(ctx, "select id, automaton, body from Unsent where notifier = ? order by tstamp, place",
		tuple.StringValue(n.to.kind()))
	if err != nil {
		return nil, err
	}
	for row := range result.Rows.Len() {
		s.stored = append(s.stored, message{result.Rows.Text(row, 0), result.Rows.Text(row, 1), []byte(result.Rows.Text(row, 2))})
	}
	return s, nil
}

func (s *sendLane) run(ctx context.Context) {
	var reading sync.WaitGroup
	defer reading.Wait()
	for _, r := range s.readers {
		reading.Go(func() { r.follow(ctx, s.queue) })
	}
	for ; len(s.stored) > 0; s.stored = s.stored[1:] {
		if !s.n.dispatch(ctx, sendsLane, s.stored[0]) {
			return
		}
		s.forget(ctx, s.stored[0])
	}
	for {
		select {
		case <-ctx.Done():
			return
		case m := <-s.queue:
			if !s.n.dispatch(ctx, sendsLane, m) {
				s.head = []message{m}
				return
			}
		}
	}
}

func (s *sendLane) forget(ctx context.Context, m message) {
	ctx, cancel := lasting(ctx, storeTimeout)
	defer cancel()
	if _, err := s.n.client.Exec(ctx, "delete from Unsent where id = ?", tuple.StringValue(m.id)); err != nil {
		s.n.log.Warn("cannot record that a send was delivered, so a restart will repeat it", "error", err)
	}
}

// store writes to Unsent what run has left, with what the automata have sent since.
func (s *sendLane) store(ctx context.Context) error {
	rows := tuple.NewBatch(unsentTable.Schema)
	keep := func(m message) bool {
		if len(s.stored)+rows.Len() >= maxQueuedSends {
			return false
		}
		return rows.Append(0, tuple.StringValue(m.id), tuple.StringValue(s.n.to.kind()), tuple.IntValue(int64(rows.Len())),
			tuple.StringValue(m.automaton), tuple.StringValue(string(m.body))) == nil
	}
	close(s.queue)
	for m := range s.queue {
		s.head = append(s.head, m)
	}
	var excess int64
	for _, m := range s.head {
		if !keep(m) {
			excess++
		}
	}
	if len(s.readers) > 0 {
		// An automaton that cannot catch up must not use all the time that there is for storing.
		draining, cancel := context.WithTimeout(ctx, storeTimeout/5)
		_ = s.n.client.Drain(draining)
		cancel()
	}
	for _, r := range s.readers {
		excess += r.finish(ctx, keep)
	}
	if excess > 0 {
		s.n.ledger.lose(excess, fmt.Sprintf("the server stopped with more than %d sends undelivered", maxQueuedSends))
	}
	if rows.Len() == 0 {
		return nil
	}
	_, err := s.n.client.Insert(ctx, unsentTable.Name, rows)
	if err != nil {
		s.n.ledger.lose(int64(rows.Len()), "they could not be stored when the server stopped")
	}
	return err
}

// A sendReader follows the ring of one saved automaton, whichever has the name at the time.
type sendReader struct {
	n         *Notifier
	automaton string
	next      clients.Position // of the first send that has not been taken
}

var errFull = errors.New("no more sends are wanted")

func (r *sendReader) follow(ctx context.Context, queue chan<- message) {
	enqueue := func(m message) bool {
		select {
		case queue <- m:
			return true
		case <-ctx.Done():
			return false
		}
	}
	for told := ""; ; {
		err := r.read(ctx, 0, enqueue)
		if ctx.Err() != nil {
			return
		}
		r.next = clients.Position{Seq: 1} // the next automaton of that name has a new ring
		if err.Error() != told {
			told = err.Error()
			r.n.log.Warn("waiting for a saved automaton", "automaton", r.automaton, "reason", err)
		}
		r.n.pause(ctx, searchPause)
	}
}

// finish offers take the sends that are still in the ring, and returns how many it left.
func (r *sendReader) finish(ctx context.Context, take func(message) bool) int64 {
	fromNow, err := r.subscribe(ctx, clients.Position{})
	if err != nil {
		return 0 // no automaton, so no ring
	}
	end := fromNow.Position().Seq
	fromNow.Close()
	if r.next.Seq < end {
		_ = r.read(ctx, end, take) // whatever stops it, the rest is counted
	}
	return int64(end - min(r.next.Seq, end))
}

func (r *sendReader) subscribe(ctx context.Context, from clients.Position) (*clients.Subscription, error) {
	subscription, err := r.n.client.Subscribe(ctx, r.automaton, clients.SubscribeOptions{From: from})
	if err == nil && subscription.Schema() != nil {
		subscription.Close()
		return nil, fmt.Errorf("%s is not an automaton", r.automaton)
	}
	return subscription, err
}

// read offers take each send before the number end, or with 0 for ever.
func (r *sendReader) read(ctx context.Context, end uint64, take func(message) bool) error {
	subscription, err := r.subscribe(ctx, r.next)
	if err != nil {
		return err
	}
	defer subscription.Close()
	for end == 0 || r.next.Seq < end {
		events, err := subscription.Next(ctx)
		if err != nil {
			return err
		}
		if events.Lost > 0 {
			r.n.ledger.lose(int64(events.Lost), r.automaton+" sent faster than its sends could be delivered")
		}
		r.next = subscription.Position()
		r.next.Seq -= uint64(len(events.Sends))
		for _, send := range events.Sends {
			if m := sendMessage(send); len(m.body) > maxSendBytes {
				r.n.ledger.lose(1, fmt.Sprintf("a send of %s takes %d bytes, and the limit is %d", r.automaton, len(m.body), maxSendBytes))
			} else if !take(m) {
				return errFull
			}
			r.next.Seq++
		}
	}
	return nil
}
