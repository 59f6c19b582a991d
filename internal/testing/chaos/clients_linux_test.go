package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

// A role is what a client does with a connection. It returns an error if the
// server does something that the manual does not allow.
type role func(ctx context.Context, client *clients.Client, random *rand.Rand) error

// clientRoles returns the roles of the 100 clients.
func (s *soak) clientRoles() (roles []role) {
	for range 20 {
		roles = append(roles, s.writer(kept), s.writer(plain), s.writer(logged))
	}
	for range 7 {
		for _, topic := range []auditedTable{kept, plain, logged, echo} {
			roles = append(roles, s.subscriber(topic.name))
		}
	}
	for _, t := range s.tallies {
		roles = append(roles, s.replacer(t))
	}
	for len(roles) < 100 {
		roles = append(roles, s.reader([]auditedTable{kept, logged}[len(roles)%2]))
	}
	return roles
}

// runClient repeatedly connects, acts and disconnects, until ctx ends.
func (s *soak) runClient(ctx context.Context, act role, random *rand.Rand) {
	for pause(ctx, random, 200*time.Millisecond) {
		client, err := dial(ctx, s.folder)
		if err != nil {
			continue // The server is down.
		}
		s.ledger.count("connections", 1)
		if err := act(ctx, client, random); err != nil && ctx.Err() == nil {
			s.t.Error(err)
		}
		client.Close()
	}
}

// pause sleeps for a random time. It returns false if ctx ends first.
func pause(ctx context.Context, random *rand.Rand, limit time.Duration) bool {
	select {
	case <-time.After(time.Duration(random.Int64N(int64(limit)))):
		return true
	case <-ctx.Done():
		return false
	}
}

// repeat returns a role that runs step a random number of times. Steps never overlap an audit.
func (s *soak) repeat(gap time.Duration, step role) role {
	return func(ctx context.Context, client *clients.Client, random *rand.Rand) (err error) {
		for n := 1 + random.IntN(20); n > 0 && err == nil && pause(ctx, random, gap); n-- {
			s.clientLock.RLock()
			err = step(ctx, client, random)
			s.clientLock.RUnlock()
		}
		return err
	}
}

// classify returns the outcome that a call's error implies. It also returns the
// error, unless a full disk or a stopping server explains it.
func (s *soak) classify(err error) (outcome, error) {
	switch {
	case err == nil:
		return acknowledged, nil
	case errors.Is(err, clients.ErrStorage) && s.mayBeFull.Load():
		s.ledger.count("calls refused by a full disk", 1)
		return refused, nil
	case !s.ending.Load():
		return inDoubt, err
	case errors.Is(err, clients.ErrInterrupted):
		return inDoubt, nil
	default: // A stopping server refused the call, or it was never sent.
		return refused, nil
	}
}

const rowColumns = "(k integer%s, id integer, bit integer, pad varchar)"

var rowSchema = tuple.NewSchema(tuple.Column{Type: tuple.Int}, tuple.Column{Type: tuple.Int}, tuple.Column{Type: tuple.Int}, tuple.Column{Type: tuple.String})

func (s *soak) insert(ctx context.Context, client *clients.Client, table string, count, padding int) (*write, error) {
	w, rows, pad := s.ledger.begin(table, count), tuple.NewBatch(rowSchema), tuple.StringValue(strings.Repeat("x", padding))
	for i := range int64(count) {
		if err := rows.Append(0, tuple.IntValue(w.id*maxWriteRows+i), tuple.IntValue(w.id), tuple.IntValue(1<<i), pad); err != nil {
			return w, err
		}
	}
	at, err := client.Insert(ctx, table, rows)
	result, err := s.classify(err)
	s.ledger.settle(w, result, at)
	return w, err
}

// writer inserts rows. In a persistent table, it sometimes deletes them again.
func (s *soak) writer(b auditedTable) role {
	return s.repeat(100*time.Millisecond, func(ctx context.Context, client *clients.Client, random *rand.Rand) error {
		w, err := s.insert(ctx, client, b.name, 1+random.IntN(maxWriteRows), random.IntN(100))
		if b != kept || w.outcome != acknowledged || random.IntN(10) > 0 {
			return err
		}
		_, err = client.Exec(ctx, "delete from Kept where id = ?", tuple.IntValue(w.id))
		result, err := s.classify(err)
		if result != refused {
			s.ledger.settle(w, map[outcome]outcome{acknowledged: deleted, inDoubt: inDoubt}[result], 0)
		}
		return err
	})
}

// reader inserts rows and reads them back. It must find them even on a full disk, unless the result has a warning.
func (s *soak) reader(b auditedTable) role {
	return s.repeat(time.Second, func(ctx context.Context, client *clients.Client, random *rand.Rand) error {
		w, err := s.insert(ctx, client, b.name, 1+random.IntN(maxWriteRows), 0)
		if w.outcome == inDoubt {
			return err
		}
		want := map[outcome]int64{acknowledged: w.rows.len()}[w.outcome]
		result, err := client.Exec(ctx, "select count(*) from "+b.name+" where id = ?", tuple.IntValue(w.id))
		switch {
		case err != nil && s.ending.Load():
			return nil
		case err != nil:
			return err
		case result.Rows.Int(0, 0) != want && result.Warnings == nil:
			return fmt.Errorf("a select finds %d of the %d rows of write %d in %s", result.Rows.Int(0, 0), want, w.id, b.name)
		}
		s.ledger.count("queries", 1)
		return nil
	})
}

func (s *soak) replacer(t *tally) role {
	return s.repeat(300*time.Millisecond, func(ctx context.Context, client *clients.Client, _ *rand.Rand) error {
		t.attempted++
		_, err := client.Save(ctx, t.spec(t.attempted))
		result, err := s.classify(err)
		switch result {
		case acknowledged:
			t.versions = []int{t.attempted}
			s.ledger.count("automata replaced", 1)
		case inDoubt:
			t.versions = append(t.versions, t.attempted)
		}
		return err
	})
}

// subscriber reads for a while, and resumes from the same position on its next
// connection. It does not pause for audits.
func (s *soak) subscriber(topic string) role {
	next := clients.Position{Seq: 1}
	return func(ctx context.Context, client *clients.Client, random *rand.Rand) error {
		defer pause(ctx, random, time.Duration(1+random.IntN(3)/2*20)*100*time.Millisecond) // The pause is often long enough to miss rows.
		ctx, cancel := context.WithTimeout(ctx, time.Duration(random.Int64N(int64(2*time.Second))))
		defer cancel()
		subscription, err := client.Subscribe(ctx, topic, clients.SubscribeOptions{From: next})
		if err != nil {
			return s.unlessDisconnected(err)
		}
		defer subscription.Close()
		for {
			events, err := subscription.Next(ctx)
			if err != nil {
				return s.unlessDisconnected(err)
			}
			now := subscription.Position()
			if restarted := next.Epoch != 0 && now.Epoch != next.Epoch; restarted != events.Reset && next.Epoch != 0 {
				return fmt.Errorf("a subscriber of %s went from %+v to %+v, with Reset %t", topic, next, now, events.Reset)
			}
			if !events.Reset {
				if err := s.receive(topic, next.Seq, events); err != nil {
					return err
				}
			}
			next = now
		}
	}
}

// unlessDisconnected returns err if the server refused the subscription, and nil if the server has merely gone.
func (s *soak) unlessDisconnected(err error) error {
	if errors.As(err, new(*clients.Error)) && !errors.Is(err, clients.ErrClosed) && !s.ending.Load() {
		return err
	}
	return nil
}

func (s *soak) receive(topic string, expected uint64, events clients.Events) error {
	if events.Seq != expected+events.Lost {
		return fmt.Errorf("a subscriber of %s expected event %d, and got %d with %d lost", topic, expected, events.Seq, events.Lost)
	}
	s.ledger.count("events missed and counted", int64(events.Lost))
	for row := 0; events.Rows != nil && row < events.Rows.Len(); row++ {
		if err := s.ledger.see(topic, events.Seq+uint64(row), events.Rows.Int(row, 1), rowSet(events.Rows.Int(row, 2))); err != nil {
			return err
		}
	}
	return nil
}
