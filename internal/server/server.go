// Package server assembles what hwcache serve runs: a cache, its doors, its sources,
// and the clients that live in the same process. [Server.Serve] lists the parts in order.
package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/clients/doctor"
	"github.com/hwcache/hwcache/internal/clients/notify"
	"github.com/hwcache/hwcache/internal/fleet"
	"github.com/hwcache/hwcache/internal/live"
	"github.com/hwcache/hwcache/internal/locate"
	"github.com/hwcache/hwcache/internal/service"
	"github.com/hwcache/hwcache/internal/settings"
	"github.com/hwcache/hwcache/internal/usage"
	"github.com/hwcache/hwcache/rpc"
)

// drainTimeout is how long automata have to catch up when the server stops.
const drainTimeout = 5 * time.Second

// A Config is all that hwcache serve can be told. Errors name its fields by their flags.
type Config struct {
	Cache   cache.Options // must have a Dir
	Scripts []string      // files of CQL and GAPL

	RPC, HTTP, SRPC  settings.Address
	HTTPHosts        []string
	Certificate, Key string // PEM files

	Sources   live.Sources
	Household bool
	Enforce   bool
	Simulated bool // something else plays the firewall, so no enforcer runs
	Alerts    Alerts
	Fleet     fleet.Options // without a URL there is no fleet
}

func (c *Config) check() error {
	switch {
	case (c.Certificate == "") != (c.Key == ""):
		return usage.Errorf("--tls-cert and --tls-key go together")
	case c.Enforce && len(c.Sources.Interfaces) == 0:
		return usage.Errorf("--enforce needs to know where the devices are: add --interface with the name of the LAN interface")
	case c.Enforce && !c.Household:
		return usage.Errorf("--enforce has nothing to enforce with --household=false")
	}
	return nil
}

// A Server is what the parts share. Each field is set by one part, for those after it.
type Server struct {
	*service.Service
	Cache  *cache.Cache
	Folder string // absolute
	Tokens rpc.Options
	URL    string // of the HTTP door; empty if it is off

	config       Config
	destinations []notify.Destination
	member       *fleet.Member // nil outside a fleet
	tls          *tls.Config   // nil unless there is a certificate
	doors        *rpc.Server
}

// New checks a config, and touches nothing.
func New(life *service.Service, config Config) (s *Server, err error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	s = &Server{Service: life, config: config}
	s.destinations, err = config.Alerts.destinations(life.Version)
	return s, err
}

// Serve runs the server until ctx ends or a part fails. The extra parts start last.
func (s *Server) Serve(ctx context.Context, extra ...service.Part) error {
	return s.Run(ctx, append([]service.Part{
		s.openCache,
		s.leaveSetup,     // before any source can fail
		s.startHousehold, // before the scripts, which may fill its tables; it stops after the sources, to save their last rows
		s.joinFleet,      // before the scripts, which may name the tables that it fills
		s.runScripts,     // before any door opens, so that clients find what they define
		s.startFleet,     // after the scripts, which may create the tables that it exports
		s.loadAccess,
		s.openRPC,
		s.openHTTP,
		s.openSRPC,
		s.startEnforcer,
		s.startAlerts, // before the sources, so that it misses none that they cause
		s.startSources,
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
	options.Logger = s.Log
	if s.Cache, err = cache.Open(options); err != nil {
		return err
	}
	s.Folder, s.Log = options.Dir, s.Cache.Logger() // which also writes to Sys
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

// leaveSetup records the sources for doctor, who needs them most when the server has failed to start.
func (s *Server) leaveSetup(context.Context) error {
	sources := s.config.Sources
	setup := doctor.Setup{
		Interfaces: sources.Interfaces, Conntrack: sources.Conntrack, NetFlow: sources.NetFlow.On(),
		Enforce: s.config.Enforce, Network: doctor.Network(),
	}
	if err := setup.Leave(s.Folder); err != nil {
		s.Log.Warn("cannot leave the server's sources for doctor", "error", err)
	}
	return nil
}

func (s *Server) startSources(ctx context.Context) error {
	sources, err := s.config.Sources.Open(s.Service)
	for i := 0; err == nil && i < len(sources); i++ {
		err = sources[i].Fill(ctx, s.Service, s.Cache)
	}
	return err
}

// ownClient connects to the server's socket, for a part that stands on the client's API.
func (s *Server) ownClient(ctx context.Context) (*clients.Client, error) {
	client, err := locate.DialFolder(ctx, s.Folder)
	if err == nil {
		s.OnStop(client.Close)
	}
	return client, err
}
