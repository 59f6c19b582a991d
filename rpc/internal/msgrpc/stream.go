package msgrpc

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/tuple"
)

// A stream carries one source's events to a client. One goroutine at a time sends
// on it, and writes to the socket itself when that is idle.
type stream struct {
	conn      *conn
	number    uint64
	name      string
	typed     bool
	neverWait bool            // cut the client off rather than wait for it
	life      context.Context // ends when the client closes the stream
	end       context.CancelFunc
	done      chan struct{} // closed when the source has stopped
	release   func()        // gives back its quota

	seq   uint64 // of the next event, for a source that does not number them
	frame []byte
	sends []wire.Send

	// Events wait here until the response that tells the stream's number is queued.
	mu      sync.Mutex
	early   []byte
	started chan struct{}
}

// newStream takes over quota that the caller has acquired. It is released on an error, by abandon, or when run ends.
func (c *conn) newStream(release func()) (*stream, error) {
	number, err := c.handles.reserve(c.quota().Handles)
	if err != nil {
		release()
		return nil, err
	}
	s := &stream{conn: c, number: number, release: release, seq: 1, done: make(chan struct{}), started: make(chan struct{})}
	s.life, s.end = context.WithCancel(c.life)
	return s, nil
}

// newSubscription returns a stream for a topic or an automaton.
func (c *conn) newSubscription() (*stream, error) {
	release, err := c.core.Access.Acquire(c.role(), backend.Subscriptions)
	if err != nil {
		return nil, err
	}
	return c.newStream(release)
}

func (s *stream) abandon() {
	s.end()
	s.release()
}

// run calls follow on a new goroutine. Follow must return when its source stops or the stream's life ends.
func (s *stream) run(name string, follow func() error) {
	s.name = name
	s.conn.handles.add(s.number, s)
	s.conn.opened = s
	s.conn.core.Go(func() {
		defer close(s.done)
		defer s.conn.handles.remove(s.number) // removed last, so that close waits until the notice is queued
		err := follow()
		<-s.started
		closed := s.life.Err() != nil
		s.abandon()
		if closed {
			return
		}
		notice := wire.AppendUint(wire.AppendNotification(nil, wire.NoteEnd, 2), s.number)
		if err == nil {
			s.conn.out.Queue(wire.AppendNil(notice))
		} else {
			s.conn.out.Queue(wire.Append(notice, backend.Message(err)))
		}
		s.conn.out.Flush()
	})
}

func (s *stream) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conn.out.Queue(s.early)
	s.early = nil
	close(s.started)
}

func (s *stream) close() {
	s.end()
	<-s.done
}

// sendRows sends rows in frames of a bounded size. The other fields of events describe the first row.
func (s *stream) sendRows(events wire.Events, rows *tuple.Batch) error {
	for from := 0; ; {
		to := from
		for size := 0; to < rows.Len() && size < backend.ChunkBytes; to++ {
			size += rowSize(rows, to)
		}
		events.Rows = rows.Slice(from, to)
		if err := s.send(&events); err != nil || to == rows.Len() {
			return err
		}
		if !events.Snapshot {
			events.Seq += uint64(to - from)
		}
		events.Lost, from = 0, to
	}
}

// cellSize is about what a value takes in a frame, apart from its text.
const cellSize = 8

func rowSize(rows *tuple.Batch, row int) int {
	size := cellSize
	for column := range rows.Schema().Len() {
		size += cellSize + len(rows.Value(row, column).Text())
	}
	return size
}

// sendSends is sendRows for what an automaton sent.
func (s *stream) sendSends(events wire.Events, sends []cache.Send) error {
	defer func() { clear(s.sends) }() // the values are borrowed
	for {
		s.sends = s.sends[:0]
		for size := 0; len(sends) > 0 && size < backend.ChunkBytes; sends = sends[1:] {
			s.sends = append(s.sends, wire.Send(sends[0]))
			size += 4*cellSize + len(sends[0].Automaton)
			for _, value := range sends[0].Values {
				size += cellSize + len(value.Text())
			}
		}
		events.Sends = s.sends
		if err := s.send(&events); err != nil || len(sends) == 0 {
			return err
		}
		events.Seq, events.Lost = events.Seq+uint64(len(s.sends)), 0
	}
}

// numbered assigns sequence numbers to the next count events of a source that has none of its own.
func (s *stream) numbered(count int) wire.Events {
	s.seq += uint64(count)
	return wire.Events{Seq: s.seq - uint64(count)}
}

func (s *stream) send(events *wire.Events) error {
	if s.life.Err() != nil {
		return context.Cause(s.life)
	}
	c := s.conn
	s.frame = wire.AppendEvents(s.frame[:0], s.number, events, s.typed)
	if held, err := s.hold(); held {
		return err
	}
	defer c.out.Flush()
	if !s.neverWait {
		return backend.WithCause(s.life, c.queue(s.life, s.frame))
	}
	if c.out.Queue(s.frame) > c.quota().ResultBytes {
		c.cutOffStalled()
	}
	return context.Cause(s.life)
}

// hold buffers the frame if the stream has not started.
func (s *stream) hold() (held bool, err error) {
	s.mu.Lock()
	select {
	case <-s.started:
		s.mu.Unlock()
		return false, nil
	default:
	}
	s.early = append(s.early, s.frame...)
	full := len(s.early) > s.conn.quota().BacklogBytes
	s.mu.Unlock()
	if !full {
		return true, nil
	}
	select {
	case <-s.started:
		return true, nil
	case <-time.After(fullBacklogTimeout): // the response that would start the stream is itself waiting for the source
		return true, errors.New("it sent more while starting than a client's backlog holds")
	}
}
