package populators

import "log/slog"

// Options adjust a populator, which ignores those that do not concern it. The zero value fills every table.
type Options struct {
	// NoBrowsing keeps no record of the sites that people visit: Urls, Dns and Packets.head stay empty.
	NoBrowsing bool

	// NetFlow makes [Replay] read UDP on any port as NetFlow or IPFIX, and leave it out of Flows.
	NetFlow bool

	// Logger is told what a live source loses, and what it waits for. Nil means [slog.Default].
	Logger *slog.Logger
}
