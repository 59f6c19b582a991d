// Package problems keeps the table MeterProblems, which says why traffic is not being counted in full.
// The household raises an alert for each new row, the dashboard shows them in a banner, and doctor fails.
//
// Start with [Open]. Problems come from the populators ([Board.NoteLoss]), from whoever chooses
// the sources ([Board.Raise]), and from a comparison with the line's own counters ([CompareWithLine]).
// [ReportSuspended] tells the household of a problem of another kind: an automaton that has been suspended.
package problems

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// CreateTable makes the table, unless it is there. A server that has no household has it too.
func CreateTable(ctx context.Context, c *cache.Cache) error {
	const statement = "create persistent table if not exists MeterProblems (id varchar primary key, topic varchar, message varchar, advice varchar)"
	return c.ExecScript(ctx, cache.ScriptSpec{File: "problems.cql", Source: statement, Provided: true})
}

const (
	// lifetime is how long a problem stands after it was last raised.
	lifetime = 2 * time.Hour
	// rewordInterval spares the flash: a message whose numbers keep changing is written no more often.
	rewordInterval = time.Minute
)

// A Problem is a row of the table.
type Problem struct {
	ID      string
	Topic   string // the check of doctor's that it fails
	Message string
	Advice  string
}

// A Board holds the problems that stand. It is safe for concurrent use, and only [Board.Run] waits for the cache.
type Board struct {
	cache   *cache.Cache
	changed chan struct{} // has a value when a problem has come or gone

	mu       sync.Mutex
	standing map[string]raised
}

type raised struct {
	Problem
	at time.Time
}

// Open makes the table. Its rows from an earlier run go when [Board.Run] starts.
func Open(ctx context.Context, c *cache.Cache) (*Board, error) {
	b := &Board{cache: c, changed: make(chan struct{}, 1), standing: map[string]raised{}}
	return b, CreateTable(ctx, c)
}

// Raise adds a problem, or renews the one that has its ID.
func (b *Board) Raise(p Problem) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, known := b.standing[p.ID]; !known {
		b.signal()
	}
	b.standing[p.ID] = raised{p, time.Now()}
}

// Clear removes a problem, if it stands.
func (b *Board) Clear(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, known := b.standing[id]; known {
		delete(b.standing, id)
		b.signal()
	}
}

func (b *Board) signal() {
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

// Run keeps the table equal to the board until ctx ends. If the cache cannot be written, it tries again later.
func (b *Board) Run(ctx context.Context) error {
	for {
		if err := b.write(ctx, b.at(time.Now())); err != nil && ctx.Err() == nil {
			b.cache.Logger().Debug("cannot write MeterProblems", "error", err)
		}
		select {
		case <-b.changed:
		case <-time.After(rewordInterval):
		case <-ctx.Done():
			return nil
		}
	}
}

// at forgets the problems that have lapsed by a time, and returns the rest.
func (b *Board) at(now time.Time) map[string]raised {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.standing, func(_ string, r raised) bool { return now.Sub(r.at) > lifetime })
	return maps.Clone(b.standing)
}

// write updates the rows that are there already, since only an insert raises an alert.
func (b *Board) write(ctx context.Context, wanted map[string]raised) error {
	text := tuple.StringValue
	result, err := b.cache.Exec(ctx, "select id, message from MeterProblems")
	for row := 0; err == nil && row < result.Rows.Len(); row++ {
		id := result.Rows.Text(row, 0)
		if p, stands := wanted[id]; !stands {
			_, err = b.cache.Exec(ctx, "delete from MeterProblems where id = ?", text(id))
		} else if p.Message != result.Rows.Text(row, 1) {
			_, err = b.cache.Exec(ctx, "update MeterProblems set topic = ?, message = ?, advice = ? where id = ?", text(p.Topic), text(p.Message), text(p.Advice), text(id))
		}
		delete(wanted, id)
	}
	for _, p := range wanted {
		if err == nil {
			_, err = b.cache.Exec(ctx, "insert into MeterProblems values (?, ?, ?, ?)", text(p.ID), text(p.Topic), text(p.Message), text(p.Advice))
		}
	}
	return err
}

// uncounted lists the kinds of a populator's losses that leave traffic out of Flows.
var uncounted = map[string]struct{ topic, advice string }{
	"capture_kernel_drops":   {"drops", "Give the server more processor time. If its log says that every packet is copied, grant it CAP_BPF."},
	"capture_unopened":       {"interface", "Free some memory, or give --interface fewer interfaces. The server keeps trying."},
	"conntrack_unaccounted":  {"conntrack", "Keep net.netfilter.nf_conntrack_acct=1 in /etc/sysctl.conf, so that it is on from the start."},
	"conntrack_zeroed":       {"conntrack", "Stop the program that zeroes them, such as nlbwmon, or leave out --conntrack."},
	"conntrack_unreported":   {"conntrack", "The kernel's reports were lost or are turned off. Give the server more processor time, or leave out --conntrack."},
	"netflow_lost_records":   {"netflow", adviceOnLostExports},
	"netflow_lost_datagrams": {"netflow", adviceOnLostExports},
}

const adviceOnLostExports = "Check the network between the exporter and the server, and raise net.core.rmem_max to 4194304."

// NoteLoss suits populators.Options.OnLoss. It raises the losses that make the totals wrong.
func (b *Board) NoteLoss(kind string, _ int64, message string) {
	if loss, ok := uncounted[kind]; ok {
		b.Raise(Problem{kind, loss.topic, strings.TrimPrefix(message, loss.topic+": "), loss.advice})
	}
}
