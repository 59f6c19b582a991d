package populators

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/populators/internal/leasefile"
	"github.com/hwcache/hwcache/tuple"
)

// WatchLeases is a live source that keeps Leases in step with a dnsmasq lease file.
// A lease that appears or changes gets the action "add", and one that goes "del".
// A file that is not there is waited for, but any other failure of the first read is an error.
func WatchLeases(ctx context.Context, sink Sink, path string, options Options) error {
	w := &leaseWatcher{path: path, sink: sink, log: options.logger()}
	text, err := leasefile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	w.seen = text
	if err := w.take(text, err); err != nil {
		return err
	}
	if err := sink.Advance(wallTime()); err != nil {
		return err
	}
	// Reading a small file twice a second is cheap, and unlike notifications it
	// works the same when the file is replaced, or its folder comes later.
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			if err := w.take(leasefile.Read(path)); err != nil {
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
	settled bool   // whether leases are those of that text
	leases  map[string]leasefile.Lease
	problem string // as last logged
}

// take acts on a text once two reads agree on it, since dnsmasq empties the file before it writes it again.
func (w *leaseWatcher) take(text string, readErr error) error {
	switch {
	case readErr != nil:
		w.complain(fmt.Errorf("waiting for the lease file: %w", readErr))
	case text != w.seen:
		w.seen, w.settled = text, false
	case !w.settled:
		leases, err := leasefile.Parse(text)
		if err != nil {
			err = fmt.Errorf("%s: %w", w.path, err)
		}
		w.complain(err)
		w.settled = true
		return w.write(leases)
	}
	return nil
}

func (w *leaseWatcher) complain(problem error) {
	last := w.problem
	if w.problem = ""; problem != nil {
		if w.problem = problem.Error(); w.problem != last {
			w.log.Warn(w.problem)
		}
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
	if w.leases = leases; rows.Len() == 0 {
		return nil
	}
	return w.sink.Insert(standard.Leases.Name, rows)
}
