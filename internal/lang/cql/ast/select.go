package ast

import "time"

// Select is a whole query.
type Select struct {
	At
	With    []With
	Body    Body
	OrderBy []Order
	Limit   Expr // may be nil
	Offset  Expr // may be nil
}

// With is Name [(Columns)] AS (Select).
type With struct {
	Name    Name
	Columns []Name
	Select  *Select
}

// Order is one key of ORDER BY.
type Order struct {
	Expr  Expr
	Desc  bool
	Nulls Nulls
}

// Nulls says where an [Order] puts NULL.
type Nulls uint8

// The positions of NULL in an ordering.
const (
	NullsDefault Nulls = iota
	NullsFirst
	NullsLast
)

// A Body is a *[Core], a *[Compound], a *[Values] or, where one was written in brackets, a *[Select].
type Body interface {
	Node
	body()
}

// Values is VALUES as a table.
type Values struct {
	At
	Rows []Row
}

func (*Values) body() {}

// Compound is Left Op [ALL] Right. As in SQLite, the three operators have equal precedence and associate to the left.
type Compound struct {
	At
	Op          SetOp
	All         bool
	Left, Right Body
}

// SetOp is the operator of a [Compound].
type SetOp uint8

// The set operators.
const (
	Union SetOp = iota + 1
	Except
	Intersect
)

// String returns the operator's keyword.
func (op SetOp) String() string {
	return [...]string{Union: "UNION", Except: "EXCEPT", Intersect: "INTERSECT"}[op]
}

// Core is one SELECT ... FROM ... WHERE ... GROUP BY ... HAVING.
type Core struct {
	At
	Stream   StreamOp // the operator that wraps the items, as in ISTREAM(a, b)
	Distinct bool
	Items    []Item
	From     Source // may be nil
	Where    Expr   // may be nil
	GroupBy  []Expr
	Having   Expr // may be nil

	NamedKeys []Item // those of GroupBy that are written with AS
	Windows   []NamedOver
}

// StreamOp turns the results of a query, one for each evaluation, into a stream.
type StreamOp uint8

// The stream operators.
const (
	NoStream StreamOp = iota
	RStream
	IStream
	DStream
	Changes // both what ISTREAM and what DSTREAM would give, told apart by a first column
)

// String returns the operator's keyword, or nothing for NoStream.
func (op StreamOp) String() string {
	return [...]string{"", "RSTREAM", "ISTREAM", "DSTREAM", "CHANGES"}[op]
}

// Item is Expr [AS Alias] or, if Expr is nil, * or Table.*.
type Item struct {
	At
	Expr  Expr
	Alias Name // may be left out
	Table Name // only before a star, and may be left out
	// Text is Expr as written, with the names of functions in lower case and one
	// space for any run of blanks and comments. For a [Column] it is the bare name.
	Text string
}

// ResultName returns the name of the item's column in the result.
func (i Item) ResultName() string {
	if i.Alias.Text != "" {
		return i.Alias.Text
	}
	return i.Text
}

// A Source is a *[Table], a *[Derived], a *[Match] or a *[Join].
type Source interface {
	Node
	source()
}

// Table names a table, a named stream or a query of WITH.
type Table struct {
	At
	Name   Name
	Alias  Name    // may be left out
	Window *Window // may be nil
}

// Derived is (Select) [AS Alias] [Window].
type Derived struct {
	At
	Select  *Select
	Columns []Name  // may be empty
	Alias   Name    // may be left out
	Window  *Window // may be nil
}

// Join joins two sources. A comma and CROSS JOIN are Inner, with no condition.
// Unless brackets say otherwise, joins nest to the left.
type Join struct {
	At
	Kind        JoinKind
	Left, Right Source
	On          Expr // may be nil
	Using       []Name
}

// JoinKind says which unmatched rows a [Join] keeps.
type JoinKind uint8

// The kinds of join.
const (
	Inner JoinKind = iota
	LeftOuter
	RightOuter
	FullOuter
)

// Window is the part in square brackets after a table. Its times may be any expressions that name no column.
type Window struct {
	At
	Kind WindowKind

	Range       time.Duration // RangeWindow, or the gap of a SessionWindow; not negative
	Rows        int64         // RowsWindow and TumblingRows; not negative
	PartitionBy []Expr        // RowsWindow and TumblingRows; may be empty

	From, To           Expr // SinceWindow has From; IntervalWindow has both
	KeepsFrom, KeepsTo bool // IntervalWindow: that end is inclusive

	Slide   time.Duration // zero if there is none
	StartAt Expr          // may be nil
}

// WindowKind says how a [Window] chooses rows.
type WindowKind uint8

// The kinds of window.
const (
	RangeWindow     WindowKind = iota + 1 // [RANGE 5 MINUTES]
	RowsWindow                            // [ROWS 5], [PARTITION BY a ROWS 5], and [LAST] for one row
	UnboundedWindow                       // [RANGE UNBOUNDED], [ROWS UNBOUNDED]
	NowWindow                             // [NOW]
	SinceWindow                           // [SINCE t]
	IntervalWindow                        // [INTERVAL (a, b]]
	SessionWindow                         // [SESSION 10 SECONDS]
	TumblingRows                          // [ROWS 5 SLIDE 5], [PARTITION BY a ROWS 5 SLIDE 5]
)

func (*Select) body()   {}
func (*Compound) body() {}
func (*Core) body()     {}

func (*Table) source()   {}
func (*Derived) source() {}
func (*Join) source()    {}
