// Package live runs populators as parts of a [service.Service], on a cache in this
// process ([Source.Fill]) or on a server elsewhere ([Sources.Populate]).
package live

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/service"
	"github.com/hwcache/hwcache/internal/settings"
	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// Sources are the populators that a user has chosen.
type Sources struct {
	Interfaces []string
	Conntrack  bool
	NetFlow    settings.Address
	Leases     string // dnsmasq's lease file
	NoBrowsing bool
}

// SeeTraffic reports whether any of them fills Flows.
func (f Sources) SeeTraffic() bool { return len(f.Interfaces) > 0 || f.Conntrack || f.NetFlow.On() }

// Any reports whether there is any source.
func (f Sources) Any() bool { return f.SeeTraffic() || f.Leases != "" }

func (f Sources) options(log *slog.Logger) populators.Options {
	return populators.Options{NoBrowsing: f.NoBrowsing, Logger: log}
}

// A Source is a live populator.
type Source struct {
	Name, Where string
	Streams     []string // those whose windows wait for it
	Run         func(context.Context, populators.Sink) error
}

// Open returns the chosen sources, which have yet to start. What they need is released when s stops.
func (f Sources) Open(s *service.Service) (sources []Source, err error) {
	flows, log := []string{standard.Flows.Name}, s.Log
	if f.Leases != "" {
		sources = append(sources, Source{"leases", f.Leases, nil, func(ctx context.Context, sink populators.Sink) error {
			return populators.WatchLeases(ctx, sink, f.Leases, f.options(log))
		}})
	}
	if len(f.Interfaces) > 0 {
		sources = append(sources, f.capture(log))
	}
	if f.Conntrack {
		sources = append(sources, Source{"flows", "conntrack", flows, func(ctx context.Context, sink populators.Sink) error {
			return populators.WatchConntrack(ctx, sink, f.options(log))
		}})
	}
	if f.NetFlow.On() {
		conn, err := net.ListenPacket("udp", f.NetFlow.HostPort)
		if err != nil {
			return nil, fmt.Errorf("--netflow: %w", err)
		}
		s.OnStop(conn.Close)
		sources = append(sources, Source{"netflow", conn.LocalAddr().String(), flows, func(ctx context.Context, sink populators.Sink) error {
			return populators.WatchNetFlow(ctx, sink, conn.(*net.UDPConn), f.options(log))
		}})
	}
	return sources, nil
}

// capture leaves out the tables that another source fills from the same traffic.
func (f Sources) capture(log *slog.Logger) Source {
	var taken []string
	if f.Conntrack {
		taken = append(taken, standard.Flows.Name)
	}
	if f.Leases != "" {
		taken = append(taken, standard.Leases.Name)
	}
	streams := slices.DeleteFunc(PacketStreams(), func(name string) bool { return slices.Contains(taken, name) })
	return Source{"capture", strings.Join(f.Interfaces, " "), streams, func(ctx context.Context, sink populators.Sink) error {
		return populators.WatchInterfaces(ctx, sinkWithout{sink, taken}, f.Interfaces, f.options(log))
	}}
}

// PacketStreams lists the streams that packets fill.
func PacketStreams() []string {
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

// A closingSink is closed when its source ends.
type closingSink interface {
	populators.Sink
	Close() error
}

// start runs a source as part of a service, and returns once it has started or the service has failed.
func (src Source) start(ctx context.Context, s *service.Service, sink closingSink) {
	started := make(chan struct{})
	s.Background(src.Name, func(ctx context.Context) error {
		err := src.Run(ctx, startingSink{sink, sync.OnceFunc(func() { close(started) })})
		if closeErr := sink.Close(); err == nil {
			err = closeErr
		}
		return err
	})
	select {
	case <-started:
		s.Announce(src.Name, src.Where)
	case <-ctx.Done():
	}
}

// Fill starts the source on a cache in this process.
func (src Source) Fill(ctx context.Context, s *service.Service, c *cache.Cache) error {
	// The feed outlives ctx, to take the rows that a source writes as it stops.
	feed, err := c.Feed(context.WithoutCancel(ctx), cache.FeedOptions{Tables: src.Streams, Live: true})
	if err == nil {
		src.start(ctx, s, feed)
	}
	return err
}
