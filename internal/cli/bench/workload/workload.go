// Package workload holds the programs and the rows that hwcache is measured with, both
// beside its peers and by hwcache bench. The rows are seeded, and so the same each time.
// The capture for replay comes from package craft.
package workload

import (
	_ "embed" // for the automata
	"fmt"
	"math/rand/v2"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/tuple"
)

// BatchRows is the size of one insert.
const BatchRows = 1000

// Loop is an automaton that does arithmetic for as many turns as a row of [LoopTable] says.
//
//go:embed loop.gapl
var Loop string

// LoopTable makes the stream that [Loop] subscribes to.
const LoopTable = "create table Jobs (turns integer)"

// Allowance is an automaton that charges each flow to its destination.
//
//go:embed allowance.gapl
var Allowance string

// Snapshot is the query over [Flows] that snapshots are measured with.
const Snapshot = "select daddr, sum(nbytes) from Flows group by daddr"

// Sliding returns the continuous query over [Flows] that windows are measured with.
func Sliding(aggregate string, seconds int) string {
	return fmt.Sprintf("select daddr, %s(nbytes) from Flows [range %d seconds slide 1 second] group by daddr", aggregate, seconds)
}

// The shape of the rows that [Flows] returns.
const (
	Addresses    = 256 // distinct destinations
	DaddrColumn  = 3
	NbytesColumn = 6
)

// Flows returns batches of Flows rows, each to one of the addresses at random.
func Flows(batches int) []*tuple.Batch {
	random := rand.New(rand.NewPCG(1, 2))
	return flowBatches(batches*BatchRows, func() flow {
		return flow{
			saddr: fmt.Sprint("203.0.113.", random.IntN(200)), daddr: fmt.Sprint("192.168.1.", random.IntN(Addresses)),
			dport: 32768 + random.Int64N(28000), npkts: 1 + random.Int64N(50), nbytes: 40 + random.Int64N(70000),
		}
	})
}

// Charges returns rows of Allowances, too high to reach, and flows to twice that many addresses.
func Charges(allowances, events int) (limits *tuple.Batch, flows []*tuple.Batch) {
	address := func(i int) string { return fmt.Sprintf("10.%d.%d.%d", i>>16, i>>8&255, i&255) }
	limits = tuple.NewBatch(standard.Allowances.Schema)
	for i := range allowances {
		row := limits.Extend(1)
		limits.SetText(row, 0, address(2*i))
		limits.SetInt(row, 1, 1<<60)
	}
	random := rand.New(rand.NewPCG(1, 1))
	return limits, flowBatches(events, func() flow {
		daddr, nbytes := address(random.IntN(2*allowances)), 40+random.Int64N(1460)
		return flow{saddr: "203.0.113.9", daddr: daddr, dport: 32768 + nbytes, npkts: 1, nbytes: nbytes}
	})
}

type flow struct {
	saddr, daddr         string
	dport, npkts, nbytes int64
}

func flowBatches(rows int, next func() flow) (batches []*tuple.Batch) {
	whole, text := tuple.IntValue, tuple.StringValue
	for i := range rows {
		if i%BatchRows == 0 {
			batches = append(batches, tuple.NewBatch(standard.Flows.Schema))
		}
		f, batch := next(), batches[len(batches)-1]
		row := batch.Extend(1)
		for column, v := range []tuple.Value{whole(6), text(f.saddr), whole(443), text(f.daddr), whole(f.dport), whole(f.npkts), whole(f.nbytes)} {
			batch.Set(row, column, v)
		}
	}
	return batches
}
