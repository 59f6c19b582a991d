// Package leasefile reads the file in which dnsmasq keeps its DHCP leases. Each line is
//
//	EXPIRY MAC ADDRESS HOSTNAME CLIENT-ID
//
// with * for what is not known. After a line that begins with "duid" come IPv6
// leases, which have a number in place of the MAC.
package leasefile

import (
	"fmt"
	"io"
	"math"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// maxSize bounds the file, in bytes. It is room for some 50,000 leases; dnsmasq's default limit is 1,000.
const maxSize = 4 << 20

// A Lease is an IPv4 address held by an Ethernet device.
type Lease struct{ Address, Hostname string }

// Read returns the text of a lease file.
func Read(path string) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	} else if info.Size() > maxSize {
		return "", fmt.Errorf("%s has %d bytes, and a lease file may have %d", path, info.Size(), maxSize)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSize))
	return string(text), err
}

// Parse returns the leases by MAC; of several, the one that expires last. It
// skips lines that are not leases, and the error describes the first of them.
func Parse(text string) (map[string]Lease, error) {
	leases, expiries := map[string]Lease{}, map[string]uint64{}
	var firstErr error
	number, bad := 0, 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		number++
		mac, lease, expiry, err := parseLine(strings.Fields(line))
		if err != nil {
			if bad++; bad == 1 {
				firstErr = fmt.Errorf("line %d: %w", number, err)
			}
		} else if mac != "" && expiry > expiries[mac] {
			leases[mac], expiries[mac] = lease, expiry
		}
	}
	if bad > 1 {
		firstErr = fmt.Errorf("%w (%d lines were skipped in all)", firstErr, bad)
	}
	return leases, firstErr
}

// parseLine returns no MAC for a line that is in order but holds no [Lease].
func parseLine(fields []string) (mac string, lease Lease, expiry uint64, err error) {
	if len(fields) == 0 || fields[0] == "duid" || fields[0] == "vendorclass" || fields[0] == "agent-info" {
		return "", Lease{}, 0, nil
	}
	if len(fields) < 4 || len(fields) > 5 {
		return "", Lease{}, 0, fmt.Errorf("a dnsmasq lease has an expiry time, a MAC, an address, a name and a client id, but this has %d fields", len(fields))
	}
	if expiry, err = strconv.ParseUint(fields[0], 10, 64); err != nil {
		return "", Lease{}, 0, fmt.Errorf("%.40q is not an expiry time", fields[0])
	} else if expiry == 0 {
		expiry = math.MaxUint64
	}
	address, err := netip.ParseAddr(fields[2])
	if err != nil {
		return "", Lease{}, 0, fmt.Errorf("%.60q is not an IP address", fields[2])
	}
	hardware, err := net.ParseMAC(fields[1])
	switch {
	case address.Is6(), err != nil && strings.Index(fields[1], "-") == 2: // other hardware has its type in front
		return "", Lease{}, 0, nil
	case err != nil:
		return "", Lease{}, 0, fmt.Errorf("%.60q is not a MAC", fields[1])
	}
	lease.Address = address.String()
	if fields[3] != "*" {
		lease.Hostname = fields[3]
	}
	return hardware.String(), lease, expiry, nil
}
