package backend

import (
	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
)

// StatusOf converts a cache's status to the type that clients use, which is separate so that they need not
// link the cache. Its lists are empty rather than nil, so that they encode as arrays.
func StatusOf(from cache.Status) clients.Status {
	tables := make([]clients.TableStatus, len(from.Tables))
	for i, table := range from.Tables {
		tables[i] = clients.TableStatus(table)
	}
	return clients.Status{
		Now: from.Now.UTC(), Started: from.Started.UTC(), LateRows: from.LateRows, StorageError: from.StorageError,
		Memory: clients.MemoryStatus(from.Memory), Engine: from.Engine,
		Tables: tables, Automata: workerStatuses(from.Automata), Queries: workerStatuses(from.Queries),
		Connections: []clients.ConnectionStatus{}, CutOffs: []clients.CutOff{},
	}
}

func workerStatuses(from []cache.WorkerStatus) []clients.WorkerStatus {
	to := make([]clients.WorkerStatus, len(from))
	for i, w := range from {
		to[i] = clients.WorkerStatus{
			Name: w.Name, Source: w.Source, Saved: w.Saved, Stopped: w.Stopped, Suspended: w.Suspended,
			Inputs: nonNil(w.Inputs), Reads: nonNil(w.Reads), Outputs: nonNil(w.Outputs),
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

func nonNil(names []string) []string { return append([]string{}, names...) }
