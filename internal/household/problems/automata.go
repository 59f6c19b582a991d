package problems

import (
	"context"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

const automataInterval = 2 * time.Second

// ReportSuspended has the household raise an alert for each saved automaton that gets suspended, until ctx ends.
func ReportSuspended(ctx context.Context, c *cache.Cache) error {
	ticks := time.NewTicker(automataInterval)
	defer ticks.Stop()
	var reported map[string]bool
	for {
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return nil
		}
		suspended := map[string]bool{}
		for _, a := range c.Status().Automata {
			if a.Suspended {
				suspended[a.Name] = reported[a.Name] || reportSuspended(ctx, c, a.Name) == nil
			}
		}
		reported = suspended
	}
}

// reportSuspended leaves the fault out, because that quotes the source and alerts leave the machine.
func reportSuspended(ctx context.Context, c *cache.Cache, name string) error {
	message := "The automaton " + name + " is suspended, because its events keep exhausting their budget. " +
		"'hwcache status' shows where. Correct it and save it again, or unregister it."
	_, err := c.Exec(ctx, "insert into HouseholdProblems values (?, ?)", tuple.StringValue("suspended "+name), tuple.StringValue(message))
	return err
}
