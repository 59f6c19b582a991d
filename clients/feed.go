package clients

import (
	"context"
	"errors"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// FeedOptions describe a [Feed].
type FeedOptions struct {
	Tables []string // the streams whose windows wait for the feed's Advance
	Live   bool     // never wait for an automaton that lags
}

// A Feed is a populators.Sink that writes to a server, where its rows keep their
// own times. It reopens itself after a reconnection.
type Feed struct {
	client  *Client
	ctx     context.Context
	options wire.FeedOptions
	handle  handle
}

// Feed opens a feed whose calls end when ctx does.
func (c *Client) Feed(ctx context.Context, options FeedOptions) (*Feed, error) {
	f := &Feed{client: c, ctx: ctx, options: wire.FeedOptions(options)}
	if _, _, err := f.open(); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Feed) open() (*sharedConn, uint64, error) {
	sc, err := f.client.connected(f.ctx)
	if err != nil {
		return nil, 0, err
	}
	number, err := f.handle.on(sc, func() (uint64, error) {
		var opened wire.Feed
		err := sc.call(f.ctx, newRequest("feed", f.options), &opened)
		return opened.Feed, err
	})
	return sc, number, err
}

// call puts the feed's number before the request's params.
func (f *Feed) call(r request, result any) error {
	sc, number, err := f.open()
	if err != nil {
		return err
	}
	r.count, r.params = r.count+1, append(wire.AppendUint(nil, number), r.params...)
	return sc.call(f.ctx, r, result)
}

// Insert adds rows to a table; in a persistent table they replace those with the same key.
func (f *Feed) Insert(table string, rows *tuple.Batch) error {
	return f.call(request{"feed.insert", 2, wire.AppendBatch(wire.AppendText(nil, table), rows)}, nil)
}

// Advance promises that every row before t has been inserted.
func (f *Feed) Advance(t tuple.Time) error {
	advance := request{"feed.advance", 1, wire.AppendTime(nil, t)}
	err := f.call(advance, nil)
	if errors.Is(err, ErrInterrupted) {
		err = f.call(advance, nil)
	}
	return err
}

// Wants reports whether anything reads a table. It returns true if the server cannot be asked.
func (f *Feed) Wants(table string) bool {
	var wanted bool
	return f.call(newRequest("feed.wants", table), &wanted) != nil || wanted
}

// Close ends the feed, so that windows no longer wait for it.
func (f *Feed) Close() error {
	f.handle.close()
	return nil
}
