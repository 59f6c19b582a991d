package fleet

import (
	"errors"
	"fmt"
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
	name     string
	log      *slog.Logger
	run      func(*session) error // returns nil once the member is stopping
	alone    func() error         // in place of run, for a link that needs no broker
	finish   func()               // may be nil
	behind   func() int64         // in place of lag; may be nil
	position func() string        // for positionsTable, from any goroutine; may be nil

	moved, lag, lost, gaps atomic.Int64

	skipped *uint64 // the place from which its reader last had to skip

	mu      sync.Mutex
	problem error
	losses  losses // that the log has yet to hear of
	warned  time.Time
}

type losses struct {
	missing
	whyLost, whyGaps error // of the latest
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

// miss counts rows that are gone. They may go often, so the log is told by warnOfLosses.
func (l *link) miss(gone missing, why error) {
	l.lost.Add(gone.Lost)
	l.gaps.Add(gone.Gaps)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.losses.add(gone); gone.Lost > 0 {
		l.losses.whyLost = why
	}
	if gone.Gaps > 0 {
		l.losses.whyGaps = why
	}
}

func (l *link) lose(rows int64, why error) { l.miss(missing{Lost: rows}, why) }

// noteGap counts one that is rare enough to be logged at once.
func (l *link) noteGap(what string, attributes ...any) {
	l.gaps.Add(1)
	l.log.Warn(what, attributes...)
}

// skip counts a gap between a reader's place and the broker's first message, once however often it connects.
func (l *link) skip(after, first uint64) {
	if l.skipped == nil || *l.skipped != after {
		l.skipped = &after
		l.noteGap("the broker has dropped messages that may have had rows to read", "after", after, "before", first)
	}
}

// account counts what a delivery says is missing.
func (l *link) account(d *delivery) {
	l.lag.Store(int64(d.pending))
	if d.gap {
		l.miss(missing{Gaps: 1}, fmt.Errorf("the broker dropped messages of %s before they were read", d.site))
	}
	if d.garbled != nil {
		l.miss(missing{Gaps: 1}, fmt.Errorf("number %d, from %s: %w", d.at.Seq, d.site, d.garbled))
	}
	if d.missing != (missing{}) {
		l.miss(d.missing, fmt.Errorf("%s could not send them", d.site))
	}
}

// warnOfRepeats is for a reader whose last run was cut short.
func (l *link) warnOfRepeats() {
	l.log.Warn("the last run was cut short, so automata may count again the rows of its last moments")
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
	if l.losses.missing == (missing{}) || canWait && time.Since(l.warned) < warnInterval {
		return
	}
	if l.losses.Lost > 0 {
		l.log.Warn("rows were lost", "rows", l.losses.Lost, "total", l.lost.Load(), "reason", l.losses.whyLost)
	}
	if l.losses.Gaps > 0 {
		l.log.Warn("an unknown number of rows was lost", "gaps", l.losses.Gaps, "total", l.gaps.Load(), "reason", l.losses.whyGaps)
	}
	l.losses, l.warned = losses{}, time.Now()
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
