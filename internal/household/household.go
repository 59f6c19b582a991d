// Package household turns a cache into a home router's accountant. The work is done
// by the GAPL and CQL in the folder programs, which users can read and replace;
// docs/household-tables.md describes their tables.
//
// [Install] starts them, and [Save] writes out the counts that they hold in memory.
// [Survey] tells them what only the kernel knows: its subnets, addresses and neighbours.
package household

import (
	"context"
	"embed"
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // routers have no zone files

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

//go:embed programs
var programs embed.FS

const (
	tablesFile          = "tables.cql"
	allowancesAutomaton = "household_allowances"
)

// Files names the shipped programs, in the order in which they are installed.
func Files() []string {
	return []string{tablesFile, allowancesAutomaton + ".gapl", "household_history.gapl", "household_devices.gapl"}
}

// Source returns the text of one of [Files].
func Source(file string) (string, bool) {
	text, err := programs.ReadFile("programs/" + file)
	return string(text), err == nil
}

// Install makes the household's tables and starts its programs, for this run of the
// cache only. Where the user has saved a program under the same name, that one stays.
// When Install returns, resets that fell due while the cache was closed have been made.
func Install(ctx context.Context, c *cache.Cache) error {
	for _, want := range []tuple.Table{standard.Devices, standard.Allowances, standard.BWUsage} {
		if have, _ := c.Table(want.Name); have.Schema.Len() != want.Schema.Len() {
			return fmt.Errorf("the household needs the standard table %[1]s, and a script has made its own: "+
				"start with --household=false, and drop table %[1]s", want.Name)
		}
	}
	for _, file := range Files() {
		source, _ := Source(file)
		var err error
		if file == tablesFile {
			err = c.ExecScript(ctx, cache.ScriptSpec{File: file, Source: source, Provided: true})
		} else {
			_, err = c.Register(ctx, cache.AutomatonSpec{Name: file[:len(file)-len(".gapl")], Source: source, Provided: true})
		}
		if err != nil {
			return fmt.Errorf("install the household: %w", err)
		}
	}
	return Save(ctx, c)
}

// Save returns once all the traffic inserted so far is in BWUsage and History.
func Save(ctx context.Context, c *cache.Cache) error {
	// The first request releases the flows that wait for their device, and the second saves those too.
	for range 2 {
		if _, err := c.Exec(ctx, "insert into HouseholdRequests values ('save')"); err != nil {
			return err
		}
		if err := c.Drain(ctx); err != nil {
			return err
		}
	}
	return nil
}

// WarnOfRivals logs each other automaton that writes to BWUsage, once, until ctx ends.
func WarnOfRivals(ctx context.Context, c *cache.Cache) error {
	const interval = 2 * time.Second
	var warned []string
	for {
		var rivals []string
		for _, a := range c.Status().Automata {
			if a.Stopped || a.Name == allowancesAutomaton || !slices.Contains(a.Outputs, standard.BWUsage.Name) {
				continue
			}
			if rivals = append(rivals, a.Name); !slices.Contains(warned, a.Name) {
				c.Logger().Warn("an automaton writes to BWUsage, as the household's does, so traffic may be charged twice; "+
					"unregister it, or start with --household=false", "automaton", a.Name)
			}
		}
		warned = rivals
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return nil
		}
	}
}
