//go:build !unix

package wire

import "net"

// nonblockingWriter writes nothing here, so every write is left to a goroutine.
func nonblockingWriter(net.Conn) func([]byte) int { return func([]byte) int { return 0 } }
