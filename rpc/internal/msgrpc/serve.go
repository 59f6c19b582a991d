// Package msgrpc serves MessagePack-RPC, as docs/reference/protocol.md defines it.
//
// [Serve] gives each connection one goroutine, which reads its requests and runs them
// in order; methods.go lists the methods. Automata and subscriptions write their events
// from their own goroutines, into the connection's backlog.
package msgrpc

import (
	"net"
	"strings"

	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// Serve answers on listener, which it closes. It returns nil when the core has closed.
func Serve(core *backend.Core, listener net.Listener) error {
	trusted, guests := hasFileMode(listener.Addr()), new(backend.GuestList[*conn])
	return core.Accept(core.Gate.Secure(listener), func(socket net.Conn) { newConn(core, socket, guests).admit(trusted) })
}

// hasFileMode reports whether address is a Unix socket that file permissions
// protect. Any user can connect to an abstract one.
func hasFileMode(address net.Addr) bool {
	return address.Network() == "unix" && !strings.HasPrefix(address.String(), "@")
}
