package fleet

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/tuple"
)

// A cursor is the position of a message in the stream. The zero cursor comes before the first.
type cursor struct {
	Seq  uint64     `json:"seq"`
	Time tuple.Time `json:"time"` // when the broker stored it
}

// A delivery is a message that was read, or an error that ends the reading.
type delivery struct {
	message
	at        cursor
	site      string
	gap       bool  // the broker has dropped messages that came before it
	decodeErr error // why it could not be decoded
	pending   uint64
	err       error
}

// A reader follows an ephemeral consumer, and ends the session on any irregularity.
// The library's ordered consumer is unsuitable: it silently recreates itself at a
// sequence number that may by then belong to another message.
type reader struct {
	messages jetstream.MessagesContext
	count    uint64            // of the messages delivered
	last     uint64            // the sequence number of the latest message
	floor    uint64            // messages up to here are not needed
	latest   map[string]uint64 // the latest sequence number above floor, by subject
}

// read delivers the messages on some subjects after a sequence number, in order, until the session ends.
func (s *session) read(subjects string, after uint64) (<-chan delivery, error) {
	consumer, err := s.stream.CreateConsumer(s.ctx, jetstream.ConsumerConfig{
		FilterSubject: subjects, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		AckPolicy: jetstream.AckNonePolicy, InactiveThreshold: readerTimeout, MemoryStorage: true, Replicas: 1,
	})
	if err != nil {
		return nil, err
	}
	maxBytes, _ := s.messageLimits()
	r := &reader{last: after, floor: after, latest: map[string]uint64{}}
	// With a limit on bytes alone, the library makes room for a million messages, which takes 8 MB.
	ahead := jetstream.PullMaxMessagesWithBytesLimit(readerMessages, max(readerBytes, 4*maxBytes))
	if r.messages, err = consumer.Messages(ahead, jetstream.PullHeartbeat(heartbeat)); err != nil {
		return nil, err
	}
	context.AfterFunc(s.ctx, r.messages.Stop)
	if first := s.stream.CachedInfo().State.FirstSeq; first > after+1 {
		r.floor = first - 1
		s.link.skip(after, first)
	}
	deliveries := make(chan delivery, readerAhead)
	go func() {
		for d := (delivery{}); d.err == nil; {
			d = r.next()
			select {
			case deliveries <- d:
			case <-s.ctx.Done():
				return
			}
		}
	}()
	return deliveries, nil
}

func (r *reader) next() (d delivery) {
	msg, err := r.messages.Next()
	if err != nil {
		return delivery{err: err}
	}
	meta, err := msg.Metadata()
	r.count++
	switch {
	case err != nil:
		return delivery{err: err}
	case meta.Sequence.Consumer != r.count:
		return delivery{err: errors.New("a message went astray between the broker and this member")}
	case meta.Sequence.Stream <= r.last: // a 2.9 server that lacks the requested message starts at its newest
		return delivery{err: errors.New("the broker went back to messages that were read before")}
	}
	d.at, d.pending, d.site = cursor{meta.Sequence.Stream, tuple.TimeOf(meta.Timestamp)}, meta.NumPending, writerOf(msg.Subject())
	previous, _ := strconv.ParseUint(msg.Headers().Get(previousHeader), 10, 64)
	d.gap = r.track(msg.Subject(), previous, d.at.Seq)
	d.message, d.decodeErr = decodeMessage(msg.Data())
	return d
}

// track records a message, and reports whether its predecessor on the same subject never arrived.
func (r *reader) track(subject string, previous, seq uint64) (gap bool) {
	gap = previous > max(r.floor, r.latest[subject])
	r.last, r.latest[subject] = seq, seq
	if len(r.latest) > maxTrackedSubjects {
		r.floor = seq
		clear(r.latest)
	}
	return gap
}

// relocate moves a cursor that no longer points at the same message, and reports whether it did. A broker
// that has lost its newest messages, or its whole stream, reuses their sequence numbers.
func (s *session) relocate(at *cursor) (moved bool, err error) {
	if at.Seq == 0 {
		return false, nil
	}
	if at.Seq <= s.stream.CachedInfo().State.LastSeq {
		stored, err := s.stream.GetMsg(s.ctx, at.Seq)
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound):
			return false, nil
		case err != nil || tuple.TimeOf(stored.Time) <= at.Time:
			return false, err
		}
	}
	seq, err := s.seqBefore(at.Time + 1)
	if err != nil {
		return false, err
	}
	s.link.noteGap("the broker has lost messages that were read before; reading goes on from their time")
	at.Seq = seq
	return true, nil
}

// seqBefore returns the sequence number of the last message before a time.
func (s *session) seqBefore(t tuple.Time) (uint64, error) {
	start := t.UTC()
	consumer, err := s.stream.CreateConsumer(s.ctx, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: &start, AckPolicy: jetstream.AckNonePolicy,
		InactiveThreshold: time.Second, MemoryStorage: true, Replicas: 1,
	})
	if err != nil {
		return 0, err
	}
	return consumer.CachedInfo().Delivered.Stream, nil
}
