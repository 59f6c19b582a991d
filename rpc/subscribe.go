package rpc

import (
	"context"
	"errors"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

func (c *conn) subscribe(params *wire.Decoder) error {
	target := params.Text()
	var options wire.SubscribeOptions
	if params.Options(&options); params.Err() != nil {
		return params.Err()
	}
	start := c.server.startingPoint(options)
	subscription, err := c.server.cache.Subscribe(c.life, target, start)
	switch {
	case err == nil:
		options.Snapshot = start.Snapshot
		return c.followRing(target, subscription, options)
	case strings.ContainsAny(target, " \t\n("):
		return c.followSelect(target, options)
	default:
		return err
	}
}

// startingPoint gives a snapshot only to a client that cannot resume.
func (s *Server) startingPoint(options wire.SubscribeOptions) cache.SubscribeOptions {
	switch {
	case options.From != 0 && (options.Epoch == 0 || options.Epoch == s.cache.Epoch()):
		return cache.SubscribeOptions{From: options.From}
	case options.From != 0 && !options.Snapshot:
		return cache.SubscribeOptions{From: 1} // everything since the restart is news
	default:
		return cache.SubscribeOptions{Snapshot: options.Snapshot}
	}
}

func (c *conn) followRing(name string, subscription *cache.Subscription, options wire.SubscribeOptions) error {
	s, err := c.newStream(subscriptions)
	if err != nil {
		subscription.Close()
		return err
	}
	s.typed = options.Typed
	about := wire.Subscribed{Subscription: s.number, Name: name, Seq: subscription.Position(), Epoch: c.server.cache.Epoch()}
	if schema := subscription.Schema(); schema != nil {
		about.Columns, about.Types = wire.Describe(schema)
	}
	s.run(name, func() error {
		defer subscription.Close()
		<-s.started
		return s.pump(subscription, options.Snapshot)
	})
	return c.answer(about)
}

// pump sends what a subscription reads. A snapshot is always followed at once by
// a frame that is not part of it, if need be an empty one, so that its end is known.
func (s *stream) pump(subscription *cache.Subscription, inSnapshot bool) error {
	withoutWaiting, expire := context.WithCancel(s.life)
	expire()
	for {
		ctx := s.life
		if inSnapshot {
			ctx = withoutWaiting
		}
		events, err := subscription.Next(ctx)
		if inSnapshot && errors.Is(err, context.Canceled) {
			events, err = cache.Events{Seq: subscription.Position()}, nil
			if schema := subscription.Schema(); schema != nil {
				events.Rows = tuple.NewBatch(schema)
			}
		}
		inSnapshot = events.Snapshot
		head := wire.Events{Seq: events.Seq, Lost: events.Lost, Snapshot: events.Snapshot}
		switch {
		case err != nil:
		case events.Rows != nil:
			err = s.sendRows(head, events.Rows)
		default:
			err = s.sendSends(head, events.Sends)
		}
		if err != nil {
			return err
		}
	}
}
