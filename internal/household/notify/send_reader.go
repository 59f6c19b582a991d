package notify

import (
	"context"
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/cache"
)

// A sendReader follows the ring of one saved automaton, whichever has the name at the time.
type sendReader struct {
	n         *Notifier
	automaton string
	next      uint64 // the sequence number of the first send that has not been taken
}

var errFull = errors.New("no more sends are wanted")

func (r *sendReader) follow(ctx context.Context, take func(message) bool) {
	for lastLogged := ""; ; {
		err := r.read(ctx, 0, take)
		if ctx.Err() != nil {
			return
		}
		r.next = 1 // the next automaton of that name has a new ring
		if err.Error() != lastLogged {
			lastLogged = err.Error()
			r.n.log.Warn("waiting for a saved automaton", "automaton", r.automaton, "reason", err)
		}
		r.n.pause(ctx, searchPause)
	}
}

// finish offers take the sends that are still in the ring, and returns how many it left.
func (r *sendReader) finish(ctx context.Context, take func(message) bool) int64 {
	fromNow, err := r.subscribe(ctx, 0)
	if err != nil {
		return 0 // no automaton, so no ring
	}
	end := fromNow.Position()
	fromNow.Close()
	if r.next < end {
		_ = r.read(ctx, end, take) // whatever stops it, the rest is counted
	}
	return int64(end - min(r.next, end))
}

func (r *sendReader) subscribe(ctx context.Context, from uint64) (*cache.Subscription, error) {
	subscription, err := r.n.cache.Subscribe(ctx, r.automaton, cache.SubscribeOptions{From: from})
	if err == nil && subscription.Schema() != nil {
		subscription.Close()
		return nil, fmt.Errorf("%s is not an automaton", r.automaton)
	}
	return subscription, err
}

// read offers take each send before the number end, or with 0 for ever.
func (r *sendReader) read(ctx context.Context, end uint64, take func(message) bool) error {
	subscription, err := r.subscribe(ctx, r.next)
	if err != nil {
		return err
	}
	defer subscription.Close()
	for end == 0 || r.next < end {
		events, err := subscription.Next(ctx)
		if err != nil {
			return err
		}
		if events.Lost > 0 {
			r.n.tracker.countLost(int64(events.Lost), r.automaton+" sent faster than its sends could be delivered")
		}
		r.next = events.Seq
		for _, send := range events.Sends {
			if m := sendMessage(send); len(m.body) > maxSendBytes {
				r.n.tracker.countLost(1, fmt.Sprintf("a send of %s takes %d bytes, and the limit is %d", r.automaton, len(m.body), maxSendBytes))
			} else if !take(m) {
				return errFull
			}
			r.next++
		}
	}
	return nil
}
