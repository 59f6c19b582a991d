package synopsis

import (
	"math"

	"github.com/hwcache/hwcache/tuple"
)

// Histogram returns a histogram over all the columns at once, with at most n buckets. As in Poosala and
// Ioannidis's MHIST, each split cuts one bucket along one column. Labels are parted before numbers are.
func Histogram(rows [][]tuple.Value, n int) []Bucket { return summarize(rows, n, divideByValue) }

func divideByValue(columns []column, rows []int) split {
	best, fewest, chosen, cut := split{rows: rows}, math.MaxInt, -1, 0.0
	for i, c := range columns {
		at, mean, gained := cutAtMean(c.scores, rows)
		// Sums by a column with few labels can all be kept exact, so that one goes first.
		labels := math.MaxInt
		if c.labels > 0 {
			labels, gained = c.labels, float64(len(rows)) // which is more than a number can gain
		}
		if at > 0 && (chosen < 0 || labels < fewest || labels == fewest && gained > best.gain) {
			best.at, best.gain, fewest, chosen, cut = at, gained, labels, i, mean
		}
	}
	for i, low := 0, 0; chosen >= 0 && i < len(rows); i++ {
		if columns[chosen].scores[rows[i]] <= cut {
			rows[i], rows[low] = rows[low], rows[i]
			low++
		}
	}
	return best
}

// cutAtMean returns how many of some rows have scores up to a cut near their mean, or 0 if they all have the same score.
func cutAtMean(scores []float64, rows []int) (low int, cut, gained float64) {
	var sum, lowSum float64
	least, most := math.Inf(1), math.Inf(-1)
	for _, row := range rows {
		sum, least, most = sum+scores[row], min(least, scores[row]), max(most, scores[row])
	}
	if least == most {
		return 0, 0, 0
	}
	cut = min(max(sum/float64(len(rows)), least), math.Nextafter(most, least)) // Rounding must not leave one side empty.
	for _, row := range rows {
		if scores[row] <= cut {
			low, lowSum = low+1, lowSum+scores[row]
		}
	}
	return low, cut, gain(lowSum, sum-lowSum, low, len(rows)-low)
}
