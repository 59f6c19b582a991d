package enforcer

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/hwcache/hwcache/internal/data/smallsort"
	"github.com/hwcache/hwcache/internal/household/firewall"
	"github.com/hwcache/hwcache/internal/kernel/links"
)

// This file fits the rules to the router, and finds the ones that the kernel accepts but that cannot take effect.

// A router is this machine's interfaces, as far as they concern the firewall.
type router struct {
	metered   links.Links // the LANs whose devices the server knows of
	lans      links.Links // all of them, since a restriction holds wherever its device goes
	addresses []netip.Addr
	names     []string // of all its interfaces
}

func readRouter(names []string) (router, error) {
	all, err := links.Read()
	r := router{metered: all.LANs(names), lans: all.LANs(names)}
	if all.HasUplink() { // or else any other link may be the way to the Internet
		r.lans = all.LANs(append([]string{links.Auto}, names...))
	}
	for _, link := range all {
		r.names = append(r.names, link.Name)
		for _, address := range link.Addresses {
			r.addresses = append(r.addresses, address.Addr())
		}
	}
	return r, err
}

func (r router) hasUnmeteredLANs() bool { return len(r.lans) > len(r.metered) }

// check fails if no packet of a device can pass through the firewall.
func (r router) check() error {
	switch {
	case !links.Forwards():
		return errors.New("no restriction is in force, because this machine forwards no packets: run the server on the router")
	case len(r.lans) == 0:
		return errors.New("no restriction is in force, because no interface with an address has devices behind it")
	default:
		return nil
	}
}

// addUnmeteredAddresses adds the addresses that members have on the LANs where the server does not learn them.
func (r router) addUnmeteredAddresses(rules []firewall.Rule) error {
	if !r.hasUnmeteredLANs() || len(rules) == 0 {
		return nil
	}
	neighbours, err := links.Neighbours()
	addresses := map[string][]netip.Addr{}
	for _, n := range neighbours {
		if r.lans.Has(n.Link) && !r.metered.Has(n.Link) && n.Address.IsGlobalUnicast() {
			addresses[n.MAC] = append(addresses[n.MAC], n.Address)
		}
	}
	for _, rule := range rules {
		for i, member := range rule.Members {
			more := smallsort.Sorted(slices.Values(addresses[member.MAC.String()]), netip.Addr.Compare)
			rule.Members[i].Addresses = slices.Concat(more, member.Addresses)
		}
	}
	return err
}

// gaps says which rules do not hold in full.
func (r router) gaps(rules []firewall.Rule, offloading firewall.Offloading) (sentences []string) {
	if offloading == firewall.AllStayOff {
		sentences = append(sentences, "Flow offloading is suspended, and restrictions are not in force on connections that were offloaded before that, "+
			"because the kernel lacks the module nf_conntrack_netlink. On OpenWrt, install kmod-nf-conntrack-netlink.")
	}
	for _, rule := range rules {
		if slices.ContainsFunc(rule.Members, r.isElsewhere) || len(rule.Networks) > 0 && !slices.ContainsFunc(rule.Networks, r.leadsTo) {
			sentences = append(sentences, fmt.Sprintf("The restriction of %s is not in force at an address that is not behind this router.", rule.Name))
		}
	}
	return sentences
}

func (r router) leadsTo(network netip.Prefix) bool {
	return slices.ContainsFunc(r.lans, func(lan links.Link) bool { return slices.ContainsFunc(lan.Subnets(), network.Overlaps) })
}

// isElsewhere reports whether a member is known only by addresses, and no LAN leads to any of them.
func (r router) isElsewhere(member firewall.Member) bool {
	for _, lan := range r.lans {
		for _, subnet := range lan.Subnets() {
			if slices.ContainsFunc(member.Addresses, subnet.Contains) {
				return false
			}
		}
	}
	return len(member.MAC) == 0 && len(member.Addresses) > 0
}
