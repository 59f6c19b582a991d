//go:build !linux

package msgrpc

import "net"

// peerProcess returns 0: only Linux is asked which process is at the other end of a socket.
func peerProcess(*net.UnixConn) int { return 0 }
