package notify

import (
	"cmp"
	"context"
	"sync"

	"github.com/hwcache/hwcache/tuple"
)

// A task is one of a notifier's activities, each of which can fail apart from the others.
type task int

const (
	alertsTask task = iota
	sendsTask
	storeTask // writing to Unsent
	stateTask // an MQTT connection, and the devices' states
	taskCount
)

// A progress is a notifier's row in Notifiers.
type progress struct {
	lastAlert int64 // the id of the last alert that was delivered or lost
	lost      int64
	gaps      int64  // runs that were cut short while sends may have been in memory
	problem   string // why deliveries are being retried
	sending   bool   // sends may be in memory now
}

// A tracker keeps a notifier's progress, and logs its losses and failures.
type tracker struct {
	n       *Notifier
	changed chan struct{} // there is something to report

	saving sync.Mutex // orders writes, and is taken before mu
	saved  progress

	mu            sync.Mutex
	progress      progress
	problems      [taskCount]string
	unreported    int64 // losses since the last report
	lastLoss      string
	loggedProblem string
}

func openTracker(ctx context.Context, n *Notifier, sending bool) (*tracker, error) {
	t := &tracker{n: n, changed: make(chan struct{}, 1), progress: progress{sending: sending}}
	const create = `create persistenttable Notifiers
		(name varchar primary key, last_alert integer, lost integer, gaps integer, problem varchar, sending boolean)`
	if _, err := n.cache.Exec(ctx, create); err != nil {
		return nil, err
	}
	found, err := n.cache.Exec(ctx, "select last_alert, lost, gaps, problem, sending from Notifiers where name = ?", tuple.StringValue(n.to.kind()))
	if err != nil {
		return nil, err
	}
	if rows := found.Rows; rows.Len() > 0 {
		t.saved = progress{rows.Int(0, 0), rows.Int(0, 1), rows.Int(0, 2), rows.Text(0, 3), rows.Value(0, 4).Bool()}
		t.progress = progress{lastAlert: t.saved.lastAlert, lost: t.saved.lost, gaps: t.saved.gaps, sending: sending}
		if t.saved.sending {
			t.progress.gaps++
			n.log.Warn("the last run was cut short, so any undelivered sends that were not yet in Unsent are lost")
		}
		if t.report(ctx) != nil { // The report clears the last run's problem. A full disk must not stop this run.
			t.wake()
		}
		return t, nil
	}
	if n.household {
		// Household still knows the newest id when Alerts has been emptied.
		newest, err := n.cache.Exec(ctx, "select coalesce(max(last_alert), 0) from Household")
		if err != nil {
			return nil, err
		}
		t.progress.lastAlert = newest.Rows.Int(0, 0)
	}
	return t, t.save(ctx)
}

func (t *tracker) current() progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.progress
}

// save writes the progress to disk, even if ctx has ended.
func (t *tracker) save(ctx context.Context) error {
	ctx, cancel := detach(ctx, storeTimeout)
	defer cancel()
	t.saving.Lock()
	defer t.saving.Unlock()
	p := t.current()
	_, err := t.n.cache.Exec(ctx, "insert into Notifiers values (?, ?, ?, ?, ?, ?) on duplicate key update", tuple.StringValue(t.n.to.kind()),
		tuple.IntValue(p.lastAlert), tuple.IntValue(p.lost), tuple.IntValue(p.gaps), tuple.StringValue(p.problem), tuple.BoolValue(p.sending))
	if err == nil {
		t.saved = p
	}
	return err
}

// advance records that the alerts up to id need no more attention.
func (t *tracker) advance(ctx context.Context, id int64) {
	t.mu.Lock()
	t.progress.lastAlert = id
	t.mu.Unlock()
	if t.save(ctx) != nil {
		t.wake() // the report tries again, and logs a failure
	}
}

// stopSending records that each send is now delivered, stored or counted.
func (t *tracker) stopSending() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress.sending = false
}

func (t *tracker) countLost(count int64, why string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress.lost += count
	t.unreported += count
	t.lastLoss = why
	t.wake()
}

// setProblem says why a task is failing, or with nil that it is not.
func (t *tracker) setProblem(task task, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.problems[task] = ""
	if err != nil {
		t.problems[task] = err.Error()
	}
	if problem := cmp.Or(t.problems[:]...); problem != t.progress.problem {
		t.progress.problem = problem
		t.wake()
	}
}

func (t *tracker) wake() { signal(t.changed) }

// keepReporting reports a change at once, and those that follow it after a pause.
func (t *tracker) keepReporting(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.changed:
		}
		if err := t.report(ctx); err != nil {
			t.n.log.Warn("cannot record what was delivered, so a restart may repeat it", "error", err)
			t.wake()
		}
		t.n.pause(ctx, reportPause)
	}
}

// report logs and saves whatever has changed.
func (t *tracker) report(ctx context.Context) error {
	t.saving.Lock()
	t.mu.Lock()
	p, unreported, lastLoss, lastLogged := t.progress, t.unreported, t.lastLoss, t.loggedProblem
	t.unreported, t.loggedProblem = 0, p.problem
	unsaved := p != t.saved
	t.mu.Unlock()
	t.saving.Unlock()

	if unreported > 0 {
		t.n.log.Warn("alerts were lost", "count", unreported, "total", p.lost, "reason", lastLoss)
	}
	if p.problem != lastLogged && p.problem != "" {
		t.n.log.Warn("cannot deliver; will try again", "to", t.n.to.String(), "error", p.problem)
	} else if p.problem != lastLogged {
		t.n.log.Info("delivering again", "to", t.n.to.String())
	}
	if unsaved {
		return t.save(ctx)
	}
	return nil
}
