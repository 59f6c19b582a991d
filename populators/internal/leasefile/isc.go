package leasefile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	iscToken  = regexp.MustCompile(`#.*|"(?:[^"\\\n]|\\.)*"|[{};]|[^\s{};#]+`)
	iscEscape = regexp.MustCompile(`\\([0-3][0-7]{2}|\D)`)
)

// isc reads the file of dhcpd.leases(5). It has statements that end in semicolons, and blocks such as
//
//	lease ADDRESS { STATEMENT; ... }
//
// Other blocks, such as those of IPv6 leases and of failover, are passed over.
func (p *parser) isc(text string) {
	var (
		lease         *iscLease // the block that is open, if it is a lease
		words         []string  // of the statement so far
		depth, number int
	)
	const incomplete = "the lease has no closing brace"
	for line := range strings.Lines(text) {
		number++
		for _, token := range iscToken.FindAllString(line, -1) {
			switch token[0] {
			case '#':
				continue
			case '{':
				if n := len(words); n >= 2 && words[n-2] == "lease" {
					if lease != nil { // the server was stopped in the middle of an entry
						p.add(lease.line, entry{}, errors.New(incomplete))
					}
					lease, depth = newISCLease(number, words[n-1]), 0
				}
				depth++
			case '}':
				depth = max(depth-1, 0)
				if depth == 0 && lease != nil {
					p.add(lease.line, lease.result(), lease.err)
					lease = nil
				}
			case ';':
				if depth == 1 && lease != nil && lease.err == nil {
					lease.err = lease.apply(words)
				}
			default:
				words = append(words, token)
				continue
			}
			words = words[:0]
		}
	}
	if lease != nil {
		p.add(lease.line, entry{}, errors.New(incomplete))
	}
}

// An iscLease is a lease block that is being read.
type iscLease struct {
	entry
	line   int
	active bool
	err    error
}

func newISCLease(line int, address string) *iscLease {
	l := &iscLease{entry: entry{expires: never}, line: line, active: true}
	l.Address, l.err = parseAddress(address)
	return l
}

// apply takes a statement of the block.
func (l *iscLease) apply(words []string) (err error) {
	switch n := len(words); {
	case n > 1 && words[0] == "starts":
		l.granted, err = iscTime(words[1:])
	case n > 1 && words[0] == "ends":
		l.expires, err = iscTime(words[1:])
	case n == 3 && words[0] == "binding" && words[1] == "state":
		l.active = words[2] == "active" || words[2] == "bootp"
	case n == 3 && words[0] == "hardware" && words[1] == "ethernet":
		l.mac, err = parseMAC(words[2])
	case n == 2 && words[0] == "client-hostname":
		l.Hostname = unescape(strings.TrimSuffix(strings.TrimPrefix(words[1], `"`), `"`), iscEscape, 8)
	}
	return err
}

func (l *iscLease) result() entry {
	if !l.active {
		l.mac = ""
	}
	return l.entry
}

// iscTime reads "never", "epoch SECONDS", or a weekday's number followed by a date and time in UTC.
func iscTime(words []string) (int64, error) {
	switch {
	case words[0] == "never":
		return never, nil
	case words[0] == "epoch" && len(words) == 2:
		return parseSeconds(words[1])
	case len(words) >= 3:
		if t, err := time.Parse("2006/1/2 15:04:05", words[1]+" "+words[2]); err == nil {
			return t.Unix(), nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a time", strings.Join(words, " "))
}
