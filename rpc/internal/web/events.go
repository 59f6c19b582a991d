package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/tuple"
)

const (
	eventsType      = "text/event-stream"
	lastEventHeader = "Last-Event-ID"

	// finalID is the last id of a response whose sources have all ended. An EventSource reconnects
	// after any response but 204, so a request with this id is answered with 204.
	finalID = "end"
)

// events follows any number of topics and continuous selects in one response of server-sent events.
func (x *exchange) events() error {
	topics, selects := slices.Concat(x.options["topic"], x.options["snapshot"], x.options["changes"]), x.options["query"]
	if n := len(topics) + len(selects); n == 0 {
		return wire.Errorf(wire.CodeRequest, "say what to follow: topic=NAME, snapshot=NAME, changes=NAME or query=CQL, each as often as you like")
	} else if n > maxSources {
		return statusError{http.StatusRequestURITooLong, &wire.LimitError{What: "topics and queries in a request", Seen: int64(n), Allowed: maxSources}}
	}
	id := cmp.Or(x.Header.Get(lastEventHeader), x.options.Get("from"))
	if id == finalID {
		x.out.WriteHeader(http.StatusNoContent)
		return nil
	}
	epoch, positions, err := parseEventID(id, len(topics))
	if err != nil {
		return err
	}
	s := newEventStream(x, len(topics))
	defer s.close()
	for i, name := range topics {
		start := backend.Start{Epoch: epoch, Seq: positions[i], Snapshot: i >= len(x.options["topic"])}
		start.Changes = i >= len(topics)-len(x.options["changes"])
		if err := s.followTopic(i, name, start); err != nil {
			return err
		}
	}
	for i, text := range selects {
		if err := s.followSelect(i, text); err != nil {
			return err
		}
	}
	x.out.Header().Set("Content-Type", eventsType)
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

func (s *eventStream) followTopic(i int, name string, start backend.Start) error {
	release, err := s.core.Access.Acquire(s.role, backend.Subscriptions)
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, release)
	follower, err := s.core.Follow(s.life, name, start)
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() { follower.Close() })
	s.positions[i] = follower.ResumeAt()
	source := newSource(output.AppendJSONString([]byte(`"topic":`), name), follower.Schema())
	s.follow(name, source, source.start(follower.Resumed), func() error {
		for {
			events, err := follower.Next(s.life)
			if err != nil {
				return err
			}
			s.addFromTopic(source.events(events), i, follower.ResumeAt())
			s.flush()
		}
	})
	return nil
}

func (s *eventStream) followSelect(i int, text string) error {
	call, err := s.parseCall([]byte(text))
	if err != nil {
		return err
	}
	release, err := s.core.AdmitContinuous(s.role, call.statement, "send it to /api/query")
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, release)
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
		s.addUnnumbered(event)
		return nil
	})
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, query.Stop)
	source := newSource(label, query.Schema())
	s.follow(backend.Abbreviate(text), source, source.start(false), func() error { return backend.Await(s.life, query) })
	return nil
}
