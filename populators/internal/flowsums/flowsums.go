// Package flowsums counts packets by flow. Every packet of a capture file
// visits its table, so it holds no pointers and spends one cache line on a flow.
package flowsums

import (
	"math/bits"
	"math/rand/v2"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

// A Flow is an entry of the table.
type Flow struct {
	decode.Key
	Packets, Bytes int64
	Ignored        bool // reassembly has no use for the flow's ordinary segments
}

// A Table keeps flows in the order of their first packets, whatever their hashes.
type Table struct {
	slots []uint16 // an index into flows plus 1, or 0; linear probing, at most a quarter full
	flows []Flow
	seeds [4]uint64 // random, so that a sender cannot choose flows that collide
}

// New returns an empty table. It grows as needed, and the caller must keep [Table.Len] below 65,535.
func New() *Table {
	return &Table{slots: make([]uint16, 256), seeds: [...]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()}}
}

// Len returns the number of flows.
func (t *Table) Len() int { return len(t.flows) }

// Flows returns the flows, which are valid until the table changes.
func (t *Table) Flows() []Flow { return t.flows }

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	if len(t.flows) > 0 {
		clear(t.slots)
		t.flows = t.flows[:0]
	}
}

// Find returns the flow with the given key, and adds it if it is new. The pointer is valid until the next call.
func (t *Table) Find(key *decode.Key) *Flow {
	mask := uint64(len(t.slots) - 1)
	// The key's fields were just stored one by one, and wider loads would stall on them.
	rest := uint64(key.Sport) | uint64(key.Dport)<<24 | uint64(key.Proto)<<48
	hash := mix(mix(key.Src.Low^t.seeds[0], key.Dst.Low^t.seeds[1])^rest, mix(key.Src.High^t.seeds[2], key.Dst.High^t.seeds[3]))
	at := hash & mask
	for ; t.slots[at] != 0; at = (at + 1) & mask {
		flow := &t.flows[t.slots[at]-1]
		if flow.Src.Low == key.Src.Low && flow.Sport == key.Sport && flow.Dst.Low == key.Dst.Low && flow.Dport == key.Dport &&
			flow.Src.High == key.Src.High && flow.Proto == key.Proto && flow.Dst.High == key.Dst.High && flow.Version == key.Version {
			return flow
		}
	}
	if 4*len(t.flows) >= len(t.slots) {
		t.grow()
		return t.Find(key)
	}
	t.flows = append(t.flows, Flow{Key: *key})
	t.slots[at] = uint16(len(t.flows))
	return &t.flows[len(t.flows)-1]
}

func (t *Table) grow() {
	old := t.flows
	t.slots = make([]uint16, 2*len(t.slots))
	t.flows = make([]Flow, 0, len(t.slots)/4)
	for i := range old {
		*t.Find(&old[i].Key) = old[i]
	}
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}
