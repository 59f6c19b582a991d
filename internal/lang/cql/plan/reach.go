package plan

import (
	"math"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
)

// Forever is the reach of a row that never ceases to have an effect.
const Forever = time.Duration(math.MaxInt64)

// AddReach adds two lengths of time that are not negative, and saturates at [Forever].
func AddReach(a, b time.Duration) time.Duration { return a + min(b, Forever-a) }

func multiplyReach(d time.Duration, n int64) time.Duration {
	if n > 0 && d > Forever/time.Duration(n) {
		return Forever
	}
	return d * time.Duration(n)
}

// Slide returns the longest slide of a query's own windows, or 0 if none slides. A [Derived] stream has its own.
func Slide(root Node) (slide time.Duration) {
	if scan, ok := root.(*Scan); ok {
		return scan.Window.Slide
	}
	for _, below := range Below(root) {
		slide = max(slide, Slide(*below))
	}
	return slide
}

// Reach returns how long a row of a stream can have an effect on what a continuous query emits.
// That may be [Forever]. The plan must have been through [MarkTiming].
func Reach(root Node) time.Duration {
	// One slide may be in progress, and ISTREAM compares it with the one before.
	slide := Slide(root)
	return AddReach(reach(root, false), AddReach(slide, slide))
}

// reach takes whether the node's reader remembers its rows for as long as they are in its result.
func reach(n Node, remembered bool) (longest time.Duration) {
	switch n := n.(type) {
	case *Scan:
		return scanReach(n, remembered)
	case *Filter, *Project:
	case *Join:
		waitsForMatches := ReadsStream(n.Right) && (n.Kind != ast.Inner || ReadsStream(n.Left)) || n.Kind == ast.FullOuter
		remembered = remembered || waitsForMatches && n.Band == nil
	case *Combine:
		remembered = remembered || n.Op != ast.Union
	default:
		remembered = remembered || !FollowsTime(n)
	}
	for _, subquery := range Subqueries(n) {
		remembered = remembered || ReadsStream(subquery.Root)
	}
	for _, below := range Below(n) {
		longest = max(longest, reach(*below, remembered))
	}
	return AddReach(OwnReach(n), longest)
}

func scanReach(n *Scan, remembered bool) time.Duration {
	switch {
	case n.Table.Persistent:
		return 0
	case !n.Window.Timed() && (n.Window.Kind != ast.UnboundedWindow || remembered):
		return Forever
	case n.Derived != nil:
		return AddReach(n.Window.Range, Reach(n.Derived.Root))
	default:
		return n.Window.Range
	}
}

// OwnReach returns what a node that follows time adds to the reach of its input. It is 0 for other nodes.
func OwnReach(n Node) time.Duration {
	if !FollowsTime(n) {
		return 0
	}
	switch n := n.(type) {
	case *Join:
		return max(n.Band.Stay(0), n.Band.Stay(1))
	case *Ordered:
		return n.Operator.Reach()
	case *Over:
		if n.Lookback != nil {
			return AddReach(min(n.Lookback.Span, bucketWait(n.Lookback.Buckets)), Wait(n))
		}
	case *Aggregate:
		if n.Closing.Window != nil {
			return 0 // it is the window's
		}
	}
	return Wait(n)
}

// Wait returns the longest that a node which follows time holds back a result after the last row that it is made from.
func Wait(n Node) time.Duration {
	switch n := n.(type) {
	case *Aggregate:
		if n.Closing.Window != nil {
			return n.Closing.Window.Window.Range
		}
		return bucketWait(n.Closing.Buckets)
	case *Over:
		if n.Closing != nil {
			return bucketWait(n.Closing.Buckets)
		}
		if n.Lookback.Holds {
			return n.Lookback.Order.Wait()
		}
	case *Join:
		if n.Kind == ast.FullOuter {
			return max(n.Band.Stay(0), n.Band.Stay(1))
		}
		if n.Kind == ast.LeftOuter && n.Test != Matched {
			return n.Band.Stay(0)
		}
	case *Ordered:
		return n.Operator.Wait()
	}
	return 0
}
