package populators

import (
	"context"
	"errors"
	"math"
	"net"
	"net/netip"
	"os"
	"time"
)

// CollectNetFlow passes the datagrams that arrive on conn through a [Collector]
// until ctx ends, and then writes what it holds and returns nil. It does not close
// conn. The protocols have no authentication: whoever can reach conn can add rows.
func CollectNetFlow(ctx context.Context, sink Sink, conn *net.UDPConn, options Options) error {
	// Exporters send in bursts. If the system allows less, what is lost shows in the sequence numbers.
	const burstBytes = 4 << 20
	_ = conn.SetReadBuffer(burstBytes)

	c, warner := NewCollector(sink), newWarner(options.Logger)
	buffer := make([]byte, math.MaxUint16)
	for stopping := false; !stopping; {
		stopping = ctx.Err() != nil // one more round takes what has already arrived
		if err := c.sums.moveTo(wallTime()); err != nil {
			return err
		}
		if err := c.receive(conn, buffer); err != nil {
			return err
		}
		warner.update(time.Now(), c.Warnings()...)
	}
	warner.finish(c.Warnings()...)
	return c.Flush()
}

// receive takes datagrams for a short while.
func (c *Collector) receive(conn *net.UDPConn, buffer []byte) error {
	if err := conn.SetReadDeadline(time.Now().Add(liveInterval)); err != nil {
		return err
	}
	for {
		n, from, err := conn.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		} else if err != nil {
			return err
		}
		if err := c.Datagram(wallTime(), netip.AddrPortFrom(from.Addr().Unmap(), from.Port()), buffer[:n]); err != nil {
			return err
		}
	}
}
