// Package leasefile reads the files in which DHCP servers keep their IPv4 leases: those of
// dnsmasq, odhcpd, Kea and ISC's dhcpd. It tells them apart by their content.
//
// A [Reader] gives the text of a file, and [Parse] turns that into a [Table].
package leasefile

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/smallsort"
)

// A Lease is an IPv4 address held by an Ethernet device.
type Lease struct{ Address, Hostname string }

// An entry is what a file says of an address. Its times are seconds since 1970.
type entry struct {
	Lease
	mac     string // empty if no Ethernet device holds the address
	granted int64  // 0 if the file does not say
	expires int64
}

const never = math.MaxInt64

// A Table holds the leases of a file.
type Table struct {
	entries []entry // of one device's, the newest is first
	expire  bool    // the server leaves expired leases in the file
}

// At returns the leases that hold at a time, by MAC; of several, the newest.
// They will be the same for at least the duration returned.
func (t Table) At(now time.Time) (leases map[string]Lease, unchangedFor time.Duration) {
	leases, unchangedFor = map[string]Lease{}, time.Minute
	for _, e := range t.entries {
		if _, taken := leases[e.mac]; taken || e.mac == "" || t.expire && e.expires <= now.Unix() {
			continue
		}
		leases[e.mac] = e.Lease
		if t.expire && e.expires < now.Add(unchangedFor).Unix() {
			unchangedFor = time.Unix(e.expires, 0).Sub(now)
		}
	}
	return leases, unchangedFor
}

// A format is one server's kind of file.
type format struct {
	telltale   *regexp.Regexp // matches a line that no other format has
	parse      func(*parser, string)
	expire     bool // as in Table
	appendOnly bool // a later entry for an address replaces an earlier one
}

var (
	dnsmasq = &format{regexp.MustCompile(`^(\d+\s+\S+\s+\S+\s+\S+|duid\s)`), (*parser).dnsmasq, false, false}
	odhcpd  = &format{regexp.MustCompile(`^#\s+\S+\s+[[:xdigit:]:]+\s+(ipv4\s|[[:xdigit:]]+\s+\S+\s+-?\d+\s)`), (*parser).odhcpd, true, false}
	kea     = &format{regexp.MustCompile(`^address,`), (*parser).kea, true, true}
	isc     = &format{regexp.MustCompile(`^(lease\s+\S+\s*\{|authoring-byte-order\s|server-duid\s|#.*dhcpd\.leases)`), (*parser).isc, true, true}
	unknown = &format{parse: (*parser).unknown}
)

// formatOf goes by the first line that is telling. Text with no such line has no leases.
func formatOf(text string) *format {
	for line := range strings.Lines(text) {
		for _, f := range [...]*format{dnsmasq, odhcpd, kea, isc} {
			if f.telltale.MatchString(strings.TrimSpace(line)) {
				return f
			}
		}
	}
	return unknown
}

// IsAppendOnly reports whether text is from a server that adds to its file, and never rewrites it in place.
func IsAppendOnly(text string) bool { return formatOf(text).appendOnly }

// Parse reads the text of a lease file. It skips entries that are not leases, and the error describes the first of them.
func Parse(text string) (Table, error) {
	var p parser
	f := formatOf(text)
	f.parse(&p, text)
	if f.appendOnly {
		slices.Reverse(p.entries)
		seen := map[string]bool{}
		p.entries = slices.DeleteFunc(p.entries, func(e entry) bool {
			replaced := seen[e.Address]
			seen[e.Address] = true
			return replaced
		})
	}
	smallsort.Sort(p.entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.granted, a.granted), cmp.Compare(b.expires, a.expires))
	})
	if p.skipped > 1 {
		p.firstErr = fmt.Errorf("%w (%d entries were skipped in all)", p.firstErr, p.skipped)
	}
	return Table{p.entries, f.expire}, p.firstErr
}

// A parser gathers the entries of a file, in order.
type parser struct {
	entries  []entry
	skipped  int
	firstErr error
}

// add takes the result of reading what begins on a line. An entry with no address is something other than an IPv4 lease.
func (p *parser) add(line int, e entry, err error) {
	switch {
	case err != nil:
		p.skipped++
		p.firstErr = cmp.Or(p.firstErr, fmt.Errorf("line %d: %w", line, err))
	case e.Address != "":
		p.entries = append(p.entries, e)
	}
}

// eachLine reads an entry from each line that is not blank.
func (p *parser) eachLine(text string, parse func(line string) (entry, error)) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		if line != "" {
			e, err := parse(line)
			p.add(number, e, err)
		}
	}
}

// unknown objects to every line but a comment.
func (p *parser) unknown(text string) {
	p.eachLine(text, func(line string) (entry, error) {
		if strings.HasPrefix(line, "#") {
			return entry{}, nil
		}
		return entry{}, fmt.Errorf("%.40q is not a lease of dnsmasq, odhcpd, Kea or ISC dhcpd", line)
	})
}

// parseAddress returns an IPv4 address in its usual form, and nothing for an IPv6 one.
func parseAddress(text string) (string, error) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return "", fmt.Errorf("%.60q is not an IP address", text)
	}
	if address.Is6() {
		return "", nil
	}
	return address.String(), nil
}

// parseMAC also takes twelve digits alone, and octets without their leading zeros, as odhcpd writes them.
func parseMAC(text string) (string, error) {
	octets := strings.Split(text, ":")
	for i, octet := range octets {
		if len(octet) == 1 {
			octets[i] = "0" + octet
		}
	}
	mac, err := net.ParseMAC(strings.Join(octets, ":"))
	if err != nil {
		return "", fmt.Errorf("%.60q is not a MAC", text)
	}
	return mac.String(), nil
}

func parseSeconds(text string) (int64, error) {
	seconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not an expiry time", text)
	}
	return seconds, nil
}

// unescape replaces each match of an escape, whose one group is a number in some base, by that byte.
func unescape(text string, escape *regexp.Regexp, base int) string {
	return escape.ReplaceAllStringFunc(text, func(match string) string {
		code, err := strconv.ParseUint(escape.FindStringSubmatch(match)[1], base, 8)
		if err != nil {
			return match[1:] // a quoted character, such as \"
		}
		return string([]byte{byte(code)})
	})
}
