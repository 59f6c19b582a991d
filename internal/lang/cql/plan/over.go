package plan

import (
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Over yields each row of its input, with the window functions that share one partitioning and one order.
// Its keys are bare columns, and its arguments bare columns or constants.
type Over struct {
	Pos       diag.Pos
	Input     Node
	Partition []*expr.Expr
	Order     []SortKey
	// NewestFirst puts the later of two rows with equal keys first. It is set when the order goes back in time.
	NewestFirst bool

	Ranks  []Rank
	Frames []Framed

	// If Top is not nil, no row is wanted whose rank of the kind TopBy is greater.
	Top   *expr.Expr
	TopBy RankKind
	// If Limit is not nil, it yields only the rows that the limit passes. A continuous query runs ORDER BY with LIMIT in this way.
	Limit *Limit

	// [MarkTiming] sets these.
	InputAppends bool // no row of the input is ever removed
	Lookback     *Lookback
	Closing      *Closing
}

// A Rank is a function of a row's place in its partition.
type Rank struct {
	Kind  RankKind
	Tiles int64 // of Ntile
	Slot  int
}

// RankKind says which function a [Rank] is.
type RankKind uint8

// The ranking functions. The first three depend on no later row.
const (
	RowNumber RankKind = iota
	GapRank
	DenseRank
	PercentRank
	CumeDist
	Ntile
)

// RankNames has the name of each [RankKind].
var RankNames = []string{"row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile"}

// Framed is the aggregates over one frame. The functions lag, lead, first_value and last_value are among them.
type Framed struct {
	Frame
	Calls []Call
}

// A Frame is the rows of a partition that lie between two bounds.
type Frame struct {
	Rows       bool // the offsets count rows; otherwise they are differences of the one key of the order
	Start, End FrameBound
}

// A FrameBound lies at an offset from the current row, or at the end of the partition.
type FrameBound struct {
	Unbounded bool
	Offset    tuple.Value // negative for PRECEDING, and NULL for CURRENT ROW
}

// OnlyCounts reports whether every function is one that counts the rows before a row, or their distinct keys.
func (n *Over) OnlyCounts() bool { return len(n.Frames) == 0 && !n.needsSize() }

func (n *Over) needsSize() bool {
	return slices.ContainsFunc(n.Ranks, func(r Rank) bool { return r.Kind > DenseRank })
}

// Results returns the slots of the functions: the ranks, and then the calls of each frame.
func (n *Over) Results() (slots []int) {
	for _, rank := range n.Ranks {
		slots = append(slots, rank.Slot)
	}
	for _, framed := range n.Frames {
		for _, call := range framed.Calls {
			slots = append(slots, call.Slot)
		}
	}
	return slots
}

// noteTop records a condition on the node's rows, if that admits only the first ranks.
func (n *Over) noteTop(condition *expr.Expr) {
	if !condition.Op.Compares() || !n.OnlyCounts() || n.Top != nil {
		return
	}
	op, column, bound := condition.Op, condition.Args[0], condition.Args[1]
	if column.Op != expr.Column {
		op, column, bound = op.Mirror(), bound, column
	}
	i := slices.IndexFunc(n.Ranks, func(r Rank) bool { return column.Op == expr.Column && r.Slot == column.Slot })
	if i >= 0 && !op.Holds(1) && bound.Type == tuple.Int && (bound.Op == expr.Const || bound.Op == expr.Param) {
		n.Top, n.TopBy = bound, n.Ranks[i].Kind
	}
}

// Inputs implements [Node].
func (n *Over) Inputs() []*Node { return []*Node{&n.Input} }

// Exprs implements [Node].
func (n *Over) Exprs() []*expr.Expr {
	list := slices.Concat(n.Partition, SortColumns(n.Order))
	for _, framed := range n.Frames {
		list = append(list, Arguments(framed.Calls)...)
	}
	return list
}

func (n *Over) writes() []int { return n.Results() }

func (n *Over) describe() string {
	if n.Limit != nil {
		return n.Limit.describe() + " by " + describeOrder(n.Order)
	}
	var functions []string
	for _, rank := range n.Ranks {
		functions = append(functions, RankNames[rank.Kind]+"()")
	}
	for _, framed := range n.Frames {
		for _, call := range framed.Calls {
			functions = append(functions, call.Text)
		}
	}
	return "window" + clause(" ", strings.Join(functions, ", ")) + clause(" for each ", expr.List(n.Partition, ", ")) +
		clause(" by ", describeOrder(n.Order)) + clause(" up to ", expr.List(present(n.Top), ""))
}

// IsRowTime reports whether a slot holds the time of the rows of some table that a node reads.
func IsRowTime(n Node, slot int) bool {
	return slices.ContainsFunc(Scans(n), func(scan *Scan) bool { return slices.Contains(scan.timeSlots(), slot) })
}

// timeSlots returns the slots that hold the row's time: its own, and that of a TIME column.
func (n *Scan) timeSlots() []int {
	if column, ok := n.Table.TimeColumn(); ok {
		return []int{n.Slot, n.Slot + 1 + column}
	}
	return []int{n.Slot}
}
