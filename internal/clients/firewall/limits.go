package firewall

const (
	// MaxMatches bounds the rules, MACs and addresses of one Apply, together.
	// The kernel tries them in turn on each forwarded packet.
	MaxMatches = 4096

	// MaxRate is the fastest throttle in bytes a second. The kernel's arithmetic overflows not far above.
	MaxRate = 10_000_000_000

	// dnsRate is the bytes a second, each way and for each of UDP and TCP, of DNS with servers
	// on the Internet that a rule lets through. It is ample for lookups and slow for a tunnel.
	dnsRate = 8000

	// largestPacket is the size up to which the kernel merges a flow's packets
	// before it forwards them. A throttle's bucket must hold one.
	largestPacket = 1 << 16

	// socketBuffer is room for a transaction of MaxMatches, and for its replies.
	// The kernel takes only what is used.
	socketBuffer = 64 << 20
)
