// Package msgrpc is the MessagePack-RPC door, which docs/protocol.md defines.
//
// [Serve] gives each connection one goroutine, which reads its requests and runs them
// in order; methods.go lists what they can be. Automata and subscriptions write their
// events from their own goroutines, into the connection's backlog.
package msgrpc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/hwcache/hwcache/rpc/internal/door"
)

// Serve answers on listener, which it closes. It returns nil when the core has closed.
func Serve(core *door.Core, listener net.Listener) error {
	if !core.Enter() {
		return listener.Close()
	}
	defer core.Leave()
	defer listener.Close()
	defer context.AfterFunc(core.Life, func() { listener.Close() })()
	trusted, lobby := hasFileMode(listener.Addr()), new(door.Lobby[*conn])
	for failing := false; ; {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			failing = false
			newConn(core, socket, lobby).admit(trusted)
		case core.Life.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return fmt.Errorf("accepting on %s: %w", listener.Addr(), err)
		default: // out of file descriptors, most likely, which passes
			if !failing {
				core.Cache.Logger().Warn("cannot accept clients", "address", listener.Addr().String(), "error", err)
			}
			failing = true
			time.Sleep(acceptPause)
		}
	}
}

// hasFileMode tells a Unix socket from other addresses, and from an abstract one, to which any user can connect.
func hasFileMode(address net.Addr) bool {
	return address.Network() == "unix" && !strings.HasPrefix(address.String(), "@")
}
