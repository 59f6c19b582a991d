package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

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
	conn, connCtx, err := b.current()
	if err != nil {
		return nil, err
	}
	s := &session{broker: b, link: l}
	ctx, end := context.WithCancelCause(alive)
	waiting, stop := context.WithCancel(ctx)
	unwatchConn := context.AfterFunc(connCtx, func() { end(context.Cause(connCtx)) })
	unwatchStop := context.AfterFunc(running, stop)
	s.ctx, s.running, s.close = ctx, waiting, func() { unwatchConn(); unwatchStop(); end(nil) }
	if s.js, err = jetstream.New(conn); err == nil {
		err = s.findStream()
	}
	if err = s.explain(err); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// explain replaces a timeout or a cancellation with its likely cause.
func (s *session) explain(err error) error {
	if err != nil && s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if errors.Is(err, nats.ErrNoResponders) {
		return fmt.Errorf("%w; was the broker started with -js?", err)
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if denial := s.broker.lastDenial(); denial != nil {
		return fmt.Errorf("the broker did not answer, and last refused this: %w", denial)
	}
	return errors.New("the broker did not answer in time")
}

// findStream opens the fleet's stream, or creates it. It keeps any settings that an operator has chosen.
func (s *session) findStream() (err error) {
	if s.stream, err = s.js.Stream(s.ctx, fleetName); errors.Is(err, jetstream.ErrStreamNotFound) {
		s.stream, err = s.js.CreateStream(s.ctx, jetstream.StreamConfig{Name: fleetName, Subjects: []string{fleetName + ".>"}, MaxAge: retention})
	}
	if err != nil {
		return err
	}
	return checkStream(s.settings(), s.js.Conn().ConnectedServerVersion())
}

// checkStream refuses a stream that would silently lose or duplicate rows.
func checkStream(settings *jetstream.StreamConfig, serverVersion string) error {
	// Under the other policies the broker acknowledges a message, and drops it if nobody is reading.
	if settings.Retention != jetstream.LimitsPolicy {
		return fmt.Errorf("the stream %s has the retention policy %s, and needs %s", fleetName, settings.Retention, jetstream.LimitsPolicy)
	}
	// Early 2.9 clusters test a write's condition only before they replicate it, so two competing writers
	// can both succeed. Until 2.10.19, refused writes could put replicas out of step.
	version := make([]int, 3)
	_, unknown := fmt.Sscanf(serverVersion, "%d.%d.%d", &version[0], &version[1], &version[2])
	if settings.Replicas > 1 && unknown == nil && slices.Compare(version, []int{2, 10, 19}) < 0 {
		return fmt.Errorf("a stream with replicas needs nats-server 2.10.19 or later, since %s can store a message twice", serverVersion)
	}
	return nil
}

// settings are those of the stream when the session began.
func (s *session) settings() *jetstream.StreamConfig { return &s.stream.CachedInfo().Config }

// bucket opens the fleet's key-value bucket, or creates it with as many replicas as the stream has.
func (s *session) bucket() (jetstream.KeyValue, error) {
	bucket, err := s.js.KeyValue(s.ctx, fleetName)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return s.js.CreateKeyValue(s.ctx, jetstream.KeyValueConfig{Bucket: fleetName, Replicas: s.settings().Replicas})
	}
	return bucket, err
}

// messageLimits returns the size of the largest message that the broker takes, and the size to aim for.
func (s *session) messageLimits() (maxBytes, targetBytes int) {
	maxBytes = int(s.js.Conn().MaxPayload())
	if limit := int(s.settings().MaxMsgSize); limit > 0 {
		maxBytes = min(maxBytes, limit)
	}
	return maxBytes - headerBytes, min(messageBytes, maxBytes/2)
}

func tooLarge(what string, size, maxBytes int) error {
	return fmt.Errorf("%s takes %d bytes, and the broker's max_payload leaves room for %d", what, size, maxBytes)
}

// stopped says why s.running ended. It returns nil if the member is simply stopping.
func (s *session) stopped() error { return context.Cause(s.ctx) }
