package clients

import (
	"context"
	"fmt"
	"sync"

	"github.com/hwcache/hwcache/internal/wire"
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
	link     *link // fixed while requests are on their way, so that none overtakes a lost one
	frames   []byte
	gathered int
	sent     int64

	mu       sync.Mutex
	answered int64
	awaited  int64         // the count of answers at which to close idle
	idle     chan struct{} // nil if nobody waits
	err      error
}

// Pipeline returns an empty pipeline whose calls end when ctx does.
func (c *Client) Pipeline(ctx context.Context) *Pipeline { return &Pipeline{client: c, ctx: ctx} }

// Exec queues a statement.
func (p *Pipeline) Exec(cql string, params ...tuple.Value) error {
	return p.gather(wire.AppendValues(wire.AppendText(p.begin("exec"), cql), params))
}

// Insert queues a [Client.Insert]. It keeps no reference to rows.
func (p *Pipeline) Insert(table string, rows *tuple.Batch) error {
	return p.gather(wire.AppendBatch(wire.AppendText(p.begin("insert"), table), rows))
}

// Upsert queues a [Client.Upsert]. It keeps no reference to rows.
func (p *Pipeline) Upsert(table string, rows *tuple.Batch) error {
	return p.gather(wire.AppendBatch(wire.AppendText(p.begin("upsert"), table), rows))
}

// firstID is that of the first request that is gathered. It leaves room for the others below firstCallID.
func (p *Pipeline) firstID() uint32 { return uint32(p.sent % (firstCallID / 2)) }

func (p *Pipeline) begin(method string) []byte {
	return wire.AppendRequest(p.frames, p.firstID()+uint32(p.gathered), method, 2)
}

func (p *Pipeline) gather(frames []byte) error {
	if err := checkSize(frames[len(p.frames):]); err != nil {
		_ = p.Send() // fail returns the earlier error if there is one
		return p.fail(err)
	}
	p.frames = frames
	p.gathered++
	p.mu.Lock()
	err, quiet := p.err, p.answered == p.sent
	p.mu.Unlock()
	if len(p.frames) >= pipelineBuffer || quiet && len(p.frames) >= pipelineStart {
		return p.Send()
	}
	return err
}

// Send sends what is queued, which otherwise goes once there is enough for a write. It waits only if the server is far behind.
func (p *Pipeline) Send() (err error) {
	frames, count := p.frames, p.gathered
	p.frames, p.gathered = p.frames[:0], 0
	p.mu.Lock()
	err, quiet := p.err, p.answered == p.sent
	p.mu.Unlock()
	if err != nil || count == 0 {
		return err
	}
	if quiet {
		if p.link, err = p.client.connected(p.ctx); err != nil {
			return p.fail(err)
		}
	}
	if err := p.link.send(p.ctx, frames, waiter{p.firstID(), count, p.receive}); err != nil {
		return p.fail(err)
	}
	p.sent += int64(count)
	return nil
}

// Wait sends what is queued, waits for every answer, and returns the first error.
func (p *Pipeline) Wait() error {
	_ = p.Send() // its error is kept
	idle := make(chan struct{})
	p.mu.Lock()
	if p.answered == p.sent {
		close(idle)
	} else {
		p.idle, p.awaited = idle, p.sent
	}
	p.mu.Unlock()
	select {
	case <-idle:
		return p.fail(nil)
	case <-p.ctx.Done():
		return p.fail(p.ctx.Err())
	}
}

// fail records err if it is the first, and returns the first.
func (p *Pipeline) fail(err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.err = err
	}
	return p.err
}

func (p *Pipeline) receive(_ *wire.Decoder, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answered++
	if err != nil && p.err == nil {
		p.err = fmt.Errorf("request %d: %w", p.answered, err)
	}
	if p.idle != nil && p.answered == p.awaited {
		close(p.idle)
		p.idle = nil
	}
}
