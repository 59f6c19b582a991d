// Package notify sends a server's alerts to a webhook, a chat service or an MQTT broker. It is what
// the notifier flags of hwcache serve run, and its Go API is not promised to stay.
//
// Make a [Destination] with [Webhook] or [MQTT], pass it to [Open], and call [Notifier.Run].
// A notifier is handed the cache. It has two queues, each delivered in order, so that neither holds up the other:
//
//   - Rows of Alerts wait in that table, and Notifiers says how far each notifier has come.
//   - Automata's sends wait in memory, and also in the table Unsent if they wait for long.
//
// No error or log line of this package holds a URL's path, query or password.
package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache"
)

// A Destination is where one notifier delivers.
type Destination interface {
	// String returns its address, without anything that could be a secret.
	String() string

	// kind is its key in Notifiers.
	kind() string
	// deliver returns nil once the other end has acknowledged the message. Both queues call it.
	deliver(ctx context.Context, m message) error
	// maintain does the destination's background work, such as keeping a connection, until ctx ends.
	maintain(ctx context.Context, n *Notifier)
	close()
}

// Options say what a notifier sends besides the rows of Alerts.
type Options struct {
	Automata  []string     // saved automata whose sends it passes on; they need not exist yet
	Dashboard string       // its URL, for alerts to link to; empty for no links
	Logger    *slog.Logger // nil means slog.Default

	after func(time.Duration) <-chan time.Time // the clock for every pause; nil means time.After
}

// A Notifier delivers to one destination.
type Notifier struct {
	cache     *cache.Cache
	to        Destination
	dashboard string
	log       *slog.Logger
	after     func(time.Duration) <-chan time.Time
	tracker   *tracker
	household bool // the server has the household's tables
	sends     *sendQueue
	alerts    *cache.Subscription
}

// Open prepares a notifier, which must then be run. One that is new to the server
// begins with the first alert after Open returns; any other, where it left off.
func Open(ctx context.Context, c *cache.Cache, to Destination, options Options) (*Notifier, error) {
	n := &Notifier{cache: c, to: to, dashboard: options.Dashboard, after: options.after}
	if n.after == nil {
		n.after = time.After
	}
	n.log = cmp.Or(options.Logger, slog.Default()).With("notifier", to.kind())

	alerts, _ := c.Table("Alerts")
	n.household = alerts.Persistent
	if !n.household && len(options.Automata) == 0 {
		return nil, errors.New("there is nothing to send: add --household for its alerts, or --notify-sends for an automaton's")
	}
	var err error
	if n.tracker, err = openTracker(ctx, n, len(options.Automata) > 0); err != nil {
		return nil, fmt.Errorf("reading Notifiers: %w", err)
	}
	if n.sends, err = openSendQueue(ctx, n, options.Automata); err != nil {
		return nil, fmt.Errorf("reading Unsent: %w", err)
	}
	if n.household {
		n.alerts, err = c.Subscribe(ctx, "Alerts", cache.SubscribeOptions{})
	}
	return n, err
}

// Run delivers until ctx ends. It then waits for any delivery that is on its way, and
// stores what is left for the next run. Its error is a failure to store that.
func (n *Notifier) Run(ctx context.Context) error {
	var running sync.WaitGroup
	if n.alerts != nil {
		defer n.alerts.Close()
		running.Go(func() { n.followAlerts(ctx) })
	}
	running.Go(func() { n.sends.run(ctx) })
	running.Go(func() { n.to.maintain(ctx, n) })
	running.Go(func() { n.tracker.keepReporting(ctx) })
	running.Wait()
	n.to.close()

	ctx, cancel := detach(ctx, storeTimeout)
	defer cancel()
	err := n.sends.finish(ctx)
	n.tracker.stopSending()
	return errors.Join(err, n.tracker.report(ctx))
}

// detach returns a context that ends after the timeout, and not when ctx does.
func detach(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), timeout)
}

// pause reports whether the time passed before ctx ended.
func (n *Notifier) pause(ctx context.Context, d time.Duration) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case <-n.after(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// signal sends on a channel without blocking, and reports whether it did.
func signal(tokens chan<- struct{}) bool {
	select {
	case tokens <- struct{}{}:
		return true
	default:
		return false
	}
}
