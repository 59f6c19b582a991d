package aggregate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// maxTopCounters is how many values survive a pruning, and so bounds both k and the error.
const maxTopCounters = 1000

func bindApproxTop(args []Arg) (Bound, error) {
	if len(args) != 2 && len(args) != 3 {
		return Bound{}, errors.New("takes a value, how many to list and, if they are to be weighed, a weight")
	}
	k := args[1].Constant
	if k.Type() != tuple.Int || k.Int() < 1 || k.Int() > maxTopCounters {
		return Bound{}, fmt.Errorf("needs a constant from 1 to %d as its second argument", maxTopCounters)
	}
	if len(args) == 3 && args[2].Type != tuple.Int {
		return Bound{}, fmt.Errorf("takes an integer weight, not a %s", args[2].Type)
	}
	return Bound{
		Params: []tuple.Type{args[0].Type, tuple.Int, tuple.Int}[:len(args)], Result: tuple.String, NeverNull: true,
		New: Summaries(func() *heavyHitters { return &heavyHitters{k: int(k.Int()), index: map[tuple.Value]int{}} }),
	}, nil
}

// heavyHitters is the Misra-Gries summary. When it has too many counters, it subtracts the
// same amount from all of them and drops those that reach zero. That removes at least
// maxTopCounters+1 times the amount from the total, which bounds the error.
type heavyHitters struct {
	k        int
	counters []counter
	index    map[tuple.Value]int // into counters
	taken    int64               // the most by which any count is too low
	text     int64
	overflow bool
}

type counter struct {
	value tuple.Value
	count int64
}

func (h *heavyHitters) Add(args []tuple.Value) error {
	value := args[0]
	weight, err := weightIn(args, 2)
	if err != nil {
		return err
	}
	if value.Type() == tuple.Real {
		value = tuple.BitsValue(tuple.Real, distinctBits(value))
	}
	h.count(value, weight)
	h.prune()
	return nil
}

func (h *heavyHitters) count(value tuple.Value, weight int64) {
	if i, ok := h.index[value]; ok {
		h.overflow = h.overflow || h.counters[i].count > math.MaxInt64-weight
		h.counters[i].count += weight
	} else if weight > 0 {
		h.keep(counter{function.Own(value), weight})
	}
}

func (h *heavyHitters) keep(c counter) {
	h.index[c.value] = len(h.counters)
	h.counters = append(h.counters, c)
	h.text += int64(len(c.value.Text()))
}

// prune waits until there are twice as many counters as it keeps, to amortize its cost.
func (h *heavyHitters) prune() {
	if len(h.counters) <= 2*maxTopCounters {
		return
	}
	all := h.counters
	slices.SortFunc(all, func(a, b counter) int { return cmp.Compare(b.count, a.count) })
	amount := all[maxTopCounters].count
	h.counters, h.text, h.taken = all[:0], 0, h.taken+amount
	clear(h.index)
	for _, c := range all {
		if c.count > amount {
			h.keep(counter{c.value, c.count - amount})
		}
	}
	clear(all[len(h.counters):])
}

func (h *heavyHitters) Merge(from *heavyHitters) {
	for _, c := range from.counters {
		h.count(c.value, c.count)
	}
	h.taken, h.overflow = h.taken+from.taken, h.overflow || from.overflow
	h.prune()
}

func (h *heavyHitters) Result() (tuple.Value, error) {
	if h.overflow {
		return tuple.Value{}, builtin.ErrOverflow
	}
	top := slices.SortedFunc(slices.Values(h.counters), func(a, b counter) int {
		return cmp.Or(cmp.Compare(b.count, a.count), function.Compare(a.value, b.value))
	})
	text := []byte{'['}
	for i, c := range top[:min(h.k, len(top))] {
		if i > 0 {
			text = append(text, ',')
		}
		text = output.AppendJSON(append(text, `{"value":`...), c.value)
		text = fmt.Appendf(text, `,"count":%d,"error":%d}`, c.count, h.taken)
	}
	return tuple.StringValue(string(append(text, ']'))), nil
}

func (h *heavyHitters) Bytes() int64 {
	const overhead, perCounter = 512, 112 // in the slice and in the map
	return overhead + perCounter*int64(cap(h.counters)) + h.text
}
