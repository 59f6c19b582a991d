package msgrpc

import (
	"context"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

func (c *conn) register(params *wire.Decoder) error {
	source := params.Text()
	var options wire.RegisterOptions
	params.Options(&options)
	if params.Err() != nil {
		return params.Err()
	}
	spec := cache.AutomatonSpec{Name: options.Name, File: options.File, Source: source, Save: options.Save, FromOldest: options.FromOldest}
	if spec.Save {
		automaton, err := c.core.Cache.Register(c.life, spec)
		if err != nil {
			return err
		}
		return c.answer(wire.Registered{Name: automaton.Name()})
	}
	s, err := c.newSubscription()
	if err != nil {
		return err
	}
	spec.OnSend = func(sends []cache.Send) error { return s.sendSends(s.numbered(len(sends)), sends) }
	automaton, err := c.core.Cache.Register(c.life, spec)
	if err != nil {
		s.abandon()
		return err
	}
	s.run(automaton.Name(), func() error { return backend.Await(s.life, automaton) })
	return c.answer(wire.Registered{Name: automaton.Name(), Subscription: s.number})
}

func (c *conn) unregister(params *wire.Decoder) error {
	name := params.Text()
	if err := params.Err(); err != nil {
		return err
	}
	return c.cancelable(func(ctx context.Context) error { return c.core.Cache.Unregister(ctx, name) })
}
