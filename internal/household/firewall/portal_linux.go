package firewall

import (
	"encoding/binary"
	"fmt"
	"net/netip"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

// A phone checks for a captive portal with plain HTTP, and shows whatever page answers. For one block, the table reads:
//
//	chain portal         { iifname LAN tcp dport 80 goto portal_internet }
//	chain portal_internet { not for the Internet: return; jump portal_0 }
//	chain portal_0       { ether saddr MAC goto portal_action }
//	chain portal_action  { dnat to the portal }

// portalPriority is just ahead of the usual destination NAT, so that no transparent proxy takes the connection first.
const portalPriority = -101

// leadToPortal sends blocked devices' new connections for port 80 of the Internet to the policy's portal.
func (l *layout) leadToPortal(policy Policy) {
	var blocks []Rule
	for _, rule := range policy.Rules {
		if rule.Rate == 0 {
			blocks = append(blocks, rule)
		}
	}
	if !policy.Portal.IsValid() || len(blocks) == 0 {
		return
	}
	entry, internet, action := l.baseChain("portal", nftables.ChainHookPrerouting, portalPriority), l.chain("portal_internet"), l.chain("portal_action")
	entry.isNAT = true
	internet.add("the router", clause{&expr.Fib{Register: 1, ResultADDRTYPE: true, FlagDADDR: true}}, isNot(word(unix.RTN_UNICAST)...), leave())
	for _, name := range policy.LANs {
		entry.add("", isInterface(upload.lan, name), port(unix.IPPROTO_TCP, upload.serverPort), is(0, 80), goTo(internet))
		internet.add("a LAN", clause{&expr.Fib{Register: 1, ResultOIFNAME: true, FlagDADDR: true}}, is(interfaceName(name)...), leave())
	}
	for i, rule := range blocks {
		members := l.chain(fmt.Sprintf("portal_%d", i))
		l.addMembers(members, upload, rule, action)
		internet.add(rule.Name, jump(members))
	}
	action.add("", divertTo(policy.Portal))
}

// divertTo takes a connection to a port of the router: at an address, or if that is unspecified, on the interface that it came by.
func divertTo(to netip.AddrPort) clause {
	const addressRegister, portRegister = 1, 2
	loadPort := &expr.Immediate{Register: portRegister, Data: portBytes(to)}
	if to.Addr().IsUnspecified() {
		return clause{loadPort, &expr.Redir{RegisterProtoMin: portRegister}}
	}
	f := familyOf(to.Addr())
	return append(metaIs(expr.MetaKeyNFPROTO, f.number), &expr.Immediate{Register: addressRegister, Data: to.Addr().AsSlice()}, loadPort,
		&expr.NAT{Type: expr.NATTypeDestNAT, Family: uint32(f.number), RegAddrMin: addressRegister, RegProtoMin: portRegister})
}

func portBytes(of netip.AddrPort) []byte { return binary.BigEndian.AppendUint16(nil, of.Port()) }

// admitToPortal lets through the connections that have been diverted, which would otherwise count as a transparent proxy's.
func admitToPortal(c *chain, d direction, portal netip.AddrPort) {
	if portal.IsValid() {
		c.add("the portal", port(unix.IPPROTO_TCP, d.serverPort), is(portBytes(portal)...), isLocal(d), accept())
	}
}

// isLocal checks that the server's end is an address of the router, which under TPROXY it is not.
func isLocal(d direction) clause { return serverIs(d, unix.RTN_LOCAL) }

// serverIs checks the type that the routing table gives to the address of the server's end.
func serverIs(d direction, addressType uint32) clause {
	return append(clause{&expr.Fib{Register: 1, ResultADDRTYPE: true, FlagDADDR: d.isUpload, FlagSADDR: !d.isUpload}}, is(word(addressType)...)...)
}
