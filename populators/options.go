package populators

import (
	"cmp"
	"log/slog"

	"github.com/hwcache/hwcache/tuple"
)

// Options adjust a populator, which ignores those that do not concern it. The zero value fills every table.
type Options struct {
	// NoBrowsing keeps no record of the sites that people visit: Urls, Dns and Packets.head
	// stay empty. Flows still has the addresses.
	NoBrowsing bool

	// NetFlow takes the packets to be a recording of exports: UDP on any port is read as
	// NetFlow or IPFIX, and Flows gets its records in place of the datagrams themselves.
	NetFlow bool

	// Leases has the rows that the table Leases held at the start, and may be nil. [WatchLeases]
	// ends those that have left the file since.
	Leases *tuple.Batch

	// Logger is told what a live source loses, and what it waits for. Nil means [slog.Default].
	Logger *slog.Logger

	// OnLoss, if not nil, is called by a live source each time that a count of what it has lost grows.
	// kind is a short name for the cause, such as "capture_kernel_drops", and message is what the log gets.
	OnLoss func(kind string, count int64, message string)
}

func (o Options) logger() *slog.Logger { return cmp.Or(o.Logger, slog.Default()) }
