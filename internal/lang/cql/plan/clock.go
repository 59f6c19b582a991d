package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// A Clock says how a column follows time, as tstamp and time / 60 do. In a row that appears at
// the time t, the column lies between Value at t-Lag and Value at t. So once Value at t-Lag has passed
// some key, no more rows will have that key, and whatever is kept for it can be emitted and freed.
type Clock struct {
	Value *expr.Expr // a function of now() alone, which never decreases
	Lag   time.Duration
	Width time.Duration // the longest that Value stays the same
	Step  time.Duration // Value changes only at multiples of this since 1970

	counts bool // Value is the number of those multiples
}

// rowTime is the clock of the time at which a row appears.
var rowTime = Clock{Value: &expr.Expr{Op: expr.Now, Type: tuple.Tstamp, Slot: expr.NowSlot, Name: "now()"}, Width: 1, Step: 1, counts: true}

// Exact reports whether the column is a time itself, and not a coarser function of one.
func (c Clock) Exact() bool { return c.Value.Op == expr.Now }

// Wait returns the longest time from when a row appears until the last row with the same key does.
func (c Clock) Wait() time.Duration { return AddReach(c.Width-1, c.Lag) }

// calendarUnits has the greatest length of each unit of date_trunc, allowing for changes to the clocks.
var calendarUnits = map[string]time.Duration{
	"second": time.Second, "minute": time.Minute, "hour": 2 * time.Hour, "day": 26 * time.Hour,
	"week": (7*24 + 2) * time.Hour, "month": (31*24 + 2) * time.Hour, "year": (366*24 + 2) * time.Hour,
}

// clocks has the clock of each slot that has one.
type clocks map[int]Clock

// of returns the clock of an expression, if it has one.
func (known clocks) of(e *expr.Expr) (Clock, bool) {
	if e.Op == expr.Column {
		c, ok := known[e.Slot]
		return c, ok
	}
	varying, constant := -1, tuple.Value{}
	for i, arg := range e.Args {
		switch {
		case arg.Op == expr.Const && !arg.Value.IsNull():
			constant = arg.Value
		case varying < 0:
			varying = i
		default:
			return Clock{}, false
		}
	}
	if varying < 0 || len(e.Args) > 2 {
		return Clock{}, false
	}
	c, ok := known.of(e.Args[varying])
	if !ok || !c.apply(e, varying, constant) {
		return Clock{}, false
	}
	value := *e
	value.Args = append([]*expr.Expr(nil), e.Args...)
	value.Args[varying], c.Value = c.Value, &value
	return c, true
}

// TimeStep returns a period such that, as the time in a slot goes on, some expressions change only at its multiples since 1970.
func TimeStep(list []*expr.Expr, slot int) (step time.Duration) {
	for _, e := range list {
		if !expr.Reads(e).Has(slot) {
			continue
		}
		c, ok := clocks{slot: rowTime}.of(e)
		if !ok {
			return 1
		}
		for other := c.Step; other != 0; { // Euclid's greatest common divisor
			step, other = other, step%other
		}
	}
	return max(step, 1)
}

// apply adjusts the clock of one argument of e to e itself, whose other argument, if it has one, is
// a constant. It returns false if e could decrease.
func (c *Clock) apply(e *expr.Expr, position int, constant tuple.Value) bool {
	name, n := standardName(e), constant.Int()
	if e.Op != expr.Call && e.Type != tuple.Int {
		return false
	}
	switch {
	case e.Op == expr.Add, name == "+", (e.Op == expr.Sub || name == "-" && len(e.Args) == 2) && position == 0, e.Op == expr.Mul && n > 0:
		c.counts = false
	case e.Op == expr.Div && position == 0 && n > 0:
		c.divide(n)
	case name == "epoch" && c.Width >= time.Second: // Each bucket begins in a second of its own.
	case name == "epoch":
		c.round(time.Second, time.Second)
		c.counts = c.Exact()
	case name == "time_bucket" && position == 1 && n > 0:
		c.round(time.Duration(n), time.Duration(n))
	case name == "date":
		c.round(calendarUnits["day"], time.Minute)
	case name == "date_trunc" && position == 1:
		length := calendarUnits[strings.ToLower(constant.Text())]
		c.round(length, min(length, time.Minute)) // a time zone is a whole number of minutes from UTC
		return length > 0
	default:
		return false
	}
	return true
}

// standardName returns the name of the function or the operator that e calls, unless that is an embedder's own.
func standardName(e *expr.Expr) string {
	if e.Op != expr.Call || !slices.Contains(function.Standard(), e.Func) {
		return ""
	}
	return e.Func.Name
}

func (c *Clock) divide(n int64) {
	c.Width = multiplyReach(c.Width, n)
	if c.counts = c.counts && c.Width != Forever; c.counts {
		c.Step = c.Width
	}
}

func (c *Clock) round(width, step time.Duration) {
	if c.counts {
		c.Width, c.Step = 0, step
	}
	c.Width, c.counts = AddReach(c.Width, width), false
}

// later returns the clocks of rows that are held back for up to some time.
func (known clocks) later(by time.Duration) clocks {
	delayed := clocks{}
	for slot, c := range known {
		if c.Lag = AddReach(c.Lag, by); c.Lag != Forever {
			delayed[slot] = c
		}
	}
	return delayed
}

// A Bucket is a key of a group or a partition that has a clock.
type Bucket struct {
	Key int // its index among the keys
	Clock
}

func (known clocks) buckets(keys []*expr.Expr) (buckets []Bucket) {
	for i, key := range keys {
		if c, ok := known.of(key); ok {
			buckets = append(buckets, Bucket{i, c})
		}
	}
	return buckets
}

// bucketWait returns the longest that rows wait for the first of some buckets to end.
func bucketWait(buckets []Bucket) time.Duration {
	wait := Forever
	for _, b := range buckets {
		wait = min(wait, b.Wait())
	}
	return wait
}
