package firewall

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/data/smallsort"
)

// For one rule, the table reads:
//
//	chain forward          { oifname LAN goto to_lan; goto upload }
//	chain to_lan           { iifname LAN accept; goto download }
//	chain input            { the router's kept services: accept; goto upload }
//	chain upload           { jump upload_0 }
//	chain upload_0         { ether saddr MAC goto upload_0_action }
//	chain upload_0_action  { some DNS: return; within the rate: return; drop }
//
// and likewise for output and downloads. Members share a rate by going to the same
// chain. A goto does not come back, so a packet that matches two members pays once.

// priority is just ahead of the usual filter, such as OpenWrt's fw4.
const priority = -10

// A direction says where a packet has the parts that concern the device, and those that concern the server.
type direction struct {
	name       string
	isUpload   bool
	lan        expr.MetaKey // the name of the interface on the device's side
	wan        expr.MetaKey // the name of the one on the server's side
	beyond     expr.MetaKey // and its index, which is 0 if the server is the router
	serverPort uint32
}

var (
	upload   = direction{"upload", true, expr.MetaKeyIIFNAME, expr.MetaKeyOIFNAME, expr.MetaKeyOIF, 2}
	download = direction{"download", false, expr.MetaKeyOIFNAME, expr.MetaKeyIIFNAME, expr.MetaKeyIIF, 0}
)

// device loads the device's address for the next clause.
func (d direction) device(f family) clause {
	if d.isUpload {
		return f.address(f.source)
	}
	return f.address(f.destination)
}

// isIn checks that the device's address is in a network.
func (d direction) isIn(network netip.Prefix) clause {
	size := network.Addr().BitLen() / 8
	mask := &expr.Bitwise{SourceRegister: 1, DestRegister: 1, Len: uint32(size), Mask: net.CIDRMask(network.Bits(), 8*size), Xor: make([]byte, size)}
	return slices.Concat(d.device(familyOf(network.Addr())), clause{mask}, is(network.Masked().Addr().AsSlice()...))
}

func (d direction) isWithRouter() clause { return metaIs(d.beyond, word(0)...) }
func (d direction) isForwarded() clause  { return append(meta(d.beyond), isNot(word(0)...)...) }

func (d direction) isDNS(proto byte) clause { return append(port(proto, d.serverPort), is(0, 53)...) }

var transports = [...]byte{unix.IPPROTO_UDP, unix.IPPROTO_TCP}

func newLayout(policy Policy, offloading Offloading) *layout {
	l := new(layout)
	forward, toLAN := l.baseChain("forward", nftables.ChainHookForward, priority), l.chain("to_lan")
	up, down := l.chain(upload.name), l.chain(download.name)
	for _, name := range policy.LANs {
		forward.add("", isInterface(download.lan, name), goTo(toLAN))
		toLAN.add("LAN to LAN", isInterface(upload.lan, name), accept())
	}
	// Uploads are looked at whichever interface they come by, so a device does not escape by moving.
	forward.add("", goTo(up))
	toLAN.add("", goTo(down))

	// The slowest rule comes first, so that what it drops uses up none of a faster, shared rate.
	for i, rule := range smallsort.Sorted(slices.Values(policy.Rules), func(a, b Rule) int { return cmp.Compare(a.Rate, b.Rate) }) {
		up.add(rule.Name, jump(l.ruleChain(upload, i, rule)))
		down.add(rule.Name, jump(l.ruleChain(download, i, rule)))
	}
	if len(policy.Rules) > 0 {
		l.guardRouter(policy, up, down)
	}
	l.leadToPortal(policy)
	l.keepOffFlowtables(policy.Rules, offloading)
	return l
}

// guardRouter holds a device's traffic with the router itself to the rules, since any port there may be a proxy's.
func (l *layout) guardRouter(policy Policy, up, down *chain) {
	const wasRedirected = 1 << 5 // the status IPS_DST_NAT
	kept := set{name: "kept_ports", key: []nftables.SetDatatype{nftables.TypeInetService}}
	for _, number := range policy.KeptPorts {
		kept.elements = append(kept.elements, binary.BigEndian.AppendUint16(nil, number))
	}
	guard := func(c *chain, d direction, routerBegan byte, rules *chain) {
		for _, proto := range []byte{unix.IPPROTO_ICMP, unix.IPPROTO_ICMPV6, unix.IPPROTO_IGMP} {
			c.add("", isProto(proto), accept())
		}
		c.add("the router's own connections", goes(routerBegan), accept())
		admitToPortal(c, d, policy.Portal)
		c.add("a transparent proxy", trackerHas(expr.CtKeySTATUS, wasRedirected), goTo(rules))
		// TPROXY leaves the packet with the server's address.
		c.add("a transparent proxy", serverIs(d, unix.RTN_UNICAST), goTo(rules))
		for _, proto := range transports {
			c.add("", port(proto, d.serverPort), isIn(l.add(kept)), accept())
		}
		c.add("", goTo(rules))
	}

	input := l.baseChain("input", nftables.ChainHookInput, priority)
	input.add("", isInterface(upload.lan, "lo"), accept())
	input.add("broadcast and multicast", meta(expr.MetaKeyPKTTYPE), isNot(unix.PACKET_HOST), accept())
	guard(input, upload, reply, up)

	output, fromRouter := l.baseChain("output", nftables.ChainHookOutput, priority), l.chain("from_router")
	for _, name := range policy.LANs {
		output.add("", isInterface(download.lan, name), goTo(fromRouter))
	}
	guard(fromRouter, download, original, down)
}

// ruleChain returns a chain that takes the packets of a rule's members to its action.
func (l *layout) ruleChain(d direction, index int, rule Rule) *chain {
	members := l.chain(fmt.Sprintf("%s_%d", d.name, index))
	action := l.chain(members.name + "_action")
	if rule.Rate == 0 {
		l.block(action, d)
	} else {
		l.throttle(action, d, rule.Rate)
	}
	l.addMembers(members, d, rule, action)
	return members
}

// addMembers adds to a chain the lines that take the packets of a rule's members to an action.
func (l *layout) addMembers(members *chain, d direction, rule Rule, action *chain) {
	l.match(members, d, members.name+"_exempt", rule.Exempt, leave())
	for _, network := range rule.Networks {
		members.add("", d.isIn(network), goTo(action))
	}
	if rule.Via != "" {
		members.add("", isInterface(d.wan, rule.Via), goTo(action))
	}
	for _, member := range rule.Members {
		if d.isUpload && len(member.MAC) > 0 {
			members.add("", sourceMAC(), is(member.MAC...), goTo(action))
			continue
		}
		for _, address := range member.Addresses {
			members.add("", d.device(familyOf(address)), is(address.AsSlice()...), goTo(action))
		}
	}
	if len(rule.Except) > 0 {
		l.match(members, d, members.name+"_except", rule.Except, leave())
	}
	if len(rule.Except) > 0 && !d.isUpload && rule.Rate == 0 {
		// Whoever got a request out is excepted, though perhaps at an address that is not known yet.
		members.add("", d.isForwarded(), goes(reply), leave())
	}
	for _, name := range rule.AllOn {
		members.add("", isInterface(d.lan, name), goTo(action))
	}
}

// match adds lines that take an action on the packets of any number of members, by way of sets.
func (l *layout) match(c *chain, d direction, name string, members []Member, action clause) {
	var addresses []netip.Addr
	for _, member := range members {
		if !d.isUpload || len(member.MAC) == 0 {
			addresses = append(addresses, member.Addresses...)
		}
	}
	if keys := macKeys(members); d.isUpload && len(keys) > 0 {
		c.add("", sourceMAC(), isIn(l.add(set{name: name, key: []nftables.SetDatatype{nftables.TypeEtherAddr}, elements: keys})), action)
	}
	for _, f := range families {
		if keys := f.keys(addresses); len(keys) > 0 {
			c.add("", d.device(f), isIn(l.add(set{name: name + f.suffix, key: []nftables.SetDatatype{f.addressType}, elements: keys})), action)
		}
	}
}

func (l *layout) block(action *chain, d direction) {
	const refill = blockedDNSBurst / blockedDNSRate * time.Second // so an element that times out has a full bucket anyway
	meter := func(suffix string, key nftables.SetDatatype, loadKey clause) {
		meters := l.add(set{name: d.name + "_dns" + suffix, key: []nftables.SetDatatype{key}, dynamic: true, timeout: refill})
		for _, proto := range transports {
			action.add("the router's DNS", d.isWithRouter(), d.isDNS(proto), loadKey, each(meters, limit(blockedDNSRate, blockedDNSBurst, false)), leave())
		}
	}
	if d.isUpload { // by MAC where there is one, since a device can have any number of addresses
		meter("", nftables.TypeEtherAddr, sourceMAC())
		action.add("", isEthernet(), counter(), drop())
	}
	for _, f := range families {
		meter(f.suffix, f.addressType, d.device(f))
	}
	action.add("", counter(), drop())
}

func (l *layout) throttle(action *chain, d direction, rate int64) {
	for _, proto := range transports {
		action.add("the router's DNS", d.isWithRouter(), d.isDNS(proto), leave())
		action.add("DNS", d.isDNS(proto), limit(throttledDNSRate, 0, false), leave())
	}
	action.add("", limit(rate, max(0, largestPacket-rate), false), leave())
	l.countDrops(action, d)
	action.add("", counter(), drop())
}
