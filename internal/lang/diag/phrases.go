package diag

import (
	"fmt"
	"strings"
)

// Count returns "1 row" or "2 rows", for a message.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Choices returns "a, b or c", for a message.
func Choices(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}
