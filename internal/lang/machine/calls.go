package machine

import (
	"fmt"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
)

// activeSites yields the site of the instruction being executed, and then that of each call
// that led to it, from the innermost.
func (m *Machine) activeSites(yield func(*bytecode.Site) bool) {
	site := &m.program.Sites[m.pc]
	for yield(site) && site.In != nil {
		site = &m.program.Sites[m.slots[site.In.Caller].bits]
	}
}

// trace describes the calls in progress, for a fault's message. It is empty outside a function.
func (m *Machine) trace() string {
	var text strings.Builder
	var callee *bytecode.Subroutine
	calls := 0
	for site := range m.activeSites {
		if callee != nil {
			calls++
			if calls <= maxTracedCalls {
				fmt.Fprintf(&text, "\n  in %.60s, called at %s:%d:%d", callee.Name, m.program.Source.Name, site.Pos.Line, site.Pos.Column)
			}
		}
		callee = site.In
	}
	if calls > maxTracedCalls {
		fmt.Fprintf(&text, "\n  and %d more", calls-maxTracedCalls)
	}
	return text.String()
}
