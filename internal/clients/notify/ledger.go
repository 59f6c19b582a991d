package notify

import (
	"cmp"
	"context"
	"sync"

	"github.com/hwcache/hwcache/tuple"
)

// A lane is one of the activities that can be failing.
type lane int

const (
	alertsLane lane = iota
	sendsLane
	storeLane // writing to Unsent
	stateLane // an MQTT connection, and the devices' states
	lanes
)

// An entry is a notifier's row in Notifiers.
type entry struct {
	lastAlert int64 // the id of the last alert that was delivered or lost
	lost      int64
	gaps      int64  // runs that were cut short while sends may have been in memory
	problem   string // why deliveries are being retried
	sending   bool   // sends may be in memory now
}

// A ledger keeps a notifier's entry, and tells the log of its trouble.
type ledger struct {
	n       *Notifier
	changed chan struct{} // there is something to report

	saving sync.Mutex // orders writes, and is taken before mu
	saved  entry

	mu          sync.Mutex
	entry       entry
	problems    [lanes]string
	untold      int64 // losses since the last report
	lastLoss    string
	toldProblem string
}

func openLedger(ctx context.Context, n *Notifier, sending bool) (*ledger, error) {
	l := &ledger{n: n, changed: make(chan struct{}, 1), entry: entry{sending: sending}}
	const create = `create persistenttable Notifiers
		(name varchar primary key, last_alert integer, lost integer, gaps integer, problem varchar, sending boolean)`
	if _, err := n.client.Exec(ctx, create); err != nil {
		return nil, err
	}
	found, err := n.client.Exec(ctx, "select last_alert, lost, gaps, problem, sending from Notifiers where name = ?", tuple.StringValue(n.to.kind()))
	if err != nil {
		return nil, err
	}
	if rows := found.Rows; rows.Len() > 0 {
		l.saved = entry{rows.Int(0, 0), rows.Int(0, 1), rows.Int(0, 2), rows.Text(0, 3), rows.Value(0, 4).Bool()}
		l.entry = entry{lastAlert: l.saved.lastAlert, lost: l.saved.lost, gaps: l.saved.gaps, sending: sending}
		if l.saved.sending {
			l.entry.gaps++
			n.log.Warn("the last run was cut short, so any undelivered sends that were not yet in Unsent are lost")
		}
		if l.report(ctx) != nil { // which clears the last run's problem; a full disk must not stop this one
			l.wake()
		}
		return l, nil
	}
	if n.household {
		// Household still knows the newest id when Alerts has been emptied.
		newest, err := n.client.Exec(ctx, "select coalesce(max(last_alert), 0) from Household")
		if err != nil {
			return nil, err
		}
		l.entry.lastAlert = newest.Rows.Int(0, 0)
	}
	return l, l.save(ctx)
}

func (l *ledger) current() entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entry
}

// save writes the entry to disk, even if ctx has ended.
func (l *ledger) save(ctx context.Context) error {
	ctx, cancel := lasting(ctx, storeTimeout)
	defer cancel()
	l.saving.Lock()
	defer l.saving.Unlock()
	e := l.current()
	_, err := l.n.client.Exec(ctx, "insert into Notifiers values (?, ?, ?, ?, ?, ?) on duplicate key update", tuple.StringValue(l.n.to.kind()),
		tuple.IntValue(e.lastAlert), tuple.IntValue(e.lost), tuple.IntValue(e.gaps), tuple.StringValue(e.problem), tuple.BoolValue(e.sending))
	if err == nil {
		l.saved = e
	}
	return err
}

// pass records that the alerts up to id need no more attention.
func (l *ledger) pass(ctx context.Context, id int64) {
	l.mu.Lock()
	l.entry.lastAlert = id
	l.mu.Unlock()
	if l.save(ctx) != nil {
		l.wake() // the report tries again, and tells of a failure
	}
}

// stopSending records that each send is now delivered, stored or counted.
func (l *ledger) stopSending() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entry.sending = false
}

func (l *ledger) lose(count int64, why string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entry.lost += count
	l.untold += count
	l.lastLoss = why
	l.wake()
}

// setProblem says why a lane is failing, or with nil that it is not.
func (l *ledger) setProblem(lane lane, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.problems[lane] = ""; err != nil {
		l.problems[lane] = err.Error()
	}
	if problem := cmp.Or(l.problems[:]...); problem != l.entry.problem {
		l.entry.problem = problem
		l.wake()
	}
}

func (l *ledger) wake() { signal(l.changed) }

// keepReporting reports a change at once, and those that follow it after a pause.
func (l *ledger) keepReporting(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.changed:
		}
		if err := l.report(ctx); err != nil {
			l.n.log.Warn("cannot record what was delivered, so a restart may repeat it", "error", err)
			l.wake()
		}
		l.n.pause(ctx, reportPause)
	}
}

// report logs and saves whatever has changed.
func (l *ledger) report(ctx context.Context) error {
	l.saving.Lock()
	l.mu.Lock()
	e, untold, lastLoss, told := l.entry, l.untold, l.lastLoss, l.toldProblem
	l.untold, l.toldProblem = 0, e.problem
	unsaved := e != l.saved
	l.mu.Unlock()
	l.saving.Unlock()

	if untold > 0 {
		l.n.log.Warn("alerts were lost", "count", untold, "total", e.lost, "reason", lastLoss)
	}
	if e.problem != told && e.problem != "" {
		l.n.log.Warn("cannot deliver; will try again", "to", l.n.to.String(), "error", e.problem)
	} else if e.problem != told {
		l.n.log.Info("delivering again", "to", l.n.to.String())
	}
	if unsaved {
		return l.save(ctx)
	}
	return nil
}
