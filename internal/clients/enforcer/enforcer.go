// Package enforcer keeps a router's firewall in step with a server's table
// Restrictions. It is an ordinary client, and decides nothing itself.
//
// Start with [Start]. The firewall is left as it is when the enforcer stops, and
// Restrictions is persistent, so a block holds all through a restart.
package enforcer

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/clients/firewall"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// pollInterval bounds how late a change that is no event, such as a deleted row, is noticed.
	pollInterval = 500 * time.Millisecond
	// gapsInterval is how often the kernel is asked what could get past the rules.
	gapsInterval = 10 * time.Second
)

// The values of Enforcer.mode.
const (
	enforcing = "enforcing"
	dryRun    = "dry-run"
	failed    = "failed"
)

// Options says what to enforce on.
type Options struct {
	LAN    []string // the interfaces that the devices are behind
	DryRun bool     // only log what would be done; this needs no privileges and no LAN
	Logger *slog.Logger
}

// An Enforcer is used by one goroutine at a time.
type Enforcer struct {
	client   *clients.Client
	log      *slog.Logger
	lan      []string
	firewall *firewall.Firewall // nil in a dry run

	held     []restriction // as last logged
	warned   string        // likewise
	recorded condition     // as last written to the table Enforcer
	gaps     []string      // as last found
	gapsAt   time.Time
}

type condition struct{ mode, detail string }

// Start makes the firewall match the tables, once. Call [Enforcer.Run] to keep it so.
func Start(ctx context.Context, client *clients.Client, options Options) (*Enforcer, error) {
	e := &Enforcer{client: client, lan: options.LAN, log: cmp.Or(options.Logger, slog.Default())}
	last, err := client.Exec(ctx, "select mode, detail from Enforcer where id = 'firewall'")
	if err != nil {
		return nil, err
	}
	if last.Rows.Len() > 0 {
		e.recorded = condition{last.Rows.Text(0, 0), last.Rows.Text(0, 1)}
	}
	if !options.DryRun {
		if e.firewall, err = firewall.Open(options.LAN...); err != nil {
			return nil, err
		}
	} else if e.recorded.mode != "" && e.recorded.mode != dryRun {
		e.log.Warn("the firewall keeps any blocks from when it was last enforced; 'hwcache firewall remove' lifts them")
	}
	// A full disk keeps only the table Enforcer from being written, which Run tries again.
	if err := e.reconcile(ctx); err != nil && !errors.Is(err, clients.ErrStorage) {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Run follows the tables, and repairs the firewall after a reload, until ctx ends.
// It logs a failure and tries again.
func (e *Enforcer) Run(ctx context.Context) {
	var followers sync.WaitGroup
	defer followers.Wait()
	changed := make(chan struct{}, 1)
	for _, table := range []string{"Restrictions", "Addresses"} {
		followers.Go(func() { e.follow(ctx, table, changed) })
	}
	var disturbed <-chan struct{}
	if e.firewall != nil {
		disturbed = e.firewall.Disturbed()
	}
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for lastFailure := ""; ; {
		select {
		case <-changed:
		case <-poll.C:
		case <-disturbed:
			e.gapsAt = time.Time{}
		case <-ctx.Done():
			return
		}
		if err := e.reconcile(ctx); err == nil {
			lastFailure = ""
		} else if ctx.Err() == nil && err.Error() != lastFailure {
			lastFailure = err.Error()
			e.log.Error("the enforcer failed, and keeps trying", "error", err)
		}
	}
}

// follow only makes the enforcer prompt: without it, polling would still find every change.
func (e *Enforcer) follow(ctx context.Context, table string, changed chan<- struct{}) {
	subscription, err := e.client.Subscribe(ctx, table, clients.SubscribeOptions{})
	if err != nil {
		return
	}
	defer subscription.Close()
	for _, err := range subscription.All(ctx) {
		if err != nil {
			return
		}
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}

// Close leaves the firewall as it is.
func (e *Enforcer) Close() error {
	if e.firewall == nil {
		return nil
	}
	return e.firewall.Close()
}

// Remove deletes the enforcer's nftables table, which lifts every block and throttle.
// A running enforcer puts it back.
func Remove() error {
	f, err := firewall.Open()
	if err != nil {
		return err
	}
	return errors.Join(f.Remove(), f.Close())
}

func (e *Enforcer) reconcile(ctx context.Context) error {
	restrictions, rules, err := readRules(ctx, e.client)
	if err != nil {
		return err
	}
	now := condition{mode: dryRun}
	if e.firewall != nil {
		rules, cut := fit(rules)
		if err := e.firewall.Apply(rules); err != nil {
			_ = e.record(ctx, condition{failed, err.Error()}, false) // the next try fails anew, or has better news
			return err
		}
		if time.Since(e.gapsAt) >= gapsInterval {
			e.gaps, e.gapsAt = slices.Concat(offloading(e.firewall), unrouted(e.lan)), time.Now()
		}
		now = condition{enforcing, strings.TrimSpace(strings.Join(e.gaps, " ") + " " + cut)}
	}
	if now.detail != "" && now.detail != e.warned {
		e.log.Warn(now.detail)
	}
	e.warned = now.detail
	changed := !slices.Equal(restrictions, e.held)
	if changed {
		e.announce(restrictions)
	}
	return e.record(ctx, now, changed)
}

// record is also called for a change of the restrictions. A client's write takes them
// to the disk with it, so that a crash cannot bring back tables older than the firewall.
func (e *Enforcer) record(ctx context.Context, now condition, changed bool) error {
	if now == e.recorded && !changed {
		return nil
	}
	_, err := e.client.Exec(ctx, "insert into Enforcer values ('firewall', ?, ?) on duplicate key update",
		tuple.StringValue(now.mode), tuple.StringValue(now.detail))
	if err == nil {
		e.recorded = now
	}
	return err
}

func (e *Enforcer) announce(restrictions []restriction) {
	imposed, lifted := "restricted", "lifted a restriction"
	if e.firewall == nil {
		imposed, lifted = "would restrict, with --enforce", "would lift a restriction"
	}
	for _, r := range e.held {
		if !slices.Contains(restrictions, r) {
			e.log.Info(lifted, "who", r.who, "action", r.action)
		}
	}
	for _, r := range restrictions {
		if !slices.Contains(e.held, r) {
			e.log.Info(imposed, "who", r.who, "action", r.action, "reason", r.reason)
		}
	}
	e.held = restrictions
}
