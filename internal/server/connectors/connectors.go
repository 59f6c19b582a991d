// Package connectors fills tables from MQTT topics, growing files and polled URLs, and publishes streams to MQTT.
// docs/reference/sources.md describes them to users.
//
// Check the flags with [Options.Parse], pass the result to [Start], and call [Set.Stop] before the cache closes.
//
// Each connector has a goroutine, which alone changes its position. It does so in a step of a [cache.Intake], along with the
// rows that the position passes, so the cache saves both as one state. A failure is shown and retried, and never ends a connector.
package connectors

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/mqtt"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// Options are the flags of hwcache serve.
type Options struct {
	Subscribe, Follow, Poll, Publish []string // each is TABLE=WHERE
	PollInterval, PollTimeout        time.Duration
}

// UsesBroker reports whether any connector needs an MQTT broker.
func (o Options) UsesBroker() bool { return len(o.Subscribe)+len(o.Publish) > 0 }

// A driver does the work of one kind of connector.
type driver interface {
	// run works until ctx ends or something fails. It is then called again.
	run(ctx context.Context, c *connector) error
}

// A Spec is a connector that has not been started.
type Spec struct {
	kind, table string // the kind is its flag
	where       string // its topic, file or URL, with no secret
	identity    string // tells it from others of that kind and table, across restarts
	lagUnit     string
	driver      driver
}

func (s Spec) String() string { return s.kind + " " + s.table + "=" + s.where }

func (s Spec) key() string { return s.kind + " " + strings.ToLower(s.table) + "=" + s.identity }

// Parse checks the options, and touches nothing. The broker is nil if there is none.
func (o Options) Parse(broker *mqtt.Broker) (specs []Spec, err error) {
	var published []string
	for _, flag := range []struct {
		kind, form string
		values     []string
		parse      func(where string) (Spec, error)
	}{
		{publishKind, "STREAM=TOPIC", o.Publish, func(topic string) (Spec, error) {
			published = append(published, topic)
			return newPublisher(broker, topic)
		}},
		{"mqtt-subscribe", "TABLE=FILTER", o.Subscribe, func(filter string) (Spec, error) { return newSubscriber(broker, filter, published) }},
		{"follow", "TABLE=FILE", o.Follow, newFollower},
		{"poll", "TABLE=URL", o.Poll, func(address string) (Spec, error) { return newPoller(address, o.PollInterval, o.PollTimeout) }},
	} {
		for _, value := range flag.values {
			table, where, _ := strings.Cut(value, "=")
			if table = strings.TrimSpace(table); table == "" || where == "" || strings.Contains(table, "://") {
				return nil, diag.Usagef("--%s: expected %s", flag.kind, flag.form) // the value may hold a password
			}
			spec, err := flag.parse(where)
			if err != nil {
				return nil, diag.Usagef("--%s %s: %w", flag.kind, table, err)
			}
			spec.kind, spec.table = flag.kind, table
			if slices.ContainsFunc(specs, func(other Spec) bool { return other.key() == spec.key() }) {
				return nil, diag.Usagef("--%s is given twice", spec)
			}
			if slices.ContainsFunc(specs, func(other Spec) bool { return other.String() == spec.String() }) {
				spec.where = spec.identity // Two URLs on one host must have different names.
			}
			specs = append(specs, spec)
		}
	}
	if len(specs) > maxConnectors {
		return nil, diag.Usagef("there are %d sources and published streams, and the limit is %d", len(specs), maxConnectors)
	}
	return specs, nil
}

var errNoBroker = errors.New("--mqtt must name a broker")

// A Set is the connectors of a server. It is safe for concurrent use.
type Set struct {
	cache               *cache.Cache
	all                 []*connector
	sources, publishers group
}

// A group is connectors that start and stop together.
type group struct {
	members []*connector
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// start returns when each member has begun or failed, or ctx ends.
func (g *group) start(ctx context.Context) {
	var life context.Context
	life, g.cancel = context.WithCancel(context.Background())
	for _, c := range g.members {
		g.running.Go(func() { c.keepRunning(life) })
	}
	for _, c := range g.members {
		select {
		case <-c.begun.Done():
		case <-ctx.Done():
		}
	}
}

func (g *group) stop() {
	g.cancel()
	g.running.Wait()
}

// Start starts the connectors. It waits a little for each to begin or to fail, so
// that a message which is published once the server is ready finds its subscription.
func Start(ctx context.Context, c *cache.Cache, specs []Spec) (*Set, error) {
	if err := createTables(ctx, c); err != nil {
		return nil, err
	}
	s := &Set{cache: c}
	for _, spec := range specs {
		opened, err := openConnector(ctx, c, spec)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", spec, err)
		}
		g := &s.sources
		if spec.kind == publishKind {
			g = &s.publishers
		}
		s.all, g.members = append(s.all, opened), append(g.members, opened)
	}
	ctx, cancel := context.WithTimeout(ctx, startWait)
	defer cancel()
	s.publishers.start(ctx) // first, so that they have the results of the sources' first rows
	s.sources.start(ctx)
	return s, nil
}

// Stop ends the sources, and then the publishers, once those have had the results of the last rows.
func (s *Set) Stop() {
	s.sources.stop()
	ctx, cancel := context.WithTimeout(context.Background(), stopWait)
	defer cancel()
	_ = s.cache.Drain(ctx) // the cache's own stop reports a failure
	s.publishers.stop()
	for _, c := range s.publishers.members {
		if left := c.status().Lag; left > 0 {
			c.log.Warn("rows have not been published, and are lost unless their stream is archived", "count", left)
		}
	}
}

// Status describes each connector.
func (s *Set) Status() []clients.SourceStatus {
	all := make([]clients.SourceStatus, len(s.all))
	for i, c := range s.all {
		all[i] = c.status()
	}
	return all
}
