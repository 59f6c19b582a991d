// Package server assembles what hwcache serve runs: a cache, its listeners, its sources,
// and the other parts that live in the same process. [Server.Serve] lists the parts in order.
package server

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/fleet"
	"github.com/hwcache/hwcache/internal/household/notify"
	"github.com/hwcache/hwcache/internal/household/problems"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/server/connectors"
	"github.com/hwcache/hwcache/internal/server/endpoint"
	"github.com/hwcache/hwcache/internal/server/live"
	"github.com/hwcache/hwcache/internal/server/service"
	"github.com/hwcache/hwcache/rpc"
	"github.com/hwcache/hwcache/tuple"
)

// drainTimeout is how long automata have to catch up when the server stops.
const drainTimeout = 5 * time.Second

// A Config is all that hwcache serve can be told. Errors name its fields by their flags.
type Config struct {
	Cache   cache.Options // must have a Dir
	Scripts []string      // files of CQL and GAPL

	RPC, HTTP, SRPC  endpoint.Address
	Postgres         endpoint.Address
	HTTPHosts        []string
	Certificate, Key string // PEM files
	Plaintext        bool   // no TLS, even off loopback

	Sources    live.Sources
	Connectors connectors.Options
	Household  bool
	Enforce    bool
	KeptPorts  []uint16 // of the router's services that a blocked device keeps
	Simulated  bool     // something else plays the firewall, so no enforcer runs
	Alerts     Alerts
	Fleet      fleet.Options // without a URL there is no fleet

	SimulatedVisitor netip.Addr // the device whose own page a visitor on loopback sees, if any
}

func (c *Config) check() error {
	switch {
	case (c.Certificate == "") != (c.Key == ""):
		return diag.Usagef("--tls-cert and --tls-key go together")
	case c.Plaintext && c.Certificate != "":
		return diag.Usagef("give --plaintext or --tls-cert, not both")
	case c.Enforce && len(c.Sources.LANNames()) == 0:
		return diag.Usagef("--enforce needs to know where the devices are: add --interface auto")
	case c.Enforce && !c.Household:
		return diag.Usagef("--enforce has nothing to enforce with --household=false")
	}
	return nil
}

// A Server is what the parts share. Each field is set by one part, for those after it.
type Server struct {
	*service.Service
	Cache  *cache.Cache
	Folder string // absolute
	Access rpc.Options
	URL    string // of the HTTP listener; empty if it is off

	config       Config
	destinations notify.Destinations
	connectors   []connectors.Spec
	member       *fleet.Member // nil outside a fleet
	protocols    *rpc.Server
	webAddress   netip.AddrPort // of the HTTP listener, if there is one
	ports        []uint16       // that it listens on
}

// New checks a config, and touches nothing.
func New(life *service.Service, config Config) (s *Server, err error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	s = &Server{Service: life, config: config}
	if s.connectors, err = config.parseConnectors(); err != nil {
		return nil, err
	}
	alerts := config.Alerts
	if config.Connectors.UsesBroker() && !config.Household && len(alerts.Automata) == 0 && !alerts.MQTT.Control {
		alerts.MQTT.URL = "" // There are no alerts, so the broker is only for rows.
	}
	s.destinations, err = alerts.destinations(life.Version)
	return s, err
}

// Serve runs the server until ctx ends or a part fails. The extra parts start last.
func (s *Server) Serve(ctx context.Context, extra ...service.Part) error {
	return s.Run(ctx, append([]service.Part{
		s.openCache,
		s.writeSetup,     // before any source can fail
		s.startHousehold, // before the scripts, which may fill its tables; it stops after the sources, to save their last rows
		s.joinFleet,      // before the scripts, which may name the tables that it fills
		s.runScripts,     // before any listener opens, so that clients find what they define
		s.startFleet,     // after the scripts, which may create the tables that it exports
		s.serveCalls,
		s.loadAccess,
		s.openRPC,
		s.openHTTP,
		s.openPostgres,
		s.openSRPC,
		s.startEnforcer,
		s.startAlerts, // before the sources, so that it misses none that they cause
		s.watchForProblems,
		s.startSources,
		s.startConnectors,
	}, extra...)...)
}

func (s *Server) openCache(context.Context) (err error) {
	options := s.config.Cache
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return err
	}
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the data folder (--data names another): %w", err)
	}
	options.Logger, options.WholeProcess = s.Log, true
	if s.Cache, err = cache.Open(options); err != nil {
		return err
	}
	s.Folder, s.Log = options.Dir, s.Cache.Logger() // which also writes to Sys
	s.IsAlive = livenessCheck(s.Cache)
	s.Announce("data", s.Folder)
	s.OnStop(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if s.Cache.Drain(ctx) != nil {
			s.Log.Warn("automata had not caught up, so their last events are dropped", "waited", drainTimeout)
		}
		return s.Cache.Close()
	})
	return nil
}

// writeSetup records the sources for doctor.
func (s *Server) writeSetup(context.Context) error {
	sources := s.config.Sources
	setup := endpoint.Setup{
		Interfaces: sources.Interfaces, Conntrack: sources.Conntrack, NetFlow: sources.NetFlow.On(),
		Enforce: s.config.Enforce, Network: endpoint.Network(),
	}
	if err := setup.Write(s.Folder); err != nil {
		s.Log.Warn("cannot record the server's sources for doctor", "error", err)
	}
	return nil
}

// watchForProblems reports the traffic that the sources fail to count.
func (s *Server) watchForProblems(ctx context.Context) error {
	sources := &s.config.Sources
	if !sources.SeeTraffic() && !s.config.Household {
		return nil
	}
	board, err := problems.Open(ctx, s.Cache)
	if err != nil {
		return err
	}
	sources.Problems = board
	s.Background("problems", board.Run)
	if s.config.Household {
		s.Background("automata", func(ctx context.Context) error { return problems.ReportSuspended(ctx, s.Cache) })
	}
	if s.config.Household && len(sources.LANNames()) > 0 {
		s.Background("line", func(ctx context.Context) error { return problems.CompareWithLine(ctx, board) })
	}
	return nil
}

func (s *Server) startSources(ctx context.Context) error {
	sources, err := s.config.Sources.Open(s.Service, func(ctx context.Context, cql string) (*tuple.Batch, error) {
		result, err := s.Cache.Exec(ctx, cql)
		return result.Rows, err
	})
	for i := 0; err == nil && i < len(sources); i++ {
		err = sources[i].Fill(ctx, s.Service, s.Cache)
	}
	return err
}
