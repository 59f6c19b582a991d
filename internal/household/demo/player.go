package demo

import (
	"context"
	"iter"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household/demo/simulation"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

const (
	stepInterval = 250 * time.Millisecond
	maxStep      = 10 * time.Second // after a longer one, as when a laptop wakes, the traffic starts afresh
)

// A player plays the simulated traffic as the cache's clock passes. It also stands in for
// the firewall, and drops the frames that Restrictions would keep from the Internet.
type player struct {
	cache   *cache.Cache
	traffic *populators.Traffic
	played  tuple.Time // every frame before this time has been played

	pending populators.Packet
	next    func() (populators.Packet, bool)
	stop    func()

	credit map[direction]float64 // bytes that a restricted device may still move
}

// A direction is one device's download or upload.
type direction struct {
	mac  string
	down bool
}

// newPlayer returns a player that writes to sink. Close it afterwards.
func newPlayer(c *cache.Cache, sink populators.Sink) *player {
	return &player{cache: c, traffic: populators.NewTraffic(sink, populators.Options{}), stop: func() {}}
}

// Close releases the simulation.
func (p *player) Close() { p.stop() }

// Run plays at the pace of the wall clock until ctx ends.
func (p *player) Run(ctx context.Context) error {
	steps := time.Tick(stepInterval)
	for {
		if err := p.Step(ctx); err != nil {
			return err
		}
		select {
		case <-steps:
		case <-ctx.Done():
			return nil
		}
	}
}

// Step plays the frames that have fallen due since the last step.
func (p *player) Step(ctx context.Context) error {
	now := p.cache.Now()
	if now < p.played || now > p.played.Add(maxStep) {
		p.stop()
		p.next, p.stop = iter.Pull(simulation.Packets(simulation.Options{Seed: 1, Start: now, OwnDomains: true}))
		p.pending, _ = p.next()
		p.played = now
	}
	if err := p.grantCredit(ctx, time.Duration(now-p.played)); err != nil {
		return err
	}
	for ; p.pending.Time < now; p.pending, _ = p.next() {
		if p.passes(p.pending) {
			if err := p.traffic.Add(p.pending); err != nil {
				return err
			}
		}
	}
	p.played = now
	return p.traffic.Tick(now)
}

// grantCredit gives each restricted device what its lowest rate allows in the time that has passed.
func (p *player) grantCredit(ctx context.Context, passed time.Duration) error {
	result, err := p.cache.Exec(ctx, `
		select macaddr, min(case when action = 'block' then 0 else rate end)
		from Restrictions join HouseholdMembers using (who)
		where who <> 'household' or macaddr not in (select who from HouseholdRules where exempt <> 0) group by macaddr`)
	if err != nil {
		return err
	}
	credit := map[direction]float64{}
	for row := range result.Rows.Len() {
		for _, down := range []bool{false, true} {
			key := direction{result.Rows.Text(row, 0), down}
			credit[key] = min(p.credit[key], 0) + float64(result.Rows.Int(row, 1))*passed.Seconds()
		}
	}
	p.credit = credit
	return nil
}

func (p *player) passes(frame populators.Packet) bool {
	device, down, ok := simulation.Crossing(frame)
	if !ok {
		return true
	}
	key := direction{macOf(device), down}
	credit, restricted := p.credit[key]
	if restricted && credit > 0 {
		p.credit[key] -= float64(frame.Length)
	}
	return !restricted || credit > 0
}
