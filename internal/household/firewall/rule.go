// Package firewall blocks and throttles the Internet traffic of devices on a router's
// LANs, in an nftables table of its own, "inet hwcache". It needs Linux and CAP_NET_ADMIN.
//
// Start with [Open]. [Firewall.Apply] takes the whole policy and replaces the table in one
// transaction, so there is no state to drift. The table outlives the process, until [Firewall.Remove].
//
// A rule covers what is forwarded between a LAN and any other interface, and what passes
// between a device and the router itself, which might be a proxy. Traffic within and between
// LANs is untouched, and so are the router's services on [Policy.KeptPorts].
//
// The table drops, and diverts to [Policy.Portal]: it cannot let through what another table refuses. A rule holds at
// once for running connections, also for those that a flowtable has taken past the firewall.
package firewall

import (
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/internal/kernel/offload"
)

// tableName is the name of the table, in the inet family.
const tableName = offload.OwnTable

// A Policy is all that the firewall enforces.
type Policy struct {
	LANs      []string     // the interfaces that devices are behind, which need not exist yet
	Addresses []netip.Addr // the router's own
	KeptPorts []uint16     // of the router's own services that no rule cuts off, in TCP and UDP; DNS always stays
	Rules     []Rule

	// Portal, if valid, is the router's web server to which blocked devices' connections for port 80 of the Internet
	// are diverted. Its address may be unspecified.
	Portal netip.AddrPort
}

// A Rule blocks or throttles its members. A device that falls under several
// rules is held to all of them.
type Rule struct {
	Name    string // shown as a comment by "nft list ruleset"
	Members []Member
	Rate    int64 // bytes a second that the members share, in each direction; 0 blocks

	// AllOn makes every device behind these LANs a member, from its first packet, unless it is in Except.
	AllOn  []string
	Except []Member

	Networks []netip.Prefix // whoever has an address in one of these is a member
	Via      string         // if not "", all that is forwarded by this WAN is restricted
	Exempt   []Member       // are not held to the rule, though they are members
}

// A Member is a device, or an address whoever holds it.
//
// Downloads are matched by address, since a packet has no MAC yet when it is
// forwarded. Uploads are matched by MAC alone if there is one, so that a device
// neither escapes by changing its address nor stops the next holder's uploads.
type Member struct {
	MAC       net.HardwareAddr
	Addresses []netip.Addr
}

// A Drop is what throttles have dropped between two addresses.
type Drop struct {
	Upload         bool // so it never crossed the line, whereas a download did
	Proto          uint8
	Src, Dst       netip.Addr
	Packets, Bytes int64
}

// Offloading says how the rules hold beside the flowtables of other tables.
type Offloading uint8

// The ways.
const (
	NoFlowtables Offloading = iota

	// RestrictedStayOff takes the connections of the rules' members out of the flowtables, and keeps them out.
	RestrictedStayOff

	// AllStayOff keeps every new connection out of the flowtables, since this kernel has no way to take one out later.
	AllStayOff
)

func (p Policy) check() error {
	matches := len(p.Rules)
	for _, name := range p.LANs {
		if err := links.CheckName(name); err != nil {
			return err
		}
	}
	for _, rule := range p.Rules {
		if rule.Rate < 0 || rule.Rate > MaxRate {
			return fmt.Errorf("rule %q: the rate is %d bytes a second, and must be from 0 to %d", rule.Name, rule.Rate, int64(MaxRate))
		}
		for _, member := range slices.Concat(rule.Members, rule.Except, rule.Exempt) {
			if len(member.MAC) != 0 && len(member.MAC) != 6 {
				return fmt.Errorf("rule %q: %s is not an Ethernet address", rule.Name, member.MAC)
			}
			if slices.ContainsFunc(member.Addresses, func(a netip.Addr) bool { return !a.IsValid() || a.Is4In6() }) {
				return fmt.Errorf("rule %q: not all of %v are IPv4 or IPv6 addresses", rule.Name, member.Addresses)
			}
		}
		if slices.ContainsFunc(rule.Networks, func(p netip.Prefix) bool { return !p.IsValid() || p.Addr().Is4In6() }) {
			return fmt.Errorf("rule %q: not all of %v are IPv4 or IPv6 networks", rule.Name, rule.Networks)
		}
		matches += len(rule.Networks)
		for _, member := range rule.Members {
			matches += min(len(member.MAC), 1) + len(member.Addresses)
		}
	}
	if matches > MaxMatches {
		return fmt.Errorf("the firewall was given %d rules, MACs and addresses, and takes at most %d", matches, MaxMatches)
	}
	return nil
}
