// Package populators turns packets, kernel counters and files into rows of the
// standard tables, such as Flows and Urls, and writes them to a [Sink]. A feed of a
// cache is one, in this process or over the network.
//
// Start with the function for your input:
//
//	capture files                    OpenCapture, then Replay
//	network interfaces               WatchInterfaces
//	the kernel's connection tracker  WatchConntrack
//	NetFlow and IPFIX exporters      WatchNetFlow
//	a DHCP server's lease file       WatchLeases
//	the stations of access points    WatchStations
//	frames from anywhere else        NewTraffic
//
// Each Watch function is a live source. It first advances its sink when it has
// started, and runs until its context ends; then it writes the rows that it holds and
// returns nil. It returns an error if it cannot start, or if its sink fails. Bad input
// is never an error: what was lost goes to [Options.Logger], with a count.
//
// Memory is bounded whatever the traffic. Any number of populators may run at once,
// each with a sink of its own, but no type here is safe for concurrent use.
package populators
