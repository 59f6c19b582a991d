package taps

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"time"

	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/populators/internal/recent"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// maxFlows bounds the flows that a judge remembers. A flow that is forgotten early may count twice for a moment.
	maxFlows = 32768

	// memory is how long a judge remembers a flow. It spans two harvests of the kernel's sums.
	memory = 3 * time.Second
)

// A Sighting is a frame, or the sum of a flow's frames, at a tap.
type Sighting struct {
	Tap      *Tap
	Outgoing bool
	From, To decode.MAC  // zero on a link that has none
	PPPoE    bool        // it is on its way to or from the Internet, inside a PPP session
	Flow     *decode.Key // nil unless it is IP
	Claimed  netip.Addr  // the sender's address, if it is ARP
}

// Sight describes a decoded frame. The sighting points into f.
func Sight(tap *Tap, outgoing bool, linkType int, data []byte, f *decode.Frame) Sighting {
	const etherVLAN, etherPPPoE, arpSenderAddress = 0x8100, 0x8864, 14
	s := Sighting{Tap: tap, Outgoing: outgoing}
	if linkType == decode.LinkEthernet && len(data) >= 18 {
		etherType := binary.BigEndian.Uint16(data[12:])
		if etherType == etherVLAN {
			etherType = binary.BigEndian.Uint16(data[16:])
		}
		s.To, s.From, s.PPPoE = decode.MAC(data), decode.MAC(data[6:]), etherType == etherPPPoE
	}
	if f.Kind == decode.IP {
		s.Flow = &f.Key
	} else if f.Kind == decode.ARP && len(f.Payload) >= arpSenderAddress+4 {
		s.Claimed = netip.AddrFrom4([4]byte(f.Payload[arpSenderAddress:]))
	}
	return s
}

// A place is where a flow is counted: as it comes in, or as it goes out.
type place struct {
	outgoing bool
	link     int // of an outgoing flow, since a bridge floods some frames to every port
}

// A station is a MAC at a tap.
type station struct {
	mac  decode.MAC
	link int
}

// A Judge says which sightings count. One goroutine at a time may use it.
type Judge struct {
	forwarding bool // a packet can come in at one tap and go out at another
	bothSides  bool // an uplink is tapped, and so is a LAN

	places  *recent.Table[decode.Key, place]
	senders *recent.Table[station, struct{}]
	remotes *recent.Table[decode.Key, struct{}] // the far ends of the flows on the LANs
}

// NewJudge returns a judge that has seen nothing.
func NewJudge() *Judge {
	return &Judge{
		places:  recent.New[decode.Key, place](maxFlows, nil),
		senders: recent.New[station, struct{}](maxFlows, nil),
		remotes: recent.New[decode.Key, struct{}](maxFlows, nil),
	}
}

// Follow tells the judge which taps there are.
func (j *Judge) Follow(taps []Tap) {
	isUplink := func(t Tap) bool { return t.Link.Uplink }
	lans := slices.DeleteFunc(slices.Clone(taps), isUplink)
	j.bothSides = len(lans) > 0 && len(lans) < len(taps)
	j.forwarding = len(taps) > 1 || len(taps) == 1 && !taps[0].Whole
}

// JudgesLast reports whether the judge must be shown a tap's sightings after those of the same time
// at other taps. It is so for an uplink, whose flows count only if no LAN has shown them.
func (j *Judge) JudgesLast(tap *Tap) bool { return j.bothSides && tap.Link.Uplink }

// Expire forgets the flows that have been idle for a while, or all if the clock has gone back.
func (j *Judge) Expire(now tuple.Time, setBack bool) {
	if setBack {
		j.places.Clear()
		j.senders.Clear()
		j.remotes.Clear()
	}
	j.places.Expire(now.Add(-memory))
	j.senders.Expire(now.Add(-memory))
	j.remotes.Expire(now.Add(-memory))
}

// Counts reports whether a sighting is of a chosen interface's traffic, and is the one sighting of it that counts.
func (j *Judge) Counts(s *Sighting, now tuple.Time) bool {
	if j.forwarding && !s.Outgoing {
		j.senders.Add(station{s.From, s.Tap.Link.Index}, now)
	}
	switch {
	case !s.IsChosen():
		return false
	case s.Flow == nil:
		return true
	case j.JudgesLast(s.Tap):
		// NAT has hidden the device here, so a packet is known by its far end.
		return j.remotes.Peek(s.farEnd(s.Outgoing)) == nil
	case j.bothSides:
		j.remotes.Add(s.farEnd(!s.Outgoing), now)
	}
	return !j.forwarding || j.isFirstPlace(s, now)
}

// IsChosen reports whether a frame is on a named link, or is between this machine and a device on a chosen LAN.
func (s *Sighting) IsChosen() bool {
	if s.Tap.Whole {
		return true
	}
	ours := s.To
	if s.Outgoing {
		ours = s.From
	}
	if s.PPPoE || len(s.Tap.Router) > 0 && !isGroup(ours) && !slices.Contains(s.Tap.Router, ours) {
		return false
	}
	if s.Tap.Subnets == nil {
		return true
	}
	device := s.Claimed
	if s.Flow != nil && s.Outgoing {
		device = s.Flow.Dst.IP(s.Flow.Version)
	} else if s.Flow != nil {
		device = s.Flow.Src.IP(s.Flow.Version)
	}
	return !device.IsGlobalUnicast() || slices.ContainsFunc(s.Tap.Subnets, func(p netip.Prefix) bool { return p.Contains(device) })
}

// isFirstPlace has a flow that is forwarded between two taps, or flooded to several, count at the one that
// showed it first. It follows its device to another port when the device is heard there.
func (j *Judge) isFirstPlace(s *Sighting, now tuple.Time) bool {
	here := place{outgoing: s.Outgoing}
	if s.Outgoing {
		here.link = s.Tap.Link.Index
	}
	if first := j.places.Peek(*s.Flow); first != nil && *first != here {
		if hasMoved := first.outgoing && here.outgoing && j.senders.Peek(station{s.To, here.link}) != nil; !hasMoved {
			return false
		}
	}
	first, _ := j.places.Add(*s.Flow, now)
	*first = here
	return true
}

// farEnd returns the flow's protocol with its destination, or else with its source.
func (s *Sighting) farEnd(destination bool) decode.Key {
	flow := *s.Flow
	if !destination {
		flow = flow.Reverse()
	}
	flow.Src, flow.Sport = decode.Address{}, 0
	return flow
}

func isGroup(mac decode.MAC) bool { return mac[0]&1 != 0 }
