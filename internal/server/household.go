package server

import (
	"context"
	"strings"

	"github.com/hwcache/hwcache/internal/clients/enforcer"
	"github.com/hwcache/hwcache/internal/household"
)

// startHousehold runs the shipped accounting.
func (s *Server) startHousehold(ctx context.Context) error {
	if !s.config.Household {
		return nil
	}
	if err := household.Install(ctx, s.Cache); err != nil {
		return err
	}
	s.OnStop(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if err := household.Save(ctx, s.Cache); err != nil {
			s.Log.Warn("the household's latest counts may not have been saved", "error", err)
		}
		return nil
	})
	s.Background("household", func(ctx context.Context) error { return household.WarnOfRivals(ctx, s.Cache) })
	if len(s.config.Sources.Interfaces) == 0 && !s.config.Sources.Conntrack {
		return household.Unsurvey(ctx, s.Cache)
	}
	follow, err := household.Survey(ctx, s.Cache, s.config.Sources.Interfaces)
	if err == nil {
		s.Background("survey", follow)
	}
	return err
}

// startEnforcer runs the enforcer, which without --enforce only works out what it would do.
func (s *Server) startEnforcer(ctx context.Context) error {
	if !s.config.Household || s.config.Simulated {
		return nil
	}
	client, err := s.ownClient(ctx)
	if err != nil {
		return err
	}
	lan := s.config.Sources.Interfaces
	e, err := enforcer.Start(ctx, client, enforcer.Options{LAN: lan, DryRun: !s.config.Enforce, Logger: s.Log})
	if err != nil {
		return err
	}
	s.Background("enforcer", func(ctx context.Context) error {
		e.Run(ctx)
		return e.Close()
	})
	if s.config.Enforce {
		s.Announce("enforce", strings.Join(lan, " "))
	}
	return nil
}
