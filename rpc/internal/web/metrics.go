package web

import (
	"fmt"
	"net/http"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/rpc/internal/door"
)

// A metric is one family of Prometheus's text format. A name that ends in _total is a counter's.
type metric[T any] struct {
	name, help string
	value      func(T) float64
}

var tableMetrics = []metric[cache.TableStatus]{
	{"rows", "Rows held.", func(t cache.TableStatus) float64 { return float64(t.Rows) }},
	{"bytes", "Memory that the rows take.", func(t cache.TableStatus) float64 { return float64(t.Bytes) }},
	{"capacity_bytes", "Memory that the rows may take.", func(t cache.TableStatus) float64 { return float64(t.Capacity) }},
	{"inserted_total", "Rows written.", func(t cache.TableStatus) float64 { return float64(t.Inserted) }},
	{"evicted_total", "Rows dropped to make room.", func(t cache.TableStatus) float64 { return float64(t.Evicted) }},
	{"shed_total", "Rows refused under an overload policy.", func(t cache.TableStatus) float64 { return float64(t.Shed) }},
	{"archived_rows", "Rows in the archive.", func(t cache.TableStatus) float64 { return float64(t.Archived) }},
	{"unarchived_total", "Rows lost on their way to the archive.", func(t cache.TableStatus) float64 { return float64(t.Unarchived) }},
}

var workerMetrics = []metric[cache.WorkerStatus]{
	{"events_total", "Events handled.", func(w cache.WorkerStatus) float64 { return float64(w.Events) }},
	{"lag_events", "Events waiting.", func(w cache.WorkerStatus) float64 { return float64(w.Lag) }},
	{"lost_total", "Events overwritten before they were handled.", func(w cache.WorkerStatus) float64 { return float64(w.Lost) }},
	{"faults_total", "Faults.", func(w cache.WorkerStatus) float64 { return float64(w.Faults) }},
	{"busy_seconds_total", "Time spent on events.", func(w cache.WorkerStatus) float64 { return w.Busy.Seconds() }},
	{"bytes", "Memory held.", func(w cache.WorkerStatus) float64 { return float64(w.Bytes) }},
}

func (x *exchange) metrics() error {
	status := x.core.Cache.Status()
	failing := 0.0
	if status.StorageError != "" {
		failing = 1
	}
	process := []metrics.Sample{
		{Name: "/sched/goroutines:goroutines"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(process)

	var page []byte
	single := func(name, help string, value float64) {
		page = appendSample(appendFamily(page, name, help), name, "", value)
	}
	single("start_time_seconds", "When the server started, since 1970.", float64(status.Started.UTC().Unix()))
	single("storage_failing", "1 if the last write to disk failed.", failing)
	single("late_rows_total", "Rows that came with a time that they could not keep.", float64(status.LateRows))
	single("cut_offs_total", "Clients that were refused or cut off.", float64(x.core.Clients.CutOffs()))
	single("goroutines", "Goroutines.", float64(process[0].Value.Uint64()))
	single("memory_bytes", "Memory that the Go runtime holds.", float64(process[1].Value.Uint64()-process[2].Value.Uint64()))

	used := func(what door.Resource) func(door.Role) float64 {
		return func(r door.Role) float64 { return float64(x.core.Access.Used(r, what)) }
	}
	page = appendMetrics(page, "role", []door.Role{door.Reader, door.Admin}, door.Role.String, []metric[door.Role]{
		{"connections", "Connections, and HTTP requests under way.", used(door.Connections)},
		{"subscriptions", "Subscriptions, and automata that are not saved.", used(door.Subscriptions)},
	})
	page = appendMetrics(page, "table", status.Tables, func(t cache.TableStatus) string { return t.Name }, tableMetrics)
	// One that has stopped may share its name with one that runs.
	stopped := func(w cache.WorkerStatus) bool { return w.Stopped }
	name := func(w cache.WorkerStatus) string { return w.Name }
	page = appendMetrics(page, "automaton", slices.DeleteFunc(status.Automata, stopped), name, workerMetrics)
	page = appendMetrics(page, "query", slices.DeleteFunc(status.Queries, stopped), name, workerMetrics)
	x.send(http.StatusOK, "text/plain; version=0.0.4; charset=utf-8", page)
	return nil
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// appendMetrics appends families that have a series for each item. kind begins their names, and is their label.
func appendMetrics[T any](page []byte, kind string, items []T, name func(T) string, families []metric[T]) []byte {
	for _, family := range families {
		page = appendFamily(page, kind+"_"+family.name, family.help)
		seen := map[string]bool{} // a series must not repeat, and names that are not UTF-8 can come out alike
		for _, item := range items {
			label := "{" + kind + `="` + labelEscaper.Replace(door.ValidText(name(item))) + `"}`
			if !seen[label] {
				page, seen[label] = appendSample(page, kind+"_"+family.name, label, family.value(item)), true
			}
		}
	}
	return page
}

func appendFamily(page []byte, name, help string) []byte {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	return fmt.Appendf(page, "# HELP hwcache_%s %s\n# TYPE hwcache_%[1]s %[3]s\n", name, help, kind)
}

func appendSample(page []byte, name, label string, value float64) []byte {
	return append(strconv.AppendFloat(fmt.Appendf(page, "hwcache_%s%s ", name, label), value, 'f', -1, 64), '\n')
}
