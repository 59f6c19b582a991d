package model

import (
	"context"
	"fmt"
	"sync"

	"github.com/hwcache/hwcache/cache"
)

// FollowTables returns a channel that yields after any change to some persistent tables, for
// a reader that then reads them whole. The caller must call stop, even after an error.
func FollowTables(c *cache.Cache, tables ...string) (changed <-chan struct{}, stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	signals := make(chan struct{}, 1)
	stop = func() {
		cancel()
		following.Wait()
	}
	for _, table := range tables {
		subscription, err := c.Subscribe(ctx, table, cache.SubscribeOptions{Changes: true})
		if err != nil {
			return signals, stop, fmt.Errorf("following %s: %w", table, err)
		}
		following.Go(func() { signalChanges(ctx, subscription, signals) })
	}
	return signals, stop, nil
}

func signalChanges(ctx context.Context, subscription *cache.Subscription, signals chan<- struct{}) {
	defer subscription.Close()
	for ctx.Err() == nil {
		if _, err := subscription.Next(ctx); err != nil {
			return
		}
		select {
		case signals <- struct{}{}:
		default:
		}
	}
}
