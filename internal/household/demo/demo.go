// Package demo is hwcache demo. [Serve] runs a server, gives the simulated household
// names, allowances and a past, and plays its traffic through the populators.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/internal/household/demo/simulation"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/tuple"
)

const (
	mb = 1_000_000
	gb = 1000 * mb
)

//go:embed line.gapl
var lineProgram string

// A resident is a simulated device that the household has known for a while.
type resident struct {
	name, person string
	daily        float64  // bytes of download on a usual day
	upShare      float64  // of that, how much it also uploads
	peak         int      // its busiest hour
	formerPerson string   // who had it until ten weeks ago
	sites        []string // the heaviest first
}

// residents are keyed by host name. The doorbell is left out, so that it joins as a new device.
func residents() map[string]resident {
	return map[string]resident{
		"nas":            {"Storage", "", 150 * mb, 4, 3, "", []string{"storage", "updates"}},
		"living-room-tv": {"Living room TV", "", 7 * gb, 0.01, 20, "", []string{"films", "clips", "updates"}},
		"work-laptop":    {"Work laptop", "Parents", 2500 * mb, 0.3, 12, "", []string{"storage", "mail", "news", "wiki", "shop"}},
		"phone":          {"Phone", "Teenager", 900 * mb, 0.12, 21, "", []string{"clips", "social", "news", "mail"}},
		"games-console":  {"Games console", "Teenager", 2200 * mb, 0.04, 18, "", []string{"updates", "lobby", "clips"}},
		"attic-tablet":   {"Attic tablet", "Child", 1200 * mb, 0.03, 16, "Teenager", []string{"clips", "arcade", "wiki", "social"}},
	}
}

// An allowance covers a person, or with no person the household.
type allowance struct {
	person         string
	bytes          int64
	period, action string
	usedToday      int64 // if not 0, the past is scaled to come to this
}

func (a allowance) who() string {
	if a.person == "" {
		return model.WholeHousehold
	}
	return model.Person(a.person)
}

// allowances returns some that are nearly used up: in the first minute the child's runs out, and the teenager's reaches its warning.
func allowances() []allowance {
	return []allowance{
		{"Child", 2 * gb, "day", "block", 2*gb - 3*mb},
		{"Teenager", 5 * gb, "day", "throttle", 4*gb - mb/10}, // The phone alone must get there, since a schedule may hold the console back.
		{"Parents", 200 * gb, "month", "warn", 0},
		{"", 1000 * gb, "month", "warn", 0},
	}
}

// populate fills the household's tables, which must be new. Days begin at midnight in zone, which must be the cache's.
func populate(ctx context.Context, c *cache.Cache, zone *time.Location) (err error) {
	exec := func(statement string, params ...tuple.Value) {
		if err == nil {
			_, err = c.Exec(ctx, statement, params...)
		}
	}
	text, integer := tuple.StringValue, tuple.IntValue
	router := simulation.Router()
	for _, subnet := range simulation.Subnets() {
		exec("insert into Networks (prefix, kind) values (?, 'lan')", text(subnet.String()))
	}
	exec("insert into Router (address) values (?), (?), (?)", text(macOf(router)), text(router.IPv4.String()), text(router.IPv6.String()))
	exec("insert into Enforcer values ('firewall', 'enforcing', 'This household, its past and its firewall are simulated.')")
	exec("update Household set save_seconds = 5, keep_sites = true")
	exec("insert into LineCounters values (?, ?, '', 0, 0), (?, ?, '', 0, 0)", text(mainLine), text(mainLine), text(backupLine), text(backupLine))
	if err == nil {
		_, err = c.Register(ctx, cache.AutomatonSpec{Name: "simulated_line", Source: lineProgram, Provided: true})
	}

	past := inventPast(c.Now().UTC().In(zone))
	for _, d := range simulation.Devices() {
		if r, ok := residents()[d.Name]; ok {
			exec("insert into Devices (macaddr, name, person, hostname, first_seen, last_seen) values (?, ?, ?, ?, ?, now())",
				text(macOf(d)), text(r.name), text(r.person), text(d.Name), tuple.TstampValue(tuple.TimeOf(past[0].hour)))
		}
	}
	if err == nil {
		err = past.write(ctx, c)
	}
	for _, a := range allowances() {
		exec("insert into BWUsage (ipaddr, bytes) values (?, ?)", text(a.who()), integer(past.used(a)))
		exec("insert into Allowances (ipaddr, bytes, period, action) values (?, ?, ?, ?)", text(a.who()), integer(a.bytes), text(a.period), text(a.action))
	}
	if err == nil {
		err = household.Save(ctx, c) // makes the ledger's rows
	}
	// Otherwise the forecasts would take all of the past to have happened just now.
	exec("update Ledger set since = iif(period = 'day', date_trunc('day', now()), date_trunc('month', now()))")
	if err == nil {
		err = addLimits(ctx, c)
	}
	if err != nil {
		return fmt.Errorf("setting up the simulated household: %w", err)
	}
	return nil
}

func macOf(d simulation.Device) string { return net.HardwareAddr(d.MAC[:]).String() }
