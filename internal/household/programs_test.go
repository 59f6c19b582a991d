package household

import (
	"regexp"
	"strings"
	"testing"
)

// The programs are the examples that users learn from.
func TestProgramsReadColumnsByNameAndFitOnAScreen(t *testing.T) {
	const screen = 40
	textOrComment := regexp.MustCompile(`'[^']*'|#.*`)
	for _, file := range Files()[1:] {
		source, _ := Source(file)
		depth, opened := 0, 0
		for n, line := range strings.Split(source, "\n") {
			code := textOrComment.ReplaceAllString(line, "")
			if strings.Contains(code, "seqElement") {
				t.Errorf("%s:%d reads a column by its number", file, n+1)
			}
			if depth == 0 {
				opened = n
			}
			depth += strings.Count(code, "{") - strings.Count(code, "}")
			if n-opened == screen {
				t.Errorf("%s:%d opens a block of over %d lines", file, opened+1, screen)
			}
		}
		if depth != 0 {
			t.Errorf("%s: its braces were miscounted", file)
		}
	}
}
