package server

import (
	"slices"

	"github.com/hwcache/hwcache/cache"
)

// livenessCheck returns a function that reports whether the cache has worked since the last call.
//
// Reading the status takes the commit lock and that of every persistent table, so in a deadlock it never returns.
// Automata that subscribe to Timer, as the household's do, get an event every second. If none of them has handled
// one, the clock or the scheduler is stuck, and nothing is counted or unblocked.
func livenessCheck(c *cache.Cache) func() bool {
	var handledBefore int64
	return func() bool {
		var handled int64
		for _, automaton := range c.Status().Automata {
			if !automaton.Stopped && !automaton.Suspended && slices.Contains(automaton.Inputs, "Timer") {
				handled += automaton.Events
			}
		}
		alive := handled == 0 || handled != handledBefore
		handledBefore = handled
		return alive
	}
}
