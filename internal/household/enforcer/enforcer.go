// Package enforcer keeps a router's firewall in step with the table Restrictions. It decides nothing itself.
//
// Start with [Start]. The firewall is left as it is when the enforcer stops, and
// Restrictions is persistent, so a block holds all through a restart.
package enforcer

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/smallsort"
	"github.com/hwcache/hwcache/internal/household/firewall"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// settleTime bounds the work that a flood of changes can cause.
	settleTime = 50 * time.Millisecond
	// retryInterval is how soon the enforcer tries again after a failure.
	retryInterval = time.Second
)

// The values of Enforcer.mode.
const (
	enforcing = "enforcing"
	dryRun    = "dry-run"
	failed    = "failed"
)

// Options says what to enforce on.
type Options struct {
	Interfaces []string       // whose devices the server counts; see [links.Links.LANs]
	KeptPorts  []uint16       // of the router's services that a blocked device keeps, besides the well-known ones
	Portal     netip.AddrPort // where blocked devices are led; see [firewall.Policy]
	DryRun     bool           // only log what would be done; this needs no privileges and no LAN
}

// An Enforcer is used by one goroutine at a time, but for [Enforcer.Drops].
type Enforcer struct {
	cache   *cache.Cache
	log     *slog.Logger
	options Options

	firewall *firewall.Firewall // nil in a dry run
	links    *links.Watcher     // likewise

	warnedOfNAT     bool
	needsNeighbours bool // the rules have addresses from the kernel's neighbours

	held     []restriction // as last logged
	warned   string        // likewise
	recorded condition     // as last written to the table Enforcer
}

type condition struct{ mode, detail string }

// Start makes the firewall match the tables, once. Call [Enforcer.Run] to keep it so.
func Start(ctx context.Context, c *cache.Cache, options Options) (*Enforcer, error) {
	e := &Enforcer{cache: c, options: options, log: c.Logger()}
	last, err := c.Exec(ctx, "select mode, detail from Enforcer where id = 'firewall'")
	if err != nil {
		return nil, err
	}
	if last.Rows.Len() > 0 {
		e.recorded = condition{last.Rows.Text(0, 0), last.Rows.Text(0, 1)}
	}
	if !options.DryRun {
		if e.firewall, err = firewall.Open(); err != nil {
			return nil, err
		}
		if e.links, err = links.Watch(true); err != nil {
			return nil, errors.Join(err, e.firewall.Close())
		}
	} else if e.recorded.mode != "" && e.recorded.mode != dryRun {
		// Enforcing has been turned off, and nothing would ever lift the blocks that it left.
		if err := Remove(); err != nil {
			e.log.Warn("the firewall keeps any blocks from when it was last enforced; 'hwcache firewall remove' lifts them", "error", err)
		}
	}
	// Any other failure, such as a full disk or a missing module, is for Run to report and try again.
	if err := e.reconcile(ctx); errors.Is(err, os.ErrPermission) {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Run follows the tables and the interfaces, and repairs the firewall after a reload,
// until ctx ends. It logs a failure and tries again.
func (e *Enforcer) Run(ctx context.Context) error {
	changed, stop, err := model.FollowTables(e.cache,
		"Restrictions", "RestrictionRequests", "HouseholdMembers", "Devices", "MergedMacs", "Addresses", "Allowances", "HouseholdRules", "NetworkPrefixes")
	defer stop()
	if err != nil {
		return err
	}
	var disturbed, linksChanged <-chan struct{}
	if e.firewall != nil {
		disturbed, linksChanged = e.firewall.Disturbed(), e.links.Links
	}
	for lastFailure := ""; ; time.Sleep(settleTime) {
		wait := retryInterval
		if err := e.reconcile(ctx); err == nil {
			lastFailure, wait = "", firewall.SweepInterval
		} else if ctx.Err() == nil && err.Error() != lastFailure {
			lastFailure = err.Error()
			e.log.Error("the enforcer failed, and keeps trying", "error", err)
		}
		var neighboursChanged <-chan struct{}
		if e.needsNeighbours {
			neighboursChanged = e.links.Neighbours
		}
		select {
		case <-changed:
		case <-linksChanged:
		case <-neighboursChanged:
		case <-disturbed:
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
}

// Drops returns what the throttles have dropped since the last call.
func (e *Enforcer) Drops() []firewall.Drop {
	if e.firewall == nil {
		return nil
	}
	drops, _ := e.firewall.Drops() // It fails only if the table has just been deleted, and its counts are then gone too.
	return drops
}

// Close leaves the firewall as it is.
func (e *Enforcer) Close() error {
	if e.firewall == nil {
		return nil
	}
	e.links.Close()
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
	wanted, err := readRules(ctx, e.cache)
	if err != nil {
		return err
	}
	now := condition{mode: dryRun}
	if e.firewall != nil {
		if now, err = e.apply(wanted); err != nil {
			_ = e.record(ctx, condition{failed, err.Error()}, false) // the next try fails anew, or has better news
			return err
		}
	}
	restrictions := wanted.restrictions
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

// apply gives the firewall its policy, and says how that holds.
func (e *Enforcer) apply(wanted ruleSet) (condition, error) {
	router, err := readRouter(e.options.Interfaces)
	if err != nil {
		return condition{}, err
	}
	rules := wanted.on(router)
	if err := router.addUnmeteredAddresses(rules); err != nil {
		return condition{}, err
	}
	e.needsNeighbours = router.hasUnmeteredLANs() && len(rules) > 0
	rules, cut := fit(rules)
	for _, rule := range rules {
		for _, member := range rule.Members {
			smallsort.Sort(member.Addresses, netip.Addr.Compare) // so that using another of them is no change to the firewall
		}
	}
	offloading, err := e.firewall.Apply(firewall.Policy{
		LANs: router.lans.Names(), Addresses: router.addresses, KeptPorts: keptPorts("/", e.options.KeptPorts), Rules: rules, Portal: e.options.Portal,
	})
	if err != nil {
		return condition{}, err
	}
	if e.firewall.LacksNAT() && !e.warnedOfNAT {
		e.warnedOfNAT = true
		e.log.Warn("blocked devices are not led to their page, because the kernel lacks NAT for nftables; on OpenWrt, install kmod-nft-nat")
	}
	if useless := router.check(); useless != nil {
		return condition{failed, useless.Error()}, nil
	}
	return condition{enforcing, strings.TrimSpace(strings.Join(append(router.gaps(rules, offloading), cut), " "))}, nil
}

// record is also called for a change of the restrictions. A statement's write takes them
// to the disk with it, so that a crash cannot bring back tables older than the firewall.
func (e *Enforcer) record(ctx context.Context, now condition, changed bool) error {
	if now == e.recorded && !changed {
		return nil
	}
	_, err := e.cache.Exec(ctx, "insert into Enforcer values ('firewall', ?, ?) on duplicate key update",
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
