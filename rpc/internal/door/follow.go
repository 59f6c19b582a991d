package door

import (
	"context"
	"errors"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// A Start is where a client wants its events to begin. The zero value is from now.
type Start struct {
	Epoch, Seq uint64 // resume at the event Seq of that run of the cache; Epoch 0 is this run
	Snapshot   bool   // unless it resumes, first what the topic holds
}

// A Follower reads a topic for a client. One goroutine at a time may call Next and ResumeAt.
type Follower struct {
	*cache.Subscription
	Resumed    bool // the events continue those before Start.Seq
	inSnapshot bool
}

// Follow subscribes to a topic. A client that asks to resume and cannot gets a snapshot
// if it wants one, and otherwise every event that is held, since all of those are news to it.
func (c *Core) Follow(ctx context.Context, name string, start Start) (*Follower, error) {
	if start.Seq != 0 && (start.Epoch == 0 || start.Epoch == c.Cache.Epoch()) {
		// This fails if the topic has been made anew, and is shorter now.
		if subscription, err := c.Cache.Subscribe(ctx, name, cache.SubscribeOptions{From: start.Seq}); err == nil {
			return &Follower{Subscription: subscription, Resumed: true}, nil
		}
	}
	options := cache.SubscribeOptions{Snapshot: start.Snapshot}
	if start.Seq != 0 && !start.Snapshot {
		options.From = 1
	}
	subscription, err := c.Cache.Subscribe(ctx, name, options)
	if err != nil {
		return nil, err
	}
	return &Follower{Subscription: subscription, inSnapshot: start.Snapshot}, nil
}

// Next waits for events. A snapshot is followed at once by a run that is not part of
// it, if need be an empty one, so that its end is known.
func (f *Follower) Next(ctx context.Context) (cache.Events, error) {
	if ctx.Err() != nil { // a subscription looks only when it has to wait
		return cache.Events{}, context.Cause(ctx)
	}
	if !f.inSnapshot {
		return f.Subscription.Next(ctx)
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

// ResumeAt returns the Start.Seq that continues after the events so far. It is 0 until
// a snapshot is known to be whole, so that a break repeats it.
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
			if line = append(line, r); len(line) > 1+shown {
				return string(line[1:1+shown]) + "..."
			}
		}
	}
	return strings.TrimPrefix(string(line), " ")
}
