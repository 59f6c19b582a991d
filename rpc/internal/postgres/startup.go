package postgres

import (
	"crypto/rand"
	"crypto/tls"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// startUp takes a client from its first byte to its role. The caller must release the role's quota.
func (c *conn) startUp() (release func(), err error) {
	hello, err := c.negotiate()
	if err != nil {
		return nil, err
	}
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(hello.Parameters)), func(name string) bool { return !strings.HasPrefix(name, "_pq_.") })
	if hello.ProtocolVersion != pgproto3.ProtocolVersion30 || len(unknown) > 0 {
		c.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: unknown})
	}
	role, err := c.authenticate()
	if err != nil {
		return nil, err
	}
	if err := c.settings.start(hello.Parameters, role); err != nil {
		return nil, err
	}
	if release, err = c.core.Access.Acquire(role, backend.Connections); err != nil {
		return nil, failf(tooManyConnections, "%v", err)
	}
	c.role, c.key.SecretKey = role, make([]byte, 4)
	_, _ = rand.Read(c.key.SecretKey) // It never fails.
	c.messages.SetMaxBodyLen(role.Quota().RequestBytes)
	return release, nil
}

// negotiate answers requests for encryption until the client starts a session.
func (c *conn) negotiate() (*pgproto3.StartupMessage, error) {
	for range 3 { // A client may ask for GSSAPI and then for TLS.
		message, err := c.messages.ReceiveStartupMessage()
		if err != nil {
			return nil, c.explainReadError(err)
		}
		var config *tls.Config
		switch message := message.(type) {
		case *pgproto3.StartupMessage:
			return message, nil
		case *pgproto3.CancelRequest:
			c.cancel(message)
			return nil, errHungUp
		case *pgproto3.SSLRequest:
			if c.socket == c.raw {
				config = c.core.Gate.TLS()
			}
		}
		if err := c.encrypt(config); err != nil {
			return nil, err
		}
	}
	return nil, failf(protocolViolation, "asked for encryption too many times")
}

// encrypt accepts a request for encryption, or declines it if there is no config.
func (c *conn) encrypt(config *tls.Config) error {
	if config == nil {
		c.out = append(c.out, 'N')
		return c.flush()
	}
	c.out = append(c.out, 'S')
	if err := c.flush(); err != nil {
		return err
	}
	secure := tls.Server(c.raw, config)
	if err := secure.HandshakeContext(c.life); err != nil {
		c.cannotSend = true
		return failf(protocolViolation, "TLS: %v", err)
	}
	c.speakOn(secure)
	return nil
}

// authenticate takes a token as the password. It does not ask for one that would travel in the clear against the rule.
func (c *conn) authenticate() (backend.Role, error) {
	peer := backend.PeerOf(c.socket)
	if c.core.Gate.NeedsTLS(peer) {
		return backend.Guest, failf(invalidAuthorization, "this server takes tokens only over TLS: connect with sslmode=verify-full or sslmode=require")
	}
	c.send(&pgproto3.AuthenticationCleartextPassword{})
	if err := c.flush(); err != nil {
		return backend.Guest, err
	}
	message, err := c.receive()
	if err != nil {
		return backend.Guest, err
	}
	password, ok := message.(*pgproto3.PasswordMessage)
	if !ok {
		return backend.Guest, failf(invalidAuthorization, "expected a token as the password")
	}
	role, err := c.core.Gate.Authenticate(c.life, peer, strings.TrimSpace(password.Password))
	if err != nil {
		return role, failf(invalidPassword, "%v; the password is the text in read.token or admin.token", err)
	}
	return role, role.Permit(backend.Reader, "run statements")
}
