package msgrpc

import (
	"errors"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/tuple"
)

func (c *conn) subscribe(params *wire.Decoder) error {
	target := params.Text()
	var options wire.SubscribeOptions
	params.Options(&options)
	if params.Err() != nil {
		return params.Err()
	}
	follower, err := c.core.Follow(c.life, target, backend.Start{Epoch: options.Epoch, Seq: options.From, Snapshot: options.Snapshot, Changes: options.Changes})
	switch {
	case err == nil:
		return c.followTopic(target, follower, options)
	case errors.Is(err, cache.ErrNotFound) && strings.ContainsAny(target, " \t\n("):
		return c.followSelect(target, options)
	default:
		return err
	}
}

func (c *conn) followTopic(name string, follower *backend.Follower, options wire.SubscribeOptions) error {
	if given := wire.NewDecoder(options.Params); !given.Omitted() && len(given.Values()) > 0 {
		follower.Close()
		return wire.Errorf(wire.CodeRequest, "params are for a select, and %.100q is a topic", name)
	}
	s, err := c.newSubscription()
	if err != nil {
		follower.Close()
		return err
	}
	s.typed = options.Typed
	about := wire.Subscribed{Subscription: s.number, Name: name, Seq: follower.Position(), Epoch: c.core.Cache.Epoch(), Resumed: follower.Resumed}
	if schema := follower.Schema(); schema != nil {
		about.Columns, about.Types = wire.Describe(schema)
	}
	s.run(name, func() error {
		defer follower.Close()
		<-s.started
		return s.pump(follower)
	})
	return c.answer(about)
}

// pump sends what a follower reads.
func (s *stream) pump(follower *backend.Follower) error {
	for {
		events, err := follower.Next(s.life)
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

func (c *conn) followSelect(cql string, options wire.SubscribeOptions) error {
	statement, err := c.core.Prepare(c.role(), cql)
	if err != nil {
		return err
	}
	if options.Changes {
		return wire.Errorf(wire.CodeRequest, "only a persistent table has changes to follow, and this is a select")
	}
	if options.From != 0 || options.Snapshot {
		return wire.Errorf(wire.CodeRequest, "a select has no snapshot and cannot be resumed; a named stream can")
	}
	var params []tuple.Value
	if d := wire.NewDecoder(options.Params); !d.Omitted() {
		params = d.Values()
		if d.Err() != nil {
			return wire.Errorf(requestError(d.Err()).Code, "params: %v", d.Err())
		}
	}
	release, err := c.core.AdmitContinuous(c.role(), statement, "exec it")
	if err != nil {
		return err
	}
	s, err := c.newStream(release)
	if err != nil {
		return err
	}
	// A query that waits for its client makes inserts wait, which a reader must not be able to do.
	s.typed, s.neverWait = options.Typed, c.role() < backend.Admin
	query, err := statement.Start(s.life, params, func(rows *tuple.Batch) error {
		if rows.Len() == 0 {
			return nil
		}
		return s.sendRows(s.numbered(rows.Len()), rows)
	})
	if err != nil {
		s.abandon()
		return err
	}
	s.run(backend.Abbreviate(cql), func() error { return backend.Await(s.life, query) })
	about := wire.Subscribed{Subscription: s.number}
	about.Columns, about.Types = wire.Describe(query.Schema())
	return c.answer(about)
}
