package cache

import (
	"context"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/tuple"
)

// FeedOptions configures a [Feed].
type FeedOptions struct {
	// Tables are the streams whose windows wait for the feed. It may write to others too.
	Tables []string

	// Live makes the feed never wait for an automaton or a query. One that lags
	// too far loses its oldest events, which [Cache.Status] counts.
	Live bool
}

// A Feed writes rows that carry their own times, as a populator's do: it is a
// populators.Sink. A row keeps its time unless that is before what the feed has
// promised, or far from the cache's clock.
type Feed struct {
	catalog *catalog
	ctx     context.Context
	live    bool
	tables  []string // by tableKey, since a table may be dropped and made again

	// Guarded by the commit lock.
	progress tuple.Time // It has promised that no earlier row will come.
	closed   bool
}

var errFeedClosed = errs.Reword(ErrClosed, "the feed is closed")

// Feed opens a feed, whose calls fail once ctx ends. Close it when it has no more rows.
func (c *Cache) Feed(ctx context.Context, options FeedOptions) (*Feed, error) {
	if err := c.interrupted(ctx); err != nil {
		return nil, err
	}
	f := &Feed{catalog: c.catalog, ctx: ctx, live: options.Live}
	for _, name := range options.Tables {
		t, err := c.catalog.lookup(name)
		if err != nil {
			return nil, err
		}
		f.tables = append(f.tables, tableKey(t.Name))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	f.progress = c.scheduler.Read().Now
	c.catalog.feeds = append(c.catalog.feeds, f)
	f.eachTable(c.catalog.connectFeeds)
	return f, nil
}

// Insert adds rows to a table. In a persistent table they replace those with their keys.
func (f *Feed) Insert(table string, rows *tuple.Batch) error {
	if f.isClosed() {
		return errFeedClosed
	}
	t, err := f.catalog.lookupForInsert(table, rows)
	if err != nil {
		return err
	}
	w := writer{table: t, replace: true, feed: f}
	_, err = w.insert(f.ctx, rows)
	return err
}

// Advance promises that every row before t has been inserted, which lets windows
// that end by then close. Under [Options.Replay] it also moves the clock.
func (f *Feed) Advance(t tuple.Time) error {
	if f.isClosed() {
		return errFeedClosed
	}
	return f.catalog.scheduler.Advance(f.ctx, t, func(promised tuple.Time) {
		f.progress = max(f.progress, promised)
		f.wakeReaders()
	})
}

// Wants reports whether an automaton, a continuous query or a subscription reads a table.
func (f *Feed) Wants(table string) bool {
	c := f.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.tables[tableKey(table)]
	return t != nil && (t.topic.HasSubscribers() || t.subscriptions > 0 || t.changelog != nil && t.changelog.stream.subscriptions > 0)
}

// Close lets the windows on the feed's tables follow the clock again.
func (f *Feed) Close() error {
	c := f.catalog
	return c.scheduler.Write(context.WithoutCancel(f.ctx), func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		f.closed = true
		schedule.Remove(&c.feeds, f)
		f.eachTable(c.connectFeeds)
		f.wakeReaders()
		return nil
	})
}

func (f *Feed) isClosed() bool {
	f.catalog.mu.Lock()
	defer f.catalog.mu.Unlock()
	return f.closed
}

// The rest of this file needs the commit lock.

// connectFeeds tells a table which feeds its windows wait for.
func (c *catalog) connectFeeds(t *table) {
	var sources []schedule.Source
	for _, f := range c.feeds {
		if slices.Contains(f.tables, tableKey(t.Name)) {
			sources = append(sources, feedSource{f})
		}
	}
	t.topic.SetSources(sources)
}

// A feedSource is a feed as a [schedule.Source]. It keeps that method out of the public API.
type feedSource struct{ feed *Feed }

func (s feedSource) Watermark(now tuple.Time) tuple.Time { return s.feed.floor(now) }

// floor returns the earliest time that a row of the feed can get.
func (f *Feed) floor(now tuple.Time) tuple.Time {
	return max(f.progress, f.catalog.dispatcher.Earliest(now))
}

func (f *Feed) stamps() schedule.Stamps {
	stamps := f.catalog.dispatcher.OwnStamps()
	stamps.Floor = f.floor(stamps.Next)
	return stamps
}

func (f *Feed) wakeReaders() { f.eachTable(func(t *table) { t.topic.SourceAdvanced() }) }

func (f *Feed) eachTable(visit func(*table)) {
	for _, key := range f.tables {
		if t := f.catalog.tables[key]; t != nil {
			visit(t)
		}
	}
}
