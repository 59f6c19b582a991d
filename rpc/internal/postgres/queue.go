package postgres

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/tuple"
)

// A queue carries rows from a select's goroutine to the connection's.
//
// A snapshot waits for each of its chunks to be taken. A continuous select never waits, since writers would
// then wait for it: it fails when too many of its rows are unread, and the client gets those rows first.
type queue struct {
	conn      *conn
	following string // the start of a continuous select; empty for a snapshot
	life      context.Context
	stop      context.CancelCauseFunc
	finished  chan struct{} // closed once the select has ended and given back its quota
	filled    chan struct{} // signals that there are rows
	emptied   chan struct{} // signals that there are none
	busy      func()        // takes it off the list of idle cursors; nil unless it is there

	mu       sync.Mutex
	batches  []*tuple.Batch // The select appends to the last, unless that is the first.
	taken    int            // rows of the first batch
	bytes    int
	account  accountant.Account
	ended    bool
	warnings []string
	err      error
}

// startQueue starts the portal's select.
func (c *conn) startQueue(ctx context.Context, p *portal) (*queue, error) {
	q := &queue{conn: c, finished: make(chan struct{}), filled: make(chan struct{}, 1), emptied: make(chan struct{}, 1)}
	q.account.Budget, q.account.Kind = c.core.Cache.Budget(), accountant.Queries
	q.life, q.stop = context.WithCancelCause(c.life)
	start := q.startSnapshot
	if p.isContinuous() {
		start = q.startContinuous
	}
	if err := start(ctx, p); err != nil {
		q.stop(err)
		return nil, err
	}
	c.queues.add(q)
	return q, nil
}

// startSnapshot returns once the select has its first rows, so that it sees no later write and its early errors come now.
func (q *queue) startSnapshot(ctx context.Context, p *portal) error {
	c := q.conn
	started, err := p.admit(c)
	if err != nil {
		return err
	}
	defer started() // From then on it is only a cursor, so that one which nobody fetches keeps no query from running.
	release, err := c.core.AdmitCursor(c.role)
	if err != nil {
		return err
	}
	defer c.watchForHangUp()()
	defer context.AfterFunc(ctx, func() { q.stop(context.Cause(ctx)) })()
	host := c.catalogHost() // The catalog makes all its rows at once, so it changes settings only while this call waits.
	c.core.Go(func() {
		warnings, err := p.produce(q.life, host, q.putAndWait)
		release()
		q.finish(warnings, backend.WithCause(q.life, err))
	})
	select {
	case <-q.filled:
		return nil
	case <-q.finished:
		if q.err != nil {
			q.account.Close()
		}
		return q.err
	}
}

func (q *queue) startContinuous(ctx context.Context, p *portal) error {
	c := q.conn
	release, err := c.core.AdmitContinuous(c.role, p.cql.Statement, "run it")
	if err != nil {
		return err
	}
	q.following = backend.Abbreviate(p.cql.text)
	query, err := p.cql.Start(ctx, spread(p.cql.params, p.values), q.putOrFail)
	if err != nil {
		release()
		return p.cql.explain(err, p.values)
	}
	if p.columns == nil {
		p.columns = query.Schema()
	}
	c.core.Go(func() {
		err := p.cql.locate(backend.Await(q.life, query), dataException)
		release()
		q.finish(nil, cmp.Or(err, context.Cause(q.life)))
	})
	return nil
}

func (q *queue) finish(warnings []string, err error) {
	q.mu.Lock()
	q.ended, q.warnings, q.err = true, warnings, cmp.Or(q.err, err)
	q.mu.Unlock()
	close(q.finished)
}

func signal(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// put copies rows into the queue, and returns how many bytes it then holds.
func (q *queue) put(rows *tuple.Batch) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer signal(q.filled)
	if len(q.batches) < 2 || q.batches[len(q.batches)-1].Size() > backend.ChunkBytes {
		q.batches = append(q.batches, tuple.NewBatch(rows.Schema()))
		q.bytes += q.batches[len(q.batches)-1].Size()
	}
	last := q.batches[len(q.batches)-1]
	before := last.Size()
	if err := last.AppendRows(rows, 0, rows.Len()); err != nil {
		return 0, err
	}
	q.bytes += last.Size() - before
	_, err := q.account.Resize(int64(q.bytes))
	return q.bytes, err
}

func (q *queue) putAndWait(rows *tuple.Batch) error {
	if _, err := q.put(rows); err != nil {
		return err
	}
	select {
	case <-q.emptied:
		return nil
	case <-q.life.Done():
		return context.Cause(q.life)
	}
}

func (q *queue) putOrFail(rows *tuple.Batch) error {
	bytes, err := q.put(rows)
	if limit := q.conn.role.Quota().ResultBytes; err == nil && bytes > limit {
		err = wire.Errorf(wire.CodeStalled, "the continuous select has ended, because %d bytes of its rows were unread, and the limit is %d", bytes, limit)
		q.conn.core.Clients.NoteCutOff(q.conn.name, err, []string{q.following})
	}
	return err
}

// take returns up to limit rows. If there are none for now it returns nil, and whether there will never be more.
func (q *queue) take(limit int64) (_ *tuple.Batch, ended bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.batches) == 0 {
		return nil, q.ended
	}
	first, from := q.batches[0], q.taken
	q.taken += int(min(limit, int64(first.Len()-from)))
	rows := first.Slice(from, q.taken)
	if q.taken == first.Len() {
		q.batches, q.taken, q.bytes = slices.Delete(q.batches, 0, 1), 0, q.bytes-first.Size()
		q.account.Force(int64(q.bytes))
		signal(q.emptied)
	}
	return rows, false
}

// wait returns when take may have something new, or ctx has ended.
func (q *queue) wait(ctx context.Context) {
	select {
	case <-q.filled:
	case <-q.finished:
	case <-ctx.Done():
	}
}

// outcome returns how the select has ended. It gives its warnings only once.
func (q *queue) outcome() (warnings []string, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	warnings, q.warnings = q.warnings, nil
	return warnings, q.err
}

// rest lets the server close a snapshot's cursor if the client abandons it, since it keeps old rows in memory.
func (q *queue) rest() {
	if q.following == "" {
		q.busy = q.conn.core.Idle.Add(q.conn.role, func(reason error) {
			q.stop(reason)
			<-q.finished
		})
	}
}

// resume undoes rest.
func (q *queue) resume() {
	if q.busy != nil {
		q.busy()
		q.busy = nil
	}
}

// abandon stops the select and drops its rows. The reason is then its outcome.
func (q *queue) abandon(reason error) {
	q.stop(reason)
	<-q.finished
	q.mu.Lock()
	defer q.mu.Unlock()
	q.batches, q.bytes, q.err = nil, 0, reason
	q.account.Close()
}

func (q *queue) close() {
	q.resume()
	q.abandon(errCanceled)
	q.conn.queues.remove(q)
}

// A queueSet is a connection's queues, for the status to read.
type queueSet struct {
	mu  sync.Mutex
	all map[*queue]bool
}

func (s *queueSet) add(q *queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all == nil {
		s.all = map[*queue]bool{}
	}
	s.all[q] = true
}

func (s *queueSet) remove(q *queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.all, q)
}

func (s *queueSet) describe() (following []string, backlog int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	following = []string{}
	for q := range s.all {
		q.mu.Lock()
		if backlog += int64(q.bytes); q.following != "" && !q.ended {
			following = append(following, q.following)
		}
		q.mu.Unlock()
	}
	slices.Sort(following)
	return following, backlog
}
