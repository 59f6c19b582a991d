// Package links reads this machine's network interfaces and its neighbours on them.
// Start with [Read]. All of it is safe for concurrent use.
package links

import (
	"net"
	"net/netip"
	"slices"
)

// A Link is a network interface.
type Link struct {
	net.Interface
	Addresses []netip.Prefix // each with the length of its subnet
	Uplink    bool           // a default route leaves by it, in any routing table
}

// IsRouted reports whether the link has an address that is valid beyond it. The port
// of a bridge has none, nor has the parent of VLANs: the kernel routes by the device above.
func (l Link) IsRouted() bool {
	return slices.ContainsFunc(l.Addresses, func(p netip.Prefix) bool { return p.Addr().IsGlobalUnicast() })
}

// A Neighbour is an entry of the kernel's ARP or IPv6 neighbour table.
type Neighbour struct {
	Link    int // the index of its interface
	MAC     string
	Address netip.Addr
	Current bool // it has answered lately
}

// Read returns the links in the order of their indexes.
func Read() ([]Link, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	uplinks, err := readUplinks()
	if err != nil {
		return nil, err
	}
	links := make([]Link, len(interfaces))
	for i, device := range interfaces {
		addresses, err := device.Addrs()
		if err != nil {
			return nil, err
		}
		links[i] = Link{Interface: device, Uplink: uplinks[device.Index]}
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				links[i].Addresses = append(links[i].Addresses, prefix)
			}
		}
	}
	slices.SortFunc(links, func(a, b Link) int { return a.Index - b.Index })
	return links, nil
}

// Find returns the link that has a name, if there is one.
func Find(links []Link, name string) (Link, bool) {
	if i := slices.IndexFunc(links, func(l Link) bool { return l.Name == name }); i >= 0 {
		return links[i], true
	}
	return Link{}, false
}
