package builtin

import (
	"fmt"
	"strconv"
	"strings"
)

// A JSONPath leads from the top of a JSON document to one of its parts. Paths are written as in SQLite.
type JSONPath []jsonStep

// A jsonStep goes to a member of an object, or to an element of an array.
type jsonStep struct {
	inArray bool
	name    string
	index   int64
	fromEnd bool // index counts back from the array's length
}

// ParseJSONPath reads "$" and then any number of steps: .name, ."any name", [0] or [#-1].
func ParseJSONPath(text string) (JSONPath, error) {
	rest, ok := strings.CutPrefix(text, "$")
	path := JSONPath{}
	for ok && rest != "" {
		var step jsonStep
		switch rest[0] {
		case '.':
			step, rest, ok = cutMember(rest[1:])
		case '[':
			step, rest, ok = cutElement(rest[1:])
		default:
			ok = false
		}
		path = append(path, step)
		if len(path) > maxJSONSteps {
			return nil, fmt.Errorf("a JSON path has at most %d steps", maxJSONSteps)
		}
	}
	if !ok {
		return nil, fmt.Errorf("%.60q is not a JSON path; write one as '$.name', '$.list[0]' or '$.list[#-1].\"any name\"'", text)
	}
	return path, nil
}

// Limit in steps: A JSON path. The query fails, or the automaton faults.
const maxJSONSteps = 1000

// ParseJSONOperand reads what follows -> or ->>: a path, an index in square brackets, or else the name of one member.
func ParseJSONOperand(text string) (JSONPath, error) {
	switch {
	case strings.HasPrefix(text, "$"):
		return ParseJSONPath(text)
	case len(text) > len("[]") && text[0] == '[' && text[len(text)-1] == ']':
		return ParseJSONPath("$" + strings.Replace(text, "[-", "[#-", 1))
	default:
		return JSONPath{{name: text}}, nil
	}
}

func checkJSONOperand(text string) error {
	_, err := ParseJSONOperand(text)
	return err
}

// JSONIndex appends to path the step to an element of an array. A negative index counts from its end.
func JSONIndex(path JSONPath, index int64) JSONPath {
	return append(path, jsonStep{inArray: true, index: max(index, -index), fromEnd: index < 0})
}

func cutMember(text string) (step jsonStep, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text+".", ".[")
		return jsonStep{name: text[:end]}, text[end:], end > 0
	}
	for end := 1; end < len(text); end++ {
		switch text[end] {
		case '\\':
			end++
		case '"':
			return jsonStep{name: unquoteJSON(text[:end+1])}, text[end+1:], true
		}
	}
	return step, "", false
}

func cutElement(text string) (step jsonStep, rest string, ok bool) {
	digits, rest, ok := strings.Cut(text, "]")
	if digits == "#" { // This is the place after the last element.
		digits = "#-0"
	}
	digits, step.fromEnd = strings.CutPrefix(digits, "#-")
	index, err := strconv.ParseUint(digits, 10, 63)
	step.inArray, step.index = true, int64(index)
	return step, rest, ok && err == nil
}
