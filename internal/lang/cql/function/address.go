package function

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/hwcache/hwcache/internal/data/makers"
	"github.com/hwcache/hwcache/tuple"
)

// Holds is the operator prefix >> address. It is false if either text is malformed,
// because one odd row should not stop a query that has run for weeks.
var Holds = &Scalar{
	Name: ">>", Params: []tuple.Type{tuple.String, tuple.String}, Result: tuple.Bool, Operator: true, SafeArgs: 2,
	Check: func(_ int, arg tuple.Value) error {
		if _, ok := ParsePrefix(arg.Text()); !ok {
			return fmt.Errorf("%.60q is not an IP address or a CIDR prefix", arg.Text())
		}
		return nil
	},
	New: func(*Env) Func {
		var text string // the prefix is usually a constant, so keep the last one
		var outer netip.Prefix
		return func(args []tuple.Value) (tuple.Value, error) {
			if args[0].Text() != text {
				text = args[0].Text()
				outer, _ = ParsePrefix(text)
			}
			inner, ok := ParsePrefix(args[1].Text())
			return tuple.BoolValue(ok && outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())), nil
		}
	},
}

// ParsePrefix reads a CIDR prefix and clears its host bits. An address is the
// prefix that holds only itself, and IPv4 mapped into IPv6 is IPv4.
func ParsePrefix(text string) (netip.Prefix, bool) {
	if !strings.Contains(text, "/") {
		addr, err := netip.ParseAddr(text)
		addr = addr.Unmap()
		return netip.PrefixFrom(addr, addr.BitLen()), err == nil
	}
	prefix, err := netip.ParsePrefix(text)
	prefix = prefix.Masked()
	if prefix.Addr().Is4In6() {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
	}
	return prefix, err == nil
}

func addresses() []*Scalar {
	const text, integer = tuple.String, tuple.Int
	return []*Scalar{
		Holds,
		onPrefix("inet", text, canonicalAddress),
		onPrefix("family", integer, family),
		onPrefix("masklen", integer, func(p netip.Prefix) tuple.Value { return tuple.IntValue(int64(p.Bits())) }),
		onPrefix("is_multicast", tuple.Bool, func(p netip.Prefix) tuple.Value { return tuple.BoolValue(p.Addr().IsMulticast()) }),
		onPrefix("is_private", tuple.Bool, func(p netip.Prefix) tuple.Value { return tuple.BoolValue(p.Addr().IsPrivate()) }),
		Pure("mac_maker", text, macMaker, text),
		Pure("network", text, network, text, integer),
		Pure("network", text, network, text, integer, integer),
	}
}

func macMaker(args []tuple.Value) (tuple.Value, error) {
	return tuple.StringValue(makers.Of(args[0].Text())), nil
}

// onPrefix returns a function of an address or a prefix, which is NULL for other text.
func onPrefix(name string, result tuple.Type, f func(netip.Prefix) tuple.Value) *Scalar {
	return neverFails(Pure(name, result, func(args []tuple.Value) (tuple.Value, error) {
		if prefix, ok := ParsePrefix(args[0].Text()); ok {
			return f(prefix), nil
		}
		return tuple.Value{}, nil
	}, tuple.String))
}

func canonicalAddress(p netip.Prefix) tuple.Value {
	if p.IsSingleIP() {
		return tuple.StringValue(p.Addr().String())
	}
	return tuple.StringValue(p.String())
}

func family(p netip.Prefix) tuple.Value {
	if p.Addr().Is4() {
		return tuple.IntValue(4)
	}
	return tuple.IntValue(6)
}

// network masks an address. Its second argument is the length for IPv4 and its
// last that for IPv6, which may be the same argument.
func network(args []tuple.Value) (tuple.Value, error) {
	prefix, ok := ParsePrefix(args[0].Text())
	if !ok {
		return tuple.Value{}, nil
	}
	length := args[len(args)-1].Int()
	if prefix.Addr().Is4() {
		length = args[1].Int()
	}
	if length < 0 {
		return tuple.Value{}, fmt.Errorf("a prefix cannot have %d bits", length)
	}
	prefix = netip.PrefixFrom(prefix.Addr(), int(min(length, int64(prefix.Bits()))))
	return tuple.StringValue(prefix.Masked().String()), nil
}
