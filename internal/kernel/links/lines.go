package links

import "slices"

// A Line is one connection to the Internet.
type Line struct {
	Name     string // of its uplink
	Meter    Link   // whose counters show all that it carries: the uplink, or the port beneath that
	IsTunnel bool   // it runs inside a connection that is not known
	Standby  bool   // another route is preferred while it is there

	overhead int64 // bytes that the meter counts around each IP packet
}

// A Reading is the bytes that a line has carried since its meter was made, by their IP length.
type Reading struct{ Received, Sent int64 }

// Reading returns the line's counters.
func (l Line) Reading() Reading { return l.ReadingOf(l.Meter) }

// ReadingOf returns what the line's counters were when its meter was read as the given link.
func (l Line) ReadingOf(meter Link) Reading {
	return Reading{meter.Received.Bytes - l.overhead*meter.Received.Packets, meter.Sent.Bytes - l.overhead*meter.Sent.Packets}
}

// Since returns what has passed since an earlier reading. A counter that has gone back has started again from 0.
func (now Reading) Since(before Reading) Reading {
	growth := func(now, before int64) int64 {
		if now < before {
			return max(now, 0)
		}
		return now - before
	}
	return Reading{growth(now.Received, before.Received), growth(now.Sent, before.Sent)}
}

// isTunnel reports whether the link's packets travel inside those of another.
func (l Link) isTunnel() bool {
	return slices.Contains([]string{
		"wireguard", "tun", "ovpn", "ovpn-dco", "xfrm", "vti", "vti6", "sit", "ipip", "ip6tnl", "gre", "gretap", "ip6gre", "ip6gretap", "vxlan", "geneve",
	}, l.Kind)
}

// lines is [Links.Lines], given the ports that PPPoE sessions run on, and whether PPP also runs over L2TP.
func (all Links) lines(pppoePorts Links, hasL2TP bool) (lines []Line) {
	const pppoeHeaders, hardwarePPP = 8, 512
	uplinks := all.Where(func(l Link) bool { return l.Uplink })
	sessions := len(all.Where(func(l Link) bool { return l.Hardware == hardwarePPP }))
	for _, uplink := range uplinks {
		line := Line{Name: uplink.Name, Meter: uplink, IsTunnel: uplink.isTunnel(), Standby: uplink.Standby}
		switch {
		case uplink.Hardware != hardwarePPP:
		case sessions == 1 && len(pppoePorts) == 1 && all.carriesOnlyALine(pppoePorts[0]): // The kernel does not say which session is which link's.
			line.Meter, line.overhead = pppoePorts[0], pppoeHeaders
		default:
			line.IsTunnel = hasL2TP && len(pppoePorts) == 0
		}
		for line.Meter.Parent != 0 {
			parents := all.Where(func(l Link) bool { return l.Index == line.Meter.Parent && len(all.Above(l)) == 1 && !l.IsRouted() })
			if len(parents) == 0 {
				break
			}
			line.Meter = parents[0]
		}
		lines = append(lines, line)
	}
	if slices.ContainsFunc(lines, func(l Line) bool { return !l.IsTunnel }) {
		lines = slices.DeleteFunc(lines, func(l Line) bool { return l.IsTunnel })
	}
	return lines
}

// carriesOnlyALine reports whether a PPPoE session's port has no VLANs or bridge above it, and no route to the Internet of its own.
// It may have a subnet, by which the modem is reached, unless no other link has one: then it is also the LAN.
func (all Links) carriesOnlyALine(port Link) bool {
	withDevices := all.WithDevices()
	isTheLAN := len(withDevices) == 1 && withDevices.Has(port.Index)
	return len(all.Above(port)) == 0 && !port.Uplink && port.Kind != Bridge && !isTheLAN
}
