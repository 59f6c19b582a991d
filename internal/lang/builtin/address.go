package builtin

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"strings"

	"github.com/hwcache/hwcache/internal/data/makers"
	"github.com/hwcache/hwcache/tuple"
)

// ParseIP4 returns a dotted quad as a number.
func ParseIP4(text string) (int64, error) {
	address, err := netip.ParseAddr(text)
	if err != nil || !address.Is4() {
		return 0, fmt.Errorf("%.60q is not an IPv4 address", text)
	}
	octets := address.As4()
	return int64(binary.BigEndian.Uint32(octets[:])), nil
}

func ip4Addr(c *Call) (tuple.Value, error) {
	address, err := ParseIP4(c.Text(0))
	return tuple.IntValue(address), err
}

func matchNetwork(c *Call) (tuple.Value, error) {
	address, err := ParseIP4(c.Text(0))
	return tuple.BoolValue(address&c.Int(1) == c.Int(2)), err
}

func ip4Mask(c *Call) (tuple.Value, error) {
	ones := c.Int(0)
	if ones < 0 || ones > 32 {
		return tuple.Value{}, fmt.Errorf("a mask has from 0 to 32 ones, not %d", ones)
	}
	return tuple.IntValue(int64(^uint32(0) << (32 - ones))), nil
}

func isAddress(c *Call) (tuple.Value, error) {
	_, err := netip.ParseAddr(c.ScanText(0))
	return tuple.BoolValue(err == nil), nil
}

func isNetwork(c *Call) (tuple.Value, error) {
	_, err := netip.ParsePrefix(c.ScanText(0))
	return tuple.BoolValue(err == nil), nil
}

func macMaker(c *Call) (tuple.Value, error) { return tuple.StringValue(makers.Of(c.ScanText(0))), nil }

// A network is a parsed prefix and its text.
type network struct {
	text   string
	prefix netip.Prefix
}

// Bytes is 0, because a network is no larger than the instruction that keeps it.
func (*network) Bytes() int64 { return 0 }

func parseNetwork(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return prefix, fmt.Errorf("%.60q is not a network such as 10.0.0.0/8", text)
	}
	return prefix, nil
}

func checkNetwork(text string) error {
	_, err := parseNetwork(text)
	return err
}

func inNetwork(c *Call) (tuple.Value, error) {
	known, ok := c.Cache.(*network)
	if text := c.Text(1); !ok || known.text != text {
		prefix, err := parseNetwork(text)
		if err != nil {
			return tuple.Value{}, err
		}
		known = &network{strings.Clone(text), prefix}
		c.Cache = known
	}
	address, err := netip.ParseAddr(c.Text(0))
	if err != nil {
		return tuple.Value{}, fmt.Errorf("%.60q is not an IP address", c.Text(0))
	}
	address = address.WithZone("")
	return tuple.BoolValue(known.prefix.Contains(address) || known.prefix.Contains(address.Unmap())), nil
}
