package populators

import (
	"context"
	"time"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/populators/internal/losses"
	"github.com/hwcache/hwcache/populators/internal/stations"
	"github.com/hwcache/hwcache/populators/internal/tables"
	"github.com/hwcache/hwcache/tuple"
)

// WatchStations is a live source that fills Links from the stations associated with this machine's
// Wi-Fi access points, as those come and go. It needs no monitor mode and no privilege. Where there is
// no access point it waits quietly, and so it does on any system but Linux.
func WatchStations(ctx context.Context, sink Sink, options Options) error {
	w := stationWatcher{sink: sink, clock: tables.NewSet(sink), rows: tuple.NewBatch(standard.Links.Schema)}
	defer w.radios.Close()
	warner := newWarner(options)
	w.clock.Tick(wallTime())
	w.poll()
	for w.clock.Err == nil && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(time.Second - time.Duration(time.Now().Nanosecond())):
		}
		w.poll()
		w.clock.Tick(wallTime())
		warner.update(time.Now(), w.losses())
	}
	warner.finish(w.losses())
	return w.clock.Err
}

type stationWatcher struct {
	sink    Sink
	clock   *tables.Set // advances the sink, and keeps its first error
	rows    *tuple.Batch
	radios  stations.Radios
	tracker stations.Tracker

	failures    int64
	lastFailure error
}

// poll writes the rows of the clock's second.
func (w *stationWatcher) poll() {
	now := time.Now()
	list, err := w.radios.Stations(now)
	if err != nil {
		w.failures, w.lastFailure = w.failures+1, err
		return
	}
	w.rows.Reset()
	for _, report := range w.tracker.Update(now, list) {
		row := w.rows.Extend(1)
		w.rows.SetTime(row, w.clock.SecondEnd-1)
		w.rows.SetText(row, 0, report.MAC.String())
		w.rows.Set(row, 1, tuple.RealValue(float64(report.Signal)))
		for i, count := range [...]int64{report.Retries, report.Frames, report.Bytes} {
			w.rows.SetInt(row, 2+i, count)
		}
	}
	if w.rows.Len() > 0 && w.clock.Err == nil {
		w.clock.Fail(w.sink.Insert(standard.Links.Name, w.rows))
	}
}

func (w *stationWatcher) losses() (list losses.List) {
	list.Add("stations_unread", w.failures, "Wi-Fi: times that the list of stations could not be read (%v)", w.lastFailure)
	return list
}
