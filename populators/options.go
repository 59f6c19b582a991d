package populators

import (
	"cmp"
	"log/slog"
)

// Options adjust a populator, which ignores those that do not concern it. The zero value fills every table.
type Options struct {
	// NoBrowsing keeps no record of the sites that people visit: Urls, Dns and Packets.head
	// stay empty. Flows still has the addresses.
	NoBrowsing bool

	// NetFlow takes the packets to be a recording of exports: UDP on any port is read as
	// NetFlow or IPFIX, and Flows gets its records in place of the datagrams themselves.
	NetFlow bool

	// Logger is told what a live source loses, and what it waits for. Nil means [slog.Default].
	Logger *slog.Logger
}

func (o Options) logger() *slog.Logger { return cmp.Or(o.Logger, slog.Default()) }
