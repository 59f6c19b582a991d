// Package status prints a server's account of itself, for hwcache status.
package status

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

// Print writes a status as JSON Lines, or else as tables.
func Print(out io.Writer, format output.Format, status clients.Status) error {
	if format == output.JSONL {
		return printLines(out, status)
	}
	return printTables(out, status)
}

// printLines prints an object for each thing, with the keys that the protocol gives it and a kind.
func printLines(out io.Writer, status clients.Status) error {
	var lines []byte
	add := func(kind string, thing any) {
		object, _ := json.Marshal(thing) // plain structs of finite numbers
		lines = fmt.Appendf(lines, "{\"kind\":%q,%s\n", kind, object[1:])
	}
	add("server", map[string]any{
		"now": status.Now.UTC(), "started": status.Started.UTC(), "late_rows": status.LateRows, "storage_error": status.StorageError,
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
	if status.StorageError != "" {
		fmt.Fprintf(out, "storage is failing: %s\n", output.AppendPrintable(nil, status.StorageError))
	}
	if status.LateRows > 0 {
		fmt.Fprintf(out, "%s came with a time that could not be kept\n", diag.Count(status.LateRows, "row"))
	}
	fmt.Fprintln(out)
	text, whole := tuple.StringValue, tuple.IntValue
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
		return []tuple.Value{text(w.Name), text(state), whole(w.Events), whole(w.Lag), whole(w.Lost), whole(w.Faults),
			whole(w.Busy.Nanoseconds() / max(w.Events, 1)), whole(w.Bytes), text(fault)}
	}
	const workerColumns = ",state,events,lag,lost,faults,ns/event,bytes,last fault"

	w := output.NewWriter(out, output.Table)
	printSection(w, "table,kind,rows,bytes,capacity,inserted,rows/s", status.Tables, func(t clients.TableStatus) []tuple.Value {
		kind := "stream"
		if t.Persistent {
			kind = "persistent"
		}
		return []tuple.Value{text(t.Name), text(kind), whole(t.Rows), whole(t.Bytes), whole(t.Capacity), whole(t.Inserted), rounded(t.Rate)}
	})
	printSection(w, "automaton"+workerColumns, status.Automata, worker)
	printSection(w, "query"+workerColumns, status.Queries, worker)
	printSection(w, "client,role,since,requests,backlog,following", status.Connections, func(c clients.ConnectionStatus) []tuple.Value {
		return []tuple.Value{text(c.Client), text(c.Role), second(c.Since), whole(c.Requests), whole(c.Backlog), text(strings.Join(c.Following, ", "))}
	})
	printSection(w, "cut off,at,following,reason", status.CutOffs, func(c clients.CutOff) []tuple.Value {
		return []tuple.Value{text(c.Client), second(c.Time), text(strings.Join(c.Following, ", ")), text(c.Reason)}
	})
	return w.End()
}

// printSection prints a row for each thing, if there are any. The writer keeps its error for End.
func printSection[T any](w *output.Writer, headings string, things []T, row func(T) []tuple.Value) {
	var lines [][]tuple.Value
	for _, thing := range things {
		lines = append(lines, row(thing))
	}
	if len(lines) > 0 {
		_ = w.Rows(output.Tabulate(headings, lines))
	}
}
