package notify

import (
	"context"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/household/model"
)

// Destinations are all those of one server. They implement [model.Notifiers].
type Destinations []Destination

// List returns their names and addresses.
func (all Destinations) List() []model.Notifier {
	list := make([]model.Notifier, len(all))
	for i, to := range all {
		list[i] = model.Notifier{Name: to.kind(), To: to.String()}
	}
	return list
}

// Test tries once to deliver a test message to each, ahead of any alerts that wait.
func (all Destinations) Test(ctx context.Context) []model.Notifier {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	results, m := all.List(), testMessage(time.Now())
	var sending sync.WaitGroup
	for i, to := range all {
		sending.Go(func() {
			if err := to.deliver(ctx, m); err != nil {
				results[i].Problem = err.Error()
			}
		})
	}
	sending.Wait()
	return results
}
