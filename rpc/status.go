package rpc

import (
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/wire"
)

// status is the cache's, with the clients. No list in it is nil.
func (s *Server) status() wire.Status {
	of := s.cache.Status()
	status := wire.Status{
		Now:          of.Now.UTC(),
		Started:      of.Started.UTC(),
		LateRows:     of.LateRows,
		StorageError: validText(of.StorageError),
		Tables:       make([]wire.TableStatus, len(of.Tables)),
		Automata:     workerStatuses(of.Automata),
		Queries:      workerStatuses(of.Queries),
	}
	for i, table := range of.Tables {
		status.Tables[i] = wire.TableStatus(table)
	}
	status.Connections, status.CutOffs = s.clients.status()
	return status
}

func workerStatuses(workers []cache.WorkerStatus) []wire.WorkerStatus {
	statuses := make([]wire.WorkerStatus, len(workers))
	for i, w := range workers {
		w.Name, w.Source, w.LastFault = validText(w.Name), validText(w.Source), validText(w.LastFault)
		for _, names := range []*[]string{&w.Inputs, &w.Reads, &w.Outputs} {
			*names = append([]string{}, *names...)
		}
		statuses[i] = wire.WorkerStatus(w)
	}
	return statuses
}

// validText makes text fit for a MessagePack string, which some libraries refuse unless it is UTF-8.
func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
