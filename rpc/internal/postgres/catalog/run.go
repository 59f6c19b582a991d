package catalog

import (
	"slices"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// A table is one of the catalog's, or the result of a select.
type table struct {
	columns []string
	rows    [][]value

	stored   bool // It lasts for the whole run, so it is worth indexing.
	defaults []value
	open     bool // It is always empty, and has any column that is asked for.
	indexes  map[int]map[string][][]value
}

func (t *table) firstColumn() (values array) {
	for _, row := range t.rows {
		values = append(values, row[0])
	}
	return values
}

// A scope is the current row of one relation, and through outer those of the relations and the selects before it.
type scope struct {
	*run
	outer *scope
	alias string
	table *table  // nil if it adds no relation
	row   []value // nil if it is all NULLs
	named *table  // a query of WITH, whose name is alias

	group      []*scope
	rowNumbers map[*window]int64
}

type columnRef struct{ table, name string }

func (ref *columnRef) isOf(from *source) bool { return ref.table == from.alias }

// eval never fails in a trial, where values are made up.
func (s *scope) eval(e *expr) value {
	s.spend(1)
	if s.offset = e.offset; s.trial {
		defer catch(new(error))
	}
	v := e.evaluate(s)
	s.spend(weight(v))
	return v
}

// weight is the work of reading a large value, which whatever gets it may do.
func weight(v value) (steps int) {
	if elements, ok := v.(array); ok {
		for _, element := range elements {
			steps += 1 + weight(element)
		}
		return steps
	}
	return len(text(v)) / valueBytes
}

func (s *scope) evalAll(list []*expr) []value {
	values := make([]value, len(list))
	for i, e := range list {
		values[i] = s.eval(e)
	}
	return values
}

func (s *scope) holds(condition *expr) bool {
	return condition == nil || isTrue(s.eval(condition)) || s.trial
}

// inferParam gives a parameter whose type is open that of the value beside it.
func (s *scope) inferParam(e *expr, other value) {
	if s.trial && e.param > 0 && s.paramTypes[e.param-1] == tuple.Null {
		s.paramTypes[e.param-1] = typeOf(other)
	}
}

func (s *scope) find(ref *columnRef) (_ value, found bool) {
	for level := s; level != nil; level = level.outer {
		s.spend(1)
		if level.table == nil || ref.table != "" && ref.table != level.alias {
			continue
		}
		if i := slices.Index(level.table.columns, ref.name); i >= 0 && level.row != nil {
			return level.row[i], true
		} else if i >= 0 {
			return nil, true
		}
		found = found || level.table.open
	}
	return nil, found
}

func (s *scope) column(ref *columnRef) value {
	v, found := s.find(ref)
	if !found {
		s.fail(undefinedColumn, "there is no column %s in this part of the catalog", strings.TrimPrefix(ref.table+"."+ref.name, "."))
	}
	return v
}

// open returns the rows of a source, which may depend on those before it.
func (s *scope) open(from *source) *table {
	var t *table
	switch {
	case from.query != nil:
		t = from.query.run(s)
	case from.function != nil:
		t = s.tableOf(s.eval(from.function), from.alias)
	default:
		for level := s; level != nil && t == nil; level = level.outer {
			if s.spend(1); level.alias == from.table {
				t = level.named
			}
		}
		if s.offset = from.offset; t == nil {
			t = s.stored(from.table)
		}
	}
	if from.columns == nil {
		return t
	}
	columns := slices.Clone(t.columns)
	copy(columns, from.columns)
	return &table{columns: columns, rows: t.rows}
}

// tableOf makes a table of one column from a function's result.
func (r *run) tableOf(result value, column string) *table {
	t := &table{columns: []string{column}}
	rows, isSet := result.(set)
	if !isSet && (result != nil || r.trial) {
		rows = set{result}
	}
	for _, v := range rows {
		r.add(t, []value{v})
	}
	return t
}

func (r *run) add(t *table, row []value) {
	r.allocate(valueBytes * (2 + len(row)))
	t.rows = append(t.rows, row)
}

// candidates returns the rows of the first source that may meet a condition. It uses an index if the condition
// has one of the source's columns equal to a constant, or to a column of an earlier source.
func (s *scope) candidates(sources []*source, t *table, condition *expr) (_ [][]value, narrowed bool) {
	if condition == nil || !t.stored || s.trial {
		return t.rows, false
	}
	for _, pair := range condition.equalities {
		for side, e := range pair {
			if s.spend(1); e.column == nil || !e.column.isOf(sources[0]) {
				continue
			}
			other, column := pair[1-side], slices.Index(t.columns, e.column.name)
			wanted := other.constant
			if other.column != nil && other.column.table != "" && !slices.ContainsFunc(sources, other.column.isOf) {
				wanted, _ = s.find(other.column)
			}
			if column >= 0 && (is[int64](wanted) || is[name](t.defaults[column]) && wanted != nil) {
				return t.index(s.run, column)[strings.ToLower(text(wanted))], true
			}
		}
	}
	return t.rows, false
}

func (t *table) index(r *run, column int) map[string][][]value {
	if t.indexes[column] == nil {
		r.allocate(len(t.rows) * 4 * valueBytes)
		t.indexes[column] = map[string][][]value{}
		for _, row := range t.rows {
			key := strings.ToLower(text(row[column]))
			t.indexes[column][key] = append(t.indexes[column][key], row)
		}
	}
	return t.indexes[column]
}

// join calls visit with each combination of rows from the sources that meets the conditions.
func (c *core) join(s *scope, sources []*source, visit func(*scope)) {
	if len(sources) == 0 {
		if s.holds(c.where) {
			visit(s)
		}
		return
	}
	from, matched := sources[0], false
	t := s.open(from)
	rows, narrowed := s.candidates(sources, t, from.on)
	if !narrowed && !from.outer {
		rows, _ = s.candidates(sources, t, c.where)
	}
	for _, row := range rows {
		if next := (&scope{run: s.run, outer: s, alias: from.alias, table: t, row: row}); next.holds(from.on) {
			matched = true
			c.join(next, sources[1:], visit)
		}
		s.spend(1)
	}
	if !matched && from.outer {
		c.join(&scope{run: s.run, outer: s, alias: from.alias, table: t}, sources[1:], visit)
	}
}

// nullRow returns a scope in which every source has a row of NULLs, to find the sources' columns.
func (c *core) nullRow(s *scope) *scope {
	for _, from := range c.from {
		t := &table{columns: []string{from.alias}}
		if from.function == nil {
			t = s.open(from)
		} else if from.columns != nil {
			t.columns = from.columns[:1]
		}
		s = &scope{run: s.run, outer: s, alias: from.alias, table: t}
	}
	return s
}

// inputs returns a scope for each row, or each group, that the items are evaluated for.
func (c *core) inputs(outer *scope, outputs []item) (inputs []*scope) {
	grouped, groups := c.aggregates || c.groupBy != nil, map[string]*scope{}
	keys := slices.Clone(c.groupBy)
	for i, key := range keys {
		if n, ok := key.constant.(int64); ok && 0 < n && n <= int64(len(outputs)) {
			keys[i] = outputs[n-1].expr
		}
	}
	c.join(outer, c.from, func(s *scope) {
		s.allocate(8 * valueBytes * (1 + len(c.from)))
		key := s.keyOf(s.evalAll(keys)...)
		if groups[key] == nil || !grouped {
			groups[key] = &scope{run: s.run, outer: s}
			inputs = append(inputs, groups[key])
		}
		groups[key].group = append(groups[key].group, s)
	})
	if grouped && c.groupBy == nil && inputs == nil {
		inputs = []*scope{c.nullRow(outer)}
	}
	inputs = slices.DeleteFunc(inputs, func(s *scope) bool { return !s.holds(c.having) })
	for _, w := range c.windows {
		counts := map[string]int64{}
		for _, s := range outer.sorted(inputs, w.order) {
			key := s.keyOf(s.evalAll(w.partition)...)
			if s.allocate(8 * valueBytes); s.rowNumbers == nil {
				s.rowNumbers = map[*window]int64{}
			}
			counts[key]++
			s.rowNumbers[w] = counts[key]
		}
	}
	return inputs
}

// outputs returns the items, with each star spread out.
func (c *core) outputs(s *scope) (all []item) {
	for _, it := range c.items {
		if it.expr != nil {
			all = append(all, it)
			continue
		}
		var spread []item
		for level := c.nullRow(s); level != s; level = level.outer {
			for _, column := range slices.Backward(level.table.columns) {
				if ref := (&columnRef{level.alias, column}); it.name == "" || it.name == level.alias {
					spread = append(spread, item{&expr{evaluate: func(s *scope) value { return s.column(ref) }}, column})
				}
			}
		}
		slices.Reverse(spread)
		if all = append(all, spread...); spread == nil {
			s.fail(undefinedTable, "there is no table for * to stand for")
		}
		if s.spend(len(spread)); len(all) > maxColumns {
			break
		}
	}
	if len(all) > maxColumns {
		s.fail(programLimitExceeded, "a select may have %d columns", maxColumns)
	}
	return all
}

// spreadSets returns the rows that a row stands for: one, unless some of its values are sets.
func spreadSets(row []value) (rows [][]value) {
	if !slices.ContainsFunc(row, is[set]) {
		return [][]value{row}
	}
	for i := 0; ; i++ {
		next, more := slices.Clone(row), false
		for column, v := range row {
			if elements, ok := v.(set); ok && i < len(elements) {
				next[column], more = elements[i], true
			} else if ok {
				next[column] = nil
			}
		}
		if !more {
			return rows
		}
		rows = append(rows, next)
	}
}

func (q *query) run(s *scope) *table {
	for _, named := range q.with {
		s = &scope{run: s.run, outer: s, alias: named.alias, named: s.open(named)}
	}
	result := new(table)
	var rows []*scope // each has a row of the result, in front of the rows that it was made from
	for i, c := range q.cores {
		outputs := c.outputs(s)
		exprs := make([]*expr, len(outputs))
		for column, output := range outputs {
			if exprs[column] = output.expr; i == 0 {
				result.columns = append(result.columns, output.name)
			}
		}
		if len(exprs) != len(result.columns) {
			s.fail(dataException, "the selects of a UNION have %d and %d columns", len(result.columns), len(exprs))
		}
		first := len(rows)
		for _, input := range c.inputs(s, outputs) {
			values := input.evalAll(exprs)
			s.allocate(valueBytes * (8 + len(values)) * longestSet(values))
			for _, row := range spreadSets(values) {
				rows = append(rows, &scope{run: s.run, outer: input, table: result, row: row, group: input.group, rowNumbers: input.rowNumbers})
			}
		}
		if c.mergesEqual {
			rows = distinct(rows)
		} else if c.distinct {
			rows = append(rows[:first], distinct(rows[first:])...)
		}
	}
	for _, row := range q.page(s, s.sorted(rows, byPosition(q.order, len(result.columns)))) {
		result.rows = append(result.rows, row.row)
	}
	return result
}

func longestSet(row []value) int {
	longest := 1
	for _, v := range row {
		elements, _ := v.(set)
		longest = max(longest, len(elements))
	}
	return longest
}

func distinct(rows []*scope) []*scope {
	seen := map[string]bool{}
	return slices.DeleteFunc(rows, func(s *scope) bool {
		key := s.keyOf(s.row...)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// byPosition makes a number among the keys stand for that column of the result.
func byPosition(order []ordering, columns int) []ordering {
	order = slices.Clone(order)
	for i, o := range order {
		if n, ok := o.key.constant.(int64); ok && 0 < n && n <= int64(columns) {
			order[i].key = &expr{evaluate: func(s *scope) value { return s.row[n-1] }}
		}
	}
	return order
}

func (r *run) sorted(rows []*scope, order []ordering) []*scope {
	if order == nil || r.trial {
		return rows
	}
	return slices.SortedStableFunc(slices.Values(rows), func(a, b *scope) int {
		for _, o := range order {
			if c := r.compare(a.eval(o.key), b.eval(o.key)); c != 0 && o.descending {
				return -c
			} else if c != 0 {
				return c
			}
		}
		return 0
	})
}

// page applies OFFSET and LIMIT.
func (q *query) page(s *scope, rows []*scope) []*scope {
	count := func(e *expr, otherwise int) int {
		if e == nil {
			return otherwise
		}
		if s.inferParam(e, int64(0)); s.trial {
			return otherwise
		}
		return int(min(max(s.integer(s.eval(e)), 0), int64(len(rows))))
	}
	rows = rows[count(q.offset, 0):]
	return rows[:count(q.limit, len(rows))]
}
