package fleet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// A broker is the connection that a member's links share.
type broker struct {
	url     string
	options []nats.Option

	mu      sync.Mutex
	conn    *nats.Conn
	connCtx context.Context // ends when the connection next breaks
	endConn context.CancelCauseFunc
	lastErr error // why it last broke or was refused
	denial  error // the last operation that the member's permissions forbade
}

func dial(o Options) (*broker, error) {
	b := &broker{url: o.URL}
	b.connCtx, b.endConn = context.WithCancelCause(context.Background())
	b.options = []nats.Option{
		nats.Name(strings.TrimSpace("hwcache " + o.Site)),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(time.Second), nats.ReconnectJitter(time.Second, 2*time.Second), nats.PingInterval(pingInterval),
		nats.ReconnectBufSize(-1), // while the broker is away, rows wait only in their ring
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { b.onDisconnect(err) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { b.onError(err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { b.onError(err) }),
	}
	if o.Credentials != "" {
		option, err := credentials(o.Credentials)
		if err != nil {
			return nil, fmt.Errorf("NATS credentials: %w", err)
		}
		b.options = append(b.options, option)
	}
	if o.CA != "" {
		b.options = append(b.options, nats.RootCAs(o.CA))
	}
	if o.Certificate != "" {
		b.options = append(b.options, nats.ClientCert(o.Certificate, o.Key))
	}
	var err error
	b.conn, err = nats.Connect(b.url, b.options...)
	if _, ok := errors.AsType[*url.Error](err); ok {
		// The library's error would quote any password.
		return nil, errors.New("the NATS URL is malformed; it should be like nats://host:4222")
	}
	return b, err
}

func credentials(file string) (nats.Option, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(text, []byte("NATS USER JWT")) {
		return nats.UserCredentials(file), nil
	}
	return nats.NkeyOptionFromSeed(file)
}

func (b *broker) onDisconnect(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastErr = cmp.Or(err, b.lastErr)
	b.endConn(b.unreachable())
	b.connCtx, b.endConn = context.WithCancelCause(context.Background())
}

func (b *broker) onError(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if errors.Is(err, nats.ErrPermissionViolation) {
		b.denial = err
	} else {
		b.lastErr = err
	}
}

func (b *broker) lastDenial() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.denial
}

// unreachable returns the error for a broken connection. The caller must hold b.mu.
func (b *broker) unreachable() error {
	return fmt.Errorf("no connection to the broker: %w", cmp.Or(b.lastErr, nats.ErrNoServers))
}

func (b *broker) connected() bool {
	_, _, err := b.current()
	return err == nil
}

func (b *broker) current() (*nats.Conn, context.Context, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.conn.IsClosed() { // the library gives up after some errors from the server
		conn, err := nats.Connect(b.url, b.options...)
		if err != nil {
			return nil, nil, err
		}
		b.conn = conn
	}
	if !b.conn.IsConnected() {
		b.lastErr = cmp.Or(b.conn.LastError(), b.lastErr)
		return nil, nil, b.unreachable()
	}
	return b.conn, b.connCtx, nil
}

func (b *broker) close() {
	b.mu.Lock()
	conn := b.conn
	b.mu.Unlock()
	conn.Close()
}
