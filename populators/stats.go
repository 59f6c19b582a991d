package populators

import "github.com/hwcache/hwcache/populators/internal/losses"

// Stats count what the packet populators were given, and what they could not use.
type Stats struct {
	Packets int64 // all frames

	// Frames that are not in Flows.
	NotIP       int64 // sound, but of another protocol: ARP, beacons, encrypted Wi-Fi
	Malformed   int64 // damaged, or cut before the end of the IP header
	BadChecksum int64 // Wi-Fi frames garbled in the air
	UnknownLink int64 // of a link type that has no decoder

	// Frames that took the clock's time.
	Late    int64 // older than the clock
	Untimed int64 // with no time, an impossible one, or alone in the far future

	// Requests, hellos, answers and fragmented datagrams that could not be read. Flows counts their packets.
	Snapped    int64 // cut by the snap length
	Unfinished int64 // a packet never came, or reassembly reached a limit

	unknownLink int      // the last such link type
	notes       []string // more warnings
}

// Warnings describes all that was lost or changed, one kind to a sentence.
func (s Stats) Warnings() []string {
	var l losses.List
	l.Add(s.UnknownLink, "packets skipped because their link type (%d) is not supported", s.unknownLink)
	l.Add(s.Malformed, "packets skipped because their headers are damaged or cut short")
	l.Add(s.BadChecksum, "Wi-Fi frames skipped because their checksums are wrong")
	l.Add(s.Late, "packets that took the clock's time because they are older than it")
	l.Add(s.Untimed, "packets that took the clock's time because theirs is missing, impossible or alone in the far future")
	l.Add(s.Snapped, "requests, hellos and DNS answers not read because the snap length cut them")
	l.Add(s.Unfinished, "requests, hellos, DNS answers and fragmented datagrams not read because a part is missing")
	return append(l, s.notes...)
}
