package wire

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
)

// A Key is the digest of a token. Comparing two reveals nothing of a token's length.
type Key [sha256.Size]byte

// KeyOf returns a token's key.
func KeyOf(token string) Key { return sha256.Sum256([]byte(token)) }

// Sign returns what only a holder of the token can make of a message.
func (k Key) Sign(message string) []byte {
	mac := hmac.New(sha256.New, k[:])
	mac.Write([]byte(message))
	return mac.Sum(nil)
}

// A Binding is a secret that only the two ends of one TLS connection share (RFC 9266). A server in the
// middle has a different one on each side, so a proof that it passes on is worthless.
type Binding string

// BindingOf returns the binding of a connection whose handshake is complete.
func BindingOf(state *tls.ConnectionState) (Binding, error) {
	secret, err := state.ExportKeyingMaterial("EXPORTER-Channel-Binding", []byte{}, sha256.Size)
	return Binding(secret), err
}

// ClientProof shows that the client of this connection has a token, without revealing the token.
func (b Binding) ClientProof(key Key) []byte { return key.Sign("hwcache-client" + string(b)) }

// ServerProof shows the same of the server.
func (b Binding) ServerProof(key Key) []byte { return key.Sign("hwcache-server" + string(b)) }
