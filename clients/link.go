package clients

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hwcache/hwcache/internal/wire"
)

// A link is a connection that many goroutines share. MessagePack-RPC lets a server answer
// in any order, but ours promises the order of the requests. So each response belongs to
// the oldest request that has none, and one with another id breaks the link.
type link struct {
	conn  *connection
	out   *wire.Writer
	calls atomic.Uint32
	done  chan struct{} // closed when the link has broken and told everyone who waits

	mu      sync.Mutex
	waiting []waiter
	err     error
}

// A waiter expects the next responses. Its function runs on the link's goroutine,
// once for each, and borrows the result.
type waiter struct {
	id        uint32 // of the next; the others follow by one
	responses int
	receive   func(result *wire.Decoder, err error)
}

func newLink(conn *connection) *link {
	l := &link{conn: conn, done: make(chan struct{})}
	// A failed write is left for the reader to notice, which may first get the server's reason.
	l.out = wire.NewWriter(conn.socket, 0, func(error) {})
	go l.read()
	return l
}

func (l *link) alive() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err == nil
}

func (l *link) read() {
	defer close(l.done)
	var current waiter
	err := l.dispatch(&current)
	if !errors.Is(err, ErrClosed) {
		err = interrupted(err)
	}
	l.conn.close()
	l.mu.Lock()
	waiting := append([]waiter{current}, l.waiting...)
	l.waiting, l.err = nil, err
	l.mu.Unlock()
	for _, w := range waiting {
		for range w.responses {
			w.receive(nil, err)
		}
	}
}

func (l *link) dispatch(current *waiter) (err error) {
	var frame wire.Frame
	for {
		if frame, err = l.conn.next(); err != nil {
			return err
		}
		if frame.Kind != wire.Response {
			continue
		}
		if current.responses == 0 && !l.pop(current) {
			return errors.New("the server answered a request that was not made")
		}
		if frame.ID != current.id {
			return fmt.Errorf("the server answered request %d when %d was next", frame.ID, current.id)
		}
		current.id++
		current.responses--
		current.receive(&frame.Body, readError(&frame.Body))
	}
}

func (l *link) pop(next *waiter) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == 0 {
		return false
	}
	*next, l.waiting[0] = l.waiting[0], waiter{}
	l.waiting = l.waiting[1:]
	return true
}

// send writes requests. If it returns an error they were not sent, and w hears nothing.
func (l *link) send(ctx context.Context, frames []byte, w waiter) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := l.out.Wait(ctx, maxUnsent, 0); err != nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-l.done:
		}
	}
	l.mu.Lock()
	if l.err != nil {
		defer l.mu.Unlock()
		return l.err
	}
	l.waiting = append(l.waiting, w)
	l.out.Queue(frames)
	l.mu.Unlock()
	l.out.Flush()
	return nil
}

// notify sends a method that takes one number and gets no response.
func (l *link) notify(method string, number uint64) {
	l.out.Queue(wire.AppendUint(wire.AppendNotification(nil, method, 1), number))
	l.out.Flush()
}

// A reply is a response that outlives its frame.
type reply struct {
	result []byte
	err    error
}

// A pending call has been sent.
type pending struct {
	link  *link
	id    uint32
	reply chan reply
}

// firstCallID keeps the ids of calls apart from those of pipelines, so that a cancel cannot hit the wrong request.
const firstCallID = 1 << 31

func (l *link) start(ctx context.Context, r request) (pending, error) {
	id := firstCallID | l.calls.Add(1)
	frame := r.frame(id)
	if err := checkSize(frame); err != nil {
		return pending{}, err
	}
	p := pending{l, id, make(chan reply, 1)}
	return p, l.send(ctx, frame, waiter{id, 1, func(result *wire.Decoder, err error) {
		if err != nil {
			p.reply <- reply{err: err}
		} else {
			p.reply <- reply{result: bytes.Clone(result.Raw())}
		}
	}})
}

func (p pending) wait(ctx context.Context, result any) error {
	select {
	case r := <-p.reply:
		if r.err != nil || result == nil {
			return r.err
		}
		d := wire.NewDecoder(r.result)
		d.Struct(result)
		return d.Err()
	case <-ctx.Done():
		p.link.notify("cancel", uint64(p.id))
		go p.discard()
		return ctx.Err()
	}
}

// discard releases whatever the server opened for a call that nobody waits for.
func (p pending) discard() {
	var opened struct {
		Cursor    uint64 `json:"cursor"`
		Statement uint64 `json:"statement"`
		Feed      uint64 `json:"feed"`
	}
	wire.NewDecoder((<-p.reply).result).Struct(&opened)
	if handle := max(opened.Cursor, opened.Statement, opened.Feed); handle != 0 {
		p.link.notify("close", handle)
	}
}

func (l *link) call(ctx context.Context, r request, result any) error {
	p, err := l.start(ctx, r)
	if err != nil {
		return err
	}
	return p.wait(ctx, result)
}
