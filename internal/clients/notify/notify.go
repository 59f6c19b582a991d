// Package notify sends a server's alerts to a webhook or an MQTT broker. It is what
// the notifier flags of hwcache serve run, and its Go API is not promised to stay.
//
// Make a [Destination] with [Webhook] or [MQTT], pass it to [Open], and call [Notifier.Run].
// A notifier is an ordinary client. It has two lanes, each in order, so that neither holds up the other:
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
	"slices"
	"sync"
	"time"

	"github.com/hwcache/hwcache/clients"
)

// A Destination is where one notifier delivers.
type Destination interface {
	// String returns its address, without anything that could be a secret.
	String() string

	// kind is its key in Notifiers.
	kind() string
	// deliver returns nil once the other end has acknowledged the message. Both lanes call it.
	deliver(ctx context.Context, m message) error
	// attend does whatever else the destination needs, until ctx ends.
	attend(ctx context.Context, n *Notifier)
	close()
}

// Options say what a notifier sends besides the rows of Alerts.
type Options struct {
	Automata []string     // saved automata whose sends it passes on; they need not exist yet
	Logger   *slog.Logger // nil means slog.Default

	after func(time.Duration) <-chan time.Time // the clock for every pause; nil means time.After
}

// A Notifier delivers to one destination.
type Notifier struct {
	client    *clients.Client
	to        Destination
	log       *slog.Logger
	after     func(time.Duration) <-chan time.Time
	ledger    *ledger
	household bool // the server has the household's tables
	sends     *sendLane
	alerts    *clients.Subscription
}

// Open prepares a notifier, which must then be run. One that is new to the server
// begins with the first alert after Open returns; any other, where it left off.
func Open(ctx context.Context, client *clients.Client, to Destination, options Options) (*Notifier, error) {
	n := &Notifier{client: client, to: to, after: options.after}
	if n.after == nil {
		n.after = time.After
	}
	n.log = cmp.Or(options.Logger, slog.Default()).With("notifier", to.kind())

	status, err := client.Status(ctx)
	if err != nil {
		return nil, err
	}
	n.household = slices.ContainsFunc(status.Tables, func(t clients.TableStatus) bool { return t.Name == "Alerts" && t.Persistent })
	if !n.household && len(options.Automata) == 0 {
		return nil, errors.New("there is nothing to send: add --household for its alerts, or --notify-sends for an automaton's")
	}
	if n.ledger, err = openLedger(ctx, n, len(options.Automata) > 0); err != nil {
		return nil, fmt.Errorf("reading Notifiers: %w", err)
	}
	if n.sends, err = openSendLane(ctx, n, options.Automata); err != nil {
		return nil, fmt.Errorf("reading Unsent: %w", err)
	}
	if n.household {
		n.alerts, err = client.Subscribe(ctx, "Alerts", clients.SubscribeOptions{})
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
	running.Go(func() { n.to.attend(ctx, n) })
	running.Go(func() { n.ledger.keepReporting(ctx) })
	running.Wait()
	n.to.close()

	ctx, cancel := lasting(ctx, storeTimeout)
	defer cancel()
	err := n.sends.finish(ctx)
	n.ledger.stopSending()
	return errors.Join(err, n.ledger.report(ctx))
}

// lasting returns a context that outlives ctx, but ends in time.
func lasting(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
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

// signal puts a token in a channel, and reports whether there was room for it.
func signal(tokens chan<- struct{}) bool {
	select {
	case tokens <- struct{}{}:
		return true
	default:
		return false
	}
}
