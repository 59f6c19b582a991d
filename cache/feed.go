package cache

import (
	"context"
	"slices"
	"time"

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
	cache  *Cache
	ctx    context.Context
	live   bool
	tables []string // by tableKey, since one may be dropped and made again

	// Guarded by Cache.mu.
	progress tuple.Time
	closed   bool
}

var errFeedClosed = rewordedError{ErrClosed, "the feed is closed"}

// Feed opens a feed, whose calls fail once ctx ends. Close it when it has no more rows.
func (c *Cache) Feed(ctx context.Context, options FeedOptions) (*Feed, error) {
	if err := c.usable(ctx); err != nil {
		return nil, err
	}
	f := &Feed{cache: c, ctx: ctx, live: options.Live}
	for _, name := range options.Tables {
		t, err := c.lookup(name)
		if err != nil {
			return nil, err
		}
		f.tables = append(f.tables, tableKey(t.Name))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	f.progress = c.readClock(0).Now
	c.feeds = append(c.feeds, f)
	f.eachTable(c.gatherFeeds)
	return f, nil
}

// gatherFeeds tells a table which feeds its windows wait for. It needs c.mu.
func (c *Cache) gatherFeeds(t *table) {
	key := tableKey(t.Name)
	t.feeds = slices.DeleteFunc(slices.Clone(c.feeds), func(f *Feed) bool { return !slices.Contains(f.tables, key) })
}

// eachTable needs Cache.mu.
func (f *Feed) eachTable(visit func(*table)) {
	for _, key := range f.tables {
		if t := f.cache.tables[key]; t != nil {
			visit(t)
		}
	}
}

// Insert adds rows to a table. In a persistent table they replace those with their keys.
func (f *Feed) Insert(table string, rows *tuple.Batch) error {
	if f.isClosed() {
		return errFeedClosed
	}
	_, err := f.cache.insertByName(f.ctx, table, rows, insertion{replace: true, feed: f})
	return err
}

// Advance promises that every row before t has been inserted, which lets windows
// that end by then close. Under [Options.Replay] it also moves the clock.
func (f *Feed) Advance(t tuple.Time) error {
	c := f.cache
	if f.isClosed() {
		return errFeedClosed
	}
	if c.options.Replay {
		return c.controlled(f.ctx, func() error {
			f.promise(t)
			return c.replayUntil(f.ctx, t)
		})
	}
	f.promise(t)
	return c.usable(f.ctx)
}

func (f *Feed) promise(t tuple.Time) {
	c := f.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.options.Replay {
		t = min(t, c.readClock(0).Now)
	}
	f.progress = max(f.progress, t)
	f.nudgeReaders()
}

func (f *Feed) nudgeReaders() {
	now := f.cache.readClock(0).Unused
	f.eachTable(func(t *table) {
		for _, in := range t.subscribers.all {
			in.worker.nudge(now)
		}
	})
}

// Wants reports whether an automaton, a continuous query or a subscription reads a table.
func (f *Feed) Wants(table string) bool { return f.cache.hasReaders(table) }

// Close lets the windows on the feed's tables follow the clock again.
func (f *Feed) Close() error {
	c := f.cache
	c.mu.Lock()
	f.closed = true
	remove(&c.feeds, f)
	f.eachTable(c.gatherFeeds)
	f.nudgeReaders()
	c.mu.Unlock()
	if c.options.Replay {
		return c.Drain(context.WithoutCancel(f.ctx))
	}
	return nil
}

func (f *Feed) isClosed() bool {
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	return f.closed
}

// floor returns the earliest time that a row of the feed can get. It needs Cache.mu.
func (f *Feed) floor(now tuple.Time) tuple.Time {
	if f.cache.options.Replay {
		return f.progress
	}
	return max(f.progress, now.Add(-maxFeedDelay).Truncate(time.Second))
}

// stamps needs Cache.mu.
func (f *Feed) stamps() stamps {
	now := f.cache.readClock(0).Now
	return stamps{own: true, floor: f.floor(now), ceiling: f.cache.latestAllowed(), next: now}
}
