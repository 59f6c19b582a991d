package populators

import (
	"context"
	"fmt"
	"time"

	"github.com/hwcache/hwcache/populators/internal/connections"
)

// WatchConntrack fills Flows from the counters of the kernel's connection tracker until
// ctx ends, and then writes what it holds and returns nil. Its cost grows with the
// number of connections, and not with their traffic. It needs Linux, CAP_NET_ADMIN
// and the sysctl net.netfilter.nf_conntrack_acct.
//
// It counts what passes after it has started, and changes no counter. Under NAT,
// rows have the addresses of the true ends.
func WatchConntrack(ctx context.Context, sink Sink, options Options) error {
	c := &conntrackSource{sums: newFlowSums(sink), warner: newWarner(options.Logger)}
	var err error
	if c.tracker, err = connections.Open(c.count); err != nil {
		return explainPrivilege(err, "CAP_NET_ADMIN", "cap_net_raw,cap_net_admin")
	}
	defer c.tracker.Close()
	for c.err == nil && ctx.Err() == nil {
		if c.err = c.sums.moveTo(wallTime()); c.err == nil {
			c.countSecond(ctx)
			c.warner.update(time.Now(), c.warnings()...)
		}
	}
	c.fail(c.sums.flush())
	c.warner.finish(c.warnings()...)
	return c.err
}

type conntrackSource struct {
	tracker    *connections.Tracker
	sums       *flowSums
	warner     *warner
	emptyPolls int   // in a row from the start; -1 once there was a connection
	err        error // the first
}

func (c *conntrackSource) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *conntrackSource) count(flow connections.Flow, counts connections.Counts) {
	c.fail(c.sums.add(fiveTuple{flow.Src, flow.Dst, flow.Proto}, counts.Packets, counts.Bytes))
}

// countSecond takes the connections that end during the current second, and polls the rest when it is over.
func (c *conntrackSource) countSecond(ctx context.Context) {
	for c.err == nil && ctx.Err() == nil {
		now := wallTime()
		if now.Truncate(time.Second) != c.sums.second {
			break
		}
		c.fail(c.tracker.Wait(min(time.Duration(c.sums.second.Add(time.Second)-now), liveInterval)))
	}
	tracked, err := c.tracker.Poll()
	c.fail(err)
	if tracked > 0 {
		c.emptyPolls = -1
	} else if c.emptyPolls >= 0 {
		c.emptyPolls++
	}
}

func (c *conntrackSource) warnings() []string {
	const patience = 3 // polls
	var warnings []string
	warn := func(n int64, what string) {
		if n > 0 {
			warnings = append(warnings, fmt.Sprintf("conntrack: %s: %d", what, n))
		}
	}
	s := c.tracker.Stats()
	warn(s.Unaccounted, "connections not counted because they began while net.netfilter.nf_conntrack_acct was off")
	warn(s.Zeroed, "times that another program zeroed a connection's counters, losing up to a second of its traffic")
	warn(s.Unreported, "connections that ended with no report, losing up to a second of their traffic")
	warn(s.Deferred, "connections over the limit of what is followed, which count only when they end")
	if c.emptyPolls >= patience {
		warnings = append(warnings, "conntrack: no connection is being tracked; the kernel tracks none until the firewall has a NAT rule or a ct rule")
	}
	return warnings
}
