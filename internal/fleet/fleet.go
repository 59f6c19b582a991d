// Package fleet joins a cache to others through NATS JetStream.
//
// A member can export topics, import them, push and pull persistent tables, work on
// partitions of a job, and collect that job's results. docs/reference/fleet-rules.md states the guarantees.
// Start with [Join]. A member does its work in goroutines of its own; its methods are for one goroutine.
package fleet

// How it works. All rows go into one JetStream stream, under these subjects:
//
//	hwcache.rows.PARTITION.TOPIC.SITE   what a site exports
//	hwcache.rows.PARTITION.~.~          ticks, which move an idle partition's clock
//	hwcache.results.PARTITION.JOB       what a worker makes of them
//
// The broker gives each message a sequence number and a time. A partition is a cache of its own
// that replays its messages at those times, so its results depend on the stream alone,
// and any worker can compute them again. Every write names the message that it
// expects to follow, so that none is stored twice. Readers keep their own
// positions, so the broker holds no durable consumer, and waits for no acknowledgement.
//
// Each of these activities is a link: one goroutine, which keeps its state while the
// broker is away, and gets a new session when it is back.
//
// To follow a row, read export.go, appender.go and reader.go; then import.go, or
// partition.go, engine.go, outbox.go, collect.go and combine.go.

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache"
)

// A Member is a cache's part in a fleet.
type Member struct {
	options Options
	cache   *cache.Cache
	log     *slog.Logger
	broker  *broker
	job     *job          // nil unless it works or collects
	intake  *cache.Intake // nil unless it imports or collects
	pullers []*puller
	links   []*link
	started bool

	running, alive context.Context // running ends at Close, and alive after a grace period
	stop, abandon  context.CancelFunc
	goroutines     sync.WaitGroup
}

// Join checks the options and the job, and creates the tables that the fleet will fill, so
// that automata and queries can name them. Nothing moves until [Member.Start].
func Join(ctx context.Context, c *cache.Cache, options Options) (_ *Member, err error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	m := &Member{options: options, cache: c, log: c.Logger()}
	if len(options.Job) > 0 {
		if m.job, err = loadJob(ctx, options); err != nil {
			return nil, err
		}
	}
	if err := m.declareTables(ctx); err != nil {
		return nil, err
	}
	if m.broker, err = dial(options); err != nil {
		return nil, err
	}
	m.alive, m.abandon = context.WithCancel(context.Background())
	m.running, m.stop = context.WithCancel(m.alive)
	return m, nil
}

func (m *Member) declareTables(ctx context.Context) error {
	for _, create := range []string{createStatus, createLosses} {
		if _, err := m.cache.Exec(ctx, create); err != nil {
			return err
		}
	}
	for _, spec := range m.options.Import {
		if err := declareImport(ctx, m.cache, spec); err != nil {
			return fmt.Errorf("import %s: %w", spec, err)
		}
	}
	if m.options.Collect {
		for _, table := range m.job.results {
			if err := m.cache.Create(ctx, table); err != nil {
				return fmt.Errorf("collect %s: %w", m.job.name, err)
			}
		}
	}
	return nil
}

// Start starts the member's links. It does not wait for the broker, which may come and go.
func (m *Member) Start() error {
	for _, add := range []func() error{m.addExports, m.addImports, m.addPushes, m.addPulls, m.addPartitions, m.addCollector} {
		if err := add(); err != nil {
			return err
		}
	}
	if err := m.positions().save(m.cache, true); err != nil { // a full disk must not stop the member from joining
		m.log.Warn("cannot record that the fleet's links are running, so a kill would leave no trace", "error", err)
	}
	m.started = true
	for _, l := range m.links {
		m.goroutines.Go(func() { m.supervise(l) })
	}
	m.goroutines.Go(m.report)
	return nil
}

// Close sends what is left, for a few seconds at most, and saves the member's positions. Close the cache afterwards.
func (m *Member) Close() {
	m.stop()
	defer time.AfterFunc(stopGrace, m.abandon).Stop()
	m.goroutines.Wait()
	m.abandon()
	m.broker.close()
	if !m.started {
		return
	}
	m.started = false
	if err := m.closePositions(); err != nil {
		m.log.Warn("cannot record where the fleet's links stopped, so the next start will be as after a kill", "error", err)
	}
}

// supervise runs a link, and retries it with backoff until the member stops.
func (m *Member) supervise(l *link) {
	defer l.warnOfLosses(false)
	if l.finish != nil {
		defer l.finish()
	}
	for wait := firstRetryPause; ; wait = min(2*wait, maxRetryPause) {
		began, last := time.Now(), m.running.Err() != nil
		err := m.attempt(l)
		if last || err == nil {
			return
		}
		l.setProblem(err)
		if !m.broker.connected() || time.Since(began) > maxRetryPause {
			wait = firstRetryPause
		}
		pause(m.running, wait)
	}
}

func (m *Member) attempt(l *link) error {
	if l.runLocally != nil {
		return l.runLocally()
	}
	s, err := m.broker.newSession(m.alive, m.running, l)
	if err != nil {
		return err
	}
	defer s.close()
	return s.explain(l.run(s))
}

// pause sleeps for d. It returns false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
