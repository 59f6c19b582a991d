package main

import (
	"context"

	"github.com/spf13/pflag"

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
	return nil
}
