package exec

import (
	"slices"

	"github.com/hwcache/hwcache/internal/cql/aggregate"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// columnar is what a [Grouper] needs to work through a batch one column at a time.
type columnar struct {
	selector *Selector
	place    func(groups []int32)

	keys      []bare // nil unless every key is bare
	keyLoader *Loader
	calls     []columnarCall

	cells []int32
	bits  []uint64
}

type bare struct {
	column int
	typ    tuple.Type
}

type columnarCall struct {
	direct bool // its argument, if it has one, is a bare column and not text
	column int
	loader *Loader
}

// Vectorise readies the grouper for [Grouper.AddBatch]. place replaces each
// group's number by that of the cell to add to, which it makes if need be.
func (g *Grouper) Vectorise(scan *plan.Scan, place func(groups []int32)) {
	c, keys := g.c, plan.Values(g.node.Keys)
	v := &columnar{selector: c.NewSelector(scan), place: place, keyLoader: c.NewLoader(scan, expr.Reads(keys...))}
	for _, key := range keys {
		column, ok := c.bareColumn(scan, key)
		if !ok {
			v.keys = nil
			break
		}
		v.keys = append(v.keys, bare{column, key.Type})
	}
	for _, call := range g.calls {
		how := columnarCall{direct: len(call.Args) == 0, column: timeColumn, loader: c.NewLoader(scan, expr.Reads(call.Args...))}
		if len(call.Args) == 1 && call.Args[0].Type != tuple.String {
			how.column, how.direct = c.bareColumn(scan, call.Args[0])
		}
		v.calls = append(v.calls, how)
	}
	g.columnar = v
}

// AddBatch adds those rows from up to to that pass the scan's filter. It calls check after each chunk.
func (g *Grouper) AddBatch(states States, rows *tuple.Batch, from, to int, check Step) error {
	v := g.columnar
	var memo *memo
	if len(v.keys) == 1 && to-from >= minMemoRows {
		memo = borrowMemo()
		defer memos.Put(memo)
	}
	for ; from < to; from += ChunkRows {
		selected, err := v.selector.Select(rows, from, min(from+ChunkRows, to))
		if err != nil {
			return err
		}
		if len(selected) == 0 {
			continue
		}
		v.cells = slices.Grow(v.cells[:0], len(selected))[:len(selected)]
		if err := g.groupRows(rows, selected, memo); err != nil {
			return err
		}
		v.place(v.cells)
		for i := range states {
			if err := g.addColumn(i, states[i], rows, selected); err != nil {
				return err
			}
		}
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (g *Grouper) groupRows(rows *tuple.Batch, selected []int32, memo *memo) error {
	v := g.columnar
	groups := v.cells[:len(selected)]
	if memo != nil {
		// Where a first few rows have nothing in common, as text in an open block never has, the memo only costs.
		trial := min(len(selected), minMemoRows)
		if misses := g.groupByBits(groups, rows, selected[:trial], memo); misses < trial {
			g.groupByBits(groups[trial:], rows, selected[trial:], memo)
			return nil
		}
		groups, selected = groups[trial:], selected[trial:]
	}
	switch {
	case len(g.node.Keys) == 0:
		g.number("")
		clear(groups)
	case v.keys != nil && g.key.text:
		column := v.keys[0].column
		for k, row := range selected {
			if groups[k] = int32(g.numbers.Find(rows.Text(int(row), column))); groups[k] == None {
				groups[k] = g.groupOf(rows, row)
			}
		}
	case v.keys != nil:
		for k, row := range selected {
			groups[k] = g.groupOf(rows, row)
		}
	default:
		for k, row := range selected {
			v.keyLoader.Load(rows, int(row))
			group, err := g.Group()
			if err != nil {
				return err
			}
			groups[k] = int32(group)
		}
	}
	return nil
}

// groupByBits hashes each value of the one key once a batch. Sealed blocks give equal strings equal bits.
func (g *Grouper) groupByBits(groups []int32, rows *tuple.Batch, selected []int32, memo *memo) (misses int) {
	column, batch := g.columnar.keys[0].column, memo.batch
	for k, row := range selected {
		bits := bitsAt(rows, row, column)
		entry := memo.entry(bits)
		if entry.bits != bits || entry.batch != batch {
			*entry = memoEntry{bits, g.groupOf(rows, row), batch}
			misses++
		}
		groups[k] = entry.group
	}
	return misses
}

func (g *Grouper) groupOf(rows *tuple.Batch, row int32) int32 {
	keys, values := g.columnar.keys, g.key.Values
	for i, key := range keys {
		if key.typ == tuple.String {
			values[i] = tuple.StringValue(rows.Text(int(row), key.column))
		} else {
			values[i] = tuple.BitsValue(key.typ, bitsAt(rows, row, key.column))
		}
	}
	return int32(g.number(g.key.of(values)))
}

func (g *Grouper) addColumn(call int, states aggregate.States, rows *tuple.Batch, selected []int32) error {
	v := g.columnar
	how := v.calls[call]
	if fast, ok := states.(aggregate.Columnar); ok && how.direct {
		v.bits = slices.Grow(v.bits[:0], len(selected))
		bits := v.bits[:len(selected)]
		if len(g.calls[call].Args) > 0 {
			for k, row := range selected {
				bits[k] = bitsAt(rows, row, how.column)
			}
		}
		fast.AddColumn(v.cells, bits)
		return nil
	}
	for k, row := range selected {
		how.loader.Load(rows, int(row))
		if err := g.add(&g.calls[call], states, int(v.cells[k])); err != nil {
			return err
		}
	}
	return nil
}
