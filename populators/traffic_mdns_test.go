package populators_test

import (
	"net/netip"
	"testing"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
)

func TestMdnsNames(t *testing.T) {
	own, own6, other := netip.MustParseAddr("192.168.1.2"), netip.MustParseAddr("fe80::2"), netip.MustParseAddr("192.168.1.9")
	group, group6 := between("192.168.1.2:5353", "224.0.0.251:5353"), between("[fe80::2]:5353", "[ff02::fb]:5353")
	announce := func(name string, ttl uint32, addresses ...netip.Addr) []byte {
		_, response := craft.DNS(0, name, ttl, addresses...)
		return response
	}
	query, _ := craft.DNS(0, "laptop.local", 120, own)
	for name, test := range map[string]struct {
		frame []byte
		want  []string
	}{
		"IPv4":                {group.UDP(announce("Alices-iPhone.local", 120, other, own), 0), []string{"192.168.1.2 Alices-iPhone"}},
		"IPv6":                {group6.UDP(announce("Küche.LOCAL", 120, own, own6), 0), []string{"fe80::2 Küche"}},
		"for another device":  {group.UDP(announce("printer.local", 120, other), 0), nil},
		"a goodbye":           {group.UDP(announce("laptop.local", 0, own), 0), nil},
		"a question":          {group.UDP(query, 0), nil},
		"a browser's UUID":    {group.UDP(announce("1f4712db-ea17-4bcf-a596-105139dfd8bf.local", 120, own), 0), nil},
		"another domain":      {group.UDP(announce("laptop.local.example", 120, own), 0), nil},
		"not UTF-8":           {group.UDP(announce("\xff.local", 120, own), 0), nil},
		"not sent to a group": {between("192.168.1.2:5353", "192.168.1.9:5353").UDP(announce("laptop.local", 120, own), 0), nil},
	} {
		r := newRig(t, "MdnsNames")
		expectLines(t, name, r.send(test.frame).flush().rows("MdnsNames", "ipaddr name"), test.want...)
	}
}
