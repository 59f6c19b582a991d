package bytecode

// An Op is an opcode. [Op.Format] gives its operands; a builtin's are its result, then its arguments.
type Op uint8

// The opcodes.
const (
	// Control. A conditional jump is taken when its test comes out as When.
	End Op = iota // ends the routine for this row
	Jump
	JumpIf // tests that a word is not 0, or that a text is not NULL
	Loop   // jumps, and counts a turn

	// Fused: a test and a jump, or a row and its cell.
	JumpEqWord
	JumpLtInt
	JumpLeInt
	JumpEqReal
	JumpLtReal
	JumpLeReal
	JumpEqText
	JumpHasEntry
	JumpHasRow
	LoopLtInt
	LoopLeInt
	RowCell // seqElement(lookup(table, key), column)

	// Moves and tests for NULL.
	MoveWord
	MoveText
	Move   // any kind, checked against Want
	Not    // also tests a word or a text for GAPL's NULL
	IsNull // tests any kind for its starting value

	// Arithmetic. Ints wrap, and dividing one by zero faults.
	AddInt
	SubInt
	MulInt
	DivInt
	ModInt
	AndInt
	OrInt
	NegInt
	AbsInt
	MinInt
	MaxInt
	AddReal
	SubReal
	MulReal
	DivReal
	NegReal
	AbsReal
	MinReal
	MaxReal
	IntToReal
	TimeToReal
	Floor
	Sqrt
	Power
	Dynamic // applies the form of an int opcode that suits the kind of its operands

	// Comparisons. The others are these, swapped or negated.
	EqWord
	LtInt
	LeInt
	LtTime
	LeTime
	EqReal
	LtReal
	LeReal
	EqText
	LtText
	LeText

	// Events. A field takes an event and a column's number.
	Field       // a word; 0 if the cell is NULL
	FieldText   // a column that is never NULL
	FieldOrNull // a text that may be NULL
	FieldAny    // any column, into an Any slot
	EventTime
	CurrentEvent
	CurrentTopic
	ExpectTopic // moves an event, which must be NULL or of the named topic

	// Text and addresses.
	Concat
	Identify
	Contains
	StartsWith
	EndsWith
	ToLower
	Length
	Matches   // text, pattern, and a slot of its own to keep that compiled
	InNetwork // address, prefix, and a slot of its own to keep that parsed
	IP4Addr
	IP4Mask
	MatchNetwork

	// Time.
	Now
	TimeDelta
	ParseTime
	PeriodStart // time, unit, first day, zone
	PeriodEnd
	Year
	Month
	Day
	Weekday
	Hour
	Minute
	Second

	// Containers.
	NewSequence
	SeqElement
	SeqSize
	Append // to a sequence or a window
	NewMap
	HasEntry
	Lookup
	Insert
	Remove
	MapSize
	Frequent
	NewRowsWindow
	NewSecsWindow
	WinSize
	WinElement
	Average
	StdDev
	WinMax
	FitLine
	Iterate // over a map, a window or a sequence
	HasNext
	Next

	// Associated tables.
	HasRow
	LookupRow
	PutRow // the key is not used
	RemoveRow
	IterateRows
	MaxRow

	// Output.
	Send
	Publish
	PublishEvent // an event with no NULL cells
	Print

	// For queries.
	Load       // copies a value of the evaluator's frame into an Any slot
	JumpAbsent // tests an Any slot for SQL's NULL
	AddExact   // these three fault where ints would wrap
	SubExact
	MulExact
	Call
	Select // notes the number of the row being scanned

	opCount
)
