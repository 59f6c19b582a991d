// Package firewall blocks and throttles the Internet traffic of devices on a
// LAN, in an nftables table of its own, "inet hwcache". It needs Linux and
// CAP_NET_ADMIN.
//
// Start with [Open]. [Firewall.Apply] takes the whole list of rules and replaces
// the table in one transaction, so there is no state to drift. The table outlives
// the process, until [Firewall.Remove].
//
// Only what is forwarded between a LAN interface and any other is looked at, so
// the router's own services and traffic within and between LANs are untouched.
// The table only ever drops: it cannot let through what another table refuses.
// It keeps no state of connections, so a rule holds at once for running ones.
// The exception is a connection in a flowtable: see [Firewall.Flowtables].
package firewall

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
)

// tableName is the name of the table, in the inet family.
const tableName = "hwcache"

// A Rule blocks or throttles its members. A device that falls under several
// rules is held to all of them.
type Rule struct {
	Name     string // shown as a comment by "nft list ruleset"
	Members  []Member
	Everyone bool  // every device on the LAN is a member
	Rate     int64 // bytes a second that the members share, in each direction; 0 blocks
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

func checkInterfaces(lan []string) error {
	const longest = 15
	for _, name := range lan {
		if name == "" || len(name) > longest {
			return fmt.Errorf("%q is not the name of an interface, which has 1 to %d bytes", name, longest)
		}
	}
	return nil
}

func checkRules(lan []string, rules []Rule) error {
	if len(lan) == 0 {
		return errors.New("the firewall needs the name of a LAN interface")
	}
	matches := len(rules)
	for _, rule := range rules {
		if rule.Rate < 0 || rule.Rate > MaxRate {
			return fmt.Errorf("rule %q: the rate is %d bytes a second, and must be from 0 to %d", rule.Name, rule.Rate, int64(MaxRate))
		}
		for _, member := range rule.Members {
			if len(member.MAC) != 0 && len(member.MAC) != 6 {
				return fmt.Errorf("rule %q: %s is not an Ethernet address", rule.Name, member.MAC)
			}
			if slices.ContainsFunc(member.Addresses, func(a netip.Addr) bool { return !a.IsValid() || a.Is4In6() }) {
				return fmt.Errorf("rule %q: not all of %v are IPv4 or IPv6 addresses", rule.Name, member.Addresses)
			}
			matches += min(len(member.MAC), 1) + len(member.Addresses)
		}
	}
	if matches > MaxMatches {
		return fmt.Errorf("the firewall was given %d rules, MACs and addresses, and takes at most %d", matches, MaxMatches)
	}
	return nil
}
