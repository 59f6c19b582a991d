package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/diag"
)

// A builtin is a function, or a procedure if it gives nothing.
type builtin struct {
	op       bc.Op
	takes    []bc.KindSet
	optional int        // how many at the end of takes may be left out
	rest     bc.KindSet // what any further arguments may be
	gives    bc.KindSet
	// refine does what the table cannot say. It may change the node, or return another.
	refine func(*checker, *ast.Call, *ir.Node) *ir.Node
}

// Short names for the table.
const (
	anInt       bc.KindSet = 1 << bc.Int
	aReal       bc.KindSet = 1 << bc.Real
	aBool       bc.KindSet = 1 << bc.Bool
	aTstamp     bc.KindSet = 1 << bc.Tstamp
	aString     bc.KindSet = 1 << bc.String
	anID        bc.KindSet = 1 << bc.Identifier
	aSequence   bc.KindSet = 1 << bc.Sequence
	aMap        bc.KindSet = 1 << bc.Map
	aWindow     bc.KindSet = 1 << bc.Window
	anIterator  bc.KindSet = 1 << bc.Iterator
	anEvent     bc.KindSet = 1 << bc.Event
	aTable      bc.KindSet = 1 << bc.Table
	aKey                   = anID | aString
	aMapOrTable            = aMap | aTable
	printable              = bc.Basic | anID
	sendable               = printable | aSequence | anEvent
)

func of(kinds ...bc.KindSet) []bc.KindSet { return kinds }

var builtins = map[string]builtin{
	"String":       {op: bc.Concat, takes: of(printable), rest: printable, gives: aString},
	"Identifier":   {op: bc.Identify, takes: of(printable), rest: printable, gives: anID},
	"float":        {op: bc.IntToReal, takes: of(anInt | aTstamp), gives: aReal, refine: overloaded},
	"floor":        {op: bc.Floor, takes: of(aReal), gives: anInt},
	"power":        {op: bc.Power, takes: of(aReal, aReal), gives: aReal},
	"IP4Addr":      {op: bc.IP4Addr, takes: of(aString), gives: anInt, refine: foldAddress},
	"IP4Mask":      {op: bc.IP4Mask, takes: of(anInt), gives: anInt},
	"matchNetwork": {op: bc.MatchNetwork, takes: of(aString, anInt, anInt), gives: aBool},

	"min":        {op: bc.MinInt, takes: of(bc.Numbers, bc.Numbers), refine: extreme},
	"max":        {op: bc.MaxInt, takes: of(bc.Numbers, bc.Numbers), refine: extreme},
	"abs":        {op: bc.AbsInt, takes: of(bc.Numbers), refine: overloaded},
	"sqrt":       {op: bc.Sqrt, takes: of(aReal), gives: aReal},
	"contains":   {op: bc.Contains, takes: of(aString, aString), gives: aBool},
	"startsWith": {op: bc.StartsWith, takes: of(aString, aString), gives: aBool},
	"endsWith":   {op: bc.EndsWith, takes: of(aString, aString), gives: aBool},
	"lower":      {op: bc.ToLower, takes: of(aString), gives: aString},
	"length":     {op: bc.Length, takes: of(aString), gives: anInt},
	"matches":    {op: bc.Matches, takes: of(aString, aString), gives: aBool, refine: cached},
	"inNetwork":  {op: bc.InNetwork, takes: of(aString, aString), gives: aBool, refine: cached},

	"tstampNow":      {op: bc.Now, gives: aTstamp},
	"tstampDelta":    {op: bc.TimeDelta, takes: of(aTstamp, anInt, aBool), gives: aTstamp},
	"tstampDiff":     {op: bc.SubInt, takes: of(aTstamp, aTstamp), gives: anInt},
	"Timestamp":      {op: bc.ParseTime, takes: of(aString), gives: aTstamp},
	"yearIn":         {op: bc.Year, takes: of(aTstamp), gives: anInt},
	"monthInYear":    {op: bc.Month, takes: of(aTstamp), gives: anInt},
	"dayInMonth":     {op: bc.Day, takes: of(aTstamp), gives: anInt},
	"dayInWeek":      {op: bc.Weekday, takes: of(aTstamp), gives: anInt},
	"hourInDay":      {op: bc.Hour, takes: of(aTstamp), gives: anInt},
	"minuteInHour":   {op: bc.Minute, takes: of(aTstamp), gives: anInt},
	"secondInMinute": {op: bc.Second, takes: of(aTstamp), gives: anInt},
	"periodStart":    {op: bc.PeriodStart, takes: of(aTstamp, aString, anInt, aString), gives: aTstamp},
	"periodEnd":      {op: bc.PeriodEnd, takes: of(aTstamp, aString, anInt, aString), gives: aTstamp},

	"Sequence":   {op: bc.NewSequence, rest: bc.Basic, gives: aSequence},
	"seqElement": {op: bc.SeqElement, takes: of(aSequence, anInt), gives: bc.Basic, refine: seqElement},
	"seqSize":    {op: bc.SeqSize, takes: of(aSequence), gives: anInt},
	"append":     {op: bc.Append, takes: of(aSequence|aWindow, windowElements), rest: bc.Basic, refine: appendTo},
	"insert":     {op: bc.Insert, takes: of(aMapOrTable, aKey, mapElements), refine: insert},
	"remove":     {op: bc.Remove, takes: of(aMapOrTable, aKey), refine: onTable},
	"hasEntry":   {op: bc.HasEntry, takes: of(aMapOrTable, aKey), gives: aBool, refine: onTable},
	"lookup":     {op: bc.Lookup, takes: of(aMapOrTable, aKey, mapElements|1<<bc.Null), optional: 1, refine: lookup},
	"mapSize":    {op: bc.MapSize, takes: of(aMap), gives: anInt},
	"mapMax":     {op: bc.MaxRow, takes: of(aTable, anInt), gives: aSequence, refine: mapMax},
	"frequent":   {op: bc.Frequent, takes: of(aMap, aKey, anInt), refine: frequent},
	"Iterator":   {op: bc.Iterate, takes: of(aMapOrTable | aWindow), gives: anIterator, refine: onTable},
	"hasNext":    {op: bc.HasNext, takes: of(anIterator), gives: aBool},
	"next":       {op: bc.Next, takes: of(anIterator), refine: element},
	"destroy":    {takes: of(containers | anID), refine: destroy},

	"winSize":    {op: bc.WinSize, takes: of(aWindow), gives: anInt},
	"winElement": {op: bc.WinElement, takes: of(aWindow, anInt), refine: element},
	"average":    {op: bc.Average, takes: of(aWindow), gives: aReal, refine: statistic},
	"stdDev":     {op: bc.StdDev, takes: of(aWindow), gives: aReal, refine: statistic},
	"winMax":     {op: bc.WinMax, takes: of(aWindow), gives: aReal, refine: statistic},
	"lsqrf":      {op: bc.FitLine, takes: of(aWindow), gives: aSequence, refine: statistic},

	"currentTopic": {op: bc.CurrentTopic, gives: aString},
	"currentEvent": {op: bc.CurrentEvent, gives: anEvent},
	"send":         {op: bc.Send, takes: of(sendable | aWindow), rest: sendable, refine: send},
	"publish":      {op: bc.Publish, takes: of(aString, sendable), rest: sendable, refine: publish},
	"print":        {op: bc.Print, takes: of(bc.Anything &^ (1 << bc.Null))},
	"topOfHeap":    {refine: nothing},
}

// reserved are the builtins that the original GAPL had. Any other may also name a variable, so that
// a new one breaks no program. This list must never grow.
var reserved = strings.Fields(`String Identifier float floor power IP4Addr IP4Mask matchNetwork
	tstampNow tstampDelta tstampDiff Timestamp yearIn monthInYear dayInMonth dayInWeek hourInDay minuteInHour secondInMinute
	Sequence seqElement seqSize append insert remove hasEntry lookup mapSize mapMax frequent Iterator hasNext next destroy
	winSize winElement average stdDev winMax lsqrf currentTopic currentEvent send publish print topOfHeap`)

// call checks a call, which has no Kinds if it is a procedure's.
func (c *checker) call(call *ast.Call) *ir.Node {
	b, ok := builtins[call.Function]
	if !ok {
		known := append(slices.Collect(maps.Keys(builtins)), "Map", "Window")
		c.fail(call.Pos(), "there is no function %s%s", call.Function, diag.Suggest(call.Function, known))
	}
	if len(call.Args) < len(b.takes)-b.optional || len(call.Args) > len(b.takes) && b.rest == 0 {
		c.fail(call.Pos(), "%s takes %s, not %d", call.Function, b.arity(), len(call.Args))
	}
	n := &ir.Node{Form: ir.Apply, Pos: call.Pos(), Kinds: b.gives, Op: b.op}
	for i, arg := range call.Args {
		allowed := b.rest
		if i < len(b.takes) {
			allowed = b.takes[i]
		}
		n.Args = append(n.Args, c.narrow(c.expr(arg), allowed, argument(call, i)))
	}
	if b.refine != nil {
		return b.refine(c, call, n)
	}
	return n
}

func (b builtin) arity() string {
	count := diag.Count(len(b.takes), "argument")
	switch {
	case b.rest != 0:
		return "at least " + count
	case b.optional > 0:
		return fmt.Sprintf("%d or %s", len(b.takes)-b.optional, count)
	default:
		return count
	}
}

func argument(call *ast.Call, i int) string {
	return fmt.Sprintf("argument %d of %s", i+1, call.Function)
}
