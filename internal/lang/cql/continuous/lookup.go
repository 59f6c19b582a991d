package continuous

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A Finder copies the row of a persistent table with the given key, which for several columns is
// their [builtin.Key]. It reports whether there is such a row.
type Finder func(key tuple.Value, into []tuple.Value) bool

// lookups serves joins from the tables' own primary keys, which need no rebuilding when a table changes.
type lookups struct {
	c      *exec.Context
	finder func(table string) Finder
}

// index returns nil unless the join's keys include all the columns of the table's primary key.
func (l *lookups) index(scan *plan.Scan, keys []*expr.Expr, need expr.Slots) exec.Index {
	schema := scan.Table.Schema
	parts := make([]keyPart, scan.Table.KeyLen())
	for column := range parts {
		at := slices.IndexFunc(keys, func(e *expr.Expr) bool {
			return e.Op == expr.Column && e.Slot == scan.Slot+1+column && e.Type != tuple.Real
		})
		if at < 0 {
			return nil
		}
		parts[column] = keyPart{at, keys[at].Type}
	}
	needsTime := need.With(expr.Reads(slices.Concat(keys, scan.Filter)...)).Has(scan.Slot)
	if len(parts) == 0 || needsTime || scan.Window.Kind != ast.UnboundedWindow {
		return nil
	}
	return &lookup{
		find: l.finder(scan.Table.Name), parts: parts, sought: make([]tuple.Value, len(parts)),
		row: l.c.Frame[scan.Slot+1:][:schema.Len()], keys: l.c.NewJoinKeys(keys), filter: l.c.CompileAll(scan.Filter),
	}
}

// A lookup is an [exec.Index] with at most one row for a key. It reads that row directly into the frame.
type lookup struct {
	find   Finder
	parts  []keyPart
	sought []tuple.Value // scratch, for the parts of a key
	row    []tuple.Value
	keys   *exec.Keys
	filter expr.Eval
}

// A keyPart is one column of the table's key.
type keyPart struct {
	at  int // among the join's keys
	typ tuple.Type
}

func (l *lookup) First(key string, parts []tuple.Value) (int32, error) {
	for i, part := range l.parts {
		if l.sought[i] = function.Canonical(parts[part.at]); l.sought[i].Type() != part.typ {
			return none, nil
		}
	}
	sought := l.sought[0]
	if len(l.sought) > 1 {
		sought = tuple.StringValue(builtin.Key(l.sought...))
	}
	if !l.find(sought, l.row) {
		return none, nil
	}
	if passes, err := l.filter(); err != nil || !passes.Bool() {
		return none, err
	}
	if own, err := l.keys.Encode(); err != nil || own != key {
		return none, err
	}
	return 0, nil
}

func (l *lookup) Next(int32) int32 { return none }
func (l *lookup) Load(int32)       {}
