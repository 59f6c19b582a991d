package rpc

import (
	"strings"

	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

func (c *conn) followSelect(cql string, options wire.SubscribeOptions) error {
	statement, err := c.server.prepare(c.role(), cql)
	if err != nil {
		return err
	}
	if !statement.Continuous() || !statement.ReadOnly() {
		return wire.Errorf(wire.CodeRequest, "only a continuous select can be subscribed to: give it a SLIDE or ISTREAM, or exec it")
	}
	if options.From != 0 || options.Snapshot {
		return wire.Errorf(wire.CodeRequest, "a select has no snapshot and cannot be resumed; a named stream can")
	}
	var params []tuple.Value
	if d := wire.NewDecoder(options.Params); !d.Omitted() {
		if params = d.Values(); d.Err() != nil {
			return wire.Errorf(wire.CodeRequest, "params: %v", d.Err())
		}
	}
	s, err := c.newStream(subscriptions, continuousQueries)
	if err != nil {
		return err
	}
	// A query that waits for its client makes inserts wait, which a reader must not be able to do.
	s.typed, s.hasty = options.Typed, c.role() < admin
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
	s.run(abbreviate(cql), func() error {
		select {
		case <-s.life.Done():
			query.Stop()
		case <-query.Done():
		}
		<-query.Done()
		return query.Err()
	})
	about := wire.Subscribed{Subscription: s.number}
	about.Columns, about.Types = wire.Describe(query.Schema())
	return c.answer(about)
}

// abbreviate returns the start of a statement, on one line.
func abbreviate(cql string) string {
	const shown = 60
	line := []rune(strings.Join(strings.Fields(cql), " "))
	if len(line) > shown {
		return string(line[:shown]) + "..."
	}
	return string(line)
}
