package populators

import (
	"fmt"
	"net/netip"

	"github.com/hwcache/hwcache/populators/internal/netflow"
	"github.com/hwcache/hwcache/tuple"
)

// A Collector fills Flows from the datagrams of NetFlow v5, NetFlow v9 and IPFIX
// exporters. A record counts in the second in which it arrives, and is not
// scaled by a sampling rate. One goroutine at a time may use a Collector.
type Collector struct {
	decoder netflow.Decoder
	records []netflow.Record
	sums    *flowSums
}

// NewCollector returns a collector that writes to sink, and advances it with each new second.
func NewCollector(sink Sink) *Collector {
	return &Collector{sums: newFlowSums(sink)}
}

// Datagram takes the payload of a UDP datagram that arrived at t, and does not
// keep it. Any error is the sink's: bad input shows in [Collector.Warnings].
func (c *Collector) Datagram(t tuple.Time, exporter netip.AddrPort, payload []byte) error {
	if err := c.Tick(t); err != nil {
		return err
	}
	c.records = c.decoder.Decode(c.records[:0], exporter, payload)
	for _, r := range c.records {
		flow := fiveTuple{netip.AddrPortFrom(r.Src, r.SrcPort), netip.AddrPortFrom(r.Dst, r.DstPort), r.Proto}
		if err := c.sums.add(flow, r.Packets, r.Bytes); err != nil {
			return err
		}
	}
	return nil
}

// Tick writes the rows of the seconds that ended by now.
func (c *Collector) Tick(now tuple.Time) error { return c.sums.tick(now) }

// Flush writes the rows of the current second, without advancing the sink.
func (c *Collector) Flush() error { return c.sums.flush() }

// Warnings describes all that the collector could not count so far, one kind to a sentence.
func (c *Collector) Warnings() []string {
	var warnings []string
	warn := func(n int64, format string) {
		if n > 0 {
			warnings = append(warnings, "NetFlow: "+fmt.Sprintf(format, n))
		}
	}
	s := c.decoder.Stats
	warn(s.Foreign, "datagrams that are not NetFlow v5, v9 or IPFIX: %d")
	warn(s.Malformed, "damaged datagrams, read only in part: %d")
	warn(s.NoTemplate, "sets of records skipped because they came before their template: %d")
	warn(s.NoCounts, "records with no byte count (information element 1): %d")
	warn(s.LostRecords, "records that never arrived, going by sequence numbers: %d")
	warn(s.LostDatagrams, "datagrams that never arrived, going by sequence numbers: %d")
	warn(s.Refused, "templates refused, "+netflow.TemplateLimits()+": %d")
	warn(s.Displaced, "exporters forgotten, "+netflow.SessionLimit()+": %d")
	if s.Sampling > 1 {
		warn(s.Sampling, "an exporter samples one packet in %d, and its counts are not scaled up")
	}
	return warnings
}
