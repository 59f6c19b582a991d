//go:build unix

package wire

import (
	"net"
	"syscall"
)

// nonblockingWriter returns a function that writes as much as conn's socket accepts
// without blocking, and returns that count. One goroutine at a time may call it. It
// ignores errors, which the blocking write of the remainder will report.
func nonblockingWriter(conn net.Conn) func([]byte) int {
	var raw syscall.RawConn
	if socket, ok := conn.(syscall.Conn); ok {
		raw, _ = socket.SyscallConn()
	}
	if raw == nil {
		return func([]byte) int { return 0 }
	}
	var pending []byte
	var sent int
	write := func(fd uintptr) bool {
		sent, _ = syscall.Write(int(fd), pending)
		return true
	}
	return func(data []byte) int {
		pending, sent = data, 0
		_ = raw.Write(write)
		pending = nil
		return max(sent, 0)
	}
}
