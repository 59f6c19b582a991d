package leasefile

import (
	"fmt"
	"regexp"
	"strings"
)

// odhcpd reads a file in the form of /etc/hosts, whose comments are the leases:
//
//	# INTERFACE MAC ipv4 HOSTNAME EXPIRY HEX-ADDRESS 32 ADDRESS/32
//
// An IPv6 lease has a DUID and a number in place of the MAC and "ipv4". HOSTNAME is - if there is none,
// and EXPIRY is -1 for never. Older versions do not escape the spaces in a name.
func (p *parser) odhcpd(text string) { p.eachLine(text, odhcpdLine) }

var odhcpdEscape = regexp.MustCompile(`\\x([[:xdigit:]]{2})`)

func odhcpdLine(line string) (e entry, err error) {
	fields := strings.Fields(line)
	if !strings.HasPrefix(line, "#") {
		_, err := parseAddress(fields[0])
		return entry{}, err
	}
	if len(fields) < 4 || fields[3] != "ipv4" {
		return entry{}, nil
	}
	if len(fields) < 9 {
		return e, fmt.Errorf("an IPv4 lease of odhcpd has 9 fields, but this has %d", len(fields))
	}
	name, rest := strings.Join(fields[4:len(fields)-4], " "), fields[len(fields)-4:]
	if name != "-" {
		const notValidInDNS = `broken\x20`
		e.Hostname = unescape(strings.TrimPrefix(name, notValidInDNS), odhcpdEscape, 16)
	}
	if e.expires, err = parseSeconds(rest[0]); err != nil {
		return e, err
	}
	if e.expires == -1 {
		e.expires = never
	}
	if e.Address, err = parseAddress(strings.TrimSuffix(rest[3], "/32")); err != nil {
		return e, err
	}
	e.mac, err = parseMAC(fields[2])
	return e, err
}
