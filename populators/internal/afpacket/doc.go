// Package afpacket gets the traffic of a Linux network interface from the kernel, through a packet socket.
//
// A [Ring] is memory that is shared with the kernel (TPACKET_V3). The kernel fills a block with
// many packets and hands it over, so reading costs no system call and no copy for each packet.
// When all blocks are full the kernel drops its copies, and counts them.
//
// An [Accumulator] spares most packets the ring. It is an eBPF program, attached as the socket's
// filter, that adds each packet to its flow's sums in a map and lets through only those that may
// hold a name or a lease. A packet is either summed or copied, never both, so whatever the program
// cannot parse or finds no room for is simply counted by the reader of the ring.
package afpacket
