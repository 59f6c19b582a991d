package vm

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"strings"

	"github.com/hwcache/hwcache/internal/bytecode"
)

// address is IP4Addr and matchNetwork.
func (m *Machine) address(in *bytecode.Instruction) error {
	text := m.slots[in.B].text
	addr, err := netip.ParseAddr(text)
	if err != nil || !addr.Is4() {
		return fmt.Errorf("%.60q is not an IPv4 address", text)
	}
	octets := addr.As4()
	if number := uint64(binary.BigEndian.Uint32(octets[:])); in.Op == bytecode.IP4Addr {
		m.slots[in.A].bits = number
	} else {
		m.slots[in.A].setBool(number&m.slots[in.C].bits == m.slots[in.D].bits)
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

func (m *Machine) inNetwork(in *bytecode.Instruction) error {
	address, text, cache := m.slots[in.B].text, m.slots[in.C].text, &m.slots[in.D]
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
	m.slots[in.A].setBool(known.prefix.Contains(addr) || known.prefix.Contains(addr.Unmap()))
	return nil
}
