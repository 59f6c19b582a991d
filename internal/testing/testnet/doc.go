// Package testnet builds a home network out of Linux network namespaces, for
// tests that need a real kernel between a client and a server:
//
//	Clients[0] eth0 ─┐
//	                 ├─ lan0  Router  wan0 ── eth0 Server
//	Clients[1] eth0 ─┘
//	192.168.77.0/24                   203.0.113.0/24
//	2001:db8:1::/64                   2001:db8:2::/64
//
// Nothing leads out of it. The namespaces have no names and are held by file
// descriptors, so parallel tests cannot collide and a crashed one leaves nothing.
//
// A namespace belongs to a thread. A socket stays in the namespace where it was
// made, and a process in the one where it was started, but a goroutine started
// within [Host.Do] is outside. Code that opens sockets on goroutines of its own
// must be run as a process. /sys shows the machine's interfaces, not the host's.
package testnet
