package leasefile

import (
	"fmt"
	"strings"
)

// dnsmasq reads a file whose lines are
//
//	EXPIRY MAC ADDRESS HOSTNAME CLIENT-ID
//
// with * for what is not known. After a line that begins with "duid" come IPv6 leases, which have a number
// in place of the MAC. On a router without a clock EXPIRY is a duration, so it only says which lease is newer.
func (p *parser) dnsmasq(text string) { p.eachLine(text, dnsmasqLine) }

func dnsmasqLine(line string) (e entry, err error) {
	fields := strings.Fields(line)
	if fields[0] == "duid" || fields[0] == "vendorclass" || fields[0] == "agent-info" {
		return entry{}, nil
	}
	if len(fields) < 4 || len(fields) > 5 {
		return e, fmt.Errorf("a dnsmasq lease has an expiry time, a MAC, an address, a name and a client id, but this has %d fields", len(fields))
	}
	if e.expires, err = parseSeconds(fields[0]); err != nil {
		return e, err
	}
	if e.expires == 0 {
		e.expires = never
	}
	if e.Address, err = parseAddress(fields[2]); e.Address == "" {
		return e, err
	}
	if fields[3] != "*" {
		e.Hostname = fields[3]
	}
	e.mac, err = parseMAC(fields[1])
	if err != nil && strings.Index(fields[1], "-") == 2 { // other hardware has its type in front
		return entry{}, nil
	}
	return e, err
}
