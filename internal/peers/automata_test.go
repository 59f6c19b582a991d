package peers

import (
	"bytes"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/testenv"
	"github.com/hwcache/hwcache/internal/workload"
	"github.com/hwcache/hwcache/tuple"
)

// BenchmarkLoop measures instruction dispatch. Starting Lua is under 1% of its time.
func BenchmarkLoop(b *testing.B) {
	const jobs, turns = 20, 1_000_000
	lua := testenv.Program(b, "lua5.4")
	var got, want bytes.Buffer
	r := newAutomatonRig(b, workload.LoopTable, workload.Loop, func(send cache.Send) {
		fmt.Fprintln(&got, send.Values[0])
	})
	table, _ := r.Table("Jobs")
	batches := inBatches(b, table.Schema, make([]int, jobs), func(int) []tuple.Value { return []tuple.Value{tuple.IntValue(turns)} })
	alternate(b, jobs*turns, "turn", "lua", func() { r.play("Jobs", batches) }, func() {
		command := exec.Command(lua, "testdata/loop.lua", strconv.Itoa(jobs), strconv.Itoa(turns))
		command.Stdout = &want
		must(b, command.Run())
	})
	if got.String() != want.String() {
		b.Fatalf("ours:\n%s\nLua:\n%s", &got, &want)
	}
}

// An allowanceWorkload is flows to some addresses, half of which have an allowance too high to reach.
type allowanceWorkload struct {
	rig
	flows          []chargedFlow
	batches        []*tuple.Batch
	allowed, usage map[string]int64 // the plain Go twin's
	alerts         [2]int           // ours and the twin's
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
			if w.usage[f.daddr] = used; used > most {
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

// BenchmarkAllowance measures the whole path from Insert to drained.
func BenchmarkAllowance(b *testing.B) {
	for _, allowances := range []int{128, 100_000} {
		b.Run(fmt.Sprint(allowances), func(b *testing.B) {
			w := newAllowanceWorkload(b, allowances, 500_000)
			alternate(b, len(w.flows), "event", "go", w.ours, w.twin)
			w.compare()
		})
	}
}

// The ring takes a new block now and then, so the count is not 0, but it must not follow the events.
func TestAllowanceAllocatesNothingPerEvent(t *testing.T) {
	w := newAllowanceWorkload(t, 128, 50_000)
	allocations := testing.AllocsPerRun(1, func() { w.ours(); w.twin() })
	if w.compare(); allocations > float64(len(w.flows))/50 {
		t.Errorf("%v allocations for %d events", allocations, len(w.flows))
	}
}
