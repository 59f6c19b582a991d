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
	"github.com/nats-io/nats.go/jetstream"
)

// fleetName is that of the stream, the key-value bucket and the object store.
const fleetName = "hwcache"

func rowsSubject(partition, topic, site string) string {
	return strings.Join([]string{fleetName, "rows", partition, strings.ToLower(topic), site}, ".")
}

func resultsSubject(partition int, job string) string {
	return fmt.Sprintf("%s.results.%d.%s", fleetName, partition, job)
}

// A broker is the connection that a member's links share.
type broker struct {
	url     string
	options []nats.Option

	mu      sync.Mutex
	conn    *nats.Conn
	spell   context.Context // ends when the connection next breaks
	breakUp context.CancelCauseFunc
	trouble error // why it last broke or was refused
	denial  error // the last thing that the member's permissions forbade
}

func dial(o Options) (*broker, error) {
	b := &broker{url: o.URL}
	b.spell, b.breakUp = context.WithCancelCause(context.Background())
	b.options = []nats.Option{
		nats.Name(strings.TrimSpace("hwcache " + o.Site)),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(time.Second), nats.ReconnectJitter(time.Second, 2*time.Second), nats.PingInterval(pingInterval),
		nats.ReconnectBufSize(-1), // rows wait in their ring, and nowhere else
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { b.broke(err) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { b.note(err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { b.note(err) }),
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
		return nil, errors.New("the NATS URL is malformed; it should be like nats://host:4222") // the cause would quote any password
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

func (b *broker) broke(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.trouble = cmp.Or(err, b.trouble)
	b.breakUp(b.unreachable())
	b.spell, b.breakUp = context.WithCancelCause(context.Background())
}

func (b *broker) note(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if errors.Is(err, nats.ErrPermissionViolation) {
		b.denial = err
	} else {
		b.trouble = err
	}
}

// unreachable needs b.mu.
func (b *broker) unreachable() error {
	return fmt.Errorf("no connection to the broker: %w", cmp.Or(b.trouble, nats.ErrNoServers))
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
		b.trouble = cmp.Or(b.conn.LastError(), b.trouble)
		return nil, nil, b.unreachable()
	}
	return b.conn, b.spell, nil
}

func (b *broker) close() {
	b.mu.Lock()
	conn := b.conn
	b.mu.Unlock()
	conn.Close()
}

// A session is one link's use of the broker, until the connection breaks.
type session struct {
	broker *broker
	link   *link
	js     jetstream.JetStream
	stream jetstream.Stream

	ctx     context.Context // for calls to the broker
	running context.Context // for waiting: it also ends when the member begins to stop
	close   func()
}

func (b *broker) newSession(alive, running context.Context, l *link) (*session, error) {
	conn, spell, err := b.current()
	if err != nil {
		return nil, err
	}
	s := &session{broker: b, link: l}
	ctx, end := context.WithCancelCause(alive)
	waiting, stop := context.WithCancel(ctx)
	unwatchSpell := context.AfterFunc(spell, func() { end(context.Cause(spell)) })
	unwatchStop := context.AfterFunc(running, stop)
	s.ctx, s.running, s.close = ctx, waiting, func() { unwatchSpell(); unwatchStop(); end(nil) }
	if s.js, err = jetstream.New(conn); err == nil {
		err = s.findStream()
	}
	if err = s.explain(err); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// explain finds the cause behind a call that merely got no answer.
func (s *session) explain(err error) error {
	if err != nil && s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if errors.Is(err, nats.ErrNoResponders) {
		return fmt.Errorf("%w; was the broker started with -js?", err)
	}
	s.broker.mu.Lock()
	defer s.broker.mu.Unlock()
	if errors.Is(err, context.DeadlineExceeded) && s.broker.denial != nil {
		return fmt.Errorf("the broker did not answer, and last refused this: %w", s.broker.denial)
	}
	return err
}

// findStream, like the two below, leaves alone what an operator has made with other settings.
func (s *session) findStream() (err error) {
	if s.stream, err = s.js.Stream(s.ctx, fleetName); errors.Is(err, jetstream.ErrStreamNotFound) {
		s.stream, err = s.js.CreateStream(s.ctx, jetstream.StreamConfig{Name: fleetName, Subjects: []string{fleetName + ".>"}, MaxAge: retention})
	}
	return err
}

func (s *session) bucket() (jetstream.KeyValue, error) {
	bucket, err := s.js.KeyValue(s.ctx, fleetName)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return s.js.CreateKeyValue(s.ctx, jetstream.KeyValueConfig{Bucket: fleetName})
	}
	return bucket, err
}

func (s *session) objects() (jetstream.ObjectStore, error) {
	store, err := s.js.ObjectStore(s.ctx, fleetName)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return s.js.CreateObjectStore(s.ctx, jetstream.ObjectStoreConfig{Bucket: fleetName})
	}
	return store, err
}

// agree records a layout, or checks it against the one that another member recorded first.
func (s *session) agree(l layout) error {
	bucket, err := s.bucket()
	if err != nil {
		return err
	}
	key := "layout." + strings.ToLower(l.topic)
	entry, err := bucket.Get(s.ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		if _, err = bucket.Create(s.ctx, key, []byte(l.String())); !errors.Is(err, jetstream.ErrKeyExists) {
			return err
		}
		entry, err = bucket.Get(s.ctx, key)
	}
	if err == nil && string(entry.Value()) != l.String() {
		return fmt.Errorf("the fleet splits %s into %.200s, and this member into %s", l.topic, entry.Value(), l)
	}
	return err
}

// room returns the size of the largest message that the broker takes, and the size to aim for.
func (s *session) room() (most, aim int) {
	most = int(s.js.Conn().MaxPayload())
	if limit := int(s.stream.CachedInfo().Config.MaxMsgSize); limit > 0 {
		most = min(most, limit)
	}
	return most - headerBytes, min(messageBytes, most/2)
}

// stopped returns nil if s.running ended because the member is stopping.
func (s *session) stopped() error { return context.Cause(s.ctx) }
