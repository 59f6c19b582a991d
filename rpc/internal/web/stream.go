package web

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// An eventStream merges its sources into one response.
//
// A topic's goroutine writes to the socket itself: while that blocks, the events
// wait in their ring. A select must never wait, so its events join a bounded backlog.
type eventStream struct {
	*exchange
	life      context.Context
	end       context.CancelCauseFunc
	name      string
	since     time.Time
	following []string
	starts    [][]byte // the first event of each source
	pumps     []func()
	cleanups  []func()
	wake      chan struct{}
	cutOff    sync.Once

	writing chan struct{} // a lock, held for as long as a write blocks; taken before mu
	spare   []byte

	mu          sync.Mutex
	positions   []uint64 // what the id of the next event holds
	backlog     []byte
	selectBytes int // the bytes in backlog that came from selects
}

var errSourcesEnded = errors.New("every source has ended")

func newEventStream(x *exchange, topics int) *eventStream {
	s := &eventStream{exchange: x, name: x.clientName(), since: x.core.Cache.Now().UTC(), positions: make([]uint64, topics), wake: make(chan struct{}, 1)}
	s.writing = make(chan struct{}, 1)
	s.life, s.end = context.WithCancelCause(x.Context())
	return s
}

func (s *eventStream) close() {
	s.end(nil)
	for _, cleanup := range s.cleanups {
		cleanup()
	}
}

// follow adds a source. Its pump must return when the source or the stream ends.
func (s *eventStream) follow(name string, source *source, start []byte, pump func() error) {
	s.following, s.starts = append(s.following, name), append(s.starts, start)
	s.pumps = append(s.pumps, func() {
		if err := pump(); s.life.Err() == nil {
			s.addUnnumbered(source.end(err))
		}
	})
}

// run writes events until the client leaves or is cut off, the server stops, or every source has ended.
func (s *eventStream) run() {
	s.core.Clients.Add(s)
	defer s.core.Clients.Remove(s)
	s.putStartsFirst()
	s.flush()
	var pumps sync.WaitGroup
	for _, pump := range s.pumps {
		pumps.Go(pump)
	}
	stopped := make(chan struct{})
	go func() {
		pumps.Wait()
		s.end(errSourcesEnded)
		close(stopped)
	}()
	noted := make(chan struct{})
	context.AfterFunc(s.life, func() { // record a stall at once, even if a write is still blocked
		s.noteStall(context.Cause(s.life))
		close(noted)
	})
	keepAlive := time.NewTicker(keepAliveEvery)
	defer keepAlive.Stop()
	for s.life.Err() == nil {
		select {
		case <-s.life.Done():
		case <-s.wake:
			s.flush()
		case <-keepAlive.C:
			s.addRaw(": alive\n\n")
			s.flush()
		}
	}
	<-stopped
	<-noted
	if cause := context.Cause(s.life); errors.As(cause, new(*wire.Error)) {
		s.addRaw(closingEvent(cause))
	} else if errors.Is(cause, errSourcesEnded) {
		s.addRaw("event: done\ndata: {}\nid: " + finalID + "\n\n") // Firefox ignores an id that comes without data
	}
	s.flush()
}

func closingEvent(reason error) string {
	return "event: closing\ndata: " + string(errorJSON(reason)) + "\n\n"
}

// putStartsFirst puts each source's start event ahead of any rows that selects have already emitted.
func (s *eventStream) putStartsFirst() {
	s.mu.Lock()
	defer s.mu.Unlock()
	early := s.backlog
	s.backlog = nil
	for _, start := range s.starts {
		s.addWithID(start)
	}
	s.backlog = append(s.backlog, early...)
}

// addWithID adds an event with the current positions as its id. The caller must hold mu.
func (s *eventStream) addWithID(event []byte) {
	s.backlog = append(append(s.backlog, event...), "\nid: "...)
	s.backlog = append(appendEventID(s.backlog, s.core.Cache.Epoch(), s.positions), "\n\n"...)
}

func (s *eventStream) addFromTopic(event []byte, topic int, position uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.positions[topic] = position
	s.addWithID(event)
}

// addUnnumbered adds an event that moves no position, and leaves the writing to run.
func (s *eventStream) addUnnumbered(event []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if limit := s.quota().ResultBytes; s.selectBytes > limit {
		s.end(wire.Errorf(wire.CodeStalled, "it left %d bytes of results unread, and the limit is %d", s.selectBytes, limit))
		return
	}
	s.backlog, s.selectBytes = append(append(s.backlog, event...), "\n\n"...), s.selectBytes+len(event)
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *eventStream) addRaw(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backlog = append(s.backlog, text...)
}

// flush writes the backlog, and ends the stream if it cannot.
func (s *eventStream) flush() {
	s.writing <- struct{}{}
	defer func() { <-s.writing }()
	s.mu.Lock()
	data := s.backlog
	s.backlog, s.selectBytes = s.spare[:0], 0
	s.mu.Unlock()
	if err := s.write(data); err != nil {
		s.noteStall(err) // net/http has ended the stream's life already, with a cause of its own
		s.end(err)
	}
	s.spare = data
	if cap(data) > backend.ChunkBytes {
		s.spare = nil
	}
}

func (s *eventStream) noteStall(err error) {
	if isStall(err) {
		s.cutOff.Do(func() { s.core.Clients.NoteCutOff(s.name, err, s.following) })
	}
}

// Describe implements backend.Client.
func (s *eventStream) Describe() clients.ConnectionStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	return clients.ConnectionStatus{
		Client: s.name, Role: s.role.String(), Since: s.since, Requests: 1, Backlog: int64(len(s.backlog)), Following: s.following,
	}
}
