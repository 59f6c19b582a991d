// Package links reads this machine's network interfaces: their addresses and routes, how
// they are stacked on each other, and which of them have devices behind them.
//
// Start with [Read], and use [Watch] to learn when to read again. All of it is safe for concurrent use.
package links

import (
	"net"
	"net/netip"
	"slices"
)

// A Link is a network interface.
type Link struct {
	net.Interface
	AltNames    []string
	Kind        string // of a virtual interface, as `ip link add` names it
	Hardware    uint16 // an ARPHRD constant
	Promiscuous bool   // someone has asked it for the frames of other hosts
	Master      int    // the index of the bridge or bond that it is a port of, or 0
	Parent      int    // the index of the link that carries this VLAN or macvlan, or 0

	Addresses []netip.Prefix // each with the length of its subnet
	Routes    []netip.Prefix // the destinations that are reached by it, unless it is an uplink
	Uplink    bool           // it leads to the Internet: a default route leaves by it
	Standby   bool           // it is an uplink, but for each such route another uplink has one with a lower metric

	Received, Sent Counters
}

// Counters are an interface's totals of packets, and of their bytes without Ethernet headers.
type Counters struct{ Packets, Bytes int64 }

// The kinds of link that others pass through.
const (
	Bridge = "bridge"
	VLAN   = "vlan"
)

// IsUp reports whether the link has been brought up.
func (l Link) IsUp() bool { return l.Flags&net.FlagUp != 0 }

// IsRouted reports whether the kernel routes by the link. It does not by the port
// of a bridge, nor by the bare parent of VLANs, but by the link above those.
func (l Link) IsRouted() bool { return l.Uplink || len(l.Subnets()) > 0 }

// Subnets returns the prefixes that lie behind the link: those of its addresses, and those of its routes.
func (l Link) Subnets() (subnets []netip.Prefix) {
	for _, prefix := range slices.Concat(l.Addresses, l.Routes) {
		prefix = prefix.Masked()
		if prefix.Addr().IsGlobalUnicast() && !slices.Contains(subnets, prefix) {
			subnets = append(subnets, prefix)
		}
	}
	return subnets
}

// Links are interfaces of one machine, in the order of their indexes.
type Links []Link

// Find returns the link that has a name, if there is one.
func (all Links) Find(name string) (Link, bool) {
	if i := slices.IndexFunc(all, func(l Link) bool { return l.Name == name || slices.Contains(l.AltNames, name) }); i >= 0 {
		return all[i], true
	}
	return Link{}, false
}

// Has reports whether the link with an index is among them.
func (all Links) Has(index int) bool {
	return slices.ContainsFunc(all, func(l Link) bool { return l.Index == index })
}

// Where returns the links that pass a test.
func (all Links) Where(test func(Link) bool) (chosen Links) {
	for _, link := range all {
		if test(link) {
			chosen = append(chosen, link)
		}
	}
	return chosen
}

// Names returns the links' names.
func (all Links) Names() (names []string) {
	for _, link := range all {
		names = append(names, link.Name)
	}
	return names
}

// Below returns the links that carry a link's frames: its ports, or its parent.
func (all Links) Below(upper Link) Links {
	return all.Where(func(l Link) bool { return l.Master == upper.Index || l.Index == upper.Parent })
}

// Above returns the links whose frames a link carries, directly or through others.
func (all Links) Above(lower Link) (above Links) {
	for _, upper := range all {
		if upper.Index == lower.Master || upper.Parent == lower.Index {
			above = append(append(above, upper), all.Above(upper)...) // the kernel allows no cycles
		}
	}
	return above
}

// A Neighbour is an entry of the kernel's ARP or IPv6 neighbour table.
type Neighbour struct {
	Link    int // the index of its interface
	MAC     string
	Address netip.Addr
	Current bool // it has answered lately
}
