package live

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

type relayLimits struct {
	bytes        int           // of queued rows; persistent tables may use as much again
	pause        time.Duration // between attempts
	drainTimeout time.Duration // for the queue to empty at the end
}

// Limit in bytes: The queue of each source in `hwcache populate`, which is about 200,000 rows of `Flows`. New rows are dropped and logged.
// Leases may use as much again.
const maxQueuedBytes = 16 << 20

func defaultRelayLimits() relayLimits {
	return relayLimits{bytes: maxQueuedBytes, pause: 250 * time.Millisecond, drainTimeout: 5 * time.Second}
}

// A relay is a sink that never waits. It queues rows for a feed, which may be
// slow or disconnected, and counts those that it has to give up.
type relay struct {
	feed       populators.Sink
	cancelFeed func() // makes the feed's calls return
	log        *slog.Logger
	limits     relayLimits
	wake       chan struct{}
	done       chan struct{}

	mu          sync.Mutex
	queue       []queuedBatch
	bytes       int
	complete    tuple.Time // the time that the source last advanced to
	wanted      map[string]bool
	closing     bool
	abandoned   bool
	refusal     error // an error from the server that no retry would mend
	dropped     int64 // rows that were never sent
	unconfirmed int64 // rows that were on their way when the connection broke
	warned      time.Time
}

type queuedBatch struct {
	table      string
	rows       *tuple.Batch
	persistent bool       // so sending it twice does no harm
	complete   tuple.Time // the time that the source had advanced to when it came
}

func startRelay(feed populators.Sink, cancelFeed func(), log *slog.Logger, limits relayLimits) *relay {
	r := &relay{
		feed: feed, cancelFeed: cancelFeed, log: log, limits: limits,
		wake: make(chan struct{}, 1), done: make(chan struct{}), wanted: map[string]bool{},
	}
	go r.run()
	return r
}

func (r *relay) Insert(table string, rows *tuple.Batch) error {
	definition, _ := standard.Find(table)
	p := queuedBatch{table: table, rows: tuple.NewBatch(rows.Schema()), persistent: definition.Persistent}
	if err := p.rows.AppendRows(rows, 0, rows.Len()); err != nil {
		return err
	}
	room := r.limits.bytes
	if p.persistent {
		room *= 2
	}
	return r.change(func() {
		if r.bytes+p.rows.Size() <= room {
			p.complete = r.complete
			r.queue, r.bytes = append(r.queue, p), r.bytes+p.rows.Size()
			return
		}
		r.dropped += int64(rows.Len())
		if time.Since(r.warned) >= time.Minute {
			r.log.Warn("the queue for the server is full, so rows are dropped", "dropped", r.dropped, "limit_bytes", r.limits.bytes)
			r.warned = time.Now()
		}
	})
}

func (r *relay) Advance(t tuple.Time) error { return r.change(func() { r.complete = t }) }

// Wants gives the server's latest answer, and no until there is one.
func (r *relay) Wants(table string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	wanted := r.wanted[table]
	r.wanted[table] = wanted // so that the server is asked
	return wanted
}

func (r *relay) change(f func()) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
	select {
	case r.wake <- struct{}{}:
	default:
	}
	return r.refusal
}

// Close sends what it can in the time allowed, and fails if any row may have been lost.
func (r *relay) Close() error {
	_ = r.change(func() { r.closing = true }) // a refusal is returned below
	defer r.cancelFeed()
	defer time.AfterFunc(r.limits.drainTimeout, func() {
		_ = r.change(func() { r.abandoned = true })
		r.cancelFeed()
	}).Stop()
	<-r.done

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.queue {
		r.dropped += int64(p.rows.Len())
	}
	if r.refusal == nil && r.dropped+r.unconfirmed > 0 {
		return fmt.Errorf("%d rows did not reach the server, and %d more may not have", r.dropped, r.unconfirmed)
	}
	return r.refusal
}

func (r *relay) run() {
	defer close(r.done)
	var promised tuple.Time
	var away bool
	for {
		r.mu.Lock()
		next := queuedBatch{complete: r.complete}
		if len(r.queue) > 0 {
			next = r.queue[0]
		}
		finished := r.abandoned || r.refusal != nil || r.closing && next.rows == nil
		r.mu.Unlock()

		var err error
		switch {
		case finished:
			return
		case next.complete != promised:
			if err = r.feed.Advance(next.complete); err == nil {
				promised = next.complete
				r.askWants()
			}
		case next.rows != nil:
			err = r.send(next)
		default:
			<-r.wake
			continue
		}
		if err != nil {
			r.failed(err, !away)
		} else if away {
			r.log.Info("the server is back")
		}
		away = err != nil
	}
}

// send delivers the first batch. Rows of a stream are never sent twice, since they would count twice.
func (r *relay) send(p queuedBatch) error {
	err := r.feed.Insert(p.table, p.rows)
	unconfirmed := isInterruption(err) && !p.persistent
	if err != nil && !unconfirmed {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queue[0] = queuedBatch{}
	r.queue, r.bytes = r.queue[1:], r.bytes-p.rows.Size()
	if unconfirmed {
		r.unconfirmed += int64(p.rows.Len())
		r.log.Warn("rows were on their way when the connection broke, and may be lost", "rows", p.rows.Len())
	}
	return err
}

func (r *relay) askWants() {
	r.mu.Lock()
	tables := slices.Collect(maps.Keys(r.wanted))
	r.mu.Unlock()
	for _, table := range tables {
		wanted := r.feed.Wants(table)
		r.mu.Lock()
		r.wanted[table] = wanted
		r.mu.Unlock()
	}
}

func (r *relay) failed(err error, first bool) {
	refused := !isInterruption(err) && errors.As(err, new(*clients.Error))
	r.mu.Lock()
	clear(r.wanted) // the costly tables would crowd the others out of the queue
	if refused {
		r.refusal = fmt.Errorf("the server refused: %w", err)
	} else if first && !r.abandoned {
		r.log.Warn("the server is away; rows are queued", "error", err)
	}
	r.mu.Unlock()
	time.Sleep(r.limits.pause)
}

// isInterruption reports whether a call was cut short, so that it may or may not have had its effect.
func isInterruption(err error) bool {
	if failure, ok := errors.AsType[*clients.Error](err); ok && (failure.Code == wire.CodeShutdown || failure.Code == wire.CodeCanceled) {
		return true
	}
	return errors.Is(err, clients.ErrInterrupted)
}
