package firewall

import (
	"net/netip"
	"slices"
	"time"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/kernel/offload"
)

// Capture sees a throttled device's uploads before some are dropped, and its downloads after. To
// charge what crossed the line, the throttles count their drops, by protocol and pair of addresses.

// dropsTimeout is how long the kernel keeps a count that does not grow. [Firewall.Drops] must be called more often.
const dropsTimeout = 10 * time.Second

func dropsSet(d direction, f family) string { return d.name + "_dropped" + f.suffix }

// countDrops adds lines that count each forwarded packet.
func (l *layout) countDrops(action *chain, d direction) {
	for _, f := range families {
		key := []nftables.SetDatatype{nftables.TypeInetProto, f.addressType, f.addressType}
		counts := l.add(set{name: dropsSet(d, f), key: key, dynamic: true, timeout: dropsTimeout})
		// The parts of a key go in consecutive registers of four bytes.
		size := f.addressType.Bytes
		loadKey := append(meta(expr.MetaKeyL4PROTO),
			&expr.Payload{DestRegister: unix.NFT_REG32_01, Base: expr.PayloadBaseNetworkHeader, Offset: f.source, Len: size},
			&expr.Payload{DestRegister: unix.NFT_REG32_01 + size/4, Base: expr.PayloadBaseNetworkHeader, Offset: f.destination, Len: size})
		action.add("", d.isForwarded(), metaIs(expr.MetaKeyNFPROTO, f.number), loadKey, each(counts, counter()))
	}
}

// A dropLedger turns the kernel's running totals into what is new.
type dropLedger struct {
	totals map[Drop]expr.Counter // as last read, by a Drop with no counts
	unread []Drop
}

// Drops returns what throttles have dropped since they were last returned. It does not wait for an Apply that is under way.
func (f *Firewall) Drops() ([]Drop, error) {
	if !f.mu.TryLock() {
		return nil, nil
	}
	defer f.mu.Unlock()
	err := f.readDrops()
	drops := f.drops.unread
	f.drops.unread = nil
	return drops, explain("reading", err)
}

func (f *Firewall) readDrops() error {
	throttling := f.applied != nil && slices.ContainsFunc(f.applied.sets, func(s set) bool { return s.name == dropsSet(upload, families[0]) })
	if !throttling || f.watcher.stale.Load() {
		return nil
	}
	if err := f.beginExchange(); err != nil {
		return err
	}
	totals := map[Drop]expr.Counter{}
	for _, d := range []direction{upload, download} {
		for _, family := range families {
			elements, err := f.conn.GetSetElements(&nftables.Set{Table: ownTable(), Name: dropsSet(d, family)})
			if err != nil {
				return err
			}
			for _, element := range elements {
				if size := int(family.addressType.Bytes); len(element.Key) == 4+2*size && element.Counter != nil {
					src, _ := netip.AddrFromSlice(element.Key[4 : 4+size])
					dst, _ := netip.AddrFromSlice(element.Key[4+size:])
					totals[Drop{Upload: d.isUpload, Proto: element.Key[0], Src: src, Dst: dst}] = *element.Counter
				}
			}
		}
	}
	f.drops.update(totals)
	return nil
}

func (l *dropLedger) update(totals map[Drop]expr.Counter) {
	for drop, now := range totals {
		before := l.totals[drop]
		if now.Bytes < before.Bytes || now.Packets < before.Packets { // it timed out, and began again
			before = expr.Counter{}
		}
		if now.Bytes > before.Bytes && len(l.unread) < 4*maxTracked {
			drop.Packets, drop.Bytes = offload.WireCounts(drop.Proto, drop.Src.Is6(), int64(now.Packets-before.Packets), int64(now.Bytes-before.Bytes))
			l.unread = append(l.unread, drop)
		}
	}
	l.totals = totals
}
