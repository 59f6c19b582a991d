package rpc

import (
	"context"
	"net"
	"net/http"
	"slices"
	"sync"
)

// A lobby bounds the HTTP connections that are not in a request with a token, which
// quotas do not count. The newest displaces the oldest, so holding connections open locks nobody out.
type lobby struct {
	mu      sync.Mutex
	waiting []net.Conn // oldest first
}

type seatKey struct{}

type seat struct {
	lobby *lobby
	conn  net.Conn
}

func (l *lobby) admit(ctx context.Context, conn net.Conn) context.Context {
	l.add(conn)
	return context.WithValue(ctx, seatKey{}, seat{l, conn})
}

func (l *lobby) track(conn net.Conn, state http.ConnState) {
	if state == http.StateClosed || state == http.StateHijacked {
		l.remove(conn)
	}
}

// leaveLobby takes a request's connection out of its lobby, if it has one.
func leaveLobby(ctx context.Context) (comeBack func()) {
	s, ok := ctx.Value(seatKey{}).(seat)
	if !ok {
		return func() {}
	}
	s.lobby.remove(s.conn)
	return func() { s.lobby.add(s.conn) }
}

func (l *lobby) add(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == maxLobby {
		go l.waiting[0].Close() // closing TLS writes, and so can wait
		l.waiting = slices.Delete(l.waiting, 0, 1)
	}
	l.waiting = append(l.waiting, conn)
}

func (l *lobby) remove(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(other net.Conn) bool { return other == conn })
}
