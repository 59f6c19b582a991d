package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/clients/enforcer"
	"github.com/hwcache/hwcache/internal/household"
)

// householdPart runs the shipped accounting. It starts before the scripts, so that they can
// fill its tables, and stops after the sources, so that it saves the last of their rows.
type householdPart struct {
	sources *sourceFlags
	on      bool
}

func (p *householdPart) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&p.on, "household", false,
		"count each device's traffic and keep allowances (default true with --interface, --conntrack or --netflow)")
}

func (p *householdPart) start(ctx context.Context, s *service) error {
	if !s.flags.Changed("household") {
		p.on = p.on || len(p.sources.interfaces) > 0 || p.sources.conntrack || p.sources.netflow != "off"
	}
	if !p.on {
		return nil
	}
	if err := household.Install(ctx, s.cache); err != nil {
		return err
	}
	s.onStop(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if err := household.Save(ctx, s.cache); err != nil {
			s.log.Warn("the household's latest counts may not have been saved", "error", err)
		}
		return nil
	})
	s.background("household", func(ctx context.Context) error { return household.WarnOfRivals(ctx, s.cache) })
	if len(p.sources.interfaces) == 0 && !p.sources.conntrack {
		return household.Unsurvey(ctx, s.cache)
	}
	follow, err := household.Survey(ctx, s.cache, p.sources.interfaces)
	if err == nil {
		s.background("survey", follow)
	}
	return err
}

// enforcerPart runs the enforcer as a client of the server's own socket.
type enforcerPart struct {
	home    *householdPart
	enforce bool
}

func (p *enforcerPart) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&p.enforce, "enforce", false, "block and throttle the devices behind --interface, with nftables")
}

func (p *enforcerPart) start(ctx context.Context, s *service) error {
	lan := p.home.sources.interfaces
	switch {
	case p.enforce && len(lan) == 0:
		return usagef("--enforce needs to know where the devices are: add --interface with the name of the LAN interface")
	case p.enforce && !p.home.on:
		return usagef("--enforce has nothing to enforce with --household=false")
	case !p.home.on:
		return nil
	}
	client, err := clients.Dial(ctx, s.socket, clients.Options{})
	if err != nil {
		return err
	}
	s.onStop(client.Close)
	e, err := enforcer.Start(ctx, client, enforcer.Options{LAN: lan, DryRun: !p.enforce, Logger: s.log})
	if err != nil {
		return err
	}
	s.background("enforcer", func(ctx context.Context) error {
		e.Run(ctx)
		return e.Close()
	})
	if p.enforce {
		s.announce("enforce", strings.Join(lan, " "))
	}
	return nil
}
