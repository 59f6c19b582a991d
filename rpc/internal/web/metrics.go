package web

import (
	"fmt"
	"net/http"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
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
	{"late_total", "Rows that came too late or too early for a TIME column.", func(t cache.TableStatus) float64 { return float64(t.Late) }},
}

// timedMetrics are for the streams with a TIME column that have had a row.
var timedMetrics = []metric[cache.TableStatus]{
	{"watermark_seconds", "The time before which rows are late, since 1970.", func(t cache.TableStatus) float64 { return float64(t.Watermark.UnixMilli()) / 1000 }},
	{"held_rows", "Rows that wait for the watermark.", func(t cache.TableStatus) float64 { return float64(t.Held) }},
}

var workerMetrics = []metric[cache.WorkerStatus]{
	{"events_total", "Events handled.", func(w cache.WorkerStatus) float64 { return float64(w.Events) }},
	{"lag_events", "Events waiting.", func(w cache.WorkerStatus) float64 { return float64(w.Lag) }},
	{"lost_total", "Events overwritten before they were handled.", func(w cache.WorkerStatus) float64 { return float64(w.Lost) }},
	{"faults_total", "Faults.", func(w cache.WorkerStatus) float64 { return float64(w.Faults) }},
	{"busy_seconds_total", "Time spent on events.", func(w cache.WorkerStatus) float64 { return w.Busy.Seconds() }},
	{"bytes", "Memory held.", func(w cache.WorkerStatus) float64 { return float64(w.Bytes) }},
	{"stopped", "1 if it is saved and does not run.", func(w cache.WorkerStatus) float64 { return oneIf(w.Stopped) }},
}

var sourceMetrics = []metric[clients.SourceStatus]{
	{"rows_total", "Rows inserted or published.", func(s clients.SourceStatus) float64 { return float64(s.Rows) }},
	{"bad_total", "Messages and rows set aside.", func(s clients.SourceStatus) float64 { return float64(s.Bad) }},
	{"lag", "How far it is behind, in the unit of its kind.", func(s clients.SourceStatus) float64 { return float64(s.Lag) }},
	{"failing", "1 if it is held up.", func(s clients.SourceStatus) float64 { return oneIf(s.Problem != "") }},
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (x *exchange) metrics() error {
	status := x.core.Cache.Status()
	process := []metrics.Sample{
		{Name: "/sched/goroutines:goroutines"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(process)

	var page []byte
	single := func(name, help string, value float64) {
		page = appendSample(appendFamily(page, name, help), name, "", value)
	}
	single("start_time_seconds", "When the server started, since 1970.", float64(status.Started.UTC().Unix()))
	single("storage_failing", "1 if the last write to disk failed.", oneIf(status.StorageError != ""))
	single("late_rows_total", "Rows that came with a time that they could not keep.", float64(status.LateRows))
	single("cut_offs_total", "Clients that were refused or cut off.", float64(x.core.Clients.CutOffs()))
	single("goroutines", "Goroutines.", float64(process[0].Value.Uint64()))
	single("memory_bytes", "Memory that the Go runtime holds.", float64(process[1].Value.Uint64()-process[2].Value.Uint64()))

	used := func(what backend.Resource) func(backend.Role) float64 {
		return func(r backend.Role) float64 { return float64(x.core.Access.Used(r, what)) }
	}
	page = appendMetrics(page, "role", []backend.Role{backend.Reader, backend.Admin}, backend.Role.String, []metric[backend.Role]{
		{"connections", "Connections, and HTTP requests under way.", used(backend.Connections)},
		{"subscriptions", "Subscriptions, and automata that are not saved.", used(backend.Subscriptions)},
	})
	tableName := func(t cache.TableStatus) string { return t.Name }
	page = appendMetrics(page, "table", status.Tables, tableName, tableMetrics)
	timed := slices.DeleteFunc(status.Tables, func(t cache.TableStatus) bool { return t.Watermark.IsZero() })
	page = appendMetrics(page, "table", timed, tableName, timedMetrics)
	// One that a client was running is gone once it has stopped. A saved one should run, and so keeps its series.
	gone := func(w cache.WorkerStatus) bool { return w.Stopped && !w.Saved }
	name := func(w cache.WorkerStatus) string { return w.Name }
	page = appendMetrics(page, "automaton", slices.DeleteFunc(status.Automata, gone), name, workerMetrics)
	page = appendMetrics(page, "query", slices.DeleteFunc(status.Queries, gone), name, workerMetrics)
	if sources := x.core.SourceStatuses(); len(sources) > 0 {
		page = appendMetrics(page, "source", sources, clients.SourceStatus.Name, sourceMetrics)
	}
	if x.added.Metrics != nil {
		for _, family := range x.added.Metrics(x.Context()) {
			page = appendMetric(page, family)
		}
	}
	x.send(http.StatusOK, "text/plain; version=0.0.4; charset=utf-8", page)
	return nil
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// appendMetrics appends families that have a series for each item. kind is both
// the prefix of their names and their label.
func appendMetrics[T any](page []byte, kind string, items []T, name func(T) string, families []metric[T]) []byte {
	for _, family := range families {
		series := wire.Metric{Name: kind + "_" + family.name, Help: family.help, Labels: []string{kind}}
		for _, item := range items {
			series.Samples = append(series.Samples, wire.Sample{Labels: []string{name(item)}, Value: family.value(item)})
		}
		page = appendMetric(page, series)
	}
	return page
}

func appendMetric(page []byte, family wire.Metric) []byte {
	page = appendFamily(page, family.Name, family.Help)
	seen := map[string]bool{} // a series must not repeat, and names that are not UTF-8 can come out alike
	for _, sample := range family.Samples {
		pairs := make([]string, len(family.Labels))
		for i, name := range family.Labels {
			pairs[i] = name + `="` + labelEscaper.Replace(backend.ValidText(sample.Labels[i])) + `"`
		}
		labels := ""
		if len(pairs) > 0 {
			labels = "{" + strings.Join(pairs, ",") + "}"
		}
		if !seen[labels] {
			page, seen[labels] = appendSample(page, family.Name, labels, sample.Value), true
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
