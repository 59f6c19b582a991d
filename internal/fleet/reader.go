package fleet

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/tuple"
)

// A cursor is a message of the stream, or the place before the first.
type cursor struct {
	Seq  uint64     `json:"seq"`
	Time tuple.Time `json:"time"` // the broker's
}

// A delivery is a message as it was read, or else why no more will come.
type delivery struct {
	message
	at      cursor
	site    string
	gap     bool  // the broker has dropped messages that came before it
	garbled error // it could not be decoded
	pending uint64
	err     error
}

// A reader follows an ephemeral consumer. It is not the library's ordered consumer, which replaces
// itself unseen, at a number that may mean another message by then. Any doubt ends the session instead.
type reader struct {
	messages jetstream.MessagesContext
	count    uint64            // of the messages delivered
	last     uint64            // the place of the latest
	floor    uint64            // nothing up to here is wanted any more
	latest   map[string]uint64 // the place of the latest since then, by subject
}

// read delivers the messages on some subjects after a place, in order, until the session ends.
func (s *session) read(subjects string, after uint64) (<-chan delivery, error) {
	consumer, err := s.stream.CreateConsumer(s.ctx, jetstream.ConsumerConfig{
		FilterSubject: subjects, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		AckPolicy: jetstream.AckNonePolicy, InactiveThreshold: readerTimeout, MemoryStorage: true, Replicas: 1,
	})
	if err != nil {
		return nil, err
	}
	most, _ := s.room()
	r := &reader{last: after, floor: after, latest: map[string]uint64{}}
	// With a limit on bytes alone, the library makes room for a million messages, which takes 8 MB.
	ahead := jetstream.PullMaxMessagesWithBytesLimit(readerMessages, max(readerBytes, 4*most))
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
	switch r.count++; {
	case err != nil:
		return delivery{err: err}
	case meta.Sequence.Consumer != r.count:
		return delivery{err: errors.New("a message went astray between the broker and this member")}
	case meta.Sequence.Stream <= r.last: // a 2.9 server that lacks the place asked for starts at its own newest
		return delivery{err: errors.New("the broker went back to messages that were read before")}
	}
	d.at, d.pending, d.site = cursor{meta.Sequence.Stream, tuple.TimeOf(meta.Timestamp)}, meta.NumPending, writerOf(msg.Subject())
	previous, _ := strconv.ParseUint(msg.Headers().Get(previousHeader), 10, 64)
	d.gap = r.pass(msg.Subject(), previous, d.at.Seq)
	d.message, d.garbled = decodeMessage(msg.Data())
	return d
}

// pass notes a message, and reports whether the one before it on its subject never came.
func (r *reader) pass(subject string, previous, seq uint64) (gap bool) {
	gap = previous > max(r.floor, r.latest[subject])
	if r.last, r.latest[subject] = seq, seq; len(r.latest) > maxTrackedSubjects {
		r.floor = seq
		clear(r.latest)
	}
	return gap
}

// relocate reports whether a cursor had to be moved. A broker that has lost its
// newest messages, or its whole stream, gives their numbers to others.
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

// seqBefore returns the place of the last message before a time.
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
