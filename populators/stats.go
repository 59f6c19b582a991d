package populators

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/populators/internal/losses"
)

// Stats count what the packet populators were given, and what they could not use.
type Stats struct {
	Packets int64 // all frames

	// Frames that are not in Flows.
	NotIP           int64 // sound, but with no IP to read: ARP, beacons, encrypted Wi-Fi
	Malformed       int64 // damaged, or cut before the end of the IP header
	BadChecksum     int64 // Wi-Fi frames garbled in the air
	UnknownLink     int64 // of a link type that has no decoder
	UnknownProtocol int64 // of an EtherType or PPP protocol that has no decoder, and may carry IP
	Copies          int64 // of a packet that another interface of the same capture has shown

	// Frames that took the clock's time.
	Late    int64 // older than the clock
	Untimed int64 // with no time, an impossible one, or alone in the far future

	// Requests, hellos, answers and fragmented datagrams that could not be read. Flows counts their packets.
	Snapped    int64 // cut by the snap length
	Unfinished int64 // a packet never came, or reassembly reached a limit

	unknownLink  int         // the last such link type
	unknownTypes []uint16    // the first few such EtherTypes, with 0 for PPP
	others       losses.List // of the collector and the capture files
}

// Warnings describes all that was lost or changed, one kind to a sentence.
func (s Stats) Warnings() []string { return s.losses().Sentences() }

func (s Stats) losses() losses.List {
	var l losses.List
	l.Add("packet_unknown_link", s.UnknownLink, "packets skipped because their link type (%d) is not supported", s.unknownLink)
	l.Add("packet_unknown_protocol", s.UnknownProtocol, "frames skipped because their protocol (%s) is not decoded, though it may carry IP", s.unknownProtocols())
	l.Add("packet_malformed", s.Malformed, "packets skipped because their headers are damaged or cut short")
	l.Add("packet_bad_checksum", s.BadChecksum, "Wi-Fi frames skipped because their checksums are wrong")
	l.Add("packet_late", s.Late, "packets that took the clock's time because they are older than it")
	l.Add("packet_untimed", s.Untimed, "packets that took the clock's time because theirs is missing, impossible or alone in the far future")
	l.Add("packet_snapped", s.Snapped, "requests, hellos and DNS answers not read because the snap length cut them")
	l.Add("packet_unfinished", s.Unfinished, "requests, hellos, DNS answers and fragmented datagrams not read because a part is missing")
	return append(l, s.others...)
}

// maxNamedProtocols bounds the unknown protocols that a warning names.
const maxNamedProtocols = 8

func (s *Stats) countUnknownProtocol(etherType uint16) {
	s.UnknownProtocol++
	if len(s.unknownTypes) < maxNamedProtocols && !slices.Contains(s.unknownTypes, etherType) {
		s.unknownTypes = append(s.unknownTypes, etherType)
	}
}

func (s Stats) unknownProtocols() string {
	var names []string
	for _, etherType := range s.unknownTypes {
		if etherType == 0 {
			names = append(names, "compressed or multilink PPP")
		} else {
			names = append(names, fmt.Sprintf("EtherType 0x%04x", etherType))
		}
	}
	return strings.Join(names, ", ")
}
