package continuous

import (
	"slices"

	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/exec"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/function"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A Finder copies the row of a persistent table that has a key, an integer or a string, and reports whether there is one.
type Finder func(key tuple.Value, into []tuple.Value) bool

// lookups makes indexes of the tables' own keys, which need no rebuilding when a table changes.
type lookups struct {
	c      *exec.Context
	finder func(table string) Finder
}

// index returns nil unless one of the keys is the table's.
func (l *lookups) index(scan *plan.Scan, keys []*expr.Expr, need expr.Slots) exec.Index {
	schema := scan.Table.Schema
	part := slices.IndexFunc(keys, func(e *expr.Expr) bool {
		return e.Op == expr.Column && e.Slot == scan.Slot+1 && (e.Type == tuple.Int || e.Type == tuple.String)
	})
	needsTime := need.With(expr.Reads(slices.Concat(keys, scan.Filter)...)).Has(scan.Slot)
	if part < 0 || needsTime || scan.Window.Kind != ast.UnboundedWindow {
		return nil
	}
	return &lookup{
		find: l.finder(scan.Table.Name), part: part, keyType: keys[part].Type,
		row: l.c.Frame[scan.Slot+1:][:schema.Len()], keys: l.c.NewJoinKeys(keys), filter: l.c.CompileAll(scan.Filter),
	}
}

// A lookup is an [exec.Index] with at most one row for a key. It finds that row straight into the frame.
type lookup struct {
	find    Finder
	part    int // which of the join's keys is the table's
	keyType tuple.Type
	row     []tuple.Value
	keys    *exec.Keys
	filter  expr.Eval
}

func (l *lookup) First(key string, parts []tuple.Value) (int32, error) {
	if sought := function.Canonical(parts[l.part]); sought.Type() != l.keyType || !l.find(sought, l.row) {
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
