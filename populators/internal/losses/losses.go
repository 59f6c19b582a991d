// Package losses words the counts of what a populator could not use.
package losses

import "fmt"

// A List has a sentence for each kind of loss, which ends in its count.
type List []string

// Add notes a kind of loss, unless its count is zero.
func (l *List) Add(count int64, format string, args ...any) {
	if count > 0 {
		*l = append(*l, fmt.Sprintf("%s: %d", fmt.Sprintf(format, args...), count))
	}
}
