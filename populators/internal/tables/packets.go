package tables

import (
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/tuple"
)

// Packet adds a datagram to Packets, with or without the start of its payload.
func (s *Set) Packet(f *decode.Frame, withHead bool) {
	flag := func(mask uint8) int64 { return int64(min(f.Flags&mask, 1)) }
	b := &s.packets
	row := s.newRow(b)
	b.setFlow(row, &f.Key)
	b.setInts(row, flowColumns, int64(f.Length), int64(f.PayloadLength),
		flag(decode.SYN), flag(decode.ACK), flag(decode.FIN), int64(f.Seq), int64(f.Ack),
		flag(decode.RST), flag(decode.PSH), flag(decode.URG), int64(f.TTL), int64(f.Window),
		int64(f.Version), int64(f.TOS), int64(f.Fragment.Offset))
	if withHead {
		b.SetText(row, b.Schema().Len()-1, unsafeString(f.Payload[:min(len(f.Payload), headBytes)]))
	}
}

// A flowStart is the first packets of a flow.
type flowStart struct {
	packets int
	last    tuple.Time
	sizes   [standard.StartPackets]int64
	gaps    [standard.StartPackets - 1]int64
}

// Start notes a datagram for FlowStarts, which gets a row when its flow has had enough, or ends.
func (s *Set) Start(f *decode.Frame) {
	o, _ := s.starting.Add(f.Key, s.Now)
	if o.packets == len(o.sizes) {
		return
	}
	if o.packets > 0 && o.last != 0 {
		o.gaps[o.packets-1] = int64(s.Now - o.last)
	}
	o.sizes[o.packets], o.last = int64(f.Length), s.Now
	o.packets++
	if o.packets == len(o.sizes) {
		s.addStart(f.Key, o)
	}
}

// ExpireStarts ends the flows that have been idle for a while.
func (s *Set) ExpireStarts() { s.starting.Expire(s.Now.Add(-startIdle)) }

// CloseStarts ends every flow.
func (s *Set) CloseStarts() { s.starting.Clear() }

func (s *Set) endStart(flow decode.Key, o *flowStart) {
	if o.packets < len(o.sizes) {
		s.addStart(flow, o)
	}
}

func (s *Set) addStart(flow decode.Key, o *flowStart) {
	b := &s.starts
	row := s.newRow(b)
	b.setFlow(row, &flow)
	b.SetInt(row, flowColumns, int64(o.packets))
	b.setInts(row, flowColumns+1, o.sizes[:]...)
	b.setInts(row, flowColumns+1+len(o.sizes), o.gaps[:]...)
}
