package backend

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

// Accept passes each of a listener's connections to admit, which must not block, and may call [Core.Go].
// It closes the listener, and returns nil when the core has closed.
func (c *Core) Accept(listener net.Listener, admit func(net.Conn)) error {
	if !c.Enter() {
		return listener.Close()
	}
	defer c.Leave()
	defer listener.Close()
	defer context.AfterFunc(c.Life, func() { listener.Close() })()
	for failing := false; ; {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			failing = false
			admit(socket)
		case c.Life.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return fmt.Errorf("accepting on %s: %w", listener.Addr(), err)
		default: // most likely out of file descriptors, which is temporary
			if !failing {
				c.Cache.Logger().Warn("cannot accept clients", "address", listener.Addr().String(), "error", err)
			}
			failing = true
			time.Sleep(acceptPause)
		}
	}
}
