package backend

import (
	"context"
	"errors"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// A Start is where a client wants its events to begin. The zero value is from now.
type Start struct {
	Epoch, Seq uint64 // resume at event Seq of the cache's run Epoch; Epoch 0 means this run
	Snapshot   bool   // if it does not resume, first deliver the rows that the topic holds
	Changes    bool   // the events are a persistent table's inserts, updates and deletes
}

// A Follower reads a topic for a client. One goroutine at a time may call Next and ResumeAt.
type Follower struct {
	*cache.Subscription
	Resumed    bool // the events continue those before Start.Seq
	inSnapshot bool
}

// Follow subscribes to a topic. If a client asks to resume and cannot, it gets a snapshot if it asked
// for one, and otherwise every event still held, since it has seen none of them.
func (c *Core) Follow(ctx context.Context, name string, start Start) (*Follower, error) {
	if start.Seq != 0 && (start.Epoch == 0 || start.Epoch == c.Cache.Epoch()) {
		// This fails if the topic has been recreated and has fewer events than before.
		if subscription, err := c.Cache.Subscribe(ctx, name, cache.SubscribeOptions{From: start.Seq, Changes: start.Changes}); err == nil {
			return &Follower{Subscription: subscription, Resumed: true}, nil
		}
	}
	options := cache.SubscribeOptions{Snapshot: start.Snapshot, Changes: start.Changes}
	if start.Seq != 0 && !start.Snapshot {
		options.From = 1
	}
	subscription, err := c.Cache.Subscribe(ctx, name, options)
	if err != nil {
		return nil, err
	}
	return &Follower{Subscription: subscription, inSnapshot: start.Snapshot}, nil
}

// Next waits for events. The end of a snapshot is marked at once by a result without
// the Snapshot flag, which is empty if there are no new events.
func (f *Follower) Next(ctx context.Context) (cache.Events, error) {
	if ctx.Err() != nil { // a subscription checks its context only when it has to wait
		return cache.Events{}, context.Cause(ctx)
	}
	if !f.inSnapshot {
		events, err := f.Subscription.Next(ctx)
		f.inSnapshot = events.Snapshot // A follower of changes gets a new one after a loss.
		return events, err
	}
	withoutWaiting, expire := context.WithCancel(ctx)
	expire()
	events, err := f.Subscription.Next(withoutWaiting)
	if errors.Is(err, context.Canceled) {
		events, err = cache.Events{Seq: f.Position()}, nil
		if schema := f.Schema(); schema != nil {
			events.Rows = tuple.NewBatch(schema)
		}
	}
	f.inSnapshot = events.Snapshot
	return events, err
}

// ResumeAt returns the Start.Seq that continues after the events so far. It is 0 until the snapshot
// is complete, so that a client that reconnects gets the whole snapshot again.
func (f *Follower) ResumeAt() uint64 {
	if f.inSnapshot {
		return 0
	}
	return f.Position()
}

// A Worker is an automaton or a continuous query.
type Worker interface {
	Stop()
	Done() <-chan struct{}
	Err() error
}

// Await waits for a worker to end, stops it if ctx does first, and returns its fault.
func Await(ctx context.Context, worker Worker) error {
	select {
	case <-ctx.Done():
		worker.Stop()
	case <-worker.Done():
	}
	<-worker.Done()
	return worker.Err()
}

// Abbreviate returns the start of a statement on one line, to name it in the status.
func Abbreviate(cql string) string {
	const shown = 60
	var line []rune
	for word := range strings.FieldsSeq(cql) {
		for _, r := range " " + word {
			line = append(line, r)
			if len(line) > 1+shown {
				return string(line[1:1+shown]) + "..."
			}
		}
	}
	return strings.TrimPrefix(string(line), " ")
}
