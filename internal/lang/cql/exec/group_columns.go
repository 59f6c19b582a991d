package exec

import (
	"cmp"
	"slices"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// vectorised is what a [Grouper] needs to work through a chunk one column at a time. It finds the groups of all the
// rows, then adds row by row to the calls whose arguments must be evaluated, and then adds whole columns to the others.
type vectorised struct {
	selector *Selector // for AddBatch
	place    func(groups, rows []int32)
	// permanent says that each group has one cell, which loses no rows during a run.
	permanent bool

	// rowByRow finds each row's group along with its arguments. That is needed if a key is not
	// settled by the columns that it reads, or if a bad row is skipped and so must make no group.
	rowByRow  bool
	keyLoader *Loader
	params    []int         // the slots that the keys read besides columns
	paramsWas []tuple.Value // their values when the memo's answers were found
	words     wordMemo      // if the keys read one column of text
	memo      *rowMemo      // if they read any others

	loader      *Loader // for what is evaluated row by row
	wholeLoader *Loader // for a chunk that a columnCall has given up on
	rowCalls    []rowCall
	columnCalls []columnCall

	cells, kept         []int32
	someCells, someRows []int32
	answers             []int32
	bits                []uint64
	mask                columnar.Mask
}

// A rowCall has its arguments evaluated for each row.
type rowCall struct {
	number int
	// If its states take columns, the values are gathered here, to be added together.
	gathers bool
	cells   []int32
	bits    []uint64
}

// Vectorise prepares the grouper for [Grouper.AddBatch]. The function place is given the groups of some rows, and
// those rows' numbers. It must replace each group with the number of the cell to add to, creating that if necessary.
func (g *Grouper) Vectorise(selector *Selector, place func(groups, rows []int32)) {
	g.vectorise(selector.scan, place, false)
	g.vectorised.selector = selector
}

func (g *Grouper) vectorise(scan *plan.Scan, place func(groups, rows []int32), permanent bool) {
	c, keys := g.c, plan.Values(g.node.Keys)
	v := &vectorised{place: place, permanent: permanent, keyLoader: c.NewLoader(scan, expr.Reads(keys...))}
	g.vectorised = v

	for number := range g.calls {
		if how, ok := g.columnCall(scan, number); ok {
			v.columnCalls = append(v.columnCalls, how)
		}
	}
	isComputed := func(e *expr.Expr) bool { return len(e.Args) > 0 || e.Op == expr.Subquery }
	skipsAmong := func(list []*expr.Expr) bool { return c.BadRow != nil && slices.ContainsFunc(list, isComputed) }
	v.rowByRow = !repeatable(keys) || skipsAmong(keys)
	if v.rowByRow || len(v.columnCalls) < len(g.calls) { // Every computed argument is then evaluated for each row anyway.
		v.columnCalls = slices.DeleteFunc(v.columnCalls, func(how columnCall) bool { return how.mayGiveUp() })
		v.rowByRow = v.rowByRow || skipsAmong(plan.Arguments(g.node.Calls))
	}
	var evaluated []*expr.Expr
	if v.rowByRow {
		evaluated = slices.Clone(keys)
	} else {
		v.prepareKeys(c, scan, keys)
	}
	for number, call := range g.calls {
		if !slices.ContainsFunc(v.columnCalls, func(how columnCall) bool { return how.number == number }) {
			_, takesColumns := call.New().(aggregate.Columnar)
			gathers := takesColumns && len(call.Args) == 1 && call.Args[0].Type != tuple.String && !call.SeesNulls
			v.rowCalls, evaluated = append(v.rowCalls, rowCall{number: number, gathers: gathers}), append(evaluated, call.Args...)
		}
	}
	v.loader, v.wholeLoader = c.NewLoader(scan, expr.Reads(evaluated...)), c.NewLoader(scan, expr.Reads(g.node.Exprs()...))
}

// repeatable reports whether some expressions give the same for the same row, and read no table.
func repeatable(list []*expr.Expr) bool {
	return !slices.ContainsFunc(list, func(e *expr.Expr) bool { return e.Volatile() || e.Uses(expr.Subquery) })
}

func (v *vectorised) prepareKeys(c *Context, scan *plan.Scan, keys []*expr.Expr) {
	if columns := v.keyLoader.columns; len(columns) > 1 || len(columns) == 1 && columns[0].typ != tuple.String {
		v.memo = c.newRowMemo(columns)
		if columns[0].number == columnar.TimeColumn {
			v.memo.fields[0].step = uint64(plan.TimeStep(keys, scan.Slot))
		}
	}
	for _, key := range keys {
		key.Walk(func(e *expr.Expr) {
			if e.Op == expr.Param || e.Op == expr.Now {
				v.params, v.paramsWas = append(v.params, e.Slot), append(v.paramsWas, tuple.Value{})
			}
		})
	}
}

// forget drops all that the memos know of groups and cells. It does nothing if v is nil.
func (v *vectorised) forget() {
	if v != nil {
		v.words.forget()
		v.memo.forget()
		for i := range v.columnCalls {
			v.columnCalls[i].seen.forget()
		}
	}
}

// buffers is like [Selector.buffers].
func (v *vectorised) buffers() int {
	words := 4 + memoBuffers*min(len(v.keyLoader.columns), maxMemos) + 2*len(v.rowCalls)
	for _, how := range v.columnCalls {
		if how.seen != nil {
			words += memoBuffers
		} else if how.formula != nil {
			words += terms(how.formula.Expr)
		}
	}
	return words
}

func (v *vectorised) bytes() (total int64) {
	if v == nil {
		return 0
	}
	for i := range v.columnCalls {
		total += v.columnCalls[i].seen.bytes()
	}
	return total + v.memo.bytes()
}

// AddBatch adds the rows in [from, to) that pass the scan's filter. It calls check after each chunk.
func (g *Grouper) AddBatch(states States, rows *tuple.Batch, from, to int, check Step) error {
	for ; from < to; from += ChunkRows {
		chunk := columnar.OfBatch(rows, from, min(from+ChunkRows, to))
		selected, err := g.vectorised.selector.Select(rows, chunk.From, chunk.To)
		if err != nil {
			return err
		}
		if len(selected) == 0 {
			continue
		}
		if err := g.addChunk(states, &chunk, selected); err != nil {
			return err
		}
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// addChunk adds at least one row. Its error is that of the first row that fails.
func (g *Grouper) addChunk(states States, chunk *columnar.Chunk, selected []int32) (err error) {
	v := g.vectorised
	v.cells = resized(v.cells, len(selected))
	for i := range v.columnCalls {
		if !v.columnCalls[i].prepare(chunk, selected) {
			return g.addPlainly(states, chunk, selected)
		}
	}
	var keyErr error
	if !v.rowByRow {
		var done int
		done, keyErr = g.findGroups(chunk, selected)
		selected = selected[:done]
		v.place(v.cells[:done], selected)
	}
	if v.rowByRow || len(v.rowCalls) > 0 {
		selected, err = g.addRows(states, chunk, selected)
	}
	if err := cmp.Or(err, keyErr); err != nil {
		return err
	}
	for i := range v.columnCalls {
		how := &v.columnCalls[i]
		if err := g.addColumn(how, states[how.number], chunk, selected); err != nil {
			return err
		}
	}
	return nil
}

// addPlainly adds each row to every call, as if there were no kernels.
func (g *Grouper) addPlainly(states States, chunk *columnar.Chunk, selected []int32) (err error) {
	v := g.vectorised
	for k := 0; k < len(selected) && err == nil; k++ {
		v.wholeLoader.loadFrom(chunk, selected[k])
		if v.cells[0], err = g.Group(); v.cells[0] != None {
			v.place(v.cells[:1], selected[k:k+1])
			err = g.Add(states, int(v.cells[0]))
		}
	}
	return err
}

// findGroups puts the groups of the selected rows in cells, and returns how many it has found before any error.
func (g *Grouper) findGroups(chunk *columnar.Chunk, selected []int32) (done int, err error) {
	v := g.vectorised
	groups, columns := v.cells, v.keyLoader.columns
	groupOf := func(k int) (int32, error) {
		v.keyLoader.loadFrom(chunk, selected[k])
		key, err := g.key.Encode()
		if err != nil {
			return None, err
		}
		return int32(g.number(key)), g.c.Spend(int64(len(key)))
	}
	switch {
	case len(columns) == 0:
		if groups[0], err = groupOf(0); err != nil {
			return 0, err
		}
		fill(groups, groups[0])
		return len(groups), nil
	case v.memo != nil:
		for i, slot := range v.params {
			if v.paramsWas[i] != g.c.Frame[slot] {
				v.paramsWas[i] = g.c.Frame[slot]
				v.memo.forget()
			}
		}
		if v.memo.prepare(chunk, selected, nil, 0) {
			return v.memo.recall(groups, groupOf)
		}
		return computeEach(groups, groupOf)
	case !g.key.text || g.node.Keys[0].Expr.Op != expr.Column:
		return v.words.recall(chunk, columns[0].number, selected, groups, groupOf)
	}
	// The key is the text itself, which is the commonest case, and needs no evaluating.
	column := columns[0].number
	if rows := chunk.Batch(); rows != nil {
		for k, row := range selected {
			code := rows.Code(int(row), column)
			group, known := g.numbers.index.Recall(code)
			if code == 0 {
				group = g.numbers.Find(rows.Text(int(row), column))
			} else if !known {
				group = g.numbers.index.FindCoded(code, rows.Text(int(row), column))
			}
			if groups[k] = int32(group); group == None {
				if groups[k], err = groupOf(k); err != nil {
					return k, err
				}
			}
		}
		return len(groups), nil
	}
	return v.words.recall(chunk, column, selected, groups, func(k int) (int32, error) {
		if group := g.numbers.Find(chunk.Text(int(selected[k]), column)); group != None {
			return int32(group), nil
		}
		return groupOf(k)
	})
}

// addRows adds to the calls that take a row at a time. It returns the rows that are not skipped, and leaves their cells in cells.
func (g *Grouper) addRows(states States, chunk *columnar.Chunk, selected []int32) (_ []int32, err error) {
	v := g.vectorised
	v.kept = v.kept[:0]
	for k, row := range selected {
		v.loader.loadFrom(chunk, row)
		cell := v.cells[len(v.kept):][:1]
		if !v.rowByRow {
			err = g.Evaluate()
		} else if cell[0], err = g.Group(); cell[0] != None {
			v.place(cell, selected[k:k+1])
		} else if err == nil {
			continue
		}
		if err == nil {
			err = g.gather(states, cell[0])
		}
		if err != nil {
			return nil, err
		}
		v.kept = append(v.kept, row)
	}
	for i := range v.rowCalls {
		if how := &v.rowCalls[i]; how.gathers {
			states[how.number].(aggregate.Columnar).AddColumn(how.cells, how.bits)
			how.cells, how.bits = how.cells[:0], how.bits[:0]
		}
	}
	return v.kept, nil
}

// gather is like [Calls.Add], but only notes the arguments of the calls whose states take columns.
func (g *Grouper) gather(states States, cell int32) error {
	for i := range g.vectorised.rowCalls {
		how := &g.vectorised.rowCalls[i]
		if !how.gathers {
			if err := g.AddTo(how.number, states[how.number], int(cell)); err != nil {
				return err
			}
		} else if arg := &g.Arguments(how.number)[0]; !arg.IsNull() {
			how.cells, how.bits = append(how.cells, cell), append(how.bits, arg.Bits())
		}
	}
	return nil
}
