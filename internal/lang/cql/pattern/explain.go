package pattern

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// String implements [plan.Operator]. It gives the pattern and its clauses on one line, and then its listing.
func (p *Program) String() string {
	text := "match (" + p.Text + ")"
	if p.Within > 0 {
		text += " within " + p.Within.String()
	}
	if len(p.Keys) > 0 {
		text += " by " + expr.List(plan.Values(p.Keys), ", ")
	}
	if p.Overlap {
		text += ", overlapping"
	}
	return text + "\n" + strings.Join(p.listing(), "\n")
}

// listing returns a line for each state, with those that may follow it, and then the bytecode of each condition.
func (p *Program) listing() (lines []string) {
	name := func(state int32) string {
		switch {
		case state == start:
			return "start"
		case state == end && p.absent:
			return "not " + p.Variables[p.States[end].Variable].Name
		case state == end:
			return "end"
		}
		return p.Variables[p.States[state].Variable].Name + "#" + strconv.Itoa(int(state-end))
	}
	for state, s := range p.States {
		next := make([]string, len(s.Next))
		for i, to := range s.Next {
			next[i] = name(to)
		}
		if state != end {
			lines = append(lines, fmt.Sprintf("%s: then %s", name(int32(state)), strings.Join(next, ", or ")))
		}
	}
	for _, v := range p.Variables {
		if v.Condition == nil {
			continue
		}
		lines = append(lines, v.Name+" is "+v.Condition.String())
		lines = append(lines, strings.TrimSuffix(expr.Listing(v.Condition), "\n"))
	}
	return lines
}
