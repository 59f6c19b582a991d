package leasefile

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// kea reads comma-separated values, with no quoting, under a line that names their columns.
// The text may be that of several files, from versions of Kea that have different columns.
func (p *parser) kea(text string) {
	var columns []string
	p.eachLine(text, func(line string) (entry, error) {
		cells := strings.Split(line, ",")
		if cells[0] != "address" {
			return keaRow(columns, cells)
		}
		columns = cells
		if slices.Contains(columns, "duid") {
			return entry{}, errors.New("this file has Kea's IPv6 leases, which are not read; name the IPv4 one, usually kea-leases4.csv")
		}
		if strings.Contains(line, "\r") {
			return entry{}, errors.New("the lines end in carriage returns alone, which Kea does not write")
		}
		for _, name := range [...]string{"hwaddr", "valid_lifetime", "expire"} {
			if !slices.Contains(columns, name) {
				return entry{}, fmt.Errorf("the header of a Kea lease file names the column %s, but this does not", name)
			}
		}
		return entry{}, nil
	})
}

var keaEscape = regexp.MustCompile(`&#x([[:xdigit:]]{2})`)

func keaRow(columns, cells []string) (e entry, err error) {
	if columns == nil {
		return e, errors.New("a Kea lease file begins with its header")
	}
	if len(cells) != len(columns) {
		return e, fmt.Errorf("the header names %d columns, but this has %d", len(columns), len(cells))
	}
	cell := func(name string) string {
		if i := slices.Index(columns, name); i >= 0 {
			return cells[i]
		}
		return ""
	}
	if e.Address, err = parseAddress(cell("address")); e.Address == "" {
		return e, err
	}
	lifetime, err := parseSeconds(cell("valid_lifetime"))
	if err != nil {
		return e, err
	}
	// The other states are declined, reclaimed and released. A lifetime of 0 deletes the lease.
	assigned := cell("state") == "0" || cell("state") == ""
	if !assigned || lifetime == 0 || cell("hwaddr") == "" {
		return e, nil
	}
	if e.expires, err = parseSeconds(cell("expire")); err != nil {
		return e, err
	}
	e.granted = e.expires - lifetime
	if lifetime == math.MaxUint32 {
		e.expires = never
	}
	e.Hostname = unescape(cell("hostname"), keaEscape, 16)
	if strings.HasSuffix(e.Hostname, ".") { // fully qualified, where the other servers give the first label
		e.Hostname, _, _ = strings.Cut(e.Hostname, ".")
	}
	e.mac, err = parseMAC(cell("hwaddr"))
	return e, err
}
