package continuous

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// copiedColumns returns the column of a stream, or -1 for its time, that each column of the result is. It
// returns nil unless the query only filters one stream and picks from its columns.
func (p *Plan) copiedColumns() (columns []int) {
	input, assigned := p.query.Root, []plan.Assignment(nil)
	if project, ok := input.(*plan.Project); ok {
		input, assigned = project.Input, project.Columns
	}
	scan, ok := input.(*plan.Scan)
	if !ok || !p.takesBatches(scan) || p.op == ast.Changes || scan.Window.Kind == ast.RowsWindow || scan.Window.Gathers() {
		return nil
	}
	for _, slot := range p.query.Columns {
		if i := slices.Index(plan.Targets(assigned), slot); i >= 0 && assigned[i].Expr.Op == expr.Column {
			slot = assigned[i].Expr.Slot
		}
		if slot < scan.Slot || slot > scan.Slot+scan.Table.Schema.Len() {
			return nil
		}
		columns = append(columns, slot-scan.Slot-1)
	}
	return columns
}

// copyInBatches lets such a query pass on its rows a column at a time, and not through the frame.
func (r *Running) copyInBatches() {
	columns := r.plan.copiedColumns()
	if columns == nil || r.taps[0].store != nil {
		return
	}
	t := r.taps[0]
	t.batches = func(rows *tuple.Batch, from, to int) (int, error) {
		to = min(to, from+exec.ChunkRows)
		if err := t.filter(rows, from, to); err != nil {
			return to, err
		}
		r.output.Time = r.clock
		return to, r.output.AddColumns(rows, t.selected, columns)
	}
}
