package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/cache"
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

// read delivers the messages on some subjects after a place, in order, until the session ends.
func (s *session) read(subjects string, after uint64) (<-chan delivery, error) {
	consumer, err := s.stream.OrderedConsumer(s.ctx, jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{subjects}, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		InactiveThreshold: time.Minute, MaxResetAttempts: 1,
	})
	if err != nil {
		return nil, err
	}
	most, _ := s.room()
	messages, err := consumer.Messages(jetstream.PullMaxBytes(max(readerBytes, 4*most)), jetstream.PullHeartbeat(heartbeat))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(s.ctx, messages.Stop)
	deliveries := make(chan delivery, readerAhead)
	go func() {
		for d := (delivery{at: cursor{Seq: after}}); d.err == nil; {
			d = nextDelivery(messages, d.at.Seq)
			select {
			case deliveries <- d:
			case <-s.ctx.Done():
				return
			}
		}
	}()
	return deliveries, nil
}

func nextDelivery(messages jetstream.MessagesContext, after uint64) (d delivery) {
	msg, err := messages.Next()
	if err != nil {
		return delivery{err: err}
	}
	meta, err := msg.Metadata()
	if err != nil {
		return delivery{err: err}
	}
	previous, _ := strconv.ParseUint(msg.Headers().Get(previousHeader), 10, 64)
	d.at, d.pending, d.gap = cursor{meta.Sequence.Stream, tuple.TimeOf(meta.Timestamp)}, meta.NumPending, previous > after
	d.site = msg.Subject()[strings.LastIndexByte(msg.Subject(), '.')+1:]
	d.message, d.garbled = decodeMessage(msg.Data())
	return d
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
		InactiveThreshold: time.Second, MemoryStorage: true,
	})
	if err != nil {
		return 0, err
	}
	return consumer.CachedInfo().Delivered.Stream, nil
}

// positionsTable keeps, as JSON, how far each reader has come.
var positionsTable = tuple.Table{Name: "FleetPositions", Persistent: true, Schema: tuple.NewSchema(
	tuple.Column{Name: "link", Type: tuple.String}, tuple.Column{Name: "position", Type: tuple.String})}

type position interface {
	cursor | checkpoint | collected
}

// loadPosition changes nothing if none was saved.
func loadPosition[P position](c *cache.Cache, link string, into *P) error {
	ctx := context.Background()
	if err := c.Create(ctx, positionsTable); err != nil {
		return err
	}
	saved, err := c.Exec(ctx, "select position from FleetPositions where link = ?", tuple.StringValue(link))
	if err != nil || saved.Rows.Len() == 0 {
		return err
	}
	if err := json.Unmarshal([]byte(saved.Rows.Text(0, 0)), into); err != nil {
		return fmt.Errorf("the row of FleetPositions for %q: %w", link, err)
	}
	return nil
}

// savePosition puts a position on disk, in one transaction with what automata have written so far.
func savePosition[P position](c *cache.Cache, link string, at P) error {
	encoded, err := json.Marshal(at)
	if err == nil {
		_, err = c.Exec(context.Background(), "insert into FleetPositions values (?, ?) on duplicate key update",
			tuple.StringValue(link), tuple.StringValue(string(encoded)))
	}
	return err
}

// drainAndSave first lets automata finish with the rows before the position, unless they lag badly.
func drainAndSave[P position](c *cache.Cache, link string, at P) error {
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	_ = c.Drain(ctx)
	return savePosition(c, link, at)
}
