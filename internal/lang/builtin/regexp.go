package builtin

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// Go matches in time that follows the length of the text times the size of the
// expression, once its repetitions are written out. A few bytes such as (.{30}){30} make
// that size large, so it has a limit of its own, and so has the product.
const (
	// Limit in bytes: A pattern, as it is written. It is refused if it is a constant, and otherwise the query fails or the automaton faults.
	maxPatternBytes = 16 << 10
	// Limit in steps: A pattern, at about one step for each character, class and operator once repetitions are written out. It is refused
	// likewise.
	maxSteps = 50_000
	// Limit in steps times bytes: One match, except of a `LIKE` with neither `_` nor `ESCAPE`. The query fails, or the automaton faults.
	maxWork = 1 << 30 // steps times bytes, for one match, which nothing can interrupt
	// maxWideRanges may be in an expression that ignores case. Go folds such a range a character at a time.
	// Limit in ranges: Ranges that end past U+07FF, in a regular expression that ignores case. It is refused, as a long one is.
	maxWideRanges = 50

	// What a compiled expression holds, roughly.
	baseBytes, stepBytes = 512, 128
	// runesPerStep makes a large class, such as \pL, count for its table.
	runesPerStep = 64
)

// A Regexp is a compiled regular expression.
type Regexp struct {
	*regexp.Regexp
	Steps int64
}

// CheckPatternLength refuses a pattern, of any syntax, that is too long.
func CheckPatternLength(pattern string) error {
	if len(pattern) > maxPatternBytes {
		return fmt.Errorf("the pattern has %d bytes, and the limit is %d", len(pattern), maxPatternBytes)
	}
	return nil
}

// CheckRegexp returns the error that CheckPatternLength or CompileRegexp would, without the cost of compiling.
func CheckRegexp(expression string) error {
	err := CheckPatternLength(expression)
	if err == nil {
		_, err = measureRegexp(expression)
	}
	return err
}

// CompileRegexp compiles a copy of an expression. Check the length of what the user wrote first.
func CompileRegexp(expression string) (*Regexp, error) {
	steps, err := measureRegexp(expression)
	if err != nil {
		return nil, err
	}
	compiled, err := regexp.Compile(strings.Clone(expression))
	if err != nil {
		return nil, err
	}
	return &Regexp{compiled, steps}, nil
}

// Bytes returns about how much memory r holds.
func (r *Regexp) Bytes() int64 { return baseBytes + stepBytes*r.Steps }

// Admit refuses a text that could take too long to match.
func (r *Regexp) Admit(text string) error {
	if int64(len(text))*r.Steps > maxWork {
		return fmt.Errorf("the text has %d bytes, and the limit for a pattern of %d steps is %d", len(text), r.Steps, maxWork/r.Steps)
	}
	return nil
}

func measureRegexp(expression string) (int64, error) {
	if wide := wideRanges(expression); wide > maxWideRanges && ignoresCase(expression) {
		return 0, fmt.Errorf("the pattern ignores case in %d wide ranges of characters, and the limit is %d", wide, maxWideRanges)
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return 0, err
	}
	steps := countSteps(tree)
	if steps > maxSteps {
		return 0, fmt.Errorf("with its repetitions written out the pattern has %d steps, and the limit is %d", steps, maxSteps)
	}
	return steps, nil
}

// wideRanges counts what may be a range that ends past U+07FF. It must tell without parsing.
func wideRanges(expression string) (ranges int) {
	const threeBytes = 0xe0 // the least first byte of such a character
	_, classes, _ := strings.Cut(expression, "[")
	for _, end := range strings.Split(classes, "-")[1:] {
		if end != "" && end[0] >= threeBytes || strings.HasPrefix(end, `\x{`) {
			ranges++
		}
	}
	return ranges
}

func ignoresCase(expression string) bool {
	return slices.ContainsFunc(strings.Split(expression, "(?")[1:], func(flags string) bool {
		return strings.HasPrefix(strings.TrimLeft(flags, "msU"), "i")
	})
}

func countSteps(tree *syntax.Regexp) (steps int64) {
	for _, sub := range tree.Sub {
		steps += countSteps(sub)
	}
	switch tree.Op {
	case syntax.OpLiteral:
		return int64(len(tree.Rune))
	case syntax.OpConcat:
		return steps
	case syntax.OpRepeat:
		copies := max(tree.Min, tree.Max, 1)
		return steps*int64(copies) + int64(copies-tree.Min)
	default:
		return steps + 1 + int64(len(tree.Rune)/runesPerStep)
	}
}
