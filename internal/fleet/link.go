package fleet

import (
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

const createStatus = `create table Fleet (link varchar, up boolean, moved integer, lag integer, lost integer, gaps integer, problem varchar)
	capacity 1 MiB`

// A link is one thing that a member does, and its state as the stream Fleet shows it.
type link struct {
	name   string
	log    *slog.Logger
	run    func(*session) error // returns nil once the member is stopping
	alone  func() error         // in place of run, for a link that needs no broker
	finish func()               // may be nil
	behind func() int64         // in place of lag; may be nil

	moved, lag, lost, gaps atomic.Int64

	mu       sync.Mutex
	problem  error
	warned   time.Time
	reported int64 // of the lost rows
	lastLoss error
}

var errStarting = errors.New("starting")

func (m *Member) addLink(name string, run func(*session) error) *link {
	l := &link{name: name, log: m.log.With("link", name), run: run, problem: errStarting}
	m.links = append(m.links, l)
	return l
}

// setProblem records why the link is down, or with nil that it is up. It logs each change.
func (l *link) setProblem(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case err == nil && l.problem != nil:
		l.log.Info("the link is up")
	case err != nil && (l.problem == nil || l.problem.Error() != err.Error()):
		l.log.Warn("the link is down", "error", err)
	}
	l.problem = err
}

func (l *link) lose(rows int64, why error) {
	l.lost.Add(rows)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastLoss = why
}

func (l *link) noteGap(what string, attributes ...any) {
	l.gaps.Add(1)
	l.log.Warn(what, attributes...)
}

var errLostUpstream = errors.New("their writer could not send them")

// account counts what a delivery says is missing.
func (l *link) account(d *delivery) {
	l.lag.Store(int64(d.pending))
	if d.gap {
		l.noteGap("the broker dropped messages before they were read", "before", d.at.Seq)
	}
	if d.garbled != nil {
		l.noteGap("skipped a message", "number", d.at.Seq, "error", d.garbled)
	}
	if d.lost > 0 {
		l.lose(d.lost, errLostUpstream)
	}
}

func (l *link) backlog() int64 {
	if l.behind != nil {
		return l.behind()
	}
	return l.lag.Load()
}

// warnOfLosses logs those that are new, unless it has just done so and can wait.
func (l *link) warnOfLosses(canWait bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if lost := l.lost.Load(); lost > l.reported && (!canWait || time.Since(l.warned) >= warnInterval) {
		l.log.Warn("rows were lost", "rows", lost-l.reported, "total", lost, "reason", l.lastLoss)
		l.reported, l.warned = lost, time.Now()
	}
}

func (l *link) status() []tuple.Value {
	l.mu.Lock()
	problem := ""
	if l.problem != nil {
		problem = l.problem.Error()
	}
	l.mu.Unlock()
	return []tuple.Value{
		tuple.StringValue(l.name), tuple.BoolValue(problem == ""), tuple.IntValue(l.moved.Load()), tuple.IntValue(l.backlog()),
		tuple.IntValue(l.lost.Load()), tuple.IntValue(l.gaps.Load()), tuple.StringValue(problem),
	}
}

// report adds a row for each link to Fleet, every second.
func (m *Member) report() {
	table, _ := m.cache.Table("Fleet")
	for more := true; more; more = pause(m.running, statusInterval) {
		rows := tuple.NewBatch(table.Schema)
		for _, l := range m.links {
			l.warnOfLosses(true)
			_ = rows.Append(0, l.status()...) // Join has checked the columns
		}
		if _, err := m.cache.Insert(m.running, table.Name, rows); err != nil && m.running.Err() == nil {
			m.log.Warn("the state of the fleet's links is no longer recorded", "error", err)
			return
		}
	}
}
