package backend

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"log/slog"
	"net"
	"net/netip"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// A Policy says which tokens a server takes, and over what. The fields are those of rpc.Options.
type Policy struct {
	Tokens        [Roles]string // an empty one matches no client
	TLS           *tls.Config
	TLSOnLoopback bool
	BehindProxy   bool
	SessionFile   string
}

// A Peer is the far end of a connection.
type Peer struct {
	Address netip.Addr           // zero if it has no IP address
	TLS     *tls.ConnectionState // nil if the connection is in the clear
}

// PeerAt returns the peer at host:port.
func PeerAt(hostPort string, state *tls.ConnectionState) Peer {
	parsed, _ := netip.ParseAddrPort(hostPort) // a Unix socket or a pipe has none
	return Peer{parsed.Addr().Unmap(), state}
}

// PeerOf returns the peer of a connection that has been read from.
func PeerOf(conn net.Conn) Peer { return PeerAt(conn.RemoteAddr().String(), TLSOf(conn)) }

// The reasons why a [Gate] refuses a token.
var (
	ErrWrongToken = wire.Errorf(wire.CodeDenied, "the token is wrong")
	ErrNeedsTLS   = wire.Errorf(wire.CodeDenied, "this server takes tokens only over TLS; change any that was sent in the clear")
)

// A Gate turns tokens into roles. Every protocol goes through it, so that all of them
// have one rule for TLS, and share one count of each address's wrong tokens.
type Gate struct {
	policy  Policy
	keys    map[Role]wire.Key
	guesses *guesses
}

// NewGate returns a gate that logs wrong tokens.
func NewGate(policy Policy, log *slog.Logger) *Gate {
	g := &Gate{policy: policy, keys: map[Role]wire.Key{}, guesses: newGuesses(log)}
	for role, token := range policy.Tokens {
		if token != "" {
			g.keys[Role(role)] = wire.KeyOf(token)
		}
	}
	return g
}

// BehindProxy reports whether to believe what a peer says of the address that it acts for.
func (g *Gate) BehindProxy() bool { return g.policy.BehindProxy }

// TLS returns the configuration for a protocol that starts TLS itself, or nil if the server has none.
func (g *Gate) TLS() *tls.Config { return g.policy.TLS }

// NeedsTLS reports whether a peer must come back with TLS before it shows a token.
func (g *Gate) NeedsTLS(peer Peer) bool {
	return peer.TLS == nil && g.requiresTLSAt(peer.Address)
}

func (g *Gate) requiresTLSAt(address netip.Addr) bool {
	return g.policy.TLS != nil && address.IsValid() && (g.policy.TLSOnLoopback || !address.IsLoopback())
}

// Authenticate returns the role that a token grants. It may first wait, if the peer has been guessing.
func (g *Gate) Authenticate(ctx context.Context, peer Peer, token string) (Role, error) {
	switch {
	case g.NeedsTLS(peer):
		return Guest, ErrNeedsTLS
	case token == "": // not a guess, since it can never be right
		return Guest, ErrWrongToken
	}
	shown := wire.KeyOf(token)
	return g.match(ctx, peer, shown[:], func(key wire.Key) []byte { return key[:] })
}

// Verify is Authenticate for a client that proves that it has a token, and does not send it.
// It also returns the server's own proof, by which the client knows that this is the right server.
func (g *Gate) Verify(ctx context.Context, peer Peer, proof []byte) (_ Role, answer []byte, _ error) {
	if peer.TLS == nil {
		return Guest, nil, wire.Errorf(wire.CodeRequest, "a proof needs TLS")
	}
	binding, err := wire.BindingOf(peer.TLS)
	if err != nil {
		return Guest, nil, wire.Errorf(wire.CodeRequest, "a proof needs TLS 1.3: %v", err)
	}
	role, err := g.match(ctx, peer, proof, binding.ClientProof)
	if err != nil {
		return Guest, nil, err
	}
	return role, binding.ServerProof(g.keys[role]), nil
}

// match finds the highest role whose key gives what the peer has shown.
func (g *Gate) match(ctx context.Context, peer Peer, shown []byte, expected func(wire.Key) []byte) (granted Role, err error) {
	err = g.guesses.attempt(ctx, peer.Address, func() bool {
		for role, key := range g.keys {
			if subtle.ConstantTimeCompare(shown, expected(key)) == 1 {
				granted = max(granted, role)
			}
		}
		return granted != Guest
	})
	return granted, err
}
