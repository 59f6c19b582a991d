package pattern

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
)

// An Automaton is the states that a partial match can be in.
type Automaton struct {
	States []State
	absent bool // The pattern ends in NOT.
}

// A State is where a partial match stands after a row.
type State struct {
	Variable int     // which that row stood for
	Next     []int32 // the preferred one first
	complete bool    // Next includes the end.
}

// Every automaton begins with these states.
const (
	// start is the state before the first row.
	start = iota
	// end is that of a match which takes no more rows. It waits until no preferred match is possible
	// and, if the pattern ends in NOT, until its time has passed. That is then its variable.
	end
)

const noVariable = -1

// Size returns how many states a pattern needs, or any larger number than [MaxStates] if that is too many.
func Size(p *ast.Pattern) (states int) {
	for _, part := range p.Parts {
		states = min(states+Size(part), MaxStates+1)
	}
	switch p.Kind {
	case ast.OneRow:
		return 1
	case ast.Repetition:
		return min(states*min(max(copies(p), 1), MaxStates+1), MaxStates+1)
	default:
		return states
	}
}

// copies returns how many times a repetition's part is written out. The last copy of an unlimited one loops.
func copies(p *ast.Pattern) int {
	if p.Max == ast.NoLimit {
		return max(p.Min, 1)
	}
	return p.Max
}

// Compile returns the automaton of a pattern whose [Size] is within the limit. It numbers
// variables with the given function. The variable after a final NOT may be left out.
func Compile(p *ast.Pattern, absent ast.Name, variable func(ast.Name) int) *Automaton {
	a := &Automaton{States: []State{start: {Variable: noVariable}, end: {Variable: noVariable, Next: []int32{end}}}}
	whole := a.fragment(p, variable)
	whole.link([]int32{end})
	a.States[start].Next = splice(whole.first, []int32{end})
	if absent.Text != "" {
		a.absent, a.States[end].Variable = true, variable(absent)
	}
	for i := range a.States {
		s := &a.States[i]
		at := slices.Index(s.Next, end)
		s.complete = at >= 0
		// Unless NOT can undo it, a match that may end here never takes a less preferred way.
		if s.complete && !a.absent {
			s.Next = s.Next[:at+1]
		}
	}
	return a
}

// MatchesNothing reports whether the pattern can match with no rows.
func (a *Automaton) MatchesNothing() bool { return a.States[start].complete }

// A fragment is the states of a part of a pattern.
type fragment struct {
	first []int32            // the states that it may begin with, in order of preference
	link  func(next []int32) // says which states follow it
}

// skip, among the first states of a fragment, stands for matching no row and going on to what follows.
const skip = -1

// splice returns first with next in the place of skip. Of a state that then comes twice, the preferred place stays.
func splice(first, next []int32) []int32 {
	at := slices.Index(first, skip)
	if at < 0 {
		return first
	}
	return union(first[:at], next, first[at+1:])
}

func union(lists ...[]int32) (states []int32) {
	var seen [end + 1 + MaxStates - skip]bool
	for _, state := range slices.Concat(lists...) {
		if !seen[state-skip] {
			states, seen[state-skip] = append(states, state), true
		}
	}
	return states
}

func (a *Automaton) fragment(p *ast.Pattern, variable func(ast.Name) int) fragment {
	written := p.Parts
	if p.Kind == ast.Repetition {
		written = slices.Repeat(p.Parts, copies(p))
	}
	parts := make([]fragment, len(written))
	for i, part := range written {
		parts[i] = a.fragment(part, variable)
	}
	switch p.Kind {
	case ast.Sequence:
		return sequence(parts)
	case ast.Alternation:
		return alternation(parts)
	case ast.Repetition:
		return repetition(p, parts)
	default:
		state := int32(len(a.States))
		a.States = append(a.States, State{Variable: variable(p.Variable)})
		return fragment{[]int32{state}, func(next []int32) { a.States[state].Next = next }}
	}
}

func sequence(parts []fragment) fragment {
	first := []int32{skip}
	for _, part := range parts {
		first = splice(first, part.first)
	}
	return fragment{first, func(next []int32) {
		for _, part := range slices.Backward(parts) {
			part.link(next)
			next = splice(part.first, next)
		}
	}}
}

func alternation(parts []fragment) fragment {
	firsts := make([][]int32, len(parts))
	for i, part := range parts {
		firsts[i] = part.first
	}
	return fragment{union(firsts...), func(next []int32) {
		for _, part := range parts {
			part.link(next)
		}
	}}
}

// repetition joins the copies of a repeated part. As in SQL, a turn past the minimum that matches no row is the last.
func repetition(p *ast.Pattern, parts []fragment) fragment {
	optional := func(part fragment) []int32 {
		if p.Reluctant {
			return union([]int32{skip}, part.first)
		}
		return union(part.first, []int32{skip})
	}
	// follows returns, for each n, the states that may come once the part has matched n times.
	follows := func(next []int32) [][]int32 {
		after := make([][]int32, len(parts)+1)
		after[len(parts)] = next
		if p.Max == ast.NoLimit {
			after[len(parts)] = splice(optional(parts[len(parts)-1]), next)
		}
		for n, part := range slices.Backward(parts) {
			if n < p.Min {
				after[n] = splice(part.first, after[n+1])
			} else {
				after[n] = splice(optional(part), next)
			}
		}
		return after
	}
	return fragment{follows([]int32{skip})[0], func(next []int32) {
		for n, after := range follows(next)[1:] {
			parts[n].link(after)
		}
	}}
}

// rowsBefore returns, for each state that can be reached, the fewest rows of a match before the row that leads to it.
func (a *Automaton) rowsBefore() map[int32]int {
	before := map[int32]int{start: -1}
	for queue := []int32{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range a.States[queue[0]].Next {
			if _, seen := before[next]; !seen {
				before[next], queue = before[queue[0]]+1, append(queue, next)
			}
		}
	}
	return before
}
