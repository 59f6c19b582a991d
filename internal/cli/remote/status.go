package remote

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// PrintStatus writes a status as JSON Lines, or else as tables.
func PrintStatus(out io.Writer, format output.Format, status clients.Status) error {
	if format == output.JSONL {
		return printLines(output.PrintableJSON(out), status)
	}
	return printTables(out, status)
}

// printLines prints a JSON object for each item, with the protocol's keys and an added "kind".
func printLines(out io.Writer, status clients.Status) error {
	var lines []byte
	add := func(kind string, item any) {
		object, _ := json.Marshal(item) // plain structs of finite numbers always encode
		lines = fmt.Appendf(lines, "{\"kind\":%q,%s\n", kind, object[1:])
	}
	add("server", map[string]any{
		"now": status.Now.UTC(), "started": status.Started.UTC(), "late_rows": status.LateRows, "storage_error": status.StorageError,
		"memory": status.Memory, "engine": status.Engine,
	})
	for _, table := range status.Tables {
		add("table", table)
	}
	for _, automaton := range status.Automata {
		add("automaton", automaton)
	}
	for _, query := range status.Queries {
		add("query", query)
	}
	for _, source := range status.Sources {
		source.Last = source.Last.UTC()
		add("source", source)
	}
	for _, connection := range status.Connections {
		connection.Since = connection.Since.UTC()
		add("client", connection)
	}
	for _, cut := range status.CutOffs {
		cut.Time = cut.Time.UTC()
		add("cut_off", cut)
	}
	_, err := out.Write(lines)
	return err
}

func printTables(out io.Writer, status clients.Status) error {
	fmt.Fprintf(out, "up %v, since %s\n", status.Now.Sub(status.Started).Round(time.Second), status.Started.UTC().Format(time.RFC3339))
	printMemory(out, status.Memory)
	if status.Engine != "" {
		fmt.Fprintf(out, "engine: %s\n", output.AppendPrintable(nil, status.Engine))
	}
	if status.StorageError != "" {
		fmt.Fprintf(out, "storage is failing: %s\n", output.AppendPrintable(nil, status.StorageError))
	}
	if status.LateRows > 0 {
		fmt.Fprintf(out, "%s came with a time that could not be kept\n", diag.Count(status.LateRows, "row"))
	}
	fmt.Fprintln(out)
	text, integer := tuple.StringValue, tuple.IntValue
	rounded := func(f float64) tuple.Value { return tuple.RealValue(math.Round(f*10) / 10) }
	second := func(t time.Time) tuple.Value { return tuple.TstampValue(tuple.TimeOf(t).Truncate(time.Second)) }
	worker := func(w clients.WorkerStatus) []tuple.Value {
		state := "running"
		if w.Stopped {
			state = "stopped"
		} else if w.Saved {
			state = "saved"
		}
		fault, _, _ := strings.Cut(w.LastFault, "\n")
		return []tuple.Value{text(w.Name), text(state), integer(w.Events), integer(w.Lag), integer(w.Lost), integer(w.Faults),
			integer(w.Busy.Nanoseconds() / max(w.Events, 1)), integer(w.Bytes), text(fault)}
	}
	const workerColumns = ",state,events,lag,lost,faults,ns/event,bytes,last fault"

	w := output.NewWriter(out, output.Table)
	printSection(w, "table,kind,rows,bytes,capacity,inserted,rows/s", status.Tables, func(t clients.TableStatus) []tuple.Value {
		kind := "stream"
		if t.Persistent {
			kind = "persistent"
		}
		return []tuple.Value{text(t.Name), text(kind), integer(t.Rows), integer(t.Bytes), integer(t.Capacity), integer(t.Inserted), rounded(t.Rate)}
	})
	untimed := func(t clients.TableStatus) bool { return t.Watermark.IsZero() && t.Late == 0 }
	printSection(w, "stream,watermark,held,late", slices.DeleteFunc(slices.Clone(status.Tables), untimed), func(t clients.TableStatus) []tuple.Value {
		return []tuple.Value{text(t.Name), second(t.Watermark), integer(t.Held), integer(t.Late)}
	})
	printSection(w, "automaton"+workerColumns, status.Automata, worker)
	printSection(w, "query"+workerColumns, status.Queries, worker)
	printSection(w, "source,rows,rows/s,lag,bad,problem", status.Sources, func(s clients.SourceStatus) []tuple.Value {
		return []tuple.Value{text(s.Name()), integer(s.Rows), rounded(s.Rate), text(fmt.Sprint(s.Lag, " ", s.LagUnit)), integer(s.Bad), text(s.Problem)}
	})
	printSection(w, "client,role,since,requests,backlog,following", status.Connections, func(c clients.ConnectionStatus) []tuple.Value {
		return []tuple.Value{text(c.Client), text(c.Role), second(c.Since), integer(c.Requests), integer(c.Backlog), text(strings.Join(c.Following, ", "))}
	})
	printSection(w, "cut off,at,following,reason", status.CutOffs, func(c clients.CutOff) []tuple.Value {
		return []tuple.Value{text(c.Client), second(c.Time), text(strings.Join(c.Following, ", ")), text(c.Reason)}
	})
	return w.End()
}

func printMemory(out io.Writer, m clients.MemoryStatus) {
	if m.Limit == 0 {
		return // The server is of a release that has no such limit.
	}
	size := units.FormatSize
	fmt.Fprintf(out, "memory %s, with %s for data: streams hold %s, tables %s, automata %s, queries %s, other %s\n",
		size(m.Limit), size(m.Budget), size(m.Streams), size(m.Tables), size(m.Automata), size(m.Queries), size(m.Other))
	if m.Refused > 0 {
		fmt.Fprintf(out, "memory was short %s; a larger --memory gives more\n", diag.Count(m.Refused, "time"))
	}
}

// printSection prints a table of the items, if there are any. The writer keeps its error for End.
func printSection[T any](w *output.Writer, headings string, items []T, row func(T) []tuple.Value) {
	var lines [][]tuple.Value
	for _, item := range items {
		lines = append(lines, row(item))
	}
	if len(lines) > 0 {
		_ = w.Rows(output.Tabulate(headings, lines))
	}
}
