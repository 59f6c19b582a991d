package synopsis

import "github.com/hwcache/hwcache/tuple"

// Wavelet takes the rows as a signal in time, and returns at most n runs of them, in order. Those
// are the steps of its largest unbalanced Haar wavelets, which are found from the top down as Fryzlewicz does.
func Wavelet(rows [][]tuple.Value, n int) []Bucket { return summarize(rows, n, divideInTime) }

// divideInTime finds the wavelet with the largest coefficient. Its square is the split's gain.
func divideInTime(columns []column, rows []int) split {
	before, all := make([]float64, len(columns)), make([]float64, len(columns))
	for i, c := range columns {
		for _, row := range rows {
			all[i] += c.scores[row]
		}
	}
	best := split{rows: rows}
	for at := 1; at < len(rows); at++ {
		gained, changes := 0.0, false
		for i, c := range columns {
			before[i] += c.scores[rows[at-1]]
			changes = changes || c.scores[rows[at-1]] != c.scores[rows[at]]
			gained += gain(before[i], all[i]-before[i], at, len(rows)-at)
		}
		if changes && (best.at == 0 || gained > best.gain) {
			best.at, best.gain = at, gained
		}
	}
	return best
}
