package continuous

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// A sorting is ORDER BY with no LIMIT, which changes no result. It puts the changes of one evaluation in order.
type sorting struct {
	out     *outlet
	keys    []plan.SortKey
	rows    *exec.Rows // the keys come first in each
	changes []weighted
}

type weighted struct {
	row    int32
	weight int32
}

func newSorting(n *plan.Sort, input *region, out *outlet) *sorting {
	s := &sorting{out: out, keys: n.Keys, rows: out.c.NewRows(exec.KeysFirst(n.Keys, out.need))}
	out.feed(input, out.need.With(expr.Reads(n.Exprs()...)), func() error {
		s.changes = append(s.changes, weighted{int32(s.rows.Len()), int32(out.weight)})
		s.rows.Store(s.rows.Len())
		return s.rows.Admit(rowWork)
	})
	return s
}

// settle keeps equal rows in their order, so that none is removed before it is added.
func (s *sorting) settle() error {
	if len(s.changes) == 0 {
		return nil
	}
	slices.SortStableFunc(s.changes, func(a, b weighted) int {
		return exec.CompareKeys(s.keys, s.rows.Row(int(a.row)), s.rows.Row(int(b.row)))
	})
	for _, change := range s.changes {
		s.rows.Load(int(change.row))
		if err := s.out.send(int64(change.weight)); err != nil {
			return err
		}
	}
	s.changes = s.changes[:0]
	s.rows.Reset()
	return nil
}

func (s *sorting) bytes() int64 { return s.rows.Bytes() + 8*int64(cap(s.changes)) }
