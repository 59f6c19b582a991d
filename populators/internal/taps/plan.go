// Package taps decides where to capture, and which of the frames seen there count, so that each
// packet of the chosen interfaces counts once. [Plan] does the first, and a [Judge] the second.
//
// A flowtable takes a connection's packets from one port straight to another, past the bridge
// or the VLAN that the user knows as the LAN. So a LAN is tapped at the bottom, on its ports,
// which carry every packet that software forwards, with the device's own addresses.
package taps

import (
	"net/netip"
	"slices"

	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/populators/internal/decode"
)

// maxPorts bounds the ports that are tapped for one LAN, since each takes a ring.
// A bridge with more, as a host of containers may have, is tapped itself.
// Limit in ports: The ports of a bridge that are captured one by one. The bridge itself is captured.
const maxPorts = 32

// A Tap is a link to capture on.
type Tap struct {
	Link links.Link

	// Whole says that every frame counts, since the user named this very link. Otherwise
	// it is tapped for the LANs that it carries, and the fields below pick their frames.
	Whole bool

	// Router has this machine's MACs on those LANs. A frame between two other hosts only crosses a bridge.
	Router []decode.MAC

	// Subnets has those of the LANs, if the link also carries a network that was not chosen, such as the WAN's VLAN.
	Subnets []netip.Prefix
}

// Plan returns the taps for a list of interfaces' names, in the order of their indexes.
func Plan(all links.Links, names []string) (taps []Tap) {
	named, lans := all.Named(names), all.LANs(names)
	whole := named.Where(func(l links.Link) bool { return !isTappedBelow(all, l) })
	var tapped links.Links
	for _, link := range all.Chosen(names) {
		if whole.Has(link.Index) || !isTappedBelow(all, link) {
			tapped = append(tapped, link)
		} else {
			tapped = append(tapped, ports(all, link)...)
		}
	}
	for _, link := range all {
		if !tapped.Has(link.Index) || isShownByAnother(all, tapped, link) {
			continue
		}
		tap := Tap{Link: link, Whole: whole.Has(link.Index)}
		for _, carried := range append(all.Above(link), link) {
			if mac := carried.HardwareAddr; !tap.Whole && len(mac) == len(decode.MAC{}) && !slices.Contains(tap.Router, decode.MAC(mac)) {
				tap.Router = append(tap.Router, decode.MAC(mac))
			}
			if !tap.Whole && carried.IsRouted() && !lans.Has(carried.Index) && tap.Subnets == nil {
				for _, lan := range lans {
					tap.Subnets = append(tap.Subnets, lan.Subnets()...)
				}
			}
		}
		taps = append(taps, tap)
	}
	return taps
}

// isTappedBelow reports whether a link is a router's bridge or VLAN, which a flowtable can bypass. One
// that is promiscuous or has no address is there to show the frames of other hosts, and is tapped itself.
func isTappedBelow(all links.Links, link links.Link) bool {
	stacked := link.Kind == links.Bridge || link.Kind == links.VLAN
	return stacked && link.IsRouted() && !link.Uplink && !link.Promiscuous && len(ports(all, link)) <= maxPorts
}

// ports returns the links at the bottom of the bridges and VLANs under a link.
func ports(all links.Links, link links.Link) (bottom links.Links) {
	below := all.Below(link)
	if len(below) == 0 || link.Kind != links.Bridge && link.Kind != links.VLAN {
		return links.Links{link}
	}
	for _, lower := range below {
		bottom = append(bottom, ports(all, lower)...)
	}
	return bottom
}

// isShownByAnother reports whether another tap has all of a link's frames: that of the
// bridge or the bond which it is a port of, or that of its parent.
func isShownByAnother(all, tapped links.Links, link links.Link) bool {
	return slices.ContainsFunc(all, func(other links.Link) bool {
		carries := other.Index == link.Master || other.Index == link.Parent
		return carries && tapped.Has(other.Index)
	})
}
