package machine

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"strings"

	"github.com/hwcache/hwcache/internal/bytecode"
)

// address is IP4Addr and matchNetwork.
func (m *Machine) address(in *instruction) error {
	text := in.b.text
	addr, err := netip.ParseAddr(text)
	if err != nil || !addr.Is4() {
		return fmt.Errorf("%.60q is not an IPv4 address", text)
	}
	octets := addr.As4()
	if number := uint64(binary.BigEndian.Uint32(octets[:])); in.op == bytecode.IP4Addr {
		in.a.bits = number
	} else {
		in.a.setBool(number&in.c.bits == in.d.bits)
	}
	return nil
}

func mask(dst *slot, ones int64) error {
	if ones < 0 || ones > 32 {
		return fmt.Errorf("a mask has from 0 to 32 ones, not %d", ones)
	}
	dst.bits = uint64(^uint32(0) << (32 - ones))
	return nil
}

// A network is a parsed prefix and its text.
type network struct {
	text   string
	prefix netip.Prefix
}

func (m *Machine) inNetwork(in *instruction) error {
	address, text, cache := in.b.text, in.c.text, in.d
	known, ok := cache.ref.(*network)
	if !ok || known.text != text {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return fmt.Errorf("%.60q is not a network such as 10.0.0.0/8", text)
		}
		known = &network{strings.Clone(text), prefix}
		cache.ref = known
	}
	addr, err := netip.ParseAddr(address)
	if err != nil {
		return fmt.Errorf("%.60q is not an IP address", address)
	}
	addr = addr.WithZone("")
	in.a.setBool(known.prefix.Contains(addr) || known.prefix.Contains(addr.Unmap()))
	return nil
}
