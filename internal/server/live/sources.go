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
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/household/firewall"
	"github.com/hwcache/hwcache/internal/household/problems"
	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/internal/server/endpoint"
	"github.com/hwcache/hwcache/internal/server/service"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// Sources are the populators that a user has chosen.
type Sources struct {
	Interfaces []string
	Conntrack  bool
	NetFlow    endpoint.Address
	Leases     string // the DHCP server's lease file
	NoBrowsing bool

	// A server also sets these.
	Problems *problems.Board        // is told when traffic goes uncounted
	Drops    func() []firewall.Drop // returns what throttles have dropped since the last call
}

// SeeTraffic reports whether any of them fills Flows.
func (sources Sources) SeeTraffic() bool {
	return len(sources.Interfaces) > 0 || sources.Conntrack || sources.NetFlow.On()
}

// Any reports whether there is any source.
func (sources Sources) Any() bool { return sources.SeeTraffic() || sources.Leases != "" }

func (sources Sources) options(log *slog.Logger) populators.Options {
	options := populators.Options{NoBrowsing: sources.NoBrowsing, Logger: log}
	if sources.Problems != nil {
		options.OnLoss = sources.Problems.NoteLoss
	}
	return options
}

// A Source is a live populator.
type Source struct {
	Name, Where string   // for the lines printed at the start, unless Where is empty
	Streams     []string // those whose windows wait for it
	Run         func(context.Context, populators.Sink) error
}

// A Query runs a select on the server that the sources fill.
type Query func(ctx context.Context, cql string) (*tuple.Batch, error)

// Open returns the chosen sources, which have yet to start. What they need is released when s stops.
func (sources Sources) Open(s *service.Service, query Query) (opened []Source, err error) {
	flows, log := []string{standard.Flows.Name}, s.Log
	if sources.Leases != "" {
		opened = append(opened, Source{"leases", sources.Leases, nil, func(ctx context.Context, sink populators.Sink) error {
			stored, err := query(ctx, "select macaddr, ipaddr, hostname, action from Leases")
			if err != nil {
				return err
			}
			options := sources.options(log)
			options.Leases = stored
			return populators.WatchLeases(ctx, sink, sources.Leases, options)
		}})
	}
	if len(sources.LANNames()) > 0 {
		opened = append(opened, sources.meter(log))
	}
	if len(sources.LANNames()) > 0 && !sources.monitorsWiFi() {
		opened = append(opened, Source{"stations", "", []string{standard.Links.Name}, func(ctx context.Context, sink populators.Sink) error {
			return populators.WatchStations(ctx, sink, sources.options(log))
		}})
	}
	if sources.NetFlow.On() {
		conn, err := net.ListenPacket("udp", sources.NetFlow.HostPort)
		if err != nil {
			return nil, fmt.Errorf("--netflow: %w", err)
		}
		s.OnStop(conn.Close)
		opened = append(opened, Source{"netflow", conn.LocalAddr().String(), flows, func(ctx context.Context, sink populators.Sink) error {
			return populators.WatchNetFlow(ctx, sink, conn.(*net.UDPConn), sources.options(log))
		}})
	}
	return opened, nil
}

// monitorsWiFi reports whether capture fills Links from a radio in monitor mode, which hears the same stations.
func (sources Sources) monitorsWiFi() bool {
	const radioTap = 803 // ARPHRD_IEEE80211_RADIOTAP
	all, _ := links.Read()
	return slices.ContainsFunc(all.Named(sources.Interfaces), func(l links.Link) bool { return l.Hardware == radioTap })
}

// meter returns the source that counts this machine's own traffic. It leaves Leases to a lease file, if there is one.
func (sources Sources) meter(log *slog.Logger) Source {
	source := Source{Name: "capture", Where: strings.Join(sources.Interfaces, " "), Streams: PacketStreams()}
	if sources.Conntrack {
		source.Name, source.Where = "flows", "conntrack"
	}
	if sources.Conntrack && len(sources.Interfaces) > 0 {
		source.Where += ", with names from " + strings.Join(sources.Interfaces, " ")
	}
	source.Run = func(ctx context.Context, sink populators.Sink) error {
		if sources.Leases != "" {
			sink = sinkWithout{sink, standard.Leases.Name}
		}
		return (&meter{Sources: sources, options: sources.options(log)}).run(ctx, sink)
	}
	return source
}

// PacketStreams lists the streams that packets fill.
func PacketStreams() []string {
	return []string{
		standard.Flows.Name, standard.Links.Name, standard.Urls.Name, standard.Dns.Name,
		standard.Packets.Name, standard.FlowStarts.Name, standard.Neighbours.Name, standard.MdnsNames.Name,
	}
}

// A sinkWithout discards the rows of one table.
type sinkWithout struct {
	populators.Sink
	table string
}

func (s sinkWithout) Insert(table string, rows *tuple.Batch) error {
	if table == s.table {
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
		if src.Where != "" {
			s.Announce(src.Name, src.Where)
		}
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
