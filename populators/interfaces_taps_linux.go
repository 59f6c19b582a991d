package populators

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/populators/internal/afpacket"
	"github.com/hwcache/hwcache/populators/internal/taps"
)

// This file keeps a live capture's rings on the links that its plan names.

type openTap struct {
	taps.Tap
	ring *afpacket.Ring
}

type interfaceState uint8

const (
	capturing interfaceState = iota + 1
	down
	missing
)

// relinkInterval is how soon capture tries again when it could not follow the interfaces.
const relinkInterval = 5 * time.Second

// followLinks opens and closes rings to suit the interfaces as they are now. One that fails does not hold up the others.
func (c *liveCapture) followLinks() error {
	all, err := links.Read()
	if err != nil {
		return err
	}
	plan := taps.Plan(all, c.names)
	var kept, retired []*openTap
	for _, t := range c.taps {
		if slices.ContainsFunc(plan, t.serves) {
			kept = append(kept, t)
		} else {
			retired = append(retired, t)
			err = errors.Join(err, t.ring.Stop())
		}
	}
	c.judge.Follow(plan)
	c.copying = c.selection()
	for _, planned := range plan {
		err = errors.Join(err, c.open(planned, kept))
	}
	if len(retired) > 0 {
		err = errors.Join(err, c.drain())
		c.taps = slices.DeleteFunc(c.taps, func(t *openTap) bool { return slices.Contains(retired, t) })
		for _, t := range retired {
			t.ring.Close()
		}
	}
	c.logStates(all)
	return err
}

// serves reports whether the ring is on a planned tap's link, and not on an earlier one that had its index.
func (t *openTap) serves(planned taps.Tap) bool {
	return planned.Link.Index == t.Link.Index && planned.Link.Hardware == t.Link.Hardware && t.ring.Attached()
}

// open gives a planned tap a ring: one of those that are kept, or else a new one.
func (c *liveCapture) open(planned taps.Tap, kept []*openTap) (err error) {
	selection := c.copying
	selection.Router = planned.Router
	if i := slices.IndexFunc(kept, func(t *openTap) bool { return t.Link.Index == planned.Link.Index }); i >= 0 {
		kept[i].Tap = planned
		err = kept[i].ring.Select(selection)
	} else {
		var ring *afpacket.Ring
		if ring, err = afpacket.Open(planned.Link, c.accumulator, selection); err == nil {
			c.taps = append(c.taps, &openTap{planned, ring})
		}
	}
	if err != nil && !errors.Is(err, afpacket.ErrGone) {
		return fmt.Errorf("interface %s: %w", planned.Link.Name, err)
	}
	return nil
}

// selection returns the packets that the tables in use need.
func (c *liveCapture) selection() afpacket.Selection {
	return afpacket.Selection{Names: c.traffic.names != nil, Headers: c.traffic.wants.packets || c.traffic.wants.starts}
}

// selectPackets tells every ring of a change in the selection.
func (c *liveCapture) selectPackets() (err error) {
	c.copying = c.selection()
	for _, t := range c.taps {
		err = errors.Join(err, c.open(t.Tap, c.taps))
	}
	return err
}

// logStates logs each interface that has come, gone, or changed its state.
func (c *liveCapture) logStates(all links.Links) {
	states := map[string]interfaceState{}
	for _, name := range slices.Concat(c.names, all.Chosen(c.names).Names()) {
		link, found := all.Find(name)
		switch {
		case name == links.Auto && len(all.WithDevices()) > 0:
		case !found:
			states[name] = missing
		case !link.IsUp():
			states[name] = down
		default:
			states[name] = capturing
		}
	}
	for name, state := range states {
		switch log := c.warner.log.With("interface", name); {
		case state == c.states[name]:
		case state == capturing:
			log.Info("capturing")
		case state == down:
			log.Warn("the interface is down; waiting for it")
		case name == links.Auto:
			log.Warn("no interface has devices behind it; waiting for one")
		default:
			log.Warn("there is no such interface; waiting for it")
		}
	}
	c.states = states
}

func (c *liveCapture) countDrops() error {
	for _, t := range c.taps {
		drops, err := t.ring.Drops()
		if err != nil {
			return fmt.Errorf("interface %s: %w", t.Link.Name, err)
		}
		c.drops += drops
		if drops > 0 && !slices.Contains(c.droppedOn, t.Link.Name) {
			c.droppedOn = append(c.droppedOn, t.Link.Name)
		}
	}
	return nil
}

// wait returns when a ring has packets that can be read at once, or after the timeout.
func (c *liveCapture) wait(timeout time.Duration) error {
	rings := make([]*afpacket.Ring, 0, len(c.taps))
	for _, t := range c.taps {
		if !c.judge.JudgesLast(&t.Tap) {
			rings = append(rings, t.ring)
		}
	}
	return afpacket.Wait(rings, max(timeout, 0))
}
