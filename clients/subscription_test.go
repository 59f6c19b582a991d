package clients_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

const echo = "subscribe t to T; behavior { send(100 / t.n); }"

func TestSubscriptionSurvivesABreakAtEveryByte(t *testing.T) {
	s, c := newSite(t)
	events := must(c.Subscribe(s.ctx, "T", clients.SubscribeOptions{}))
	defer events.Close()
	next := 0
	for cut := 1; cut <= 150; cut++ { // This covers every byte of the events, and part of the next handshake.
		s.budget.Store(int64(cut))
		if cut%2 == 0 {
			s.breakAll()
		}
		s.insert(next, 3)
		for last := next + 3; next < last; {
			got := must(events.Next(s.ctx))
			equal(t, fmt.Sprint(got.Seq, got.Lost, got.Reset), fmt.Sprint(next+1, 0, false))
			equal(t, show(got.Rows), show(numbered(next, got.Rows.Len(), "")))
			next += got.Rows.Len()
		}
	}
	s.budget.Store(0)
	s.insert(-1, 1)
	later := must(c.Subscribe(s.ctx, "T", clients.SubscribeOptions{From: events.Position()}))
	defer later.Close()
	equal(t, show(must(later.Next(s.ctx)).Rows), "[-1 ]")
}

func TestSubscriptionsTellOfARestart(t *testing.T) {
	s, c := newSite(t)
	s.insert(1, 2)
	plain := must(c.Subscribe(s.ctx, "T", clients.SubscribeOptions{}))
	defer plain.Close()
	whole := must(c.Subscribe(s.ctx, "T", clients.SubscribeOptions{Snapshot: true}))
	defer whole.Close()
	selected := must(c.Subscribe(s.ctx, "select istream(n) from T where n > ?", clients.SubscribeOptions{Params: []tuple.Value{tuple.IntValue(8)}}))
	defer selected.Close()
	equal(t, selected.Schema().String(), "(n integer)")
	next := func(from *clients.Subscription) string {
		got := must(from.Next(s.ctx))
		if got.Reset {
			return "reset"
		}
		return fmt.Sprint(got.Snapshot, show(got.Rows))
	}
	equal(t, next(whole), "true[1 ][2 ]")
	equal(t, next(whole), "false")
	equal(t, whole.Position().Seq, 3)

	s.stop()
	s.start()
	s.insert(7, 1)
	equal(t, next(plain)+next(plain), "resetfalse[7 ]")
	equal(t, next(whole)+next(whole), "resettrue[7 ]")
	equal(t, next(selected), "reset")
	s.insert(8, 2)
	equal(t, next(selected), "false[9]")
}

func TestSubscriptionWaitsForRoomToResume(t *testing.T) {
	const selects, query = 16, "select istream(n) from T" // This is the readers' quota.
	s, _ := newSite(t)
	reader := must(clients.Dial(s.ctx, s.listener.Addr().String(), clients.Options{Token: readToken}))
	defer reader.Close()
	broken := must(reader.Subscribe(s.ctx, query, clients.SubscribeOptions{}))
	s.breakAll()
	var others []*clients.Subscription
	for len(others) < selects { // The last one is admitted once the server notices the broken connection.
		if other, err := reader.Subscribe(s.ctx, query, clients.SubscribeOptions{}); err == nil {
			others = append(others, other)
		}
		check(s.ctx.Err())
	}
	ctx, cancel := context.WithTimeout(s.ctx, 100*time.Millisecond)
	defer cancel()
	_, err := broken.Next(ctx)
	is(t, err, context.DeadlineExceeded)
	check(others[0].Close())
	equal(t, must(broken.Next(s.ctx)).Reset, true)
}

func TestNextCanBeInterrupted(t *testing.T) {
	s, c := newSite(t)
	events := must(c.Subscribe(s.ctx, "T", clients.SubscribeOptions{}))
	for range 3 {
		ctx, cancel := context.WithTimeout(s.ctx, time.Millisecond)
		_, err := events.Next(ctx)
		cancel()
		is(t, err, context.DeadlineExceeded)
		s.insert(1, 1)
		equal(t, show(must(events.Next(s.ctx)).Rows), "[1 ]")
	}
	other := must(c.Subscribe(s.ctx, "T", clients.SubscribeOptions{}))
	for subscription, closer := range map[*clients.Subscription]io.Closer{events: events, other: c} {
		time.AfterFunc(5*time.Millisecond, func() { closer.Close() })
		_, err := subscription.Next(s.ctx)
		is(t, err, clients.ErrClosed)
	}
}

func TestAutomata(t *testing.T) {
	s, c := newSite(t)
	automaton := clients.AutomatonSpec{Name: "echo", File: "echo.gapl", Source: echo}
	check(must(c.Register(s.ctx, automaton)).Close())
	sends := must(c.Register(s.ctx, automaton)) // The name can be reused now.
	s.insert(4, 1)
	s.insert(0, 1)
	var got []string
	for events, err := range sends.All(s.ctx) {
		if located, ok := errors.AsType[*clients.SourceError](err); ok {
			got = append(got, located.File)
		}
		for _, send := range events.Sends {
			got = append(got, fmt.Sprint(send.Automaton, send.Values))
		}
	}
	equal(t, fmt.Sprint(got), "[echo[25] echo.gapl]")

	sends = must(c.Register(s.ctx, automaton))
	check(c.Unregister(s.ctx, sends.Name()))
	_, err := sends.Next(s.ctx)
	equal(t, err, io.EOF)

	sends = must(c.Register(s.ctx, clients.AutomatonSpec{Source: echo}))
	equal(t, must(c.Save(s.ctx, automaton)), "echo")
	saved := must(c.Subscribe(s.ctx, "echo", clients.SubscribeOptions{}))
	defer saved.Close()
	s.breakAll()
	s.insert(50, 1)
	_, err = sends.Next(s.ctx)
	is(t, err, clients.ErrInterrupted)
	equal(t, fmt.Sprint(must(saved.Next(s.ctx)).Sends[0].Values), "[2]")
}
