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

// A role is what a client does with a connection. It returns an error that the manual does not allow.
type role func(ctx context.Context, client *clients.Client, random *rand.Rand) error

// cast returns the roles of the 100 clients.
func (s *soak) cast() (roles []role) {
	for range 20 {
		roles = append(roles, s.writer(kept), s.writer(plain), s.writer(logged))
	}
	for range 7 {
		for _, topic := range []book{kept, plain, logged, echo} {
			roles = append(roles, s.subscriber(topic.name))
		}
	}
	for _, t := range s.tallies {
		roles = append(roles, s.replacer(t))
	}
	for len(roles) < 100 {
		roles = append(roles, s.reader([]book{kept, logged}[len(roles)%2]))
	}
	return roles
}

// play has a client come, act and go, until ctx ends.
func (s *soak) play(ctx context.Context, act role, random *rand.Rand) {
	for pause(ctx, random, 200*time.Millisecond) {
		client, err := dial(ctx, s.folder)
		if err != nil {
			continue // the server is away
		}
		s.ledger.count("connections", 1)
		if err := act(ctx, client, random); err != nil && ctx.Err() == nil {
			s.t.Error(err)
		}
		client.Close()
	}
}

// pause waits for a random time, and reports whether to go on.
func pause(ctx context.Context, random *rand.Rand, limit time.Duration) bool {
	select {
	case <-time.After(time.Duration(random.Int64N(int64(limit)))):
		return true
	case <-ctx.Done():
		return false
	}
}

// repeat takes a step some times, between audits.
func (s *soak) repeat(gap time.Duration, step role) role {
	return func(ctx context.Context, client *clients.Client, random *rand.Rand) (err error) {
		for n := 1 + random.IntN(20); n > 0 && err == nil && pause(ctx, random, gap); n-- {
			s.gate.RLock()
			err = step(ctx, client, random)
			s.gate.RUnlock()
		}
		return err
	}
}

// judge returns what a call's error means for the ledger, and the error if nothing excuses it.
func (s *soak) judge(err error) (outcome, error) {
	switch {
	case err == nil:
		return acknowledged, nil
	case errors.Is(err, clients.ErrStorage) && s.short.Load():
		s.ledger.count("calls refused by a full disk", 1)
		return refused, nil
	case !s.ending.Load():
		return inDoubt, err
	case errors.Is(err, clients.ErrInterrupted):
		return inDoubt, nil
	default: // by a server that is stopping, or never sent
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
	result, err := s.judge(err)
	s.ledger.settle(w, result, at)
	return w, err
}

// writer inserts, and from a persistent table sometimes deletes again.
func (s *soak) writer(b book) role {
	return s.repeat(100*time.Millisecond, func(ctx context.Context, client *clients.Client, random *rand.Rand) error {
		w, err := s.insert(ctx, client, b.name, 1+random.IntN(maxWriteRows), random.IntN(100))
		if b != kept || w.outcome != acknowledged || random.IntN(10) > 0 {
			return err
		}
		_, err = client.Exec(ctx, "delete from Kept where id = ?", tuple.IntValue(w.id))
		result, err := s.judge(err)
		if result != refused {
			s.ledger.settle(w, map[outcome]outcome{acknowledged: deleted, inDoubt: inDoubt}[result], 0)
		}
		return err
	})
}

// reader must find what it has just written, full disk or not, unless it is warned.
func (s *soak) reader(b book) role {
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
		result, err := s.judge(err)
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

// subscriber reads for a while, and on its next connection resumes where it was. It does not stop for audits.
func (s *soak) subscriber(topic string) role {
	next := clients.Position{Seq: 1}
	return func(ctx context.Context, client *clients.Client, random *rand.Rand) error {
		defer pause(ctx, random, time.Duration(1+random.IntN(3)/2*20)*100*time.Millisecond) // often long enough to miss rows
		ctx, cancel := context.WithTimeout(ctx, time.Duration(random.Int64N(int64(2*time.Second))))
		defer cancel()
		subscription, err := client.Subscribe(ctx, topic, clients.SubscribeOptions{From: next})
		if err != nil {
			return s.unlessAway(err)
		}
		defer subscription.Close()
		for {
			events, err := subscription.Next(ctx)
			if err != nil {
				return s.unlessAway(err)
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

// unlessAway returns the server's refusal of a subscription. Other errors are those of a server that has gone.
func (s *soak) unlessAway(err error) error {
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
