package diag

import (
	"slices"
	"strings"
)

// These bound the search, which is quadratic in the length of a name and is made for each error.
const (
	maxSuggested  = 64   // the length of the longest name worth correcting
	maxCandidates = 5000 // with more than this, nothing is suggested
)

// Suggest returns "; did you mean x?" for the candidate nearest to name, or "" if none is near.
func Suggest(name string, candidates []string) string {
	if len(name) > maxSuggested || len(candidates) > maxCandidates {
		return ""
	}
	best, limit := "", 1+(len(name)+1)/3
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		if candidate == name || len(candidate) > maxSuggested || max(len(name)-len(candidate), len(candidate)-len(name)) >= limit {
			continue
		}
		if d := distance(strings.ToLower(name), strings.ToLower(candidate)); d < limit {
			best, limit = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			replace := d[i-1][j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			d[i][j] = min(replace, d[i-1][j]+1, d[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
