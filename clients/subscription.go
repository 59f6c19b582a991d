package clients

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// A Position is a place in a table's or a saved automaton's events.
type Position struct {
	Epoch uint64 // differs each time the server starts
	Seq   uint64 // the sequence number of the next event
}

// SubscribeOptions say where a subscription starts. The zero value means from now.
type SubscribeOptions struct {
	Snapshot bool          // first the rows that the table holds, then its events, with no gap
	From     Position      // resume here; Seq 1 with no Epoch is the oldest event still held
	Params   []tuple.Value // of a continuous select

	// Changes follows every insert, update and delete of a persistent table. Each row then starts
	// with a column "_change", which holds "insert", "update" or "delete". If changes are lost,
	// the Events whose Lost is not zero begins a new snapshot.
	Changes bool
}

// A Send is one row that an automaton has sent.
type Send struct {
	Automaton string
	Time      tuple.Time
	Values    []tuple.Value
	Element   bool // Values is one element of a window that was sent
	More      bool // more elements of that window follow
}

// Events is a run of rows or of sends. The caller may keep it.
type Events struct {
	Seq      uint64       // the sequence number of the first
	Lost     uint64       // how many events just before these were overwritten unread
	Rows     *tuple.Batch // of a table or a select, with their times
	Sends    []Send       // of an automaton
	Snapshot bool         // they predate the subscription; a possibly empty Events without this flag marks the snapshot's end

	// Reset means that these events do not continue the earlier ones, and an unknown
	// number were missed: the server restarted, the table was made anew, or a select or a
	// snapshot began again after a reconnection. It comes at once, without rows or sends.
	Reset bool
}

// A Subscription delivers events in order. One goroutine at a time may read it, and
// any may close it. It reads from the network only within Next: if Next is not
// called for long the server cuts it off, and it resumes like after any other break.
type Subscription struct {
	client  *Client
	target  string // empty for an automaton that lives with the connection
	options SubscribeOptions
	life    context.Context
	end     context.CancelCauseFunc

	name   string
	schema *tuple.Schema

	reading  sync.Mutex // held by Next
	conn     *connection
	info     wire.Subscribed
	watched  <-chan struct{} // the Done channel of the context that can interrupt reads
	unwatch  func()
	reset    bool
	finished error
}

// Subscribe follows target: a table, a named stream, a saved automaton, or the text of a
// continuous select. If the connection breaks it resumes where it was, retrying for as
// long as Next's context lasts. ctx bounds only the subscribing.
func (c *Client) Subscribe(ctx context.Context, target string, options SubscribeOptions) (*Subscription, error) {
	s := &Subscription{client: c, target: target, options: options}
	if err := s.open(ctx, s.request()); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Subscription) request() request {
	options := wire.SubscribeOptions{
		From: s.options.From.Seq, Epoch: s.options.From.Epoch, Snapshot: s.options.Snapshot, Changes: s.options.Changes, Typed: true,
	}
	if len(s.options.Params) > 0 {
		options.Params = wire.AppendValues(nil, s.options.Params)
	}
	return newRequest("subscribe", s.target, options)
}

func (s *Subscription) open(ctx context.Context, r request) error {
	if err := s.connect(ctx, r, time.Now().Add(s.client.options.Patience)); err != nil {
		return err
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.name = s.info.Name
	if s.info.Columns != nil || s.info.Types != nil {
		columns := make([]tuple.Column, min(len(s.info.Columns), len(s.info.Types)))
		for i := range columns {
			columns[i] = tuple.Column{Name: s.info.Columns[i], Type: wire.TypeNamed(s.info.Types[i])}
		}
		s.schema = tuple.NewSchema(columns...)
	}
	return nil
}

func (s *Subscription) connect(ctx context.Context, r request, deadline time.Time) error {
	conn, err := s.client.redial(ctx, deadline)
	if err != nil {
		return err
	}
	var info wire.Subscribed
	if err := conn.call(ctx, r, &info); err != nil {
		conn.close()
		return err
	}
	s.reset = !info.Resumed && (s.options.From.Seq != 0 || s.life != nil)
	if info.Resumed || !s.options.Snapshot {
		s.options.From = Position{info.Epoch, info.Seq}
	} else { // until the snapshot is known to be whole, a break must repeat it
		s.options.From = Position{}
	}
	s.conn, s.info = conn, info
	return nil
}

// Name returns the name of the automaton or the table.
func (s *Subscription) Name() string { return s.name }

// Schema returns the names and types that the rows' columns had at first, or nil for an automaton.
func (s *Subscription) Schema() *tuple.Schema { return s.schema }

// Position returns where to resume after the events read so far. It is zero for a
// select, for an automaton that is not saved, and during a snapshot.
func (s *Subscription) Position() Position { return s.options.From }

// Next waits for events. It returns io.EOF if their source ended without an error, and
// the fault if an automaton had one. It may be called again after ctx has ended.
func (s *Subscription) Next(ctx context.Context) (Events, error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	for {
		if err := cmp.Or(context.Cause(s.life), s.finished, ctx.Err()); err != nil {
			return Events{}, err
		}
		if s.reset {
			s.reset = false
			return Events{Reset: true}, nil
		}
		if s.conn == nil {
			s.resume(ctx)
		} else if events, ok := s.read(ctx); ok {
			return events, nil
		}
	}
}

// All yields events until the source ends, or until an error, which it yields last.
func (s *Subscription) All(ctx context.Context) iter.Seq2[Events, error] {
	return func(yield func(Events, error) bool) {
		for {
			events, err := s.Next(ctx)
			if err == io.EOF || !yield(events, err) || err != nil { //nolint:errorlint // a lost connection may wrap io.EOF
				return
			}
		}
	}
}

// read takes one frame, and reports whether it held events.
func (s *Subscription) read(ctx context.Context) (Events, bool) {
	s.watch(ctx)
	frame, err := s.conn.next()
	if err != nil {
		if ctx.Err() != nil || s.life.Err() != nil {
			s.stopWatching()
			return Events{}, false
		}
		s.disconnect()
		if errors.Is(err, ErrClosed) || errors.Is(err, errMalformed) {
			s.finished = err
		} else if s.target == "" {
			s.finished = interrupted(err)
		}
		return Events{}, false
	}
	frame.Body.Array()
	frame.Body.Uint() // the connection has only this subscription
	switch string(frame.Method) {
	case wire.NoteEvents:
		events := frame.Body.Events(s.info.Columns)
		s.finished = frame.Body.Err()
		if s.finished == nil {
			return s.deliver(events), true
		}
	case wire.NoteEnd:
		s.finished = cmp.Or(readError(&frame.Body), io.EOF)
	default:
		return Events{}, false
	}
	s.disconnect()
	return Events{}, false
}

func (s *Subscription) deliver(got wire.Events) Events {
	events := Events{Seq: got.Seq, Lost: got.Lost, Rows: got.Rows, Snapshot: got.Snapshot}
	count := len(got.Sends)
	if got.Rows != nil {
		count = got.Rows.Len()
	} else {
		events.Sends = make([]Send, count)
		for i, send := range got.Sends {
			events.Sends[i] = Send(send)
		}
	}
	if !got.Snapshot && s.info.Seq != 0 {
		s.options.From = Position{s.info.Epoch, got.Seq + uint64(count)}
	}
	return events
}

// watch arranges for a read to be interrupted when ctx or the subscription ends. The arrangement is
// kept between calls, since callers nearly always pass the same context again.
func (s *Subscription) watch(ctx context.Context) {
	if s.unwatch != nil && s.watched == ctx.Done() {
		return
	}
	s.stopWatching()
	socket := s.conn.socket
	var fired sync.WaitGroup
	interrupt := func() {
		defer fired.Done()
		_ = socket.SetReadDeadline(time.Unix(1, 0))
	}
	fired.Add(2)
	stops := [...]func() bool{context.AfterFunc(ctx, interrupt), context.AfterFunc(s.life, interrupt)}
	s.watched, s.unwatch = ctx.Done(), func() {
		for _, stop := range stops {
			if stop() {
				fired.Done()
			}
		}
		fired.Wait()
		_ = socket.SetReadDeadline(time.Time{})
	}
}

func (s *Subscription) stopWatching() {
	if s.unwatch != nil {
		s.unwatch()
		s.unwatch = nil
	}
}

func (s *Subscription) disconnect() {
	s.stopWatching()
	s.conn.close()
	s.conn = nil
}

// resume subscribes again. The server may not yet have noticed the break, and so still
// count the old subscription against the quota.
func (s *Subscription) resume(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	for pause := firstRetryPause; ; pause = min(2*pause, maxRetryPause) {
		err := s.connect(ctx, s.request(), time.Time{})
		if ctx.Err() == nil && !isTransient(err) {
			s.finished = err
			return
		}
		if !sleep(ctx, pause) {
			return
		}
	}
}

// Close ends the subscription. If it came from [Client.Register], it waits briefly for
// the automaton to stop, so that its name is free again.
func (s *Subscription) Close() error {
	s.end(ErrClosed)
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.conn == nil {
		return nil
	}
	s.stopWatching()
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = s.conn.call(ctx, newRequest("close", s.info.Subscription), nil) // hanging up would close it too, but not before we return
	s.disconnect()
	return nil
}
