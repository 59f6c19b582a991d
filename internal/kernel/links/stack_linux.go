package links

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Forwards reports whether this machine routes the packets of others.
func Forwards() bool {
	for _, name := range []string{"ipv4/ip_forward", "ipv6/conf/all/forwarding"} {
		if value, _ := os.ReadFile("/proc/sys/net/" + name); strings.TrimSpace(string(value)) == "1" {
			return true
		}
	}
	return false
}

// Lines returns the connections to the Internet. A tunnel, such as a VPN, is one only if no other uplink is known.
//
// Offloaded packets pass by PPPoE and VLANs, and show only in the counters of the port at the bottom, which also outlast
// a session. So that port is the meter, if it carries nothing else.
func (all Links) Lines() []Line {
	if !slices.ContainsFunc(all, func(l Link) bool { return l.Uplink && l.Hardware == unix.ARPHRD_PPP }) {
		return all.lines(nil, false)
	}
	var ports Links
	for _, session := range procLines("pppoe") { // its number, the peer's MAC, and the interface
		ports = append(ports, all.Named(session[min(2, len(session)):])...)
	}
	return all.lines(ports, slices.ContainsFunc(procLines("pppol2tp"), func(words []string) bool { return slices.Contains(words, "interface") }))
}

// OwnDownloads is a reading of the IP layer's counters, by which what this machine
// receives for itself can be told from what it passes on.
type OwnDownloads [2]struct{ packets, delivered, bytes, multicastBytes int64 } // of IPv4 and IPv6

// ReadOwnDownloads takes a reading. A counter that the kernel lacks is 0.
func ReadOwnDownloads() (reading OwnDownloads) {
	counters := map[string]int64{}
	for _, file := range []string{"snmp", "netstat"} { // a line of names and then one of values, each after a label
		lines := procLines(file)
		for i := 0; i+1 < len(lines); i += 2 {
			for column := 1; column < min(len(lines[i]), len(lines[i+1])); column++ {
				counters[lines[i][0]+lines[i][column]], _ = strconv.ParseInt(lines[i+1][column], 10, 64)
			}
		}
	}
	for _, line := range procLines("snmp6") { // a name and its value
		if len(line) == 2 {
			counters[line[0]], _ = strconv.ParseInt(line[1], 10, 64)
		}
	}
	for i, label := range [2]struct{ packets, bytes string }{{"Ip:", "IpExt:"}, {"Ip6", "Ip6"}} {
		reading[i].packets, reading[i].delivered = counters[label.packets+"InReceives"], counters[label.packets+"InDelivers"]
		reading[i].bytes, reading[i].multicastBytes = counters[label.bytes+"InOctets"], counters[label.bytes+"InMcastOctets"]
	}
	return reading
}

func procLines(file string) (lines [][]string) {
	text, _ := os.ReadFile("/proc/thread-self/net/" + file)
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.Fields(line))
	}
	return lines
}

// Since estimates the bytes that were for this machine, or multicast, since an earlier reading. The kernel counts
// its own only in packets. To err on the high side, each is taken to be a large merged one, or of average size if that is more.
func (now OwnDownloads) Since(before OwnDownloads) (own int64) {
	const mergedPacket = 16 << 10
	for i := range now {
		packets, delivered, bytes := now[i].packets-before[i].packets, now[i].delivered-before[i].delivered, now[i].bytes-before[i].bytes
		if packets > 0 {
			own += min(bytes, delivered*max(bytes/packets, mergedPacket)) + now[i].multicastBytes - before[i].multicastBytes
		}
	}
	return own
}
