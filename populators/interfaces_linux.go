package populators

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/populators/internal/afpacket"
	"github.com/hwcache/hwcache/populators/internal/losses"
	"github.com/hwcache/hwcache/populators/internal/taps"
	"github.com/hwcache/hwcache/tuple"
)

// WatchInterfaces is a live source that fills the same tables as [Traffic], from network
// interfaces. The name "auto" stands for all that have devices behind them, as they come and
// go. One that is missing or down is waited for. A packet counts once, however many of the
// interfaces show it, and as the wire had it, also if the kernel has merged it with others.
//
// It needs Linux and CAP_NET_RAW. With CAP_BPF as well, the kernel sums the flows, and copies
// only the packets that may hold a name or a lease. If the sink is slow the kernel drops its
// copies, and their number is logged.
func WatchInterfaces(ctx context.Context, sink Sink, interfaces []string, options Options) error {
	if len(interfaces) == 0 {
		return errors.New("no interface was named")
	}
	for _, name := range interfaces {
		if err := links.CheckName(name); err != nil {
			return err
		}
	}
	if err := afpacket.CheckPermission(); err != nil {
		return explainPrivilege(err, "CAP_NET_RAW", "cap_net_raw")
	}
	watcher, err := links.Watch(false)
	if err != nil {
		return err
	}
	defer watcher.Close()
	c := &liveCapture{
		names: slices.Compact(slices.Sorted(slices.Values(interfaces))), watcher: watcher,
		sink: &lenientSink{Sink: sink}, warner: newWarner(options), judge: taps.NewJudge(),
	}
	c.traffic = NewTraffic(c.sink, options)
	if !options.NetFlow { // whose datagrams are all wanted
		if c.accumulator, err = afpacket.NewAccumulator(); err != nil {
			c.warner.log.Info("every packet is copied from the kernel, which takes more processor time; "+
				"to sum flows itself, the kernel must be Linux 5.7 or later and grant CAP_BPF", "refusal", err.Error())
		}
	}
	defer c.close()
	if err := c.run(ctx); err != nil {
		return err
	}
	return c.finish()
}

type liveCapture struct {
	names   []string
	sink    *lenientSink
	traffic *Traffic
	warner  *warner

	watcher *links.Watcher
	states  map[string]interfaceState // of each name, as last logged
	taps    []*openTap
	judge   *taps.Judge
	copying afpacket.Selection // as the taps were last told

	relinkAt       time.Time // when to follow the interfaces again, after a failure
	relinkFailure  error     // the last
	relinkFailures int64

	accumulator *afpacket.Accumulator // nil if the kernel refused
	sums        []afpacket.Sum
	secondEnd   tuple.Time // when the accumulator is next harvested

	latest    tuple.Time // of the last packet or tick
	drops     int64      // by full rings
	droppedOn []string   // the names of their interfaces
}

// settling is how long after its time a packet is sure to have reached the reader.
const settling = 3 * afpacket.Latency

func (c *liveCapture) run(ctx context.Context) error {
	if err := c.followLinks(); err != nil {
		return err
	}
	c.secondEnd = endOfSecond(wallTime())
	var inspected time.Time
	for ctx.Err() == nil {
		now := time.Now()
		if now.Sub(inspected) >= liveInterval {
			if err := c.inspect(now); err != nil {
				return err
			}
			inspected = now
		}
		caughtUp, err := c.read()
		if err == nil && caughtUp {
			err = c.tick(tuple.TimeOf(now))
		}
		if err == nil && caughtUp {
			err = c.wait(min(liveInterval, time.Until(c.secondEnd.UTC())+time.Millisecond))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func endOfSecond(t tuple.Time) tuple.Time { return t.Truncate(time.Second).Add(time.Second) }

// inspect follows the changes to the interfaces and to what is wanted of them, and reports losses.
func (c *liveCapture) inspect(now time.Time) error {
	relink := !c.relinkAt.IsZero() && now.After(c.relinkAt)
	select {
	case <-c.watcher.Links:
		relink = true
	default:
	}
	var err error
	if relink {
		c.relinkAt, err = time.Time{}, c.followLinks()
	} else if c.selection().Headers != c.copying.Headers {
		err = c.selectPackets()
	}
	if err != nil { // such as no memory for a new port's ring, which is no reason to stop counting the others
		c.relinkAt, c.relinkFailure = now.Add(relinkInterval), err
		c.relinkFailures++
	}
	err = c.countDrops()
	c.warner.update(now, c.losses())
	return err
}

// tick harvests the kernel's sums when their second ends, and has that second written once its last packets have come.
func (c *liveCapture) tick(now tuple.Time) error {
	if end := endOfSecond(now); end != c.secondEnd {
		setBack := end < c.secondEnd
		if err := c.traffic.Tick(min(c.secondEnd-1, now)); err != nil {
			return err
		}
		if err := c.harvest(); err != nil {
			return err
		}
		c.judge.Expire(now, setBack)
		c.secondEnd = end
	}
	complete := now.Add(-settling)
	c.order(complete)
	return c.traffic.Tick(complete)
}

// harvest adds the kernel's sums to the open second.
func (c *liveCapture) harvest() (err error) {
	if c.accumulator == nil {
		return nil
	}
	c.sums, err = c.accumulator.Harvest(c.sums[:0])
	for _, last := range []bool{false, true} {
		for _, t := range c.taps {
			if c.judge.JudgesLast(&t.Tap) == last {
				c.addSums(t, false) // first, as it shows which devices are at the tap
				c.addSums(t, true)
			}
		}
	}
	return err
}

// read takes a run of packets from the rings, oldest first. Those of the next second wait until this one has been harvested.
func (c *liveCapture) read() (caughtUp bool, err error) {
	const longestRun = 4096
	now := wallTime()
	for range longestRun {
		var from *openTap
		var oldest afpacket.Packet
		for _, t := range c.taps {
			if p, ok := t.ring.Peek(); ok && (from == nil || p.Time < oldest.Time) && !c.mustWait(t, tuple.Time(p.Time), now) {
				from, oldest = t, p
			}
		}
		// A packet that is further ahead was stamped before the clock was set back.
		if at := tuple.Time(oldest.Time); from == nil || at >= c.secondEnd && at < c.secondEnd.Add(time.Second) {
			return true, nil
		}
		if err := c.addPacket(from, &oldest); err != nil {
			return false, err
		}
		from.ring.Skip()
	}
	return false, nil
}

// mustWait reports whether a packet must wait for those of the same time in other rings.
// One that is far ahead of now was stamped before the clock was set back.
func (c *liveCapture) mustWait(t *openTap, stamped, now tuple.Time) bool {
	return c.judge.JudgesLast(&t.Tap) && stamped > now.Add(-2*afpacket.Latency) && stamped < now.Add(time.Second)
}

// order hides the slight disorder among processors and among rings, which is no
// cause for a warning. It leaves a step of the clock for Traffic to see.
func (c *liveCapture) order(t tuple.Time) tuple.Time {
	if t > c.latest || t.Add(time.Second) < c.latest {
		c.latest = t
	}
	return c.latest
}

// drain takes all that has passed so far, with the packets in blocks that the kernel still holds.
func (c *liveCapture) drain() error {
	for start := time.Now(); ; {
		now := time.Now()
		caughtUp, err := c.read()
		secondEnded := tuple.TimeOf(now) >= c.secondEnd
		if err == nil && caughtUp {
			err = c.tick(tuple.TimeOf(now))
		}
		switch waited := now.Sub(start); {
		case err != nil:
			return err
		case caughtUp && !secondEnded && waited > settling, !caughtUp && waited > time.Second:
			return errors.Join(c.harvest(), c.countDrops())
		case caughtUp:
			time.Sleep(afpacket.Latency / 10)
		}
	}
}

func (c *liveCapture) losses() losses.List {
	list := c.traffic.Stats().losses()
	list.Add("leases_refused", c.sink.refused, "leases not recorded (%v)", c.sink.reason)
	list.Add("capture_unopened", c.relinkFailures, "times that an interface could not be captured (%v)", c.relinkFailure)
	list.Add("capture_kernel_drops", c.drops, "packets that the kernel dropped because capture fell behind on %s", strings.Join(c.droppedOn, " "))
	return list
}

func (c *liveCapture) finish() error {
	if err := c.drain(); err != nil {
		return err
	}
	err := c.traffic.Flush()
	c.warner.finish(c.losses())
	return err
}

func (c *liveCapture) close() {
	for _, t := range c.taps {
		t.ring.Close()
	}
	if c.accumulator != nil {
		c.accumulator.Close()
	}
}
