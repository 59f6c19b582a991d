package notify

import (
	"context"
	"fmt"

	"github.com/hwcache/hwcache/tuple"
)

// followAlerts takes its rows from the table, and uses the subscription only to learn when to look.
func (n *Notifier) followAlerts(ctx context.Context) {
	for failures := 0; ctx.Err() == nil; {
		err := n.catchUp(ctx)
		if err == nil && ctx.Err() == nil {
			n.tracker.setProblem(alertsTask, nil)
			failures = 0
			_, err = n.alerts.Next(ctx)
		}
		if err != nil && ctx.Err() == nil {
			n.tracker.setProblem(alertsTask, fmt.Errorf("reading Alerts: %w", err))
			failures++
			n.pause(ctx, backOff(failures))
		}
	}
}

// catchUp dispatches the alerts after the last one that was delivered or lost.
func (n *Notifier) catchUp(ctx context.Context) error {
	const query = "select id as alert, tstamp as `time`, kind, message, who, name, used, allowed from Alerts where id > ? order by id"
	last := n.tracker.current().lastAlert
	result, err := n.cache.Exec(ctx, query, tuple.IntValue(last))
	if err != nil || result.Rows.Len() == 0 {
		return err
	}
	// A client's write saves Alerts too. Without one, a crash could give a delivered id to another alert.
	n.tracker.advance(ctx, last)
	for row := range result.Rows.Len() {
		id := result.Rows.Int(row, 0)
		if missing := id - last - 1; missing > 0 {
			n.tracker.countLost(missing, "they left Alerts before they could be delivered")
			n.tracker.advance(ctx, id-1)
		}
		m := alertMessage(result.Rows, row)
		if n.dashboard != "" {
			m.link = n.dashboard + "/" + pageOf(m.summary().Who)
		}
		if !n.dispatch(ctx, alertsTask, m) {
			break
		}
		n.tracker.advance(ctx, id)
		last = id
	}
	return nil
}
