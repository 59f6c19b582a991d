package builtin

import (
	"net/netip"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/hwcache/hwcache/tuple"
)

// SiteOf returns the registered domain that a host is under, in lower case: bbc.co.uk for www.bbc.co.uk.
// An address, or a name that is under none, is its own site.
func SiteOf(host string) string {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}

func siteOf(c *Call) (tuple.Value, error) {
	site := SiteOf(c.ScanText(0))
	buffer, err := c.TextBuffer(int64(len(site)))
	if err != nil {
		return tuple.Value{}, err
	}
	return tuple.StringValue(c.FinishText(append(buffer, site...))), nil
}
