package web

import (
	"context"
	"log/slog"
	"net"
	"net/http"

	"github.com/hwcache/hwcache/rpc/internal/door"
)

// Serve runs a handler on listener, which it closes, within the door's limits on
// connections. It returns nil when the core has closed.
func Serve(core *door.Core, listener net.Listener, handler http.Handler) error {
	if !core.Enter() {
		return listener.Close()
	}
	defer core.Leave()
	var lobby door.Lobby[net.Conn]
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: door.AuthTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			s := seat{&lobby, conn}
			s.take()
			return context.WithValue(ctx, seatKey{}, s)
		},
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				lobby.Remove(conn)
			}
		},
		// Anyone can cause a failed handshake, so those must not fill Sys.
		ErrorLog: slog.NewLogLogger(core.Cache.Logger().Handler(), slog.LevelDebug),
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	defer server.Close()
	select {
	case err := <-served:
		return err
	case <-core.Life.Done():
		grace, cancel := context.WithTimeout(context.Background(), door.ShutdownGrace)
		defer cancel()
		_ = server.Shutdown(grace) // Close deals with whoever is left
		return nil
	}
}

// A seat is a connection's place in the lobby, which it has unless it is in a request with a token.
type seat struct {
	lobby *door.Lobby[net.Conn]
	conn  net.Conn
}

type seatKey struct{}

func (s seat) take() {
	if oldest, full := s.lobby.Add(s.conn); full {
		go oldest.Close() // closing TLS writes, and so can wait
	}
}

// leaveLobby takes a request's connection out of its lobby, if it has one.
func leaveLobby(ctx context.Context) (comeBack func()) {
	s, ok := ctx.Value(seatKey{}).(seat)
	if !ok {
		return func() {}
	}
	s.lobby.Remove(s.conn)
	return s.take
}
