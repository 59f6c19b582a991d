package rpc

import (
	"context"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/wire"
)

func (c *conn) register(params *wire.Decoder) error {
	source := params.Text()
	var options wire.RegisterOptions
	if params.Options(&options); params.Err() != nil {
		return params.Err()
	}
	spec := cache.AutomatonSpec{Name: options.Name, File: options.File, Source: source, Save: options.Save, FromOldest: options.FromOldest}
	if spec.Save {
		automaton, err := c.server.cache.Register(c.life, spec)
		if err != nil {
			return err
		}
		return c.answer(wire.Subscribed{Name: automaton.Name()})
	}
	s, err := c.newStream(subscriptions)
	if err != nil {
		return err
	}
	spec.OnSend = func(sends []cache.Send) error { return s.sendSends(s.numbered(len(sends)), sends) }
	automaton, err := c.server.cache.Register(c.prompt, spec)
	if err != nil {
		s.abandon()
		return err
	}
	s.run(automaton.Name(), func() error {
		select {
		case <-s.life.Done():
			automaton.Stop()
		case <-automaton.Done():
		}
		<-automaton.Done()
		return automaton.Err()
	})
	return c.answer(wire.Subscribed{Subscription: s.number, Name: automaton.Name()})
}

func (c *conn) unregister(params *wire.Decoder) error {
	name := params.Text()
	if err := params.Err(); err != nil {
		return err
	}
	return c.cancelable(func(ctx context.Context) error { return c.server.cache.Unregister(ctx, name) })
}
