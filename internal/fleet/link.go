package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

const createStatus = `create table Fleet (link varchar, up boolean, moved integer, lag integer, lost integer, gaps integer, problem varchar)
	capacity 1 MiB`

// The log is kept on disk, and so cannot have a reason that quotes a row. This stream can.
const createLosses = `create table FleetLosses (link varchar, lost integer, reason varchar) capacity 256 KiB`

// A link is one activity of a member, such as an export. The stream Fleet shows its state.
type link struct {
	name       string
	log        *slog.Logger
	reports    *cache.Cache         // has FleetLosses
	run        func(*session) error // returns nil once the member is stopping
	runLocally func() error         // replaces run, for a link that needs no broker
	finish     func()               // may be nil
	behind     func() int64         // replaces lag; may be nil
	position   func() string        // encodes it for positionsTable, and is safe from any goroutine; may be nil

	moved, lag, lost, gaps atomic.Int64

	skipped *uint64 // the sequence number from which its reader last had to skip

	mu      sync.Mutex
	problem error
	losses  losses // not yet logged
	warned  time.Time
}

type losses struct {
	missing
	whyLost, whyGaps error // the reasons for the latest of each
}

var errStarting = errors.New("starting")

func (m *Member) addLink(name string, run func(*session) error) *link {
	l := &link{name: name, log: m.log.With("link", name), reports: m.cache, run: run, problem: errStarting}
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
		l.log.Warn("the link is down", "error", forLog(err))
	}
	l.problem = err
}

// forLog hides the cause of a fault in a job, which may quote a row.
func forLog(err error) error {
	if _, inJob := errors.AsType[*diag.Error](err); inJob {
		return diag.Redact(err)
	}
	return err
}

// countLoss counts rows that are gone. Losses can be frequent, so warnOfLosses logs them later.
func (l *link) countLoss(gone missing, why error) {
	l.lost.Add(gone.Lost)
	l.gaps.Add(gone.Gaps)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.losses.add(gone)
	if gone.Lost > 0 {
		l.losses.whyLost = why
	}
	if gone.Gaps > 0 {
		l.losses.whyGaps = why
	}
}

func (l *link) lose(rows int64, why error) { l.countLoss(missing{Lost: rows}, why) }

// noteGap counts a gap of a kind that is rare enough to log at once.
func (l *link) noteGap(what string, attributes ...any) {
	l.gaps.Add(1)
	l.log.Warn(what, attributes...)
}

// skip counts a gap between a reader's position and the broker's first message. It
// counts each gap once, however often the reader reconnects.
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
		l.countLoss(missing{Gaps: 1}, fmt.Errorf("the broker dropped messages of %s before they were read", d.site))
	}
	if d.decodeErr != nil {
		l.countLoss(missing{Gaps: 1}, fmt.Errorf("number %d, from %s: %w", d.at.Seq, d.site, d.decodeErr))
	}
	if d.missing != (missing{}) {
		l.countLoss(d.missing, fmt.Errorf("%s could not send them", d.site))
	}
}

func (l *link) backlog() int64 {
	if l.behind != nil {
		return l.behind()
	}
	return l.lag.Load()
}

// warnOfLosses logs the new losses. If canWait is set, it does so at most once in each warnInterval.
func (l *link) warnOfLosses(canWait bool) {
	gone := l.takeLosses(canWait)
	if gone.Lost > 0 {
		l.log.Warn("rows were lost", "rows", gone.Lost, "total", l.lost.Load(), "reason", forLog(gone.whyLost))
		_, _ = l.reports.Exec(context.Background(), "insert into FleetLosses values (?, ?, ?)", // A user may have dropped it.
			tuple.StringValue(l.name), tuple.IntValue(gone.Lost), tuple.StringValue(gone.whyLost.Error()))
	}
	if gone.Gaps > 0 {
		l.log.Warn("an unknown number of rows was lost", "gaps", gone.Gaps, "total", l.gaps.Load(), "reason", gone.whyGaps)
	}
}

func (l *link) takeLosses(canWait bool) (gone losses) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.losses.missing != (missing{}) && (!canWait || time.Since(l.warned) >= warnInterval) {
		gone, l.losses, l.warned = l.losses, losses{}, time.Now()
	}
	return gone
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
