package populators

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/populators/internal/leasefile"
	"github.com/hwcache/hwcache/tuple"
)

const leaseRetryPause = 5 * time.Second

// WatchLeases is a live source that keeps Leases in step with the lease file of dnsmasq, odhcpd, Kea
// or ISC's dhcpd. A lease that appears or changes gets the action "add", and one that ends "del".
// A file that is not there is waited for, but any other failure of the first read is an error.
func WatchLeases(ctx context.Context, sink Sink, path string, options Options) error {
	w := &leaseWatcher{path: path, sink: sink, log: options.logger(), stored: options.Leases}
	file := &leasefile.Reader{Path: path}
	text, err := file.Read()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	w.seen = text
	if err := w.take(time.Now(), text, err); err != nil {
		return err
	}
	if err := sink.Advance(wallTime()); err != nil {
		return err
	}
	// Looking at the file twice a second is cheap, and unlike notifications it
	// works the same when the file is replaced, or its folder comes later.
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			text, err := file.Read()
			if err := w.take(time.Now(), text, err); err != nil {
				return err
			}
		}
	}
}

type leaseWatcher struct {
	path    string
	sink    Sink
	log     *slog.Logger
	seen    string // the text of the last read
	parsed  bool   // whether table is that text's
	table   leasefile.Table
	recheck time.Time                  // when a lease in table may have expired
	leases  map[string]leasefile.Lease // as last written
	stored  *tuple.Batch               // the table before the first write
	problem string                     // as last logged
}

// take acts on a text once two reads agree on it, since dnsmasq empties the file before it writes it again.
func (w *leaseWatcher) take(now time.Time, text string, readErr error) error {
	if readErr != nil {
		w.logProblem(fmt.Errorf("waiting for the lease file: %w", readErr))
		return nil
	}
	// A busy server may append between any two reads. They still agree on the shorter text.
	if !w.parsed && (text == w.seen || strings.HasPrefix(text, w.seen) && leasefile.IsAppendOnly(w.seen)) {
		table, err := leasefile.Parse(w.seen)
		if err != nil {
			err = fmt.Errorf("%s: %w", w.path, err)
		}
		if text == w.seen { // else the last entry may have been half written
			w.logProblem(err)
		}
		w.table, w.parsed, w.recheck = table, true, time.Time{}
	}
	// While a change is unread, it may be the renewal of a lease that seems to have expired.
	due := w.parsed && (w.recheck.IsZero() || text == w.seen && !now.Before(w.recheck))
	if text != w.seen {
		w.seen, w.parsed = text, false
	}
	if !due {
		return nil
	}
	leases, unchangedFor := w.table.At(now)
	w.recheck = now.Add(unchangedFor)
	if err := w.write(leases); err != nil {
		// A refusal, as when memory is short, must not stop the counting. A sink that has failed altogether fails to advance too.
		w.logProblem(fmt.Errorf("the leases cannot be stored, and are tried again: %w", err))
		w.recheck = now.Add(min(unchangedFor, leaseRetryPause))
		return w.sink.Advance(wallTime())
	}
	return nil
}

// logProblem logs a problem unless it is the same as the last. Nil says that there is none now.
func (w *leaseWatcher) logProblem(problem error) {
	if problem == nil {
		w.problem = ""
	} else if problem.Error() != w.problem {
		w.problem = problem.Error()
		w.log.Warn(w.problem)
	}
}

// write puts ended leases first, so that an address that changes hands is never held twice.
func (w *leaseWatcher) write(leases map[string]leasefile.Lease) error {
	rows, now := tuple.NewBatch(standard.Leases.Schema), wallTime()
	add := func(mac string, lease leasefile.Lease, action string) {
		row := rows.Extend(1)
		rows.SetTime(row, now)
		for column, text := range []string{mac, lease.Address, lease.Hostname, action} {
			rows.SetText(row, column, text)
		}
	}
	for row := 0; w.stored != nil && row < w.stored.Len(); row++ {
		mac := w.stored.Text(row, 0)
		if _, holds := leases[mac]; !holds && w.stored.Text(row, 3) != "del" {
			add(mac, leasefile.Lease{Address: w.stored.Text(row, 1), Hostname: w.stored.Text(row, 2)}, "del")
		}
	}
	for _, mac := range slices.Sorted(maps.Keys(w.leases)) {
		if _, ok := leases[mac]; !ok {
			add(mac, w.leases[mac], "del")
		}
	}
	for _, mac := range slices.Sorted(maps.Keys(leases)) {
		if leases[mac] != w.leases[mac] {
			add(mac, leases[mac], "add")
		}
	}
	if rows.Len() > 0 {
		if err := w.sink.Insert(standard.Leases.Name, rows); err != nil {
			return err
		}
	}
	w.leases, w.stored = leases, nil
	return nil
}
