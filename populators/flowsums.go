package populators

import (
	"math"
	"net/netip"
	"time"

	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

// maxSummedFlows bounds the flows that flowSums holds. More in one second are written early.
const maxSummedFlows = 8192

// A fiveTuple names one direction of a flow that something else has counted.
type fiveTuple struct {
	src, dst netip.AddrPort
	proto    uint8
}

// flowSums sums counts that come from an exporter or the kernel into one Flows row per flow and second.
type flowSums struct {
	sink   Sink
	second tuple.Time // the start of the second being summed
	rows   *tuple.Batch
	rowOf  map[fiveTuple]int
}

func newFlowSums(sink Sink) *flowSums {
	return &flowSums{sink: sink, rows: tuple.NewBatch(standard.Flows.Schema), rowOf: map[fiveTuple]int{}}
}

// add counts traffic in the current second.
func (s *flowSums) add(flow fiveTuple, packets, bytes int64) error {
	const (
		tcp, udp                                         = 6, 17
		proto, saddr, sport, daddr, dport, npkts, nbytes = 0, 1, 2, 3, 4, 5, 6
	)
	if flow.proto != tcp && flow.proto != udp { // the port fields hold other things, such as an ICMP type
		flow.src, flow.dst = netip.AddrPortFrom(flow.src.Addr(), 0), netip.AddrPortFrom(flow.dst.Addr(), 0)
	}
	row, ok := s.rowOf[flow]
	if !ok {
		row = s.rows.Extend(1)
		s.rowOf[flow] = row
		s.rows.SetTime(row, s.second.Add(time.Second-1))
		s.rows.SetInt(row, proto, int64(flow.proto))
		s.rows.SetText(row, saddr, flow.src.Addr().String())
		s.rows.SetInt(row, sport, int64(flow.src.Port()))
		s.rows.SetText(row, daddr, flow.dst.Addr().String())
		s.rows.SetInt(row, dport, int64(flow.dst.Port()))
	}
	s.rows.SetInt(row, npkts, min(s.rows.Int(row, npkts), math.MaxInt64-packets)+packets)
	s.rows.SetInt(row, nbytes, min(s.rows.Int(row, nbytes), math.MaxInt64-bytes)+bytes)
	if s.rows.Len() == maxSummedFlows {
		return s.flush()
	}
	return nil
}

// tick moves on to the second that holds now, unless that is earlier.
func (s *flowSums) tick(now tuple.Time) error {
	if now.Truncate(time.Second) <= s.second {
		return nil
	}
	return s.moveTo(now)
}

// moveTo moves to the second that holds now, also when the clock was set back.
func (s *flowSums) moveTo(now tuple.Time) error {
	second := now.Truncate(time.Second)
	if second == s.second {
		return nil
	}
	if err := s.flush(); err != nil {
		return err
	}
	s.second = second
	return s.sink.Advance(second)
}

func (s *flowSums) flush() error {
	if s.rows.Len() == 0 {
		return nil
	}
	err := s.sink.Insert(standard.Flows.Name, s.rows)
	s.rows.Reset()
	clear(s.rowOf)
	return err
}
