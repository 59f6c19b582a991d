package clients

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// A Pipeline sends writes without waiting for each answer. They run in order, and
// their results are dropped. One goroutine at a time may use it.
//
// The first failure stops the pipeline, and every later call returns it. Requests
// that had been sent by then still run.
type Pipeline struct {
	client   *Client
	ctx      context.Context
	shared   *sharedConn // not replaced while requests are in flight, so that none overtakes a lost one
	frames   []byte
	gathered int
	sent     int64

	// The goroutine that reads the answers shares these.
	answered atomic.Int64  // requests; it moves on once a whole write has its answers
	progress chan struct{} // gets a value when that happens, if it has room
	err      atomic.Pointer[error]
}

// Pipeline returns an empty pipeline whose calls end when ctx does.
func (c *Client) Pipeline(ctx context.Context) *Pipeline {
	return &Pipeline{client: c, ctx: ctx, progress: make(chan struct{}, 1)}
}

// Exec queues a statement.
func (p *Pipeline) Exec(cql string, params ...tuple.Value) error {
	return p.gather(wire.AppendValues(wire.AppendBinary(p.begin("exec"), cql), params))
}

// Insert queues a [Client.Insert]. It keeps no reference to rows.
func (p *Pipeline) Insert(table string, rows *tuple.Batch) error {
	return p.insert("insert", table, rows)
}

// Upsert queues a [Client.Upsert]. It keeps no reference to rows.
func (p *Pipeline) Upsert(table string, rows *tuple.Batch) error {
	return p.insert("upsert", table, rows)
}

func (p *Pipeline) insert(method, table string, rows *tuple.Batch) error {
	if rows.Len() < minPackedRows {
		return p.gather(wire.AppendBatch(wire.AppendText(p.begin(method), table), rows))
	}
	return p.sendRows(method, table, func(frame []byte, mayPack bool) []byte { return wire.AppendBatchFor(frame, rows, mayPack) })
}

// sendRows sends rows at once, after what is queued. They are encoded for the server
// that gets them, which after a reconnection may be of another release.
func (p *Pipeline) sendRows(method, table string, encode func(frame []byte, mayPack bool) []byte) error {
	if err := p.connect(); err != nil {
		return err
	}
	return cmp.Or(p.queue(encode(wire.AppendText(p.begin(method), table), p.shared.conn.packed)), p.write())
}

// firstID returns the id of the first unsent request. It leaves room for the others below firstCallID.
func (p *Pipeline) firstID() uint32 { return uint32(p.sent % (firstCallID / 2)) }

func (p *Pipeline) begin(method string) []byte {
	return wire.AppendRequest(p.frames, p.firstID()+uint32(p.gathered), method, 2)
}

// queue takes the frames that begin returned, once their last request is complete.
func (p *Pipeline) queue(frames []byte) error {
	if err := checkSize(frames[len(p.frames):]); err != nil {
		_ = p.Send() // fail returns the earlier error if there is one
		return p.fail(err)
	}
	p.frames = frames
	p.gathered++
	return nil
}

// gather is queue, and sends the requests once they are worth a write.
func (p *Pipeline) gather(frames []byte) error {
	if err := p.queue(frames); err != nil {
		return err
	}
	if len(p.frames) >= pipelineBuffer || len(p.frames) >= pipelineStart && p.allAnswered() {
		return p.Send()
	}
	return p.failure()
}

func (p *Pipeline) allAnswered() bool { return p.answered.Load() == p.sent }

// Send sends the queued requests now, without waiting for enough to fill a write.
// It blocks only if the server is far behind.
func (p *Pipeline) Send() error {
	if p.gathered == 0 {
		return p.failure()
	}
	return cmp.Or(p.connect(), p.write())
}

// connect chooses the connection for the next write, and returns the pipeline's first error.
func (p *Pipeline) connect() error {
	if !p.allAnswered() || p.failure() != nil {
		return p.failure()
	}
	shared, err := p.client.connected(p.ctx)
	if err != nil {
		return p.fail(err)
	}
	p.shared = shared
	return nil
}

// write sends the queued requests on the connection that connect chose, or drops them if the pipeline has failed.
func (p *Pipeline) write() error {
	frames, count := p.frames, p.gathered
	p.frames, p.gathered = p.frames[:0], 0
	if err := p.failure(); err != nil || count == 0 {
		return err
	}
	if err := p.shared.send(p.ctx, frames, waiter{p.firstID(), count, p.receiver(count)}); err != nil {
		return p.fail(err)
	}
	p.sent += int64(count)
	return nil
}

// Wait sends what is queued, waits for every answer, and returns the first error.
func (p *Pipeline) Wait() error {
	_ = p.Send() // a failure is recorded in p.err
	for !p.allAnswered() {
		select {
		case <-p.progress:
		case <-p.ctx.Done():
			return p.fail(p.ctx.Err())
		}
	}
	return p.failure()
}

// fail records err if it is the first, and returns the first.
func (p *Pipeline) fail(err error) error {
	p.err.CompareAndSwap(nil, &err)
	return p.failure()
}

// failure returns the first error, or nil.
func (p *Pipeline) failure() error {
	if err := p.err.Load(); err != nil {
		return *err
	}
	return nil
}

// receiver returns the function that takes the answers to the next count requests.
func (p *Pipeline) receiver(count int) func(*wire.Decoder, error) {
	request, last := p.sent, p.sent+int64(count)
	return func(_ *wire.Decoder, err error) {
		request++
		if err != nil && p.failure() == nil {
			_ = p.fail(fmt.Errorf("request %d: %w", request, err))
		}
		if request == last {
			p.answered.Store(last)
			select {
			case p.progress <- struct{}{}:
			default:
			}
		}
	}
}
