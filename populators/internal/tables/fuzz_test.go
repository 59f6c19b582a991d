package tables

import (
	"net"
	"net/netip"
	"testing"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/tuple"
)

// A sinkFunc takes the rows of a set, and never fails.
type sinkFunc func(table string, rows *tuple.Batch)

func (sinkFunc) Advance(tuple.Time) error { return nil }

func (f sinkFunc) Insert(table string, rows *tuple.Batch) error {
	f(table, rows)
	return nil
}

// FuzzAddressMessages checks that DHCP, ARP and neighbour advertisements give only addresses in canonical form.
func FuzzAddressMessages(f *testing.F) {
	mac, ip := craft.MAC{2, 0, 0, 0, 0, 0xab}, netip.MustParseAddr("192.168.1.2")
	f.Add(craft.DHCP(craft.Ack, mac, ip, "laptop"))
	overloaded := craft.DHCP(craft.Request, mac, ip, "")
	copy(overloaded[108:], "\x0c\x06hidden\x35\x01\x05\xff")
	f.Add(append(overloaded[:len(overloaded)-1], 52, 1, 3, 255))
	f.Add(craft.ARP(mac, ip)[14:])
	f.Add([]byte("\x88\x00\x00\x00\x20\x00\x00\x00\xfd\x00prefix-and-end\x02\x01\x02\x00\x00\x00\x00\x01"))
	f.Fuzz(func(t *testing.T, message []byte) {
		s := NewSet(sinkFunc(func(table string, rows *tuple.Batch) {
			mac, macErr := net.ParseMAC(rows.Text(0, 0))
			ip, ipErr := netip.ParseAddr(rows.Text(0, 1))
			if macErr != nil || ipErr != nil || mac.String() != rows.Text(0, 0) || ip.String() != rows.Text(0, 1) {
				t.Errorf("%s has %v", table, rows.Values(0, nil))
			}
		}))
		s.DHCP(message)
		s.ARP(message)
		s.Advertisement(&decode.Frame{Key: decode.Key{Version: 6}, TTL: 255, Payload: message})
		s.Flush()
	})
}
