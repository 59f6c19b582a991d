package diag

import (
	"cmp"
	"errors"
	"slices"
)

// MaxListed is how many errors a List takes. Each may cost a search for a suggestion.
// Limit in mistakes: What `hwcache check` lists for one file. It says that it stopped.
const MaxListed = 100

// A List collects the errors of one source. The zero value is empty.
type List struct{ errors []*Error }

// Add adds an error, which must be an [*Error] or wrap one, unless the list is full.
func (l *List) Add(err error) {
	if located, _ := errors.AsType[*Error](err); !l.Full() {
		l.errors = append(l.errors, located)
	}
}

// Full reports whether further errors would be left out, so that looking for them can stop.
func (l *List) Full() bool { return len(l.errors) >= MaxListed }

// Len returns the number of errors.
func (l *List) Len() int { return len(l.errors) }

// Sorted returns the errors in the order of their places. If the list is full, one more at the end says so.
func (l *List) Sorted() []*Error {
	sorted := slices.SortedStableFunc(slices.Values(l.errors), func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	if l.Full() {
		last := *sorted[len(sorted)-1]
		last.Message, last.Excerpt = "the search for errors stopped after "+Count(MaxListed, "error"), ""
		sorted = append(sorted, &last)
	}
	return sorted
}
