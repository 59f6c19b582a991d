package firewall

import "time"

const (
	// MaxMatches bounds the rules, MACs and addresses of one Apply, together.
	// The kernel tries them in turn on each forwarded packet.
	// Limit in matches: The rules, MACs and addresses in the firewall. Each device keeps only its newest addresses, with a warning.
	MaxMatches = 4096

	// MaxRate is the fastest throttle in bytes a second. The kernel's arithmetic overflows not far above.
	// Limit in bytes a second: A throttle. It is refused.
	MaxRate = 10_000_000_000

	// throttledDNSRate is the bytes a second, each way and for each of UDP and TCP, of DNS with servers
	// on the Internet that pass beside a throttle, so that a download does not starve lookups.
	throttledDNSRate = 8000

	// A blocked device may exchange blockedDNSRate bytes a second each way with the router's DNS, after
	// a burst of about 1,000 lookups. That is too slow for a tunnel through the router's resolver.
	blockedDNSRate, blockedDNSBurst = 250, 128 << 10

	// Limit in entries: The addresses whose DNS the firewall meters, and the pairs whose drops it counts. DNS is dropped, and drops go
	// uncounted.
	maxTracked = 8192

	// SweepInterval is how often [Firewall.Apply] must be called while there are flowtables. One and a half
	// of these is less than the 30 seconds for which the kernel lets a connection stay in an idle flowtable.
	SweepInterval = 15 * time.Second

	// largestPacket is the size up to which the kernel merges a flow's packets
	// before it forwards them. A throttle's bucket must hold one.
	largestPacket = 1 << 16

	// socketBuffer is room for a transaction of MaxMatches, and for its replies.
	// The kernel takes only what is used.
	socketBuffer = 64 << 20
)
