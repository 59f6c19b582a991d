package rpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

// events follows any number of topics and continuous selects in one response of server-sent events.
func (x *exchange) events() error {
	options, err := x.options("topic", "snapshot", "query", "from")
	if err != nil {
		return err
	}
	topics, selects := slices.Concat(options["topic"], options["snapshot"]), options["query"]
	if n := len(topics) + len(selects); n == 0 {
		return wire.Errorf(wire.CodeRequest, "say what to follow: topic=NAME, snapshot=NAME or query=CQL, each as often as you like")
	} else if n > maxSources {
		return wire.Errorf(wire.CodeRequest, "%v", &wire.LimitError{What: "topics and queries in a request", Seen: int64(n), Allowed: maxSources})
	}
	epoch, positions, err := parseEventID(cmp.Or(x.Header.Get("Last-Event-ID"), options.Get("from")), len(topics))
	if err != nil {
		return err
	}
	s := newEventStream(x, len(topics))
	defer s.close()
	for i, name := range topics {
		from := wire.SubscribeOptions{Epoch: epoch, From: positions[i], Snapshot: i >= len(options["topic"])}
		if err := s.followTopic(i, name, from); err != nil {
			return err
		}
	}
	for i, text := range selects {
		if err := s.followSelect(i, text); err != nil {
			return err
		}
	}
	x.out.Header().Set("Content-Type", "text/event-stream")
	x.out.Header().Set("X-Accel-Buffering", "no") // asks a proxy to pass events on at once
	if x.Method != http.MethodHead {
		s.run()
	}
	return nil
}

// An event's id is the cache's epoch and then, for each topic, the sequence number to resume at.
func appendEventID(buf []byte, epoch uint64, positions []uint64) []byte {
	buf = strconv.AppendUint(buf, epoch, 10)
	for _, position := range positions {
		buf = strconv.AppendUint(append(buf, '.'), position, 10)
	}
	return buf
}

func parseEventID(id string, topics int) (epoch uint64, positions []uint64, err error) {
	numbers := make([]uint64, 1+topics)
	if id != "" {
		parts := strings.SplitN(id, ".", len(numbers))
		for i := 0; i < len(parts) && err == nil; i++ {
			numbers[i], err = strconv.ParseUint(parts[i], 10, 64)
		}
		if err != nil || len(parts) != len(numbers) {
			return 0, nil, wire.Errorf(wire.CodeRequest, "%.100q is not the id of an event of these %d topics", id, topics)
		}
	}
	return numbers[0], numbers[1:], nil
}

func (s *eventStream) followTopic(i int, name string, from wire.SubscribeOptions) error {
	if err := s.acquire(subscriptions); err != nil {
		return err
	}
	start := s.door.startingPoint(from)
	subscription, err := s.door.cache.Subscribe(s.Context(), name, start)
	resumed := err == nil && start.From != 0 && (from.Epoch == 0 || from.Epoch == s.door.cache.Epoch())
	if err != nil && start.From > 1 { // the topic may have been made anew, and be shorter now
		start = cache.SubscribeOptions{Snapshot: from.Snapshot}
		subscription, err = s.door.cache.Subscribe(s.Context(), name, start)
	}
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() { _ = subscription.Close() })
	if !start.Snapshot { // until a snapshot is known to be whole, resuming must repeat it
		s.positions[i] = subscription.Position()
	}
	source := newSource(output.AppendJSONString([]byte(`"topic":`), name), subscription.Schema())
	s.follow(name, source, source.start(resumed), func() error {
		for {
			events, err := subscription.Next(s.life)
			if err != nil {
				return err
			}
			position := subscription.Position()
			if events.Snapshot {
				position = 0
			}
			s.addFromTopic(source.events(events), i, position)
			s.flush()
		}
	})
	return nil
}

func (s *eventStream) followSelect(i int, text string) error {
	if err := s.acquire(subscriptions, continuousQueries); err != nil {
		return err
	}
	call, err := s.parseCall([]byte(text))
	if err != nil {
		return err
	}
	if !call.statement.Continuous() || !call.statement.ReadOnly() {
		return wire.Errorf(wire.CodeRequest, "only a continuous select can be followed: give it a SLIDE or ISTREAM, or send it to /api/query")
	}
	label := fmt.Appendf(nil, `"query":%d`, i)
	var emitting *source
	seq := uint64(1)
	query, err := call.statement.Start(s.life, call.params, func(rows *tuple.Batch) error {
		if rows.Len() == 0 {
			return nil
		}
		if emitting == nil { // this can run before Start has returned
			emitting = newSource(label, rows.Schema())
		}
		event := emitting.events(cache.Events{Seq: seq, Rows: rows})
		seq += uint64(rows.Len())
		s.addFromSelect(event)
		return nil
	})
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, query.Stop)
	source := newSource(label, query.Schema())
	s.follow(abbreviate(text), source, source.start(false), func() error {
		defer context.AfterFunc(s.life, query.Stop)()
		<-query.Done()
		return query.Err()
	})
	return nil
}

// A source encodes the events of one topic or select, each as an event field and a line of data.
type source struct {
	label  []byte // the JSON member that tells it from the others
	schema *tuple.Schema
	keys   output.JSONKeys
	timed  bool // each row gets its time as "timestamp"
	buf    []byte
}

func newSource(label []byte, schema *tuple.Schema) *source {
	s := &source{label: label, schema: schema}
	if schema != nil {
		_, named := schema.Index("timestamp")
		s.keys, s.timed = output.NewJSONKeys(schema), !named
	}
	return s
}

// begin starts an event, in memory that the next one reuses.
func (s *source) begin(event string) []byte {
	return append(append(append(append(s.buf[:0], "event: "...), event...), "\ndata: {"...), s.label...)
}

func (s *source) start(resumed bool) []byte {
	event := strconv.AppendBool(append(s.begin("start"), `,"resumed":`...), resumed)
	if s.schema != nil {
		event = appendColumns(append(event, ','), s.schema)
	}
	return append(event, '}')
}

func (s *source) events(events cache.Events) []byte {
	kind, count := "sends", len(events.Sends)
	if events.Rows != nil {
		kind, count = "rows", events.Rows.Len()
	}
	event := fmt.Appendf(s.begin(kind), `,"seq":%d,"lost":%d`, events.Seq, events.Lost)
	if events.Snapshot {
		event = append(event, `,"snapshot":true`...)
	}
	event = append(append(append(event, `,"`...), kind...), `":[`...)
	for i := range count {
		if i > 0 {
			event = append(event, ',')
		}
		if events.Rows != nil {
			event = s.appendRow(event, events.Rows, i)
		} else {
			event = appendSendJSON(event, events.Sends[i])
		}
	}
	event = append(event, "]}"...)
	s.buf = event
	return event
}

func (s *source) appendRow(buf []byte, rows *tuple.Batch, row int) []byte {
	if !s.timed {
		return s.keys.AppendRow(buf, rows, row)
	}
	buf = output.AppendJSON(append(buf, `{"timestamp":`...), tuple.TstampValue(rows.Time(row)))
	brace := len(buf)
	buf = s.keys.AppendRow(buf, rows, row)
	buf[brace] = ','
	return buf
}

func appendSendJSON(buf []byte, send cache.Send) []byte {
	buf = output.AppendJSONSend(buf, send.Automaton, send.Time, send.Values)
	if send.Element {
		buf = fmt.Appendf(buf[:len(buf)-1], `,"element":true,"more":%t}`, send.More)
	}
	return buf
}

func (s *source) end(err error) []byte {
	event := s.begin("end")
	if err != nil && !errors.Is(err, io.EOF) {
		event = appendJSON(append(event, `,"error":`...), errorMessage(err))
	}
	return append(event, '}')
}
