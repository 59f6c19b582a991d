package populators

import (
	"context"
	"errors"
	"math"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/hwcache/hwcache/populators/internal/netflow"
	"github.com/hwcache/hwcache/populators/internal/tables"
)

// WatchNetFlow is a live source that fills Flows from the NetFlow (v1, v5 and v9) and
// IPFIX datagrams that arrive on conn, which it does not close. A record counts in the second in
// which it arrives, scaled by its sampling rate, and under NAT with the addresses of the true ends.
// The protocols have no authentication: whoever can reach conn can add rows.
func WatchNetFlow(ctx context.Context, sink Sink, conn *net.UDPConn, options Options) error {
	// Exporters send in bursts. If the system allows less, what is lost shows in the sequence numbers.
	const burstBytes = 4 << 20
	_ = conn.SetReadBuffer(burstBytes)

	c, warner := newCollector(tables.NewSet(sink)), newWarner(options)
	started, buffer := time.Now(), make([]byte, math.MaxUint16)
	for stopping := false; !stopping && c.rows.Err == nil; {
		stopping = ctx.Err() != nil // one more round takes what has already arrived
		c.decoder.Age = time.Since(started) + liveInterval
		if err := c.receive(conn, buffer); err != nil {
			c.rows.Fail(err)
		}
		warner.update(time.Now(), c.decoder.Stats.Losses())
	}
	c.rows.Flush()
	warner.finish(c.decoder.Stats.Losses())
	return c.rows.Err
}

// A collector adds the records of exporters to Flows.
type collector struct {
	rows    *tables.Set
	decoder *netflow.Decoder
	records []netflow.Record
}

func newCollector(rows *tables.Set) *collector {
	return &collector{rows: rows, decoder: netflow.NewDecoder()}
}

// receive takes datagrams for a short while.
func (c *collector) receive(conn *net.UDPConn, buffer []byte) error {
	if err := conn.SetReadDeadline(time.Now().Add(liveInterval)); err != nil {
		return err
	}
	for {
		n, from, err := conn.ReadFromUDPAddrPort(buffer)
		c.rows.Tick(wallTime())
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		} else if err != nil {
			return err
		}
		c.datagram(netip.AddrPortFrom(from.Addr().Unmap(), from.Port()), buffer[:n])
	}
}

func (c *collector) datagram(exporter netip.AddrPort, payload []byte) {
	c.records = c.decoder.Decode(c.records[:0], exporter, payload)
	for _, r := range c.records {
		c.rows.CountFlow(r.Proto, netip.AddrPortFrom(r.Src, r.SrcPort), netip.AddrPortFrom(r.Dst, r.DstPort), r.Packets, r.Bytes)
	}
}
