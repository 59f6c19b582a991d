package rpc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

const echoNumbers = "subscribe t to T; behavior { send(t.n, t.s); }"

func TestRPCSnapshotHasNoGap(t *testing.T) {
	const count = 2000
	for _, create := range []string{createNumbered, "create persistenttable T (n integer primary key, s varchar)"} {
		f := newFixture(t, cache.Options{})
		writer, v := f.connect(f.local), f.connectAsReader()
		writer.call("exec", create)
		writer.call("insert", "T", numberedRows(0, 1, ""))
		for n := 1; n < count; n++ {
			writer.write(requestFrame(n, "insert", "T", numberedRows(n, 1, "")))
			if n == count/2 {
				v.write(requestFrame(1, "subscribe", "T", object{"snapshot": true}))
			}
		}
		prints(t, v.response()[3].(object)["columns"], "[n s]")
		seen, live := map[string]bool{}, false
		for first := true; len(seen) < count || !live; first = false {
			events := v.events()
			if snapshot := events["snapshot"] == true; snapshot && live || first && !snapshot {
				t.Fatal("the snapshot did not come first")
			}
			live = events["snapshot"] == nil
			for _, row := range events["rows"].([]any) {
				if seen[fmt.Sprint(row)] {
					t.Fatalf("%v came twice", row)
				}
				seen[fmt.Sprint(row)] = true
			}
		}
	}
}

func TestRPCResumes(t *testing.T) {
	f := newFixture(t, cache.Options{StreamBytes: 64 << 10})
	v := f.connect(f.local)
	v.call("exec", createNumbered)
	epoch := f.cache.Epoch()
	about := v.call("subscribe", "T")
	prints(t, []any{about["seq"], about["epoch"]}, fmt.Sprint([]any{1, epoch}))
	v.call("close", about["subscription"])
	v.call("insert", "T", numberedRows(1, 3, "x"))

	first := func(options object) string {
		about := v.call("subscribe", "T", options)
		events := v.events()
		v.call("close", about["subscription"])
		v.notes = nil
		return fmt.Sprint(about["resumed"], events["seq"], events["lost"], events["snapshot"], events["rows"].([]any)[0].([]any)[0])
	}
	prints(t, first(object{"from": 3, "epoch": epoch, "snapshot": true}), "true 3 0 <nil> 3")
	prints(t, first(object{"from": 900, "epoch": epoch + 1}), "false 1 0 <nil> 1")
	prints(t, first(object{"from": 900, "epoch": epoch + 1, "snapshot": true}), "false 1 0 true 1")
	prints(t, first(object{"from": 900, "epoch": epoch}), "false 1 0 <nil> 1") // T has been dropped and created again.

	for n := 4; n < 1000; n++ {
		v.call("insert", "T", numberedRows(n, 1, strings.Repeat(fmt.Sprint(n), 300)))
	}
	oldest := v.call("exec", "select min(n) from T")["rows"].([]any)[0].([]any)[0]
	var n int
	if _, err := fmt.Sscan(fmt.Sprint(oldest), &n); err != nil || n < 100 {
		t.Fatalf("the ring still starts at %v", oldest)
	}
	prints(t, first(object{"from": 3}), fmt.Sprint(true, n, n-3, nil, n))
}

func TestRPCAutomata(t *testing.T) {
	f := newFixture(t, cache.Options{})
	v := f.connect(f.local)
	v.call("exec", createNumbered)
	v.call("insert", "T", numberedRows(5, 1, "old"))
	values := func() any { return v.events()["sends"].([]any)[0].(object)["values"] }

	about := v.call("register", "subscribe t to T;\ninitialization { send('up'); }\nbehavior { send(10 / t.n); }",
		object{"name": "divide", "file": "divide.gapl", "from_oldest": true})
	prints(t, []any{about, len(v.notes)}, "[map[name:divide subscription:1] 0]")
	prints(t, values(), "[up]")
	prints(t, values(), "[2]")
	v.call("insert", "T", numberedRows(0, 1, ""))
	prints(t, v.requireError(v.note("end"), "divide.gapl:3:")["position"].(object)["line"], "3")

	v.call("register", echoNumbers, object{"name": "brief"})
	v.call("unregister", "brief")
	prints(t, v.note("end"), "<nil>")

	owner := f.connect(f.local)
	owner.call("register", echoNumbers, object{"name": "kept", "save": true})
	owner.call("register", echoNumbers, object{"name": "passing"})
	owner.socket.Close()
	f.await("only the saved automaton", func(status clients.Status) bool {
		return !strings.Contains(fmt.Sprint(status.Automata), "passing")
	})
	v.call("subscribe", "kept")
	v.call("insert", "T", numberedRows(7, 1, "new"))
	prints(t, values(), "[7 new]")
}

func TestRPCContinuousSelect(t *testing.T) {
	f := newFixture(t, cache.Options{})
	writer, v := f.connect(f.local), f.connectAsReader()
	writer.call("exec", createNumbered)
	about := v.call("subscribe", "select istream(n * 2 as twice) from T where n > ?", object{"params": []any{2}})
	prints(t, about, "map[columns:[twice] resumed:false subscription:1 types:[integer]]")
	writer.call("insert", "T", numberedRows(1, 4, ""))
	prints(t, v.events()["rows"], "[[6] [8]]")
	v.call("close", 1)
	prints(t, f.server.core.Status().Queries, "[]")
}

func TestRPCCutsOffEachKindOfClientThatStopsReading(t *testing.T) {
	f := newFixture(t, cache.Options{})
	writer, watcher, owner, selector := f.connect(f.local), f.connectAsReader(), f.connect(f.local), f.connectAsReader()
	writer.call("exec", createNumbered)
	watcher.call("subscribe", "T")
	owner.call("register", echoNumbers, object{"name": "unread"})
	selector.call("subscribe", "select istream(s) from T")

	table, _ := f.cache.Table("T")
	rows := tuple.NewBatch(table.Schema)
	for range 100 {
		if err := rows.Append(0, tuple.IntValue(1), tuple.StringValue(strings.Repeat("x", 10_000))); err != nil {
			t.Fatal(err)
		}
	}
	for range 24 {
		if _, err := f.cache.Insert(t.Context(), "T", rows); err != nil {
			t.Fatal(err)
		}
	}
	f.await("three cut-offs", func(status clients.Status) bool { return len(status.CutOffs) == 3 && len(status.Connections) == 1 })
	for _, culprit := range []string{"[T]", "[unread]", "[select istream(s) from T]"} {
		if cutOffs := fmt.Sprint(f.server.core.Status().CutOffs); !strings.Contains(cutOffs, "bytes unread "+culprit) {
			t.Errorf("%s is not among %s", culprit, cutOffs)
		}
	}
	prints(t, writer.call("exec", "select count(*) from T")["rows"], "[[2400]]")

	// A client that resumes reading in time gets whole frames, followed by the reason for the cut-off.
	frame := owner.frame()
	for frame[1] == "events" {
		frame = owner.frame()
	}
	owner.notes = append(owner.notes, frame)
	owner.expectClosing("stalled: stopped reading")
}

func TestRPCNamesAClientThatVanishes(t *testing.T) {
	f := newFixture(t, cache.Options{})
	v, bystander := f.connect(f.local), f.connect(f.local)
	v.call("exec", createNumbered)
	v.call("subscribe", "Flows")
	v.write(requestFrame(2, "insert", "T", numberedRows(0, 100, "x"))[:50])
	v.socket.Close()
	cut := f.awaitCutOff("vanished 50 bytes into a frame")
	prints(t, cut.Following, "[Flows]")
	prints(t, bystander.call("exec", "select count(*) from T")["rows"], "[[0]]")
	f.await("one connection", func(status clients.Status) bool { return len(status.Connections) == 1 })
	if logged := fmt.Sprint(bystander.call("exec", "select message from Sys")["rows"]); !strings.Contains(logged, cut.Client) {
		t.Errorf("Sys does not name %s: %s", cut.Client, logged)
	}
}
