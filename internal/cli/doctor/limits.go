package doctor

import "time"

const (
	watchSeconds   = 3                      // for which traffic is compared with the interfaces' counters
	lateRows       = 4 * time.Second        // how long Flows may take to show the last of that
	pollPause      = 250 * time.Millisecond // between looks for it
	examineTimeout = 30 * time.Second       // for a whole examination

	leastTraffic = 200_000 // bytes; less is too little to judge by
	leastPercent = 70      // of an interface's bytes that must be counted

	leastFreeBytes = 4 << 20
	leastLag       = 1000 // events; fewer wait for any busy automaton now and then
	longestLag     = 2 * time.Second
	largestSkew    = time.Minute // between the server's clock and ours
	earliestYear   = 2025
)
