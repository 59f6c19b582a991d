// Package status turns a cache's status into the one that its clients get, which is
// a type of its own so that the client need not link the cache.
package status

import (
	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
)

// Of returns the status of a cache that has no clients. Its lists are empty rather than
// nil, so that they encode as arrays.
func Of(from cache.Status) clients.Status {
	tables := make([]clients.TableStatus, len(from.Tables))
	for i, table := range from.Tables {
		tables[i] = clients.TableStatus(table)
	}
	return clients.Status{
		Now: from.Now.UTC(), Started: from.Started.UTC(), LateRows: from.LateRows, StorageError: from.StorageError,
		Tables: tables, Automata: workers(from.Automata), Queries: workers(from.Queries),
		Connections: []clients.ConnectionStatus{}, CutOffs: []clients.CutOff{},
	}
}

func workers(from []cache.WorkerStatus) []clients.WorkerStatus {
	to := make([]clients.WorkerStatus, len(from))
	for i, w := range from {
		to[i] = clients.WorkerStatus{
			Name: w.Name, Source: w.Source, Saved: w.Saved, Stopped: w.Stopped,
			Inputs: list(w.Inputs), Reads: list(w.Reads), Outputs: list(w.Outputs),
			Events: w.Events, Rate: w.Rate, Lag: w.Lag, Lost: w.Lost, Busy: w.Busy, Bytes: w.Bytes,
			Faults: w.Faults, LastFault: w.LastFault,
			Slide: w.Slide, Slides: w.Slides, SlideBusy: w.SlideBusy,
		}
		for _, window := range w.Windows {
			to[i].Windows = append(to[i].Windows, clients.InputWindow(window))
		}
	}
	return to
}

func list(names []string) []string { return append([]string{}, names...) }
