// Package household turns a cache into a home router's accountant. The work is done
// by the GAPL and CQL in the folder programs, which users can read and replace;
// docs/reference/household-tables.md describes their tables.
//
// [Install] starts them, and [Save] writes out the counts that they hold in memory.
// [BeginRun] and [EndRun] tell a crash from a clean stop.
// [Survey] tells them what only the kernel knows: its subnets, addresses and neighbours.
package household

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // routers have no zone files

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/household/problems"
	"github.com/hwcache/hwcache/tuple"
)

//go:embed programs
var programs embed.FS

const (
	tablesFile          = "tables.cql"
	allowancesAutomaton = "household_allowances"
)

// Files names the shipped programs, in the order in which they are installed. Each starts before
// those that publish to it, and household_admission makes its requests before the arbiter runs.
func Files() []string {
	return []string{
		tablesFile, "household_alerts.gapl", "household_problems.gapl", "household_members.gapl", "household_schedules.gapl",
		"household_admission.gapl", "household_restrictions.gapl", allowancesAutomaton + ".gapl", "household_activity.gapl",
		"household_history.gapl", "household_sites.gapl", "household_devices.gapl",
	}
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
	for _, want := range []tuple.Table{standard.Devices, standard.Allowances, standard.BWUsage, standard.Urls, standard.Dns} {
		if have, _ := c.Table(want.Name); have.Schema.Len() != want.Schema.Len() {
			return fmt.Errorf("the household needs the standard table %[1]s, and a script has made its own: "+
				"start with --household=false, and drop table %[1]s", want.Name)
		}
	}
	if err := problems.CreateTable(ctx, c); err != nil {
		return err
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
			return fmt.Errorf("install the household: %w", cmp.Or(findNameClash(ctx, c), err))
		}
	}
	if err := c.SetFlushRequest("HouseholdRequests", tuple.StringValue("save")); err != nil {
		return err
	}
	if err := reportGaps(ctx, c); err != nil {
		return err
	}
	return Save(ctx, c)
}

// findNameClash explains a failure to install, if a user's table has the name of one of the household's.
func findNameClash(ctx context.Context, c *cache.Cache) error {
	blank, err := cache.Open(cache.Options{})
	if err != nil {
		return err
	}
	defer blank.Close()
	source, _ := Source(tablesFile)
	if err := blank.ExecScript(ctx, cache.ScriptSpec{File: tablesFile, Source: source}); err != nil {
		return err
	}
	sameName := func(a, b tuple.Column) bool { return a.Name == b.Name }
	for _, status := range blank.Status().Tables {
		want, _ := blank.Table(status.Name)
		if have, ok := c.Table(status.Name); ok && !slices.EqualFunc(have.Schema.Columns(), want.Schema.Columns(), sameName) {
			return fmt.Errorf("it needs the name %[1]s, which a table of yours has: "+
				"start with --household=false, copy its rows to another table, and drop table %[1]s", want.Name)
		}
	}
	return nil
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
			rivals = append(rivals, a.Name)
			if !slices.Contains(warned, a.Name) {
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
