package web

import (
	"context"
	"log/slog"
	"net"
	"net/http"

	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// Serve runs a handler on listener, which it closes, and bounds the connections that
// have shown no token. It returns nil when the core has closed.
func Serve(core *backend.Core, listener net.Listener, handler http.Handler) error {
	if !core.Enter() {
		return listener.Close()
	}
	defer core.Leave()
	var guests backend.GuestList[net.Conn]
	server := &http.Server{
		Handler:           withTLSState(handler),
		ReadHeaderTimeout: backend.AuthTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			s := guestEntry{&guests, conn}
			s.add()
			return context.WithValue(ctx, guestKey{}, s)
		},
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				guests.Remove(conn)
			}
		},
		// Anyone can cause a failed handshake, so those must not fill Sys.
		ErrorLog: slog.NewLogLogger(core.Cache.Logger().Handler(), slog.LevelDebug),
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(core.Gate.Secure(listener)) }()
	defer server.Close()
	select {
	case err := <-served:
		return err
	case <-core.Life.Done():
		grace, cancel := context.WithTimeout(context.Background(), backend.ShutdownGrace)
		defer cancel()
		_ = server.Shutdown(grace) // the deferred Close ends any connections that remain
		return nil
	}
}

// withTLSState sets each request's TLS field, which net/http does only for the connections of a plain TLS listener.
func withTLSState(handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.TLS == nil {
			r.TLS = backend.TLSOf(r.Context().Value(guestKey{}).(guestEntry).conn)
		}
		handler.ServeHTTP(w, r)
	}
}

// A guestEntry is a connection's place in the guest list. A connection is a guest
// except during an authenticated request.
type guestEntry struct {
	guests *backend.GuestList[net.Conn]
	conn   net.Conn
}

type guestKey struct{}

func (s guestEntry) add() {
	if oldest, full := s.guests.Add(s.conn); full {
		go oldest.Close() // closing a TLS connection writes to it, which can block
	}
}

// suspendGuest takes a request's connection off the guest list until resume is called.
func suspendGuest(ctx context.Context) (resume func()) {
	s, ok := ctx.Value(guestKey{}).(guestEntry)
	if !ok {
		return func() {}
	}
	s.guests.Remove(s.conn)
	return s.add
}
