// Package builtin defines GAPL's builtins, and the operations on plain values that GAPL
// shares with CQL and the cache: their text, exact arithmetic, calendars and regular expressions.
//
// Start at [Table], which gives each builtin's types and the function or the instruction
// that runs it. docs/internals/extending.md has the recipe for adding one.
//
// A [Call] belongs to one machine. Everything else is safe for concurrent use.
package builtin

import (
	"math"

	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// A Builtin is a function that every program may call.
type Builtin struct {
	Takes    []bc.KindSet // what each argument may be
	Optional int          // how many at the end of Takes may be left out
	Rest     bc.KindSet   // what any further arguments may be
	Gives    bc.KindSet   // empty if there is no result, or if the compiler works it out from the arguments

	// Run computes the result. Most builtins need nothing else.
	Run Func
	// CheckLast, if set, lets the compiler refuse a last argument that is a malformed string literal.
	CheckLast func(text string) error
	// Op is set instead of Run for a builtin that is an instruction of the machine: one that
	// changes a container, reaches the host, or is too short to be worth a call.
	Op bc.Op
}

// A Func computes a builtin's result. Its error is a fault of the program.
type Func func(c *Call) (tuple.Value, error)

// Short names for the table.
const (
	anInt      bc.KindSet = 1 << bc.Int
	aReal      bc.KindSet = 1 << bc.Real
	aBool      bc.KindSet = 1 << bc.Bool
	aTstamp    bc.KindSet = 1 << bc.Tstamp
	aString    bc.KindSet = 1 << bc.String
	anID       bc.KindSet = 1 << bc.Identifier
	aSequence  bc.KindSet = 1 << bc.Sequence
	aMap       bc.KindSet = 1 << bc.Map
	aWindow    bc.KindSet = 1 << bc.Window
	anIterator bc.KindSet = 1 << bc.Iterator
	anEvent    bc.KindSet = 1 << bc.Event
	aTable     bc.KindSet = 1 << bc.Table

	aKey        = anID | aString
	aMapOrTable = aMap | aTable
	aValue      = bc.Anything &^ (1 << bc.Null)
)

func of(kinds ...bc.KindSet) []bc.KindSet { return kinds }

// Table holds every builtin, by name. It is only read at run time.
var Table = map[string]Builtin{
	"String":     {Takes: of(bc.Scalars), Rest: bc.Scalars, Gives: aString, Op: bc.Concat},
	"Identifier": {Takes: of(bc.Scalars), Rest: bc.Scalars, Gives: anID, Op: bc.Identify},
	"length":     {Takes: of(aString), Gives: anInt, Op: bc.Length},
	"lower":      {Takes: of(aString), Gives: aString, Run: lower},
	"upper":      {Takes: of(aString), Gives: aString, Run: upper},
	"trim":       {Takes: of(aString), Gives: aString, Run: trim},
	"substr":     {Takes: of(aString, anInt, anInt), Optional: 1, Gives: aString, Run: substr},
	"split":      {Takes: of(aString, aString), Gives: aSequence, Run: split},
	"replace":    {Takes: of(aString, aString, aString), Gives: aString, Run: replace},
	"indexOf":    {Takes: of(aString, aString), Gives: anInt, Run: indexOf},
	"contains":   {Takes: of(aString, aString), Gives: aBool, Run: contains},
	"startsWith": {Takes: of(aString, aString), Gives: aBool, Run: startsWith},
	"endsWith":   {Takes: of(aString, aString), Gives: aBool, Run: endsWith},
	"matches":    {Takes: of(aString, aString), Gives: aBool, Run: matches, CheckLast: CheckRegexp},

	"json_extract": {Takes: of(aString, aString), Gives: aString, Run: jsonFunc(JSONValue), CheckLast: checkJSONOperand},
	"json_part":    {Takes: of(aString, aString), Gives: aString, Run: jsonFunc(JSONText), CheckLast: checkJSONOperand},
	"json_valid":   {Takes: of(aString), Gives: aBool, Run: jsonValid},

	"toInt":  {Takes: of(aString, anInt), Optional: 1, Gives: anInt, Run: toInt},
	"toReal": {Takes: of(aString, aReal), Optional: 1, Gives: aReal, Run: toReal},
	"float":  {Takes: of(bc.Numbers | aTstamp), Gives: aReal, Op: bc.IntToReal},
	"floor":  {Takes: of(aReal), Gives: anInt, Run: floor},
	"round":  {Takes: of(aReal), Gives: anInt, Run: round},
	"min":    {Takes: of(bc.Numbers, bc.Numbers), Op: bc.MinInt},
	"max":    {Takes: of(bc.Numbers, bc.Numbers), Op: bc.MaxInt},
	"abs":    {Takes: of(bc.Numbers), Op: bc.AbsInt},
	"sqrt":   {Takes: of(aReal), Gives: aReal, Op: bc.Sqrt},
	"power":  {Takes: of(aReal, aReal), Gives: aReal, Run: power},
	"log":    {Takes: of(aReal), Gives: aReal, Run: realFunc(math.Log)},
	"exp":    {Takes: of(aReal), Gives: aReal, Run: realFunc(math.Exp)},

	"siteOf":       {Takes: of(aString), Gives: aString, Run: siteOf},
	"inNetwork":    {Takes: of(aString, aString), Gives: aBool, Run: inNetwork, CheckLast: checkNetwork},
	"isAddress":    {Takes: of(aString), Gives: aBool, Run: isAddress},
	"isNetwork":    {Takes: of(aString), Gives: aBool, Run: isNetwork},
	"macMaker":     {Takes: of(aString), Gives: aString, Run: macMaker},
	"IP4Addr":      {Takes: of(aString), Gives: anInt, Run: ip4Addr},
	"IP4Mask":      {Takes: of(anInt), Gives: anInt, Run: ip4Mask},
	"matchNetwork": {Takes: of(aString, anInt, anInt), Gives: aBool, Run: matchNetwork},

	"tstampNow":      {Gives: aTstamp, Op: bc.Now},
	"tstampDelta":    {Takes: of(aTstamp, anInt, aBool), Gives: aTstamp, Op: bc.TimeDelta},
	"tstampDiff":     {Takes: of(aTstamp, aTstamp), Gives: anInt, Op: bc.SubInt},
	"Timestamp":      {Takes: of(aString), Gives: aTstamp, Run: timestamp},
	"yearIn":         {Takes: of(aTstamp), Gives: anInt, Run: yearIn},
	"monthInYear":    {Takes: of(aTstamp), Gives: anInt, Run: monthInYear},
	"dayInMonth":     {Takes: of(aTstamp), Gives: anInt, Run: dayInMonth},
	"dayInWeek":      {Takes: of(aTstamp), Gives: anInt, Run: dayInWeek},
	"hourInDay":      {Takes: of(aTstamp), Gives: anInt, Run: hourInDay},
	"minuteInHour":   {Takes: of(aTstamp), Gives: anInt, Run: minuteInHour},
	"secondInMinute": {Takes: of(aTstamp), Gives: anInt, Run: secondInMinute},
	"periodStart":    {Takes: of(aTstamp, aString, anInt, aString), Gives: aTstamp, Run: periodStart},
	"periodEnd":      {Takes: of(aTstamp, aString, anInt, aString), Gives: aTstamp, Run: periodEnd},
	"timeOfDay":      {Takes: of(aTstamp, anInt, aString), Gives: aTstamp, Run: timeOfDay},
	"isZone":         {Takes: of(aString), Gives: aBool, Run: isZone},

	"Sequence":    {Rest: bc.Basic, Gives: aSequence, Op: bc.NewSequence},
	"seqElement":  {Takes: of(aSequence, anInt), Gives: bc.Basic, Op: bc.SeqElement},
	"seqSize":     {Takes: of(aSequence), Gives: anInt, Op: bc.SeqSize},
	"append":      {Takes: of(aSequence|aWindow, bc.WindowElements|anEvent), Rest: bc.Basic, Op: bc.Append},
	"copy":        {Takes: of(aSequence), Gives: aSequence, Run: copySequence},
	"reverse":     {Takes: of(aSequence), Gives: aSequence, Run: reverse},
	"sort":        {Takes: of(aSequence | aWindow | aMapOrTable), Gives: aSequence, Run: sortElements},
	"sortByValue": {Takes: of(aMap, aString), Optional: 1, Gives: aSequence, Run: sortByValue},

	"insert":   {Takes: of(aMapOrTable, aKey, bc.MapElements|anEvent), Op: bc.Insert},
	"remove":   {Takes: of(aMapOrTable, aKey), Op: bc.Remove},
	"hasEntry": {Takes: of(aMapOrTable, aKey), Gives: aBool, Op: bc.HasEntry},
	"lookup":   {Takes: of(aMapOrTable, aKey, bc.MapElements|1<<bc.Null), Optional: 1, Op: bc.Lookup},
	"mapSize":  {Takes: of(aMapOrTable), Gives: anInt, Op: bc.MapSize},
	"mapMax":   {Takes: of(aTable, anInt|aString), Gives: aSequence, Op: bc.MaxRow},
	"frequent": {Takes: of(aMap, aKey, anInt), Op: bc.Frequent},
	"Iterator": {Takes: of(aMapOrTable | aWindow), Gives: anIterator, Op: bc.Iterate},
	"hasNext":  {Takes: of(anIterator), Gives: aBool, Op: bc.HasNext},
	"next":     {Takes: of(anIterator), Op: bc.Next},
	"destroy":  {Takes: of(bc.Containers | anID)},

	"winSize":    {Takes: of(aWindow), Gives: anInt, Op: bc.WinSize},
	"winElement": {Takes: of(aWindow, anInt), Op: bc.WinElement},
	"average":    {Takes: of(aWindow), Gives: aReal, Op: bc.Average},
	"stdDev":     {Takes: of(aWindow), Gives: aReal, Op: bc.StdDev},
	"winMax":     {Takes: of(aWindow), Gives: aReal, Op: bc.WinMax},
	"winMin":     {Takes: of(aWindow), Gives: aReal, Op: bc.WinMin},
	"winSum":     {Takes: of(aWindow), Gives: aReal, Op: bc.WinSum},
	"lsqrf":      {Takes: of(aWindow), Gives: aSequence, Op: bc.FitLine},

	"isNull":       {Takes: of(bc.Basic), Gives: aBool, Op: bc.FieldIsNull},
	"currentTopic": {Gives: aString, Op: bc.CurrentTopic},
	"currentEvent": {Gives: anEvent, Op: bc.CurrentEvent},
	"send":         {Takes: of(bc.RowParts | aWindow), Rest: bc.RowParts, Op: bc.Send},
	"publish":      {Takes: of(aString, bc.RowParts|1<<bc.Null), Rest: bc.RowParts | 1<<bc.Null, Op: bc.Publish},
	"print":        {Takes: of(aValue), Rest: aValue, Op: bc.Print},
	"topOfHeap":    {},
}
