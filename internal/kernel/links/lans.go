package links

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
)

// Auto stands, in a list of interfaces' names, for all those that have devices behind them.
const Auto = "auto"

// CheckName refuses what cannot be the name of an interface.
func CheckName(name string) error {
	const longest = 15
	if name == "" || len(name) > longest {
		return fmt.Errorf("%q is not the name of an interface, which has at least 1 and at most %d bytes", name, longest)
	}
	return nil
}

// sharedAddresses are those of RFC 6598, which mesh VPNs give to their peers.
var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

// IsPrivate reports whether all of a prefix is set aside for private networks.
func IsPrivate(prefix netip.Prefix) bool {
	const shortest = 7 // of fc00::/7, so that a half of the Internet is not taken for its first address
	return prefix.Bits() >= shortest && (prefix.Addr().IsPrivate() || sharedAddresses.Contains(prefix.Addr()))
}

// WithDevices returns the links that [Auto] stands for: every LAN, guest bridge, VLAN and VPN. Those are the
// routed links that do not lead to the Internet. While no default route says which do, a link needs a private subnet.
func (all Links) WithDevices() Links {
	hasUplink := all.HasUplink()
	return all.Where(func(l Link) bool {
		outward := l.Uplink || l.isSplitTunnel()
		return l.Flags&net.FlagLoopback == 0 && !outward && l.IsRouted() && (hasUplink || slices.ContainsFunc(l.Subnets(), IsPrivate))
	})
}

// HasUplink reports whether a default route says which link leads to the Internet.
func (all Links) HasUplink() bool {
	return slices.ContainsFunc(all, func(l Link) bool { return l.Uplink })
}

// isSplitTunnel reports whether the link is a VPN to some part of the Internet. IPv6 does not tell, as a LAN's addresses are public there.
func (l Link) isSplitTunnel() bool {
	return len(l.HardwareAddr) == 0 && slices.ContainsFunc(l.Routes, func(route netip.Prefix) bool {
		isOwnSubnet := slices.ContainsFunc(l.Addresses, route.Overlaps)
		return route.Addr().Is4() && route.Addr().IsGlobalUnicast() && !IsPrivate(route) && !isOwnSubnet
	})
}

// Named returns the links that are in a list of names.
func (all Links) Named(names []string) Links {
	return all.Where(func(l Link) bool {
		return slices.Contains(names, l.Name) || slices.ContainsFunc(l.AltNames, func(name string) bool { return slices.Contains(names, name) })
	})
}

// Chosen is like [Links.Named], but the list may hold [Auto].
func (all Links) Chosen(names []string) Links {
	if slices.Contains(names, Auto) {
		names = slices.Concat(names, all.WithDevices().Names())
	}
	return all.Named(names)
}

// LANs returns the routed links by which the devices behind the chosen links are reached.
// For the port of a bridge that is the bridge, and for a trunk its VLANs.
func (all Links) LANs(names []string) Links {
	var lans Links
	for _, link := range all.Chosen(names) {
		lans = append(append(lans, link), all.Above(link).Where(func(l Link) bool { return !l.Uplink })...)
	}
	return all.Where(func(l Link) bool { return lans.Has(l.Index) && l.IsRouted() })
}
