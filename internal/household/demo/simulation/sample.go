package simulation

import (
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// Sample returns the options of the capture that the examples use: two minutes of one evening.
func Sample() Options {
	return Options{Seed: 1, Start: tuple.TimeOf(time.Date(2026, 1, 5, 19, 0, 0, 0, time.UTC)), Length: 2 * time.Minute}
}
