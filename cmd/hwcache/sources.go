package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// sourceFlags choose the live sources, for both serve and populate.
type sourceFlags struct {
	interfaces []string
	conntrack  bool
	netflow    string
	leases     string
	noBrowsing bool
}

func (f *sourceFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.interfaces, "interface", nil, "capture on the network interface `NAME`; may be repeated")
	flags.BoolVar(&f.conntrack, "conntrack", false, "take Flows from the kernel's connection tracker, and not from capture")
	flags.StringVar(&f.netflow, "netflow", "off", "collect NetFlow v5, v9 and IPFIX on this UDP `ADDRESS`")
	flags.StringVar(&f.leases, "leases", "", "take Leases from this dnsmasq lease `FILE`, and not from capture")
	flags.BoolVar(&f.noBrowsing, "no-browsing", false, "keep no record of the sites that people visit: Urls and Dns stay empty")
}

func (f *sourceFlags) options(log *slog.Logger) populators.Options {
	return populators.Options{NoBrowsing: f.noBrowsing, Logger: log}
}

// A source is a live populator.
type source struct {
	name, where string
	streams     []string // those whose windows wait for it
	run         func(context.Context, populators.Sink) error
}

// sources returns the chosen sources. Call release when they have ended.
func (f *sourceFlags) sources(log *slog.Logger) (sources []source, release func() error, err error) {
	flows := []string{standard.Flows.Name}
	release = func() error { return nil }
	address, err := listenAddress("netflow", f.netflow)
	if err != nil {
		return nil, nil, err
	}
	if f.leases != "" {
		sources = append(sources, source{"leases", f.leases, nil, func(ctx context.Context, sink populators.Sink) error {
			return populators.WatchLeases(ctx, sink, f.leases, f.options(log))
		}})
	}
	if len(f.interfaces) > 0 {
		sources = append(sources, f.capture(log))
	}
	if f.conntrack {
		sources = append(sources, source{"flows", "conntrack", flows, func(ctx context.Context, sink populators.Sink) error {
			return populators.WatchConntrack(ctx, sink, f.options(log))
		}})
	}
	if address != "" {
		conn, err := net.ListenPacket("udp", address)
		if err != nil {
			return nil, nil, fmt.Errorf("--netflow: %w", err)
		}
		release = conn.Close
		sources = append(sources, source{"netflow", conn.LocalAddr().String(), flows, func(ctx context.Context, sink populators.Sink) error {
			return populators.WatchNetFlow(ctx, sink, conn.(*net.UDPConn), f.options(log))
		}})
	}
	return sources, release, nil
}

// capture leaves out the tables that another source fills from the same traffic.
func (f *sourceFlags) capture(log *slog.Logger) source {
	var taken []string
	if f.conntrack {
		taken = append(taken, standard.Flows.Name)
	}
	if f.leases != "" {
		taken = append(taken, standard.Leases.Name)
	}
	streams := slices.DeleteFunc(packetStreams(), func(name string) bool { return slices.Contains(taken, name) })
	return source{"capture", strings.Join(f.interfaces, " "), streams, func(ctx context.Context, sink populators.Sink) error {
		return populators.WatchInterfaces(ctx, sinkWithout{sink, taken}, f.interfaces, f.options(log))
	}}
}

func packetStreams() []string {
	return []string{
		standard.Flows.Name, standard.Links.Name, standard.Urls.Name, standard.Dns.Name,
		standard.Packets.Name, standard.FlowStarts.Name, standard.Neighbours.Name,
	}
}

// A sinkWithout discards the rows of some tables.
type sinkWithout struct {
	populators.Sink
	tables []string
}

func (s sinkWithout) Insert(table string, rows *tuple.Batch) error {
	if slices.Contains(s.tables, table) {
		return nil
	}
	return s.Sink.Insert(table, rows)
}

// A startingSink tells when its source has started, which a live source shows by advancing.
type startingSink struct {
	populators.Sink
	started func()
}

func (s startingSink) Advance(t tuple.Time) error {
	s.started()
	return s.Sink.Advance(t)
}

// startSource runs a source as part of a service, and returns once it has started
// or the service has failed. The source's sink is closed when it ends.
func (s *service) startSource(ctx context.Context, src source, sink closingSink) {
	started := make(chan struct{})
	s.background(src.name, func(ctx context.Context) error {
		err := src.run(ctx, startingSink{sink, sync.OnceFunc(func() { close(started) })})
		if closeErr := sink.Close(); err == nil {
			err = closeErr
		}
		return err
	})
	select {
	case <-started:
		s.announce(src.name, src.where)
	case <-ctx.Done():
	}
}

type closingSink interface {
	populators.Sink
	Close() error
}

// sourcesPart runs the live sources inside serve.
type sourcesPart struct{ sourceFlags }

func (p *sourcesPart) start(ctx context.Context, s *service) error {
	sources, release, err := p.sources(s.log)
	if err != nil {
		return err
	}
	s.onStop(release)
	for _, src := range sources {
		// The feed outlives ctx, to take the rows that a source writes as it stops.
		feed, err := s.cache.Feed(context.WithoutCancel(ctx), cache.FeedOptions{Tables: src.streams, Live: true})
		if err != nil {
			return err
		}
		s.startSource(ctx, src, feed)
	}
	return nil
}
