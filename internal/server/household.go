package server

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/internal/household/enforcer"
	"github.com/hwcache/hwcache/internal/household/model"
)

// startHousehold runs the shipped accounting.
func (s *Server) startHousehold(ctx context.Context) error {
	if !s.config.Household {
		return nil
	}
	if err := household.Install(ctx, s.Cache); err != nil {
		return err
	}
	if err := household.BeginRun(ctx, s.Cache); errors.Is(err, cache.ErrStorage) {
		s.Log.Warn("a crash of this run may go unreported", "error", err) // The server must start on a full disk.
	} else if err != nil {
		return err
	}
	if err := household.RecordServer(ctx, s.Cache, s.config.Sources.NoBrowsing); err != nil && !errors.Is(err, cache.ErrStorage) {
		return err
	}
	s.OnStop(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if err := household.EndRun(ctx, s.Cache); err != nil {
			s.Log.Warn("the household's latest counts may not have been saved", "error", err)
		}
		return nil
	})
	s.Background("household", func(ctx context.Context) error { return household.WarnOfRivals(ctx, s.Cache) })
	s.Background("household changes", func(ctx context.Context) error {
		model.Local(s.Cache).FinishChanges(ctx, func(err error) { s.Log.Warn("a change to the household is unfinished", "error", err) })
		return nil
	})
	if len(s.config.Sources.LANNames()) == 0 {
		return household.Unsurvey(ctx, s.Cache)
	}
	follow, err := household.Survey(ctx, s.Cache, s.config.Sources.LANNames())
	if err != nil {
		return err
	}
	s.Background("survey", follow)
	if follow, err = household.MeterLines(ctx, s.Cache, s.config.Sources.LANNames()); err == nil {
		s.Background("line meter", follow)
	}
	return err
}

// startEnforcer runs the enforcer, which without --enforce only works out what it would do.
func (s *Server) startEnforcer(ctx context.Context) error {
	if !s.config.Household || s.config.Simulated {
		return nil
	}
	lan := s.config.Sources.LANNames()
	options := enforcer.Options{Interfaces: lan, KeptPorts: slices.Concat(s.ports, s.config.KeptPorts), DryRun: !s.config.Enforce}
	// With --plaintext, only a proxy is meant to reach the listener.
	if !s.webAddress.Addr().IsLoopback() && !s.config.Plaintext {
		options.Portal = s.webAddress
	}
	e, err := enforcer.Start(ctx, s.Cache, options)
	if err != nil {
		return err
	}
	s.config.Sources.Drops = e.Drops
	s.Background("enforcer", func(ctx context.Context) error { return errors.Join(e.Run(ctx), e.Close()) })
	if s.config.Enforce {
		s.Announce("enforce", strings.Join(lan, " "))
	}
	return nil
}
