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
	Enter  // calls a subroutine, and counts a turn
	Leave  // returns from one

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
	Sqrt
	Dynamic // applies the form of an int opcode that suits the kinds that its operands turn out to have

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

	// Text.
	Concat
	Identify
	Length

	// Time.
	Now
	TimeDelta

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
	WinMin
	WinSum
	FitLine
	Iterate // over a map, a window or a sequence
	HasNext
	Next

	// Rows and records, which are sequences. A field is given by its number.
	NewRecord     // takes a layout, and then a field's number and its value for each field that is given
	ExpectRecord  // moves a sequence, which must be NULL or fit a layout
	RecordOfEvent // copies the columns of an event
	GetField
	SetField
	FieldIsNull  // of a row or an event
	SetFieldNull // takes the kind of the field, as an int
	EqSequence

	// Associated tables.
	HasRow
	LookupRow
	PutRow // the key is not used
	RemoveRow
	IterateRows
	MaxRow
	CountRows

	CallBuiltin // runs a function of package builtin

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

	Resume // is in no program: the machine links it in where the interpreter hands back to machine code

	opCount
)
