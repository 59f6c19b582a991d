package machine

import (
	"errors"
	"fmt"
	"math"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// A statistic is a function of a window of numbers. They are in the order of their opcodes.
type statistic uint8

const (
	mean statistic = iota
	deviation
	maximum
	minimum
	sum
	line
	statisticCount
)

// measuresSpread reports whether a statistic is about the differences between values, and so needs two.
func (s statistic) measuresSpread() bool { return s == deviation || s == line }

// terms are what one element adds to a statistic, or what several do. With y for a
// value and x for a time, both measured from the pivot's:
//
//	deviation    y, y*y
//	line         y, x, x*x, x*y
//	the others   the value itself
type terms [4]float64

var termCounts = [statisticCount]int{mean: 1, deviation: 2, maximum: 1, minimum: 1, sum: 1, line: 4}

// A fold keeps a statistic up to date at a constant cost for each element, on average.
//
// It never subtracts an element that leaves, so errors do not pile up and an infinity
// is forgotten once it has gone. Instead it splits the window at a pivot. It knows
// the total from each older element through the pivot, and one total of the newer
// ones. When the pivot leaves, the newest element becomes the next. Because the pivot
// is always in the window, sums that are measured from it lose nothing to cancellation.
type fold struct {
	statistic statistic
	pivot     int64     // a position in the window
	older     []float64 // terms, from the pivot backwards
	newer     terms     // after the pivot, up to end
	end       int64
}

func (f *fold) combine(a, b terms) terms {
	switch f.statistic {
	case maximum:
		return terms{max(a[0], b[0])}
	case minimum:
		return terms{min(a[0], b[0])}
	default:
		return terms{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]}
	}
}

func (f *fold) identity() terms {
	switch f.statistic {
	case maximum:
		return terms{math.Inf(-1)}
	case minimum:
		return terms{math.Inf(1)}
	default:
		return terms{}
	}
}

func (f *fold) terms(w *window, position int64) terms {
	if !f.statistic.measuresSpread() {
		return terms{w.number(position)}
	}
	y := w.difference(position, f.pivot)
	if f.statistic == deviation {
		return terms{y, y * y}
	}
	x := w.interval(position, f.pivot)
	return terms{y, x, x * x, x * y}
}

// total returns the terms of a whole window, which is not empty.
func (f *fold) total(w *window) terms {
	count := termCounts[f.statistic]
	if f.pivot < w.oldest {
		f.pivot, f.end, f.older, f.newer = w.end-1, w.end, f.older[:0], f.identity()
		for position, total := f.pivot, f.identity(); position >= w.oldest; position-- {
			total = f.combine(total, f.terms(w, position))
			f.older = append(f.older, total[:count]...)
		}
	}
	for ; f.end < w.end; f.end++ {
		f.newer = f.combine(f.newer, f.terms(w, f.end))
	}
	var older terms
	for i, term := range f.older[int(f.pivot-w.oldest)*count:][:count] {
		older[i] = term
	}
	return f.combine(older, f.newer)
}

func (w *window) number(position int64) float64 {
	bits := w.values.words[w.at(position)]
	if w.values.kind == bytecode.Int {
		return float64(int64(bits))
	}
	return math.Float64frombits(bits)
}

// difference subtracts two values. It is exact for ints that are close, however large.
func (w *window) difference(a, b int64) float64 {
	if w.values.kind == bytecode.Int {
		const sign = 1 << 63 // flipping it orders ints as unsigned numbers
		return distance(w.values.words[w.at(a)]^sign, w.values.words[w.at(b)]^sign)
	}
	return w.number(a) - w.number(b)
}

func (w *window) interval(a, b int64) float64 {
	return distance(uint64(w.times[w.at(a)]), uint64(w.times[w.at(b)]))
}

func distance(a, b uint64) float64 {
	if a < b {
		return -float64(b - a)
	}
	return float64(a - b)
}

func (m *Machine) statistic(in *instruction) error {
	dst, which := in.a, statistic(in.op-bytecode.Average)
	w, ok := in.b.ref.(*window)
	switch {
	case !ok:
		return nullError(bytecode.Window)
	case !bytecode.Numbers.Has(w.values.kind):
		return fmt.Errorf("expected a window of int or real, found one of %v", w.values.kind)
	case which == line && !w.timed:
		return errors.New("expected a SECS window, found a ROWS window")
	}
	var result, intercept float64
	if n := float64(w.len()); n > 1 || n == 1 && !which.measuresSpread() {
		f, err := m.foldOf(w, which)
		if err != nil {
			return err
		}
		switch t := f.total(w); which {
		case mean:
			result = t[0] / n
		case deviation:
			result = math.Sqrt(max(t[1]-t[0]*t[0]/n, 0) / (n - 1))
		case maximum, minimum, sum:
			result = t[0]
		default:
			if spread := t[2] - t[1]*t[1]/n; spread > 0 {
				result = (t[3] - t[1]*t[0]/n) / spread
				intercept = w.number(f.pivot) + (t[0]/n + result*(w.interval(w.oldest, f.pivot)-t[1]/n))
			}
		}
	}
	if which == line {
		pair := m.newSequence(&dst.ref, 2).values
		pair[0], pair[1] = tuple.RealValue(result), tuple.RealValue(intercept)
	} else {
		dst.setReal(result)
	}
	return nil
}

// foldOf makes a fold when a program first asks for its statistic, so that no other costs anything.
func (m *Machine) foldOf(w *window, which statistic) (*fold, error) {
	if w.folds[which] == nil {
		size := w.capacity * termCounts[which]
		if err := m.reserve(foldBytes + int64(size)*wordBytes); err != nil {
			return nil, err
		}
		w.folds[which] = &fold{statistic: which, pivot: -1, older: make([]float64, 0, size)}
	}
	return w.folds[which], nil
}
