package populators

import (
	"context"
	"time"

	"github.com/hwcache/hwcache/internal/kernel/offload"
	"github.com/hwcache/hwcache/populators/internal/connections"
	"github.com/hwcache/hwcache/populators/internal/tables"
)

// WatchConntrack is a live source that fills Flows from the counters of the kernel's
// connection tracker. Its cost grows with the number of connections, and not with their
// traffic. It needs Linux and CAP_NET_ADMIN, and turns on the sysctl net.netfilter.nf_conntrack_acct.
//
// It counts what passes after it has started, and changes no counter. Under NAT,
// rows have the addresses of the true ends.
func WatchConntrack(ctx context.Context, sink Sink, options Options) error {
	rows, warner := tables.NewSet(sink), newWarner(options)
	tracker, err := connections.Open(func(flow connections.Flow, counts connections.Counts) {
		packets, bytes := offload.WireCounts(flow.Proto, flow.Src.Addr().Is6(), counts.Packets, counts.Bytes)
		rows.CountFlow(flow.Proto, flow.Src, flow.Dst, packets, bytes)
	})
	if err != nil {
		return explainPrivilege(err, "CAP_NET_ADMIN", "cap_net_raw,cap_net_admin")
	}
	defer tracker.Close()
	for rows.Err == nil && ctx.Err() == nil {
		now := time.Now()
		rows.Tick(wallTime())
		if rows.Err == nil {
			rows.Fail(countUntil(ctx, tracker, now.Add(time.Second-time.Duration(now.Nanosecond()))))
		}
		warner.update(time.Now(), tracker.Stats().Losses())
	}
	rows.Flush()
	warner.finish(tracker.Stats().Losses())
	return rows.Err
}

// countUntil takes the connections that end before a deadline, and then polls the rest.
func countUntil(ctx context.Context, tracker *connections.Tracker, deadline time.Time) error {
	for ctx.Err() == nil && time.Now().Before(deadline) {
		if err := tracker.Wait(min(time.Until(deadline), liveInterval)); err != nil {
			return err
		}
	}
	_, err := tracker.Poll()
	return err
}
