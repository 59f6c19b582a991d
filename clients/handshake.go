package clients

import (
	"context"
	"crypto/hmac"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// An Encryption says when a client that has no [Options.TLS] uses TLS over TCP. It then needs no certificate to
// trust: client and server prove to each other that they have the token, which is never sent.
type Encryption int

// The choices.
const (
	EncryptOffLoopback Encryption = iota // as a server expects by default
	EncryptAlways                        // also on loopback, as for a port that is forwarded to another machine
	EncryptNever                         // for a server that runs with --plaintext
)

// ErrNoTLS means that the client spoke TLS and the server did not.
var ErrNoTLS = errors.New("the server does not speak TLS")

// provesToken reports whether a socket that has just connected is to be secured by the token.
func (o *Options) provesToken(socket net.Conn) bool {
	peer, isTCP := socket.RemoteAddr().(*net.TCPAddr)
	if !isTCP || o.TLS != nil {
		return false
	}
	return o.Encryption == EncryptAlways || o.Encryption == EncryptOffLoopback && !peer.IP.IsLoopback()
}

// startTLS starts TLS with a server whose identity is left for [connection.prove] to check. It closes the socket if it fails.
func startTLS(ctx context.Context, socket net.Conn) (net.Conn, error) {
	secure := tls.Client(socket, &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS13})
	err := secure.HandshakeContext(ctx)
	if err == nil {
		return secure, nil
	}
	socket.Close()
	if errors.As(err, new(tls.RecordHeaderError)) {
		return nil, ErrNoTLS
	}
	return nil, err
}

// prove exchanges proofs of the token over a connection from [startTLS].
func (c *connection) prove(ctx context.Context, token string, greeting *wire.Greeting) error {
	if token == "" { // any server could prove that one
		return &Error{Code: wire.CodeDenied, Message: "a token is needed"}
	}
	binding, err := wire.BindingOf(new(c.socket.(*tls.Conn).ConnectionState()))
	if err != nil {
		return err
	}
	key, limit := wire.KeyOf(token), c.frames.Limit
	c.frames.Limit = maxGreetingBytes
	if err := c.call(ctx, newRequest("prove", hex.EncodeToString(binding.ClientProof(key))), greeting); err != nil {
		return err
	}
	if !hmac.Equal([]byte(greeting.Proof), hex.AppendEncode(nil, binding.ServerProof(key))) {
		return fmt.Errorf("the server at %s cannot prove that it has the token, so it may be an impostor", c.socket.RemoteAddr())
	}
	c.frames.Limit = limit
	return nil
}
