package peers

import (
	"bytes"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

// BenchmarkLoop measures arithmetic alone, beside the same loop in Go and in Lua. Starting Lua is under 1% of its time.
func BenchmarkLoop(b *testing.B) {
	const jobs, turns = 20, 1_000_000
	beside := func(b *testing.B, peerName string, peer func(totals *bytes.Buffer)) {
		var got, want bytes.Buffer
		r := newAutomatonRig(b, workload.LoopTable, workload.Loop, func(send cache.Send) {
			fmt.Fprintln(&got, send.Values[0])
		})
		table, _ := r.Table("Jobs")
		batches := inBatches(b, table.Schema, make([]int, jobs), func(int) []tuple.Value { return []tuple.Value{tuple.IntValue(turns)} })
		alternate(b, jobs*turns, "turn", peerName, func() { r.play("Jobs", batches) }, func() { peer(&want) })
		if got.String() != want.String() {
			b.Fatalf("ours:\n%s\n%s:\n%s", &got, peerName, &want)
		}
	}
	b.Run("go", func(b *testing.B) {
		beside(b, "go", func(totals *bytes.Buffer) {
			for range jobs {
				fmt.Fprintln(totals, loopInGo(turns))
			}
		})
	})
	b.Run("lua", func(b *testing.B) {
		lua := testenv.Program(b, "lua5.4")
		beside(b, "lua", func(totals *bytes.Buffer) {
			command := exec.Command(lua, "testdata/loop.lua", strconv.Itoa(jobs), strconv.Itoa(turns))
			command.Stdout = totals
			must(b, command.Run())
		})
	})
}

// loopInGo is not inlined, because the automaton too learns the number of turns only as it runs.
//
//go:noinline
func loopInGo(turns int64) (total int64) {
	for i := range turns {
		total += i * 3 % 7
	}
	return total
}

// An allowanceWorkload is a set of flows to several addresses. Half of the
// addresses have an allowance, which is too high to reach.
type allowanceWorkload struct {
	rig
	flows          []chargedFlow
	batches        []*tuple.Batch
	allowed, usage map[string]int64 // These are the tables of the plain Go version.
	alerts         [2]int           // These are the counts of hwcache and of the Go version.
}

type chargedFlow struct {
	daddr  string
	nbytes int64
}

func newAllowanceWorkload(tb testing.TB, allowances, events int) *allowanceWorkload {
	w := &allowanceWorkload{allowed: map[string]int64{}, usage: map[string]int64{}}
	w.rig = newAutomatonRig(tb, "", workload.Allowance, func(cache.Send) { w.alerts[0]++ })
	limits, batches := workload.Charges(allowances, events)
	w.play("Allowances", []*tuple.Batch{limits})
	for row := range limits.Len() {
		w.allowed[strings.Clone(limits.Text(row, 0))] = limits.Int(row, 1)
	}
	w.batches = batches
	for _, rows := range batches {
		for row := range rows.Len() {
			w.flows = append(w.flows, chargedFlow{strings.Clone(rows.Text(row, workload.DaddrColumn)), rows.Int(row, workload.NbytesColumn)})
		}
	}
	return w
}

func (w *allowanceWorkload) ours() { w.play("Flows", w.batches) }

func (w *allowanceWorkload) twin() {
	for _, f := range w.flows {
		if most, ok := w.allowed[f.daddr]; ok {
			used := w.usage[f.daddr] + f.nbytes
			w.usage[f.daddr] = used
			if used > most {
				w.alerts[1]++
			}
		}
	}
}

func (w *allowanceWorkload) compare() {
	result, err := w.Exec(w.Context(), "select ipaddr, bytes from BWUsage")
	must(w, err)
	if result.Rows.Len() != len(w.usage) || w.alerts[0] != w.alerts[1] {
		w.Fatalf("%d hosts, want %d; alerts %v", result.Rows.Len(), len(w.usage), w.alerts)
	}
	for row := range result.Rows.Len() {
		if host, used := result.Rows.Text(row, 0), result.Rows.Int(row, 1); used != w.usage[host] {
			w.Fatalf("%s used %d, want %d", host, used, w.usage[host])
		}
	}
}

// BenchmarkAllowance measures the time from Insert until the automaton has handled every row.
func BenchmarkAllowance(b *testing.B) {
	for _, allowances := range []int{128, 100_000} {
		b.Run(fmt.Sprint(allowances), func(b *testing.B) {
			w := newAllowanceWorkload(b, allowances, 500_000)
			alternate(b, len(w.flows), "event", "go", w.ours, w.twin)
			w.compare()
		})
	}
}

// The ring occasionally allocates a block, so the count is not 0. It must not grow with the number of events.
func TestAllowanceAllocatesNothingPerEvent(t *testing.T) {
	w := newAllowanceWorkload(t, 128, 50_000)
	allocations := testing.AllocsPerRun(1, func() { w.ours(); w.twin() })
	w.compare()
	if allocations > float64(len(w.flows))/50 {
		t.Errorf("%v allocations for %d events", allocations, len(w.flows))
	}
}
