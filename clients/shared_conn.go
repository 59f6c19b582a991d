package clients

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// A sharedConn is a connection that many goroutines share. MessagePack-RPC lets a server answer in any
// order, but ours promises to answer in the order of the requests. So each response belongs to the
// oldest unanswered request, and a response with any other id ends the connection.
type sharedConn struct {
	conn  *connection
	out   *wire.Writer
	calls atomic.Uint32
	done  chan struct{} // closed when the connection has broken and every waiter has been told

	mu      sync.Mutex
	waiting []waiter
	err     error
}

// A waiter expects a run of consecutive responses. Its receive function is called
// for each on the reading goroutine, and must not keep the result.
type waiter struct {
	id        uint32 // the id of the next response; the rest count up from it
	responses int
	receive   func(result *wire.Decoder, err error)
}

func newSharedConn(conn *connection) *sharedConn {
	sc := &sharedConn{conn: conn, done: make(chan struct{})}
	// A failed write is ignored here. The reader will fail too, and may first receive the server's reason.
	sc.out = wire.NewWriter(conn.socket, 0, func(error) {})
	go sc.read()
	return sc
}

func (sc *sharedConn) alive() bool {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	return sc.err == nil
}

func (sc *sharedConn) read() {
	defer close(sc.done)
	var current waiter
	err := sc.dispatch(&current)
	if !errors.Is(err, ErrClosed) {
		err = interrupted(err)
	}
	sc.conn.close()
	sc.mu.Lock()
	waiting := append([]waiter{current}, sc.waiting...)
	sc.waiting, sc.err = nil, err
	sc.mu.Unlock()
	for _, w := range waiting {
		for range w.responses {
			w.receive(nil, err)
		}
	}
}

func (sc *sharedConn) dispatch(current *waiter) error {
	for {
		frame, err := sc.conn.next()
		if err != nil {
			return err
		}
		if frame.Kind != wire.Response {
			continue
		}
		if current.responses == 0 && !sc.pop(current) {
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

func (sc *sharedConn) pop(next *waiter) bool {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if len(sc.waiting) == 0 {
		return false
	}
	*next, sc.waiting[0] = sc.waiting[0], waiter{}
	sc.waiting = sc.waiting[1:]
	return true
}

// send writes requests. If it returns an error they were not sent, and w is never called.
func (sc *sharedConn) send(ctx context.Context, frames []byte, w waiter) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := sc.out.Wait(ctx, maxUnsent, 0); err != nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-sc.done:
		}
	}
	sc.mu.Lock()
	if sc.err != nil {
		defer sc.mu.Unlock()
		return sc.err
	}
	sc.waiting = append(sc.waiting, w)
	sc.out.Queue(frames)
	sc.mu.Unlock()
	sc.out.Flush()
	return nil
}

// notify sends a method that takes one number and gets no response.
func (sc *sharedConn) notify(method string, number uint64) {
	sc.out.Queue(wire.AppendUint(wire.AppendNotification(nil, method, 1), number))
	sc.out.Flush()
}

// A reply is a response that has been copied out of the read buffer.
type reply struct {
	result []byte
	err    error
}

// A pending is a call that has been sent and awaits its reply.
type pending struct {
	shared *sharedConn
	id     uint32
	reply  chan reply
}

// firstCallID keeps the ids of calls apart from those of pipelines, so that a cancel cannot hit the wrong request.
const firstCallID = 1 << 31

func (sc *sharedConn) start(ctx context.Context, r request) (pending, error) {
	id := firstCallID | sc.calls.Add(1)
	frame := r.frame(id)
	if err := checkSize(frame); err != nil {
		return pending{}, err
	}
	p := pending{sc, id, make(chan reply, 1)}
	return p, sc.send(ctx, frame, waiter{id, 1, func(result *wire.Decoder, err error) {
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
		p.shared.notify("cancel", uint64(p.id))
		go p.discard()
		return ctx.Err()
	}
}

// discard waits for the reply to an abandoned call, and closes any handle that the server opened for it.
func (p pending) discard() {
	var opened struct {
		Cursor    uint64 `json:"cursor"`
		Statement uint64 `json:"statement"`
		Feed      uint64 `json:"feed"`
	}
	wire.NewDecoder((<-p.reply).result).Struct(&opened)
	if handle := max(opened.Cursor, opened.Statement, opened.Feed); handle != 0 {
		p.shared.notify("close", handle)
	}
}

func (sc *sharedConn) call(ctx context.Context, r request, result any) error {
	p, err := sc.start(ctx, r)
	if err != nil {
		return err
	}
	return p.wait(ctx, result)
}
