package bytecode

// The letters of a format, one for each operand.
const (
	ResultOperand     = 'd' // a slot that is written
	SlotOperand       = 's' // a slot that is read
	ListOperand       = 'l' // any number of slots: two operands, a start in Lists and a count
	JumpOperand       = 'j'
	NumberOperand     = 'n'
	TableOperand      = 't' // an index in Tables
	FunctionOperand   = 'f' // an index in Functions
	SubroutineOperand = 'r' // an index in Subroutines
	BuiltinOperand    = 'b' // an index in Builtins
	LayoutOperand     = 'y' // an index in Layouts
	KindOperand       = 'k'
	OpOperand         = 'o'
)

// String returns the opcode's name.
func (op Op) String() string { return opcodes[op].name }

// Format returns a letter for each of the opcode's operands.
func (op Op) Format() string { return opcodes[op].format }

// For returns the opcode that does for a kind what op does for ints. The kind must be one that the operation takes.
func (op Op) For(kind Kind) Op {
	if other := otherForms[op][kind]; other != End {
		return other
	}
	return op
}

var otherForms = [opCount][String + 1]Op{
	AddInt:    {Real: AddReal},
	SubInt:    {Real: SubReal},
	MulInt:    {Real: MulReal},
	DivInt:    {Real: DivReal},
	NegInt:    {Real: NegReal},
	AbsInt:    {Real: AbsReal},
	MinInt:    {Real: MinReal},
	MaxInt:    {Real: MaxReal},
	IntToReal: {Real: MoveWord, Tstamp: TimeToReal},
	EqWord:    {Real: EqReal, String: EqText},
	LtInt:     {Real: LtReal, String: LtText, Tstamp: LtTime},
	LeInt:     {Real: LeReal, String: LeText, Tstamp: LeTime},
}

// Fused returns the jump that makes the test op itself, or End if there is none.
func (op Op) Fused() Op { return fusedJumps[op] }

var fusedJumps = [opCount]Op{
	EqWord: JumpEqWord, LtInt: JumpLtInt, LeInt: JumpLeInt,
	EqReal: JumpEqReal, LtReal: JumpLtReal, LeReal: JumpLeReal,
	EqText: JumpEqText, HasEntry: JumpHasEntry, HasRow: JumpHasRow,
}

var opcodes = [opCount]struct{ name, format string }{
	End:           {"End", ""},
	Jump:          {"Jump", "j"},
	JumpIf:        {"JumpIf", "js"},
	Loop:          {"Loop", "j"},
	Enter:         {"Enter", "r"},
	Leave:         {"Leave", "r"},
	JumpEqWord:    {"JumpEqWord", "jss"},
	JumpLtInt:     {"JumpLtInt", "jss"},
	JumpLeInt:     {"JumpLeInt", "jss"},
	JumpEqReal:    {"JumpEqReal", "jss"},
	JumpLtReal:    {"JumpLtReal", "jss"},
	JumpLeReal:    {"JumpLeReal", "jss"},
	JumpEqText:    {"JumpEqText", "jss"},
	JumpHasEntry:  {"JumpHasEntry", "jss"},
	JumpHasRow:    {"JumpHasRow", "jts"},
	LoopLtInt:     {"LoopLtInt", "jss"},
	LoopLeInt:     {"LoopLeInt", "jss"},
	RowCell:       {"RowCell", "dtsn"},
	MoveWord:      {"MoveWord", "ds"},
	MoveText:      {"MoveText", "ds"},
	Move:          {"Move", "ds"},
	Not:           {"Not", "ds"},
	IsNull:        {"IsNull", "ds"},
	AddInt:        {"AddInt", "dss"},
	SubInt:        {"SubInt", "dss"},
	MulInt:        {"MulInt", "dss"},
	DivInt:        {"DivInt", "dss"},
	ModInt:        {"ModInt", "dss"},
	AndInt:        {"AndInt", "dss"},
	OrInt:         {"OrInt", "dss"},
	NegInt:        {"NegInt", "ds"},
	AbsInt:        {"AbsInt", "ds"},
	MinInt:        {"MinInt", "dss"},
	MaxInt:        {"MaxInt", "dss"},
	AddReal:       {"AddReal", "dss"},
	SubReal:       {"SubReal", "dss"},
	MulReal:       {"MulReal", "dss"},
	DivReal:       {"DivReal", "dss"},
	NegReal:       {"NegReal", "ds"},
	AbsReal:       {"AbsReal", "ds"},
	MinReal:       {"MinReal", "dss"},
	MaxReal:       {"MaxReal", "dss"},
	IntToReal:     {"IntToReal", "ds"},
	TimeToReal:    {"TimeToReal", "ds"},
	Sqrt:          {"Sqrt", "ds"},
	Dynamic:       {"Dynamic", "dsso"},
	EqWord:        {"EqWord", "dss"},
	LtInt:         {"LtInt", "dss"},
	LeInt:         {"LeInt", "dss"},
	LtTime:        {"LtTime", "dss"},
	LeTime:        {"LeTime", "dss"},
	EqReal:        {"EqReal", "dss"},
	LtReal:        {"LtReal", "dss"},
	LeReal:        {"LeReal", "dss"},
	EqText:        {"EqText", "dss"},
	LtText:        {"LtText", "dss"},
	LeText:        {"LeText", "dss"},
	Field:         {"Field", "dsn"},
	FieldText:     {"FieldText", "dsn"},
	FieldOrNull:   {"FieldOrNull", "dsn"},
	FieldAny:      {"FieldAny", "dsn"},
	EventTime:     {"EventTime", "ds"},
	CurrentEvent:  {"CurrentEvent", "d"},
	CurrentTopic:  {"CurrentTopic", "d"},
	ExpectTopic:   {"ExpectTopic", "dss"},
	Concat:        {"Concat", "dl"},
	Identify:      {"Identify", "dl"},
	Length:        {"Length", "ds"},
	Now:           {"Now", "d"},
	TimeDelta:     {"TimeDelta", "dsss"},
	NewSequence:   {"NewSequence", "dl"},
	SeqElement:    {"SeqElement", "dss"},
	SeqSize:       {"SeqSize", "ds"},
	Append:        {"Append", "sl"},
	NewMap:        {"NewMap", "dk"},
	HasEntry:      {"HasEntry", "dss"},
	Lookup:        {"Lookup", "dss"},
	Insert:        {"Insert", "sss"},
	Remove:        {"Remove", "ss"},
	MapSize:       {"MapSize", "ds"},
	Frequent:      {"Frequent", "sss"},
	NewRowsWindow: {"NewRowsWindow", "dks"},
	NewSecsWindow: {"NewSecsWindow", "dks"},
	WinSize:       {"WinSize", "ds"},
	WinElement:    {"WinElement", "dss"},
	Average:       {"Average", "ds"},
	StdDev:        {"StdDev", "ds"},
	WinMax:        {"WinMax", "ds"},
	WinMin:        {"WinMin", "ds"},
	WinSum:        {"WinSum", "ds"},
	FitLine:       {"FitLine", "ds"},
	Iterate:       {"Iterate", "ds"},
	HasNext:       {"HasNext", "ds"},
	Next:          {"Next", "ds"},
	NewRecord:     {"NewRecord", "dyl"},
	ExpectRecord:  {"ExpectRecord", "dsy"},
	RecordOfEvent: {"RecordOfEvent", "ds"},
	GetField:      {"GetField", "dsn"},
	SetField:      {"SetField", "sns"},
	FieldIsNull:   {"FieldIsNull", "dsn"},
	SetFieldNull:  {"SetFieldNull", "sns"},
	EqSequence:    {"EqSequence", "dss"},
	HasRow:        {"HasRow", "dts"},
	LookupRow:     {"LookupRow", "dts"},
	PutRow:        {"PutRow", "tss"},
	RemoveRow:     {"RemoveRow", "ts"},
	IterateRows:   {"IterateRows", "dt"},
	MaxRow:        {"MaxRow", "dts"},
	CountRows:     {"CountRows", "dt"},
	CallBuiltin:   {"CallBuiltin", "dbl"},
	Send:          {"Send", "l"},
	Publish:       {"Publish", "sl"},
	PublishEvent:  {"PublishEvent", "ss"},
	Print:         {"Print", "l"},
	Load:          {"Load", "dn"},
	JumpAbsent:    {"JumpAbsent", "js"},
	AddExact:      {"AddExact", "dss"},
	SubExact:      {"SubExact", "dss"},
	MulExact:      {"MulExact", "dss"},
	Call:          {"Call", "dfl"},
	Select:        {"Select", ""},
	Resume:        {"Resume", ""},
}
