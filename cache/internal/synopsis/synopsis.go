// Package synopsis stands a few weighted rows in for many.
//
// [Histogram] and [Wavelet] both start with all the rows in one bucket, and split the bucket that gains most
// until there are enough. They differ in where they may split. A bucket then becomes one row: the mean of
// each number, the other values of one of its rows, and the count of its rows as its weight.
package synopsis

import (
	"math"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A Bucket is a row that stands for some others.
type Bucket struct {
	Values []tuple.Value
	Rows   int
}

// A column is one value of each row, as a number that can be compared with those of other columns.
type column struct {
	scores []float64 // by row; their mean is 0, and their squares add up to 1 unless they are all equal

	// A column of labels has values with no mean, such as text or NULL. Each gets the number of its first appearance.
	labels int // how many there are, or 0 if it is a column of numbers
}

func newColumn(rows [][]tuple.Value, index int) column {
	c := column{scores: make([]float64, len(rows))}
	if slices.ContainsFunc(rows, func(row []tuple.Value) bool { return !isQuantity(row[index]) }) {
		numbers := map[tuple.Value]int{}
		for i, row := range rows {
			if _, seen := numbers[row[index]]; !seen {
				numbers[row[index]] = len(numbers)
			}
			c.scores[i] = float64(numbers[row[index]])
		}
		c.labels = len(numbers)
	} else {
		for i, row := range rows {
			c.scores[i] = distance(rows[0][index], row[index])
		}
	}
	standardize(c.scores)
	return c
}

func isQuantity(v tuple.Value) bool {
	const largest = 1e150 // whose square is still finite
	return v.Type() == tuple.Int || v.Type() == tuple.Tstamp || v.Type() == tuple.Real && math.Abs(v.Real()) < largest
}

// distance returns to less from. Times and large integers are close together, where a real could not tell them apart.
func distance(from, to tuple.Value) float64 {
	switch a, b := from.Int(), to.Int(); {
	case from.Type() == tuple.Real:
		return to.Real() - from.Real()
	case from.Type() == tuple.Int && (a < 0) != (b < 0):
		return float64(b) - float64(a)
	default:
		return float64(b - a)
	}
}

func standardize(scores []float64) {
	var mean, squares float64
	for _, score := range scores {
		mean += score / float64(len(scores))
	}
	for _, score := range scores {
		squares += (score - mean) * (score - mean)
	}
	for i := range scores {
		if squares > 0 {
			scores[i] = (scores[i] - mean) / math.Sqrt(squares)
		}
	}
}

// A split is a bucket, and the best way to make two of it.
type split struct {
	rows []int   // those of the first half come first
	at   int     // where the second half starts, or 0 if the rows are all equal
	gain float64 // by how much it lessens the squared error
}

// summarize returns at most n buckets, which divide makes by finding the best split of each.
func summarize(rows [][]tuple.Value, n int, divide func(columns []column, rows []int) split) []Bucket {
	if len(rows) == 0 {
		return nil
	}
	columns, all := make([]column, len(rows[0])), make([]int, len(rows))
	for i := range columns {
		columns[i] = newColumn(rows, i)
	}
	for i := range all {
		all[i] = i
	}
	splits := []split{divide(columns, all)}
	for len(splits) < n {
		best := -1
		for i, s := range splits {
			if s.at > 0 && (best < 0 || s.gain > splits[best].gain) {
				best = i
			}
		}
		if best < 0 {
			break
		}
		s := splits[best]
		splits = slices.Replace(splits, best, best+1, divide(columns, s.rows[:s.at]), divide(columns, s.rows[s.at:]))
	}
	buckets := make([]Bucket, len(splits))
	for i, s := range splits {
		buckets[i] = Bucket{centre(rows, columns, s.rows), len(s.rows)}
	}
	return buckets
}

// centre returns the row that stands for some rows.
func centre(rows [][]tuple.Value, columns []column, members []int) []tuple.Value {
	values := slices.Clone(rows[members[len(members)/2]])
	for i, from := range values {
		if columns[i].labels > 0 {
			continue
		}
		var offset float64
		for _, row := range members {
			offset += distance(from, rows[row][i])
		}
		offset /= float64(len(members))
		if from.Type() == tuple.Real {
			values[i] = tuple.RealValue(from.Real() + offset)
		} else if math.Abs(offset) < math.MaxInt64 {
			values[i] = tuple.BitsValue(from.Type(), from.Bits()+uint64(int64(math.Round(offset))))
		}
	}
	return values
}

// gain returns by how much the squared error falls if two runs of scores each get their own mean.
func gain(firstSum, secondSum float64, first, second int) float64 {
	step := firstSum/float64(first) - secondSum/float64(second)
	return step * step * float64(first) * float64(second) / float64(first+second)
}
