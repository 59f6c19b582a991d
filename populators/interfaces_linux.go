package populators

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/populators/internal/afpacket"
	"github.com/hwcache/hwcache/populators/internal/losses"
	"github.com/hwcache/hwcache/tuple"
)

// WatchInterfaces is a live source that passes the packets of network interfaces
// through [Traffic]. It needs Linux and CAP_NET_RAW. An interface that is missing or
// down is waited for. If the sink is slow the kernel drops its copies of packets, and
// their number is logged. A packet that crosses two of the interfaces counts twice.
func WatchInterfaces(ctx context.Context, sink Sink, interfaces []string, options Options) error {
	if len(interfaces) == 0 {
		return errors.New("no interface was named")
	}
	prober, err := afpacket.NewProber()
	if err != nil {
		return explainPrivilege(err, "CAP_NET_RAW", "cap_net_raw")
	}
	defer prober.Close()
	c := &liveCapture{prober: prober, sink: &lenientSink{Sink: sink}, warner: newWarner(options.logger())}
	c.traffic = NewTraffic(c.sink, options)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(interfaces))) {
		c.taps = append(c.taps, &tap{name: name})
	}
	defer func() {
		for _, ring := range c.rings {
			ring.Close()
		}
	}()
	if err := c.run(ctx); err != nil {
		return err
	}
	return c.finish()
}

type liveCapture struct {
	prober  *afpacket.Prober
	sink    *lenientSink
	traffic *Traffic
	warner  *warner
	taps    []*tap
	rings   []*afpacket.Ring // of the taps that have one
	latest  tuple.Time       // of the last packet or tick
}

// A tap follows the interface that has a name, whichever that is at the time.
type tap struct {
	name   string
	device afpacket.Interface
	ring   *afpacket.Ring // nil while there is no such interface
	state  string         // as last logged
	drops  int64
}

// settling is how long after its time a packet is sure to have reached the reader.
const settling = 3 * afpacket.Latency

func (c *liveCapture) run(ctx context.Context) error {
	var inspected time.Time
	for ctx.Err() == nil {
		now := time.Now()
		if now.Sub(inspected) >= 2*liveInterval {
			if err := c.inspect(); err != nil {
				return err
			}
			c.warner.update(now, c.warnings()...)
			inspected = now
		}
		caughtUp, err := c.read()
		if err != nil {
			return err
		}
		if !caughtUp {
			continue
		}
		complete := tuple.TimeOf(now).Add(-settling)
		c.order(complete)
		if err := c.traffic.Tick(complete); err != nil {
			return err
		}
		if err := afpacket.Wait(c.rings, liveInterval); err != nil {
			return err
		}
	}
	return nil
}

// read takes a run of packets from the rings, oldest first.
func (c *liveCapture) read() (caughtUp bool, err error) {
	const longestRun = 4096
	for range longestRun {
		var from *afpacket.Ring
		var oldest afpacket.Packet
		for _, ring := range c.rings {
			if p, ok := ring.Peek(); ok && (from == nil || p.Time < oldest.Time) {
				from, oldest = ring, p
			}
		}
		if from == nil {
			return true, nil
		}
		err := c.traffic.Add(Packet{Time: c.order(tuple.Time(oldest.Time)), LinkType: from.LinkType, Data: oldest.Data, Length: oldest.Length})
		if err != nil {
			return false, err
		}
		from.Skip()
	}
	return false, nil
}

// order hides the slight disorder among processors and among rings, which is no
// cause for a warning. It leaves a step of the clock for Traffic to see.
func (c *liveCapture) order(t tuple.Time) tuple.Time {
	if t > c.latest || t.Add(time.Second) < c.latest {
		c.latest = t
	}
	return c.latest
}

// drain reads the packets that have arrived so far, with those in blocks that the kernel still holds.
func (c *liveCapture) drain() error {
	for start := time.Now(); ; {
		waited := time.Since(start)
		caughtUp, err := c.read()
		if err != nil || caughtUp && waited > settling || waited > time.Second {
			return err
		}
		if caughtUp {
			time.Sleep(afpacket.Latency / 10)
		}
	}
}

// inspect collects the kernel's counts of drops, and follows changes to the interfaces.
func (c *liveCapture) inspect() error {
	for _, t := range c.taps {
		device, err := c.prober.Find(t.name)
		if err == nil {
			err = t.countDrops()
		}
		if err == nil && !t.follows(device) {
			err = c.reopen(t, device)
		}
		if err != nil {
			return fmt.Errorf("interface %s: %w", t.name, err)
		}
		state, log := "capturing", c.warner.log.Info
		if t.ring == nil {
			state, log = "there is no such interface; waiting for it", c.warner.log.Warn
		} else if !device.Up {
			state, log = "the interface is down; waiting for it", c.warner.log.Warn
		}
		if state != t.state {
			log(state, "interface", t.name)
			t.state = state
		}
	}
	return nil
}

func (c *liveCapture) reopen(t *tap, device afpacket.Interface) error {
	if t.ring != nil {
		if err := c.drain(); err != nil {
			return err
		}
		c.rings = slices.DeleteFunc(c.rings, func(r *afpacket.Ring) bool { return r == t.ring })
		t.ring.Close()
		t.ring, t.device = nil, afpacket.Interface{}
	}
	if device.Index == 0 {
		return nil
	}
	ring, err := afpacket.Open(device)
	if errors.Is(err, afpacket.ErrGone) {
		return nil
	} else if err != nil {
		return err
	}
	t.ring, t.device, c.rings = ring, device, append(c.rings, ring)
	return nil
}

// follows reports whether the tap is already as it should be for the interface that now has its name.
func (t *tap) follows(device afpacket.Interface) bool {
	return device.Index == t.device.Index && device.Hardware == t.device.Hardware && (t.ring == nil || t.ring.Attached())
}

func (t *tap) countDrops() error {
	if t.ring == nil {
		return nil
	}
	drops, err := t.ring.Drops()
	t.drops += drops
	return err
}

func (c *liveCapture) warnings() []string {
	var total int64
	var where string
	for _, t := range c.taps {
		if t.drops > 0 {
			total, where = total+t.drops, where+" "+t.name
		}
	}
	warnings := losses.List(c.traffic.Stats().Warnings())
	warnings.Add(c.sink.refused, "leases not recorded (%v)", c.sink.reason)
	warnings.Add(total, standard.SaidOfKernelDrops+" because capture fell behind on%s", where)
	return warnings
}

func (c *liveCapture) finish() error {
	if err := c.drain(); err != nil {
		return err
	}
	err := c.traffic.Flush()
	for _, t := range c.taps {
		err = errors.Join(err, t.countDrops())
	}
	c.warner.finish(c.warnings()...)
	return err
}
