package cache_test

import (
	"context"
	"errors"
	"testing"

	"github.com/hwcache/hwcache/cache"
)

func TestDrainReturnsThoughACycleIsNeverIdle(t *testing.T) {
	for name, source := range map[string]string{
		"alone":           "subscribe s to S; behavior { if (s.n > 0) publish('S', s.n - 1); if (s.n == 3) send(1); }",
		"through a query": "subscribe d to D; behavior { if (d.n > 0) publish('S', d.n - 1); if (d.n == 3) send(1); }",
	} {
		t.Run(name, func(t *testing.T) {
			b := open(t, cache.Options{}, streamS+"create stream D as select istream(n) from S")
			feed := b.liveFeed()
			// So every turn has a new event from outside, beside the descendants of old ones.
			b.register(cache.AutomatonSpec{Source: source, OnSend: func([]cache.Send) error { return feed.Insert("S", numbers(3, 1)) }})
			b.insert("S", numbers(3, 1))
			ctx, cancel := context.WithTimeout(b.ctx, hangTimeout)
			defer cancel()
			b.must(b.Drain(ctx))
			b.expect("select count(*) > 0 from S where n = 0", "true")
		})
	}
}

func TestDrainSaysWhenCloseCutItShort(t *testing.T) {
	b := open(t, cache.Options{Replay: true}, streamS)
	closed := make(chan error, 1)
	idle, err := b.Subscribe(b.ctx, "S", cache.SubscribeOptions{})
	b.must(err)
	b.register(cache.AutomatonSpec{Source: "subscribe y to Sys; behavior { send(1); }", OnSend: func([]cache.Send) error {
		go func() { closed <- b.Close() }()
		_, err := idle.Next(b.ctx) // until Close has begun
		return err
	}})
	b.Logger().Info("this waits for the next write or Drain")
	if err := b.Drain(b.ctx); !errors.Is(err, cache.ErrClosed) {
		t.Errorf("got %v", err)
	}
	b.must(<-closed)
}
