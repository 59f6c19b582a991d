// Package losses describes what a populator could not use, by kind and with a count.
package losses

import "fmt"

// A Kind names one cause of loss, such as "netflow_no_template". Code tells losses
// apart by their kinds, so that a sentence can be reworded freely.
type Kind string

// A Loss is the total so far of one kind.
type Loss struct {
	Kind     Kind
	Count    int64
	Sentence string // for people
}

// A List holds the losses whose counts are above zero.
type List []Loss

// Add appends a loss whose sentence ends in its count, unless the count is zero.
func (l *List) Add(kind Kind, count int64, format string, args ...any) {
	if count > 0 {
		*l = append(*l, Loss{kind, count, fmt.Sprintf("%s: %d", fmt.Sprintf(format, args...), count)})
	}
}

// Note appends a condition that has no number to show. Its count is 1.
func (l *List) Note(kind Kind, sentence string) {
	*l = append(*l, Loss{kind, 1, sentence})
}

// Sentences returns the sentence of each loss.
func (l List) Sentences() []string {
	var sentences []string
	for _, loss := range l {
		sentences = append(sentences, loss.Sentence)
	}
	return sentences
}
