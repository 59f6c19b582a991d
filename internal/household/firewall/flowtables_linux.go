package firewall

import (
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"

	"github.com/hwcache/hwcache/internal/kernel/offload"
)

// A connection in a flowtable skips the firewall. This file keeps the rules' members out of
// the flowtables of other tables, without changing those tables.
//
// A connection can be in only one flowtable. So the table has one of its own that is attached to no
// interface, and adds their connections to that before any other table can. Their packets then
// go through the firewall as usual. A sweep takes out those that were offloaded before their rule came.

const (
	// earlyPriority is ahead of any chain that offloads.
	earlyPriority = -1000
	// trackedPriority is just after the connection tracker's.
	trackedPriority = -190
	// sweepTimeout ends the dropping of a sweep that was cut short.
	sweepTimeout = 5 * time.Second
)

func (f *Firewall) offloading() (Offloading, error) {
	if err := f.beginExchange(); err != nil {
		return NoFlowtables, err
	}
	flowtables, err := offload.ListFlowtables(f.conn)
	switch {
	case len(flowtables) == 0:
		return NoFlowtables, err
	case f.connections.Check() != nil:
		return AllStayOff, nil
	default:
		return RestrictedStayOff, nil
	}
}

// restricted returns the members and the networks whose connections must stay off the flowtables, or that all must.
func restricted(rules []Rule) (members []Member, networks []netip.Prefix, everyone bool) {
	for _, rule := range rules {
		// A block on all but some devices is on those that have yet to open a connection.
		everyone = everyone || rule.Via != "" || len(rule.AllOn) > 0 && (len(rule.Except) == 0 || rule.Rate > 0)
		members, networks = append(members, rule.Members...), append(networks, rule.Networks...)
	}
	return members, networks, everyone
}

func sweptSet(f family) string { return "being_swept" + f.suffix }

func (l *layout) keepOffFlowtables(rules []Rule, offloading Offloading) {
	if offloading == NoFlowtables || offloading == RestrictedStayOff && len(rules) == 0 {
		return
	}
	l.flowtable = "unattached"
	claims, claim := l.baseChain("keep_off_flowtables", nftables.ChainHookForward, earlyPriority), clause{&expr.FlowOffload{Name: l.flowtable}}
	if members, networks, everyone := restricted(rules); everyone || offloading == AllStayOff {
		claims.add("", claim)
	} else {
		l.match(claims, upload, "restricted_senders", members, claim)
		l.match(claims, download, "restricted_receivers", members, claim)
		for _, network := range networks {
			claims.add("", upload.isIn(network), claim)
			claims.add("", download.isIn(network), claim)
		}
	}
	// While a connection is being swept the tracker does not know it, and the router would answer its packets with a reset.
	sweeping := l.baseChain("sweep", nftables.ChainHookPrerouting, trackedPriority)
	for _, f := range families {
		ends := l.add(set{name: sweptSet(f), key: []nftables.SetDatatype{f.addressType}, timeout: sweepTimeout})
		sweeping.add("", f.address(f.source), isIn(ends), trackerHas(expr.CtKeySTATE, expr.CtStateBitNEW|expr.CtStateBitINVALID), drop())
	}
}

// sweep takes the connections of the rules' members out of every flowtable. That includes our own,
// whose hold on them would otherwise lapse, at a moment that another table could seize.
func (f *Firewall) sweep(rules []Rule) error {
	members, networks, everyone := restricted(rules)
	addresses := map[netip.Addr]bool{}
	for _, member := range members {
		for _, address := range member.Addresses {
			addresses[address] = true
		}
	}
	isRestricted := func(address netip.Addr) bool {
		return addresses[address] || slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
	}
	connections, err := f.connections.Offloaded()
	connections = slices.DeleteFunc(connections, func(c offload.Connection) bool {
		return !everyone && !isRestricted(c.Ends()[0]) && !isRestricted(c.Ends()[1])
	})
	const atOnce = 64 // so that no connection's packets are dropped for long
	for some := range slices.Chunk(connections, atOnce) {
		err = errors.Join(err, f.evict(some))
	}
	if err == nil {
		f.swept = time.Now()
	}
	return err
}

func (f *Firewall) evict(connections []offload.Connection) error {
	var ends []netip.Addr
	for _, c := range connections {
		ends = append(ends, c.Ends()[0], c.Ends()[1])
	}
	if err := f.markAsSwept(ends); err != nil {
		return err
	}
	var err error
	for _, c := range connections {
		err = errors.Join(err, f.connections.Evict(c))
	}
	return errors.Join(err, f.markAsSwept(nil))
}

// markAsSwept replaces the addresses whose untracked packets are dropped.
func (f *Firewall) markAsSwept(addresses []netip.Addr) error {
	if err := f.beginExchange(); err != nil {
		return err
	}
	for _, family := range families {
		ends := &nftables.Set{Table: ownTable(), Name: sweptSet(family)}
		f.conn.FlushSet(ends)
		if err := addElements(f.conn, ends, family.keys(addresses)); err != nil {
			return err
		}
	}
	return f.conn.Flush()
}
